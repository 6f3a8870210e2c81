package bolt

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.etcd.io/bbolt"

	"terrantula/state"
)

// tamper changes a file with bbolt alone.
func tamper(t *testing.T, path string, options *bbolt.Options, change func(*bbolt.Tx) error) {
	t.Helper()
	db, err := bbolt.Open(path, 0o600, options)
	must(t, err)
	must(t, errors.Join(db.Update(change), db.Close()))
}

func defaultProject(tx *bbolt.Tx) *bbolt.Bucket {
	return tx.Bucket(projectsBucket).Bucket(projectBucket(state.DefaultProject))
}

func storeWith(t testing.TB, data []byte) *Store {
	path := filepath.Join(t.TempDir(), "catalog.db")
	must(t, os.WriteFile(path, data, 0o600))
	return New(path, Options{})
}

func TestRefusedFileStaysUntouched(t *testing.T) {
	size := os.Getpagesize()
	valid := filledStore(t, 500)
	var root int // the branch page at the top of the entities
	tamper(t, valid.path, nil, func(tx *bbolt.Tx) error {
		root = int(defaultProject(tx).Bucket([]byte(entities.name)).Root())
		return nil
	})
	whole := contents(t, valid.path)
	header := readHeaderOf(t, valid.path)
	patched := func(offset int, patch []byte) []byte {
		data := slices.Clone(whole)
		copy(data[offset:], patch)
		return data
	}
	tampered := func(data []byte, options *bbolt.Options, bucket, k, value string) []byte {
		path := storeWith(t, data).path
		tamper(t, path, options, func(tx *bbolt.Tx) error {
			b, err := tx.CreateBucketIfNotExists([]byte(bucket))
			return errors.Join(err, b.Put([]byte(k), []byte(value)))
		})
		return contents(t, path)
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"empty":     {nil, "the file is empty"},
		"text":      {bytes.Repeat([]byte("not a catalog"), 5000), "not a Terrantula catalog"},
		"one byte":  {whole[:1], "not a Terrantula catalog"},
		"truncated": {whole[:20000], "truncated"},
		"ones":      {patched(2*size, bytes.Repeat([]byte{0xff}, len(whole))), "is damaged"},
		"zeros":     {patched(2*size, make([]byte, len(whole))), "is damaged"},
		"a loop": {
			patched(root*size+headerSize+8, native.AppendUint64(nil, uint64(root))), "used twice",
		},
		"an endless page": {patched(root*size+12, []byte{0xff, 0xff, 0xff, 0xff}), "malformed"},
		"an endless free list": {
			patched(int(header.FreeList)*size+10, []byte{0xff, 0xff, 0, 0, 0, 0, 9, 9, 9, 9, 9}), "free pages",
		},
		"a broken record": {
			bytes.ReplaceAll(whole, []byte(`"tenant-000000"`), []byte(`{tenant-000000}`)), "checksum",
		},
		"one digit of a record": {
			bytes.ReplaceAll(whole, []byte(`"tenant-000000"`), []byte(`"tenant-000001"`)), "checksum",
		},
		"another program's": {tampered(nil, nil, "meta", "version", "1"), "another program's"},
		"without a free list": {
			tampered(nil, &bbolt.Options{NoFreelistSync: true}, "b", "k", "v"), "another program's",
		},
		"newer":             {tampered(whole, nil, "meta", "version", "3"), "upgrade"},
		"without a version": {tampered(whole, nil, "meta", "version", "x"), "format version"},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeWith(t, c.data)
			_, listErr := tryList(t, store)
			// A lock left behind would turn the later errors into LockedErrors.
			for _, err := range []error{listErr, tryWrite(t, store, fleet(2, 1, 0, 1)), store.Check(t.Context())} {
				wantError(t, err, store.path, c.want)
				if refused, ok := errors.AsType[*RefusedError](err); !ok || refused.Remedy == "" {
					t.Errorf("got %#v", err)
				}
			}
			if !bytes.Equal(contents(t, store.path), c.data) {
				t.Error("the file changed")
			}
		})
	}
	wantError(t, tryWrite(t, New(t.TempDir(), Options{})), "it is a directory")

	t.Run("a loop, seen without reading the leaves", func(t *testing.T) {
		padded := append(patched(root*size+2*headerSize+8, native.AppendUint64(nil, uint64(root))),
			make([]byte, smallFile)...)
		_, err := tryList(t, storeWith(t, padded))
		wantError(t, err, "used twice")
	})
	t.Run("one header lost", func(t *testing.T) {
		store := storeWith(t, patched(int(header.Transaction%2)*size, make([]byte, size)))
		_, err := tryList(t, store)
		must(t, err)
		wantError(t, store.Check(t.Context()), "last write may be lost")
	})
}

func readHeaderOf(t *testing.T, path string) *fileHeader {
	handle, err := os.Open(path)
	must(t, err)
	defer handle.Close()
	p, err := readPages(path, handle)
	must(t, err)
	return p.header
}

func TestCheckDerivesIndexesAndCounters(t *testing.T) {
	first := fleet(1, 1, 0, 1).Entities.Put[0]
	for want, c := range map[string]struct {
		bucket string
		key    key
		value  []byte // nil deletes
	}{
		"entities.id lacks":              {entitiesByID.name, keyOf(first.ID), nil},
		"entities.cell has entries":      {entitiesByCell.name, keyOf("stray"), []byte(entities.key(first))},
		"has 7 for":                      {entityCounts.name, keyOf(first.Env, first.Type), []byte("7")},
		"entities.count lacks":           {entityCounts.name, keyOf(first.Env, first.Type), nil},
		"under the key":                  {environments.name, keyOf("a"), withChecksum([]byte(`{"name":"b"}`))},
		"cannot be read":                 {environments.name, keyOf("a"), withChecksum([]byte(`{"name"`))},
		"does not match its checksum":    {environments.name, keyOf("a"), []byte(`{}`)},
		`the bucket "other" is unknown`:  {"other", keyOf("a"), []byte("b")},
		"own record is missing":          {projects.name, projectKey, nil},
		"edits.entity has entries that ": {edits.name, keyOf(ascending(1), ascending(0)), nil},
	} {
		t.Run(want, func(t *testing.T) {
			store := filledStore(t, 3)
			tamper(t, store.path, nil, func(tx *bbolt.Tx) error {
				var b bucket
				b.put(c.key, c.value)
				return b.flush(defaultProject(tx), c.bucket, new(1<<20))
			})
			wantError(t, store.Check(t.Context()), store.path, want)
		})
	}
}

// FuzzDamage overwrites part of a catalog. Whatever it hits, nothing may panic,
// and a write that is refused must change nothing.
func FuzzDamage(f *testing.F) {
	valid := filledStore(f, 30)
	whole := contents(f, valid.path)
	for page := range uint8(16) {
		f.Add(page, uint16(8+page), []byte{0xff})
		f.Add(page, uint16(16+page), []byte{1, 0, 0, 0x7f})
	}
	f.Fuzz(func(t *testing.T, page uint8, offset uint16, patch []byte) {
		data, size := slices.Clone(whole), os.Getpagesize()
		copy(data[(int(page)*size+int(offset)%size)%len(data):], patch)
		store := storeWith(t, data)
		checkErr := store.Check(t.Context())
		if _, err := tryList(t, store); err != nil && checkErr == nil {
			t.Errorf("the check passed, but reading fails: %v", err)
		}
		if err := tryWrite(t, store, fleet(2, 30, 0, 2)); err != nil && !bytes.Equal(contents(t, store.path), data) {
			t.Errorf("a write changed the file and failed: %v", err)
		}
	})
}
