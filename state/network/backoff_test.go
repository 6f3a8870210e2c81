package network

import (
	"testing"
	"time"
)

func TestBackoffDelay(t *testing.T) {
	doubling := Backoff{First: time.Second, Max: time.Minute}
	fixed := Backoff{First: time.Second, Max: time.Minute, Fixed: true}
	for name, test := range map[string]struct{ got, want time.Duration }{
		"first":                {doubling.Delay(1, 0), time.Second},
		"third":                {doubling.Delay(3, 0), 4 * time.Second},
		"no overflow":          {doubling.Delay(1000, 0), time.Minute},
		"fixed":                {fixed.Delay(3, 0), time.Second},
		"longer Retry-After":   {doubling.Delay(1, 9*time.Second), 9 * time.Second},
		"shorter Retry-After":  {doubling.Delay(3, time.Second), 4 * time.Second},
		"Retry-After over Max": {doubling.Delay(1, time.Hour), time.Minute},
	} {
		if test.got != test.want {
			t.Errorf("%s: waits %s, want %s", name, test.got, test.want)
		}
	}
}
