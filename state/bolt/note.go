package bolt

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// A note beside a held catalog gives the server's address. The server keeps the note
// locked too, so one that a killed server left is told apart by being free.

const maxNoteBytes = 512

func notePath(catalog string) string {
	if target, err := filepath.EvalSymlinks(catalog); err == nil {
		catalog = target
	}
	return filepath.Join(filepath.Dir(catalog), "."+filepath.Base(catalog)+".server")
}

// leaveNote is for the holder of the catalog's lock.
func leaveNote(catalog, holder string) (*os.File, error) {
	path := notePath(catalog)
	_ = os.Remove(path) // if one stays, creating ours fails
	note, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	// Nobody tries the lock of an empty note, so it is free.
	_, lockErr := tryLock(note, writing)
	_, writeErr := note.WriteString(holder + "\n")
	if err := errors.Join(lockErr, writeErr); err != nil {
		removeNote(note)
		return nil, err
	}
	return note, nil
}

func removeNote(note *os.File) {
	if note != nil {
		release(note)
		_ = os.Remove(note.Name())
	}
}

// readNote returns the address of the live server that holds the catalog, or "".
func readNote(catalog string) string {
	path := notePath(catalog)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	note, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer release(note)
	text, _ := io.ReadAll(io.LimitReader(note, maxNoteBytes))
	holder, whole := strings.CutSuffix(string(text), "\n")
	if !whole || strings.ContainsFunc(holder, unicode.IsControl) {
		return ""
	}
	if free, err := tryLock(note, reading); free || err != nil {
		return ""
	}
	return holder
}
