package bolt

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// mapHeadroom is 0 because Windows grows a file to the size of its map.
const mapHeadroom = 0

const canReplaceOpenFile = false

var outOfSpace = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL}

// lockedByte is the byte before the one that bbolt locks: Windows does not let
// a handle lock one range twice.
func lockedByte() *windows.Overlapped {
	return &windows.Overlapped{Offset: math.MaxUint32 - 1, OffsetHigh: math.MaxUint32}
}

func tryLock(handle *os.File, mode access) (bool, error) {
	var how uint32 = windows.LOCKFILE_FAIL_IMMEDIATELY
	if mode == writing {
		how |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	err := windows.LockFileEx(windows.Handle(handle.Fd()), how, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func unlock(descriptor uintptr) {
	_ = windows.UnlockFileEx(windows.Handle(descriptor), 0, 1, 0, lockedByte())
}
