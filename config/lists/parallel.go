package lists

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// InParallel calls work for 0 to n-1 on all cores, and stops early if ctx ends.
func InParallel(ctx context.Context, n int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}
