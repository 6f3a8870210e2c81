package bolt

import (
	"context"
	"fmt"
	"os"
	"time"
)

// lock waits for the file's lock until the lock timeout has passed since began.
// bbolt's own wait knows no context, and ends with the file already in use.
func (s *Store) lock(ctx context.Context, handle *os.File, mode access, began time.Time) error {
	const firstPause, longestPause = time.Millisecond, 25 * time.Millisecond
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if locked, err := tryLock(handle, mode); err != nil {
			return failedTo("lock", s.name, err)
		} else if locked {
			return nil
		}
		waited := time.Since(began)
		if waited >= s.options.LockTimeout {
			return &LockedError{Path: s.name, Waited: waited, Server: readNote(s.path)}
		}
		if pause == firstPause {
			s.options.Logger.Debug("waiting for the catalog's lock", "path", s.name, "timeout", s.options.LockTimeout)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("stopped waiting for the catalog %s, which is locked by another process: %w", s.path, ctx.Err())
		case <-time.After(min(pause, s.options.LockTimeout-waited)):
		}
	}
}

// release unlocks and closes a file, which may be closed already. Closing alone
// would keep the lock for as long as a map that bbolt leaked in a panic.
func release(handle *os.File) {
	if raw, err := handle.SyscallConn(); err == nil {
		_ = raw.Control(unlock)
	}
	_ = handle.Close()
}
