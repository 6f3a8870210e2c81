package bolt

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"terrantula/state"
)

var (
	errEnded    = errors.New("the catalog transaction has ended")
	errLostRace = errors.New("another process created the catalog first")
)

// LockedError says that another process held the file for the whole lock timeout.
type LockedError struct {
	Path   string
	Waited time.Duration
	Server string // its address, if that process is a server
}

func (e *LockedError) Error() string {
	if e.Server != "" {
		return fmt.Sprintf("the catalog %s is locked by a server at %s; "+
			"use that address as the catalog, with a token, or stop the server", e.Path, e.Server)
	}
	return fmt.Sprintf("the catalog %s is locked by another process (waited %s); "+
		"try again when it is done, or raise the lock timeout",
		e.Path, e.Waited.Round(10*time.Millisecond))
}

// Unwrap makes it match state.ErrUnavailable.
func (e *LockedError) Unwrap() error { return state.ErrUnavailable }

// RefusedError says that a file is damaged, is not a catalog, or has a newer format. The file was not changed.
type RefusedError struct {
	Path   string
	Cause  string // continues a sentence that starts with the path
	Remedy string
}

func (e *RefusedError) Error() string { return e.Path + " " + e.Cause + "; " + e.Remedy }

func damaged(path, format string, arguments ...any) error {
	return &RefusedError{
		Path:   path,
		Cause:  "is damaged: " + fmt.Sprintf(format, arguments...),
		Remedy: "restore it from a backup, or move it aside and apply the blueprints again",
	}
}

func notCatalog(path, why string) error {
	return &RefusedError{
		Path:  path,
		Cause: "is not a Terrantula catalog: " + why,
		Remedy: "check the path; if it is right, restore the catalog from a backup, " +
			"or move this aside to start a new one",
	}
}

// guard runs code that accesses the memory-mapped file. Damage there makes bbolt panic or fault, and guard turns both
// into errors. A caller's callback must never run inside it, or the caller's own panic would be reported as damage.
func guard(path string, touch func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = damaged(path, "a page lies outside the file or cannot be read")
		default:
			err = damaged(path, "%.200s", fmt.Sprint(cause))
		}
	}()
	return touch()
}

// failedTo describes a failure of the operating system to act on the catalog.
func failedTo(verb, path string, err error) error {
	var remedy string
	switch {
	case isOutOfSpace(err) && verb == "shrink":
		remedy = "; the disk or a quota is full: make room for a second copy of the file, and try again"
	case isOutOfSpace(err):
		err = state.Unavailable(err)
		remedy = "; the disk or a quota is full, so nothing was saved: free some space and try again"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		remedy = "; check the owner and permissions of the file and its directory"
	}
	return fmt.Errorf("cannot %s the catalog %s: %w%s", verb, path, err, remedy)
}

// isOutOfSpace compares error messages, because bbolt does not wrap all of its errors.
func isOutOfSpace(err error) bool {
	for _, errno := range outOfSpace {
		if strings.Contains(err.Error(), errno.Error()) {
			return true
		}
	}
	return false
}
