package command

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// The memory that a command may use before it trades time for memory. They leave
// room, under the peaks that docs/performance.md gives, for the program and the mapped catalog.
const (
	scanBudget  = 300 << 20
	planBudget  = 510 << 20
	applyBudget = 850 << 20
)

// heapBudget belongs to the process, as the collector does.
var heapBudget atomic.Uint64

// paceCollector suits the garbage collector to a command that allocates a lot and
// ends soon. Go's default collects dozens of times on the way to a small heap, and
// lets a large one double. Here the heap grows freely within a budget, and by a quarter beyond it.
func paceCollector() {
	const (
		leastHeadroom = 16 << 20
		leastHeap     = 4 << 20 // what the runtime's percentage starts from
	)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}}
	metrics.Read(samples)
	live := max(samples[0].Value.Uint64(), leastHeap)
	debug.SetGCPercent(int(100 * (leastHeadroom + 2*live) / live))
	budget := max(heapBudget.Load(), scanBudget)
	// The limit counts the gaps in the heap too. Where they are many, they would leave it no room to grow.
	gaps := samples[1].Value.Uint64()
	debug.SetMemoryLimit(int64(max(budget, live+live/4+max(gaps, min(budget/8, 4*leastHeadroom)))))
	// The next collection finds this unreachable, and so calls for the next setting.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
