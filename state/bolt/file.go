package bolt

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"go.etcd.io/bbolt"
)

// file is a locked catalog with a transaction under way.
type file struct {
	handle    *os.File
	db        *bbolt.DB
	tx        *bbolt.Tx
	catalogID string
}

// open locks and validates the catalog, and begins a transaction. It returns nil if there is no catalog.
func (s *Store) open(ctx context.Context, mode access, began time.Time) (*file, error) {
	handle, err := s.openLocked(ctx, mode, began)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f := &file{handle: handle}
	err = s.validateFile(handle)
	if err == nil {
		err = guard(s.name, func() error {
			if err := f.begin(mode); err != nil {
				return failedTo("open", s.name, err)
			}
			f.catalogID, err = readFormat(s.name, f.tx)
			return err
		})
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (s *Store) openLocked(ctx context.Context, mode access, began time.Time) (*os.File, error) {
	flag := os.O_RDONLY
	if mode == writing {
		flag = os.O_RDWR
	}
	for {
		// Opening a named pipe would block.
		if info, err := os.Stat(s.path); err == nil && info.IsDir() {
			return nil, notCatalog(s.name, "it is a directory")
		} else if err == nil && !info.Mode().IsRegular() {
			return nil, notCatalog(s.name, "it is not a regular file")
		}
		handle, err := os.OpenFile(s.path, flag, 0)
		if err != nil {
			return nil, failedTo("open", s.name, err)
		}
		err = s.lock(ctx, handle, mode, began)
		if err == nil && !isReplaced(s.path, handle) {
			return handle, nil
		}
		release(handle)
		if err != nil {
			return nil, err
		}
	}
}

// isReplaced reports whether path no longer refers to the open file.
func isReplaced(path string, handle *os.File) bool {
	named, err := os.Stat(path)
	if err != nil {
		return true
	}
	held, err := handle.Stat()
	return err == nil && !os.SameFile(held, named)
}

// validateFile returns an error for a file that could crash bbolt. It skips the walk of the pages if the file has not
// changed since it was last validated.
func (s *Store) validateFile(handle *os.File) error {
	p, err := readPages(s.name, handle)
	if err != nil {
		return err
	}
	if last := s.validated.Load(); last != nil && isUnchanged(*last, p.info) {
		return nil
	}
	if p.lostHeader {
		s.options.Logger.Warn("one of the catalog's two headers is damaged; its last write may be lost", "path", s.name)
	}
	if err := p.walk(false); err != nil {
		return err
	}
	s.validated.Store(&p.info)
	return nil
}

func isUnchanged(was, is fs.FileInfo) bool {
	return os.SameFile(was, is) && was.Size() == is.Size() && was.ModTime().Equal(is.ModTime())
}

// begin opens the file with bbolt and begins a transaction.
func (f *file) begin(mode access) error {
	options := &bbolt.Options{
		OpenFile:     func(string, int, os.FileMode) (*os.File, error) { return f.handle, nil },
		Timeout:      time.Nanosecond, // the lock is ours already, and 0 would mean forever
		ReadOnly:     mode == reading,
		FreelistType: bbolt.FreelistMapType,
		NoStatistics: true,
	}
	if info, err := f.handle.Stat(); err == nil && mode == writing {
		// Outgrowing the map during a commit makes bbolt copy every changed node.
		options.InitialMmapSize = int(info.Size()) + mapHeadroom
	}
	var err error
	if f.db, err = bbolt.Open(f.handle.Name(), 0, options); err != nil {
		return err
	}
	f.db.AllocSize = 64 << 10 // with so large a map, the default pads the file by 16 MiB
	if f.tx, err = f.db.Begin(mode == writing); err != nil {
		_ = f.db.Close()
	}
	return err
}

// close discards what was not committed and releases the lock. It ignores errors, because a commit has already synced
// its data and any other transaction wrote nothing.
func (f *file) close() {
	// After a panic in Begin or Rollback, bbolt holds mutexes that Close would wait for.
	if f.tx != nil {
		_ = guard("", func() error {
			_ = f.tx.Rollback()
			return f.db.Close()
		})
	}
	release(f.handle)
}
