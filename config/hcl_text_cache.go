package config

import (
	"hash/maphash"
	"sync"
)

// textCache interns strings, so that the keys and values that recur in every item share memory. It has a fixed
// size and remembers only recent strings, so those that never recur cost nothing.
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
