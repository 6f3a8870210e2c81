package command

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// TuneCollector paces the garbage collector for a command that allocates a lot
// and ends soon. Go's default collects dozens of times on the way to a small heap,
// and lets a large one double. Here the heap may grow by a fixed amount, or by
// half if that is more.
func TuneCollector() {
	const (
		leastHeadroom = 96 << 20
		leastHeap     = 4 << 20 // what the runtime's percentage starts from
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(50, int(100*leastHeadroom/max(live[0].Value.Uint64(), leastHeap))))
	// The next collection finds this unreachable, and so calls for the next setting.
	runtime.AddCleanup(new(*byte), func(struct{}) { TuneCollector() }, struct{}{})
}
