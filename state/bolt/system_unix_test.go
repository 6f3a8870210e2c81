//go:build unix

package bolt

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"terrantula/config/kinds"
	"terrantula/state"
)

func TestFileIsPrivateAndMayBeReadOnly(t *testing.T) {
	store := filledStore(t, 1)
	info, err := os.Stat(store.path)
	must(t, err)
	if info.Mode() != 0o600 {
		t.Errorf("the mode is %s", info.Mode())
	}
	if os.Geteuid() == 0 {
		t.Skip("root may write to any file")
	}
	must(t, os.Chmod(store.path, 0o400))
	wantEntities(t, store, 1)
	wantError(t, tryWrite(t, store), store.path, "permissions")
}

func TestWaiterFollowsAReplacedFile(t *testing.T) {
	store, replacement := filledStore(t, 1), filledStore(t, 5)
	holder, err := os.Open(store.path)
	must(t, err)
	must(t, syscall.Flock(int(holder.Fd()), syscall.LOCK_EX))
	must(t, tryWrite(t, waitingStore(store.path, func() {
		must(t, os.Rename(replacement.path, store.path))
		release(holder)
	}), fleet(2, 1, 9, 1)))
	wantEntities(t, store, 6)
}

func TestOddPaths(t *testing.T) {
	directory := t.TempDir()
	pipe, symlink, target := filepath.Join(directory, "pipe"), filepath.Join(directory, "link"),
		filepath.Join(directory, "target")
	must(t, syscall.Mkfifo(pipe, 0o600))
	_, err := tryList(t, New(pipe, Options{}))
	wantError(t, err, pipe, "not a regular file")
	wantError(t, tryWrite(t, New(filepath.Join(pipe, "catalog.db"), Options{})), pipe, "not a directory")

	must(t, os.Symlink(target, symlink))
	wantError(t, tryWrite(t, New(symlink, Options{}), fleet(1, 1, 0, 1)), symlink, "symbolic link")
	must(t, tryWrite(t, New(target, Options{}), fleet(1, 1, 0, 1)))
	must(t, tryWrite(t, New(symlink, Options{}), fleet(2, 1, 1, 1)))
	wantEntities(t, New(target, Options{}), 2)
}

func writeWithLittleSpace(t *testing.T, store *Store, batch *state.Batch) error {
	return withLittleSpace(t, func() error { return tryWrite(t, store, batch) })
}

// withLittleSpace lets a limit on the size of files stand in for a full disk.
func withLittleSpace(t *testing.T, work func() error) error {
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	return work()
}

func TestShrinkOnAFullDiskAsksForRoom(t *testing.T) {
	store := filledStore(t, 4000)
	wantError(t, withLittleSpace(t, func() error { return store.Shrink(t.Context()) }), "cannot shrink", "second copy")
	wantEntities(t, store, 4000)
}

func TestFullDiskLeavesWhatWasThere(t *testing.T) {
	store := newStore(t)
	wantError(t, writeWithLittleSpace(t, store, fleet(1, 2000, 0, 1)), store.path, "full", "nothing was saved")
	wantFiles(t, filepath.Dir(filepath.Dir(store.path)))

	must(t, tryWrite(t, store, fleet(1, 3, 0, 1)))
	wantError(t, writeWithLittleSpace(t, store, fleet(2, 2000, 0, 1)), store.path, "full", "nothing was saved")
	wantEntities(t, store, 3)
}

func TestFaultIsAnErrorInEveryGoroutine(t *testing.T) {
	store := filledStore(t, 1000)
	whole := contents(t, store.path)
	err := store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
		keys := make([]state.EntityKey, 2000)
		_, err := tx.EntitiesByKey(kinds.Default, keys)
		must(t, err)
		must(t, os.Truncate(store.path, 0))
		_, _ = tx.EntitiesByKey(kinds.Default, keys)
		return nil
	})
	wantError(t, err, store.path, "is damaged", "outside the file")
	must(t, os.WriteFile(store.path, whole, 0o600))
	must(t, tryWrite(t, New(store.path, Options{}))) // the lock is free
}
