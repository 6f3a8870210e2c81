package bolt

import (
	"cmp"
	"runtime"
	"sync"
)

// mapAll converts each input, using every core if there are enough inputs.
func mapAll[In, Out any](path string, inputs []In, convert func(In) (Out, error)) ([]Out, error) {
	return mapParallel(path, inputs, 256, convert)
}

// mapParallel converts each input, giving each goroutine at least minPerWorker of them. A memory fault can be
// recovered only in the goroutine where it happens, so each one runs inside guard.
func mapParallel[In, Out any](
	path string, inputs []In, minPerWorker int, convert func(In) (Out, error),
) ([]Out, error) {
	outputs := make([]Out, len(inputs))
	failures := make([]error, max(1, min(runtime.GOMAXPROCS(0), len(inputs)/minPerWorker)))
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
