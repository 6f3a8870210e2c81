package bolt

import (
	"context"
	"fmt"
	"os"
	"time"
)

// lock waits for the file's lock until the lock timeout has passed since began. bbolt's own wait is not used, because
// it cannot be cancelled and it goes on to use the file before we have validated it.
func (s *Store) lock(ctx context.Context, handle *os.File, mode access, began time.Time) error {
	const firstPause, longestPause = time.Millisecond, 25 * time.Millisecond
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		locked, err := tryLock(handle, mode)
		if err != nil {
			return failedTo("lock", s.name, err)
		}
		if locked {
			return nil
		}
		waited := time.Since(began)
		if waited >= s.options.LockTimeout {
			return &LockedError{Path: s.name, Waited: waited, Server: readServerFile(s.path)}
		}
		if pause == firstPause {
			s.options.Logger.Debug("waiting for the catalog's lock", "path", s.name, "timeout", s.options.LockTimeout)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("stopped waiting for the catalog %s, which is locked by another process: %w",
				s.path, ctx.Err())
		case <-time.After(min(pause, s.options.LockTimeout-waited)):
		}
	}
}

// release unlocks and closes a file, which may be closed already. Closing is not enough: if bbolt leaked its memory
// map in a panic, the map would keep the file locked.
func release(handle *os.File) {
	if raw, err := handle.SyscallConn(); err == nil {
		_ = raw.Control(unlock)
	}
	_ = handle.Close()
}
