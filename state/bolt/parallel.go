package bolt

import (
	"cmp"
	"runtime"
	"sync"
)

// mapAll converts each input, on every core if there are enough of them. A fault
// is caught only in its own goroutine, so each runs under guard.
func mapAll[In, Out any](path string, inputs []In, convert func(In) (Out, error)) ([]Out, error) {
	return mapShared(path, inputs, 256, convert)
}

func mapShared[In, Out any](path string, inputs []In, leastPerWorker int, convert func(In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(inputs))
	failures := make([]error, max(1, min(runtime.GOMAXPROCS(0), len(inputs)/leastPerWorker)))
	work := func(worker int) {
		failures[worker] = guard(path, func() (err error) {
			start, end := len(inputs)*worker/len(failures), len(inputs)*(worker+1)/len(failures)
			for i := start; err == nil && i < end; i++ {
				outputs[i], err = convert(inputs[i])
			}
			return err
		})
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < len(failures); worker++ {
		helpers.Go(func() { work(worker) })
	}
	work(0)
	helpers.Wait()
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	return outputs, nil
}
