package bolt

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"terrantula/state"
)

// onLog is a log's output that acts on each line.
type onLog func()

func (act onLog) Write(line []byte) (int, error) {
	act()
	return len(line), nil
}

// waitingStore returns a store with a long lock timeout that calls act when it starts to wait for the lock.
func waitingStore(path string, act func()) *Store {
	return New(path, Options{
		LockTimeout: time.Minute, Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, Output: onLog(act)}),
	})
}

// File locks belong to the open file, so a second Store stands in for another process.
func TestWriterLocksOthersOut(t *testing.T) {
	store := filledStore(t, 1)
	must(t, store.Update(t.Context(), state.DefaultProject, func(state.Tx) error {
		for _, timeout := range []time.Duration{0, 20 * time.Millisecond} {
			_, err := tryList(t, New(store.path, Options{LockTimeout: timeout}))
			wantError(t, err, store.path, "locked by another process", "waited", "lock timeout")
			if locked, ok := errors.AsType[*LockedError](err); !ok || locked.Waited < timeout {
				t.Errorf("with a timeout of %s, got %#v", timeout, err)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := waitingStore(store.path, cancel).Projects(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait returned %v", err)
		}
		return nil
	}))
	must(t, tryWrite(t, New(store.path, Options{}), fleet(2, 1, 1, 1)))
}

func TestReadersShareTheLock(t *testing.T) {
	store := filledStore(t, 1)
	other := New(store.path, Options{})
	must(t, store.View(t.Context(), state.DefaultProject, func(state.Reader) error {
		wantEntities(t, other, 1)
		wantError(t, tryWrite(t, other), "locked by another process")
		return nil
	}))
}
