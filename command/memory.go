package command

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// These are the amounts of memory that a command may use before it collects garbage more often. They are below the
// peaks that docs/performance.md gives, to leave room for the program and the memory-mapped catalog.
const (
	scanBudget  = 300 << 20
	planBudget  = 510 << 20
	applyBudget = 850 << 20
)

// heapBudget is global because the garbage collector's settings are.
var heapBudget atomic.Uint64

// tuneGC tunes the garbage collector for a command that allocates a lot and exits soon. With Go's defaults,
// a small heap is collected dozens of times as it grows, and a large heap is allowed to double. With these
// settings the heap grows freely up to the budget, and beyond that by a quarter between collections.
func tuneGC() {
	const (
		leastHeadroom = 16 << 20
		leastHeap     = 4 << 20 // what the runtime's percentage starts from
	)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}}
	metrics.Read(samples)
	live := max(samples[0].Value.Uint64(), leastHeap)
	debug.SetGCPercent(int(100 * (leastHeadroom + 2*live) / live))
	budget := max(heapBudget.Load(), scanBudget)
	// The memory limit also counts unused gaps in the heap. Allow for them, or a fragmented heap would have no
	// room to grow.
	gaps := samples[1].Value.Uint64()
	debug.SetMemoryLimit(int64(max(budget, live+live/4+max(gaps, min(budget/8, 4*leastHeadroom)))))
	// The next collection finds this object unreachable and runs the cleanup, which updates the settings again.
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneGC() }, struct{}{})
}
