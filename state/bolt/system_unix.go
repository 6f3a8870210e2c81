//go:build unix

package bolt

import (
	"errors"
	"os"
	"syscall"
)

// mapHeadroom is how much larger than the file a writer's memory map is. It takes only address space, not memory or
// disk.
const mapHeadroom = 256 << 20

const canReplaceOpenFile = true

var outOfSpace = []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}

// tryLock takes the lock that bbolt takes, so that bbolt finds it held already.
func tryLock(handle *os.File, mode access) (bool, error) {
	how := syscall.LOCK_SH
	if mode == writing {
		how = syscall.LOCK_EX
	}
	err := syscall.Flock(int(handle.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func unlock(descriptor uintptr) { _ = syscall.Flock(int(descriptor), syscall.LOCK_UN) }
