package command

import (
	"fmt"
	"sync"
	"time"
)

// progress shows the activity on a terminal, once it has lasted a second. The function that it returns erases the
// line. Print nothing else until you have called it.
func (s *session) progress(activity string) (done func()) {
	if !isTerminal(s.process.Stderr) || s.process.Getenv("TERM") == "dumb" {
		return func() {}
	}
	began := time.Now()
	ticker := time.NewTicker(time.Second)
	stop := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() {
		defer ticker.Stop()
		width := 0
		for {
			select {
			case <-ticker.C:
				width, _ = fmt.Fprintf(s.process.Stderr, "\r%s... %s", activity, time.Since(began).Round(time.Second))
			case <-stop:
				if width > 0 {
					_, _ = fmt.Fprintf(s.process.Stderr, "\r%*s\r", width, "")
				}
				return
			}
		}
	})
	return func() {
		close(stop)
		shown.Wait()
	}
}

// withProgress runs work with progress shown.
func withProgress[T any](s *session, activity string, work func() (T, error)) (T, error) {
	defer s.progress(activity)()
	return work()
}
