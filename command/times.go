package command

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// parseDuration is like time.ParseDuration, but also accepts a leading number of days, as in 7d or 1d12h.
func parseDuration(text string) (time.Duration, error) {
	invalid := errors.New("it takes a length of time such as 30s, 6h or 7d")
	var days float64
	if number, rest, found := strings.Cut(text, "d"); found {
		var err error
		days, err = strconv.ParseFloat(number, 64)
		if err != nil || strings.Trim(number, "0123456789.") != "" {
			return 0, invalid
		}
		text = rest
		if rest == "" {
			text = "0"
		}
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, invalid
	}
	if total := days*24*float64(time.Hour) + float64(duration); total >= math.MaxInt64/2 {
		return math.MaxInt64 / 2, nil
	}
	return time.Duration(days*24*float64(time.Hour)) + duration, nil
}

// parseTime reads a time, a date (at midnight UTC) or how long ago.
func parseTime(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	ago, err := parseDuration(text)
	if err != nil {
		return time.Time{}, errors.New(
			"it takes a time such as 2026-01-02T15:04:05Z, a date such as 2026-01-02, or how long ago, such as 24h")
	}
	return now.Add(-ago), nil
}

func (f *flags) timestamp(target *time.Time, name, usage string) {
	f.value(name, usage, func(value string) (err error) {
		*target, err = parseTime(value, time.Now())
		return err
	})
}
