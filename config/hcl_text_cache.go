package config

import (
	"hash/maphash"
	"sync"
)

// textCache lets the keys and values that recur in every item share one string.
// It only remembers recent ones, so text that never recurs costs nothing.
type textCache struct {
	seed  maphash.Seed
	slots [4096]string
}

var textCaches = sync.Pool{New: func() any { return &textCache{seed: maphash.MakeSeed()} }}

func (c *textCache) intern(text string) string {
	slot := &c.slots[maphash.String(c.seed, text)%uint64(len(c.slots))]
	if *slot != text {
		*slot = text
	}
	return *slot
}
