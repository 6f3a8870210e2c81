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

// open locks and vets the catalog, and begins a transaction. It returns nil if there is no catalog.
func (s *Store) open(ctx context.Context, mode access, began time.Time) (*file, error) {
	handle, err := s.openLocked(ctx, mode, began)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f := &file{handle: handle}
	if err = s.vet(handle); err == nil {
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
			return nil, foreign(s.name, "it is a directory")
		} else if err == nil && !info.Mode().IsRegular() {
			return nil, foreign(s.name, "it is not a regular file")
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

// isReplaced reports whether path has come to name another file, or none.
func isReplaced(path string, handle *os.File) bool {
	named, err := os.Stat(path)
	if err != nil {
		return true
	}
	held, err := handle.Stat()
	return err == nil && !os.SameFile(held, named)
}

// vet refuses a file that bbolt could not safely be given.
func (s *Store) vet(handle *os.File) error {
	p, err := readPages(s.name, handle)
	if err != nil {
		return err
	}
	if last := s.walked.Load(); last != nil && isUnchanged(*last, p.info) {
		return nil
	}
	if p.lostHeader {
		s.options.Logger.Warn("one of the catalog's two headers is damaged; its last write may be lost", "path", s.name)
	}
	if err := p.walk(false); err != nil {
		return err
	}
	s.walked.Store(&p.info)
	return nil
}

func isUnchanged(was, is fs.FileInfo) bool {
	return os.SameFile(was, is) && was.Size() == is.Size() && was.ModTime().Equal(is.ModTime())
}

// begin hands the file to bbolt.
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

// close discards what was not committed and frees the lock. Its errors do not
// matter: a commit has synced, and the rest wrote nothing.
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
