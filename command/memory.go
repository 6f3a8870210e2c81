package command

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// memoryBudget is the amount of memory that a command may use before it collects garbage more often.
type memoryBudget struct {
	base    uint64
	perItem uint64 // for each item of a blueprint beyond itemsInBase
}

// itemsInBase is the size of a fleet of 100,000 entities with an edge each.
const itemsInBase = 200_000

// The budgets are below the peaks that docs/performance.md gives, to leave room for the program and the
// memory-mapped catalog. They grow with a blueprint because a collection costs as much as the heap holds: with
// less room for each item, ten times the items would take far more than ten times as long.
var (
	scanBudget  = &memoryBudget{base: 300 << 20}
	planBudget  = &memoryBudget{base: 510 << 20, perItem: 4500}
	applyBudget = &memoryBudget{base: 850 << 20, perItem: 5600}
)

// These are global because the garbage collector's settings are.
var (
	heapBudget     atomic.Pointer[memoryBudget]
	blueprintItems atomic.Int64
)

func budgetInBytes() uint64 {
	budget := cmp.Or(heapBudget.Load(), scanBudget)
	return budget.base + budget.perItem*uint64(max(0, blueprintItems.Load()-itemsInBase))
}

// tuneGC tunes the garbage collector for a command that allocates a lot and exits soon. With Go's defaults,
// a small heap is collected dozens of times as it grows, and a large heap is allowed to double. With these
// settings the heap grows freely up to the budget, and near it by a quarter between collections. Once the live heap
// exceeds the budget, collecting more often cannot meet it, so the excess is added to that room.
func tuneGC() {
	const (
		leastHeadroom = 16 << 20
		leastHeap     = 4 << 20 // what the runtime's percentage starts from
	)
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}, {Name: "/gc/scan/heap:bytes"},
	}
	metrics.Read(samples)
	live := max(samples[0].Value.Uint64(), leastHeap)
	debug.SetGCPercent(int(100 * (leastHeadroom + 2*live) / live))
	budget := budgetInBytes()
	// Text and encoded records cost a collection next to nothing, so only the part with pointers needs room.
	withPointers := min(live, samples[2].Value.Uint64())
	overBudget := live - min(live, budget)
	headroom := max(withPointers/4, 3*leastHeadroom) + min(withPointers, overBudget)
	// The memory limit also counts unused gaps in the heap. Allow for them, or a fragmented heap would have no
	// room to grow.
	gaps := samples[1].Value.Uint64()
	debug.SetMemoryLimit(int64(max(budget, live+headroom+max(gaps, min(budget/8, 4*leastHeadroom)))))
	// The next collection finds this object unreachable and runs the cleanup, which updates the settings again.
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneGC() }, struct{}{})
}
