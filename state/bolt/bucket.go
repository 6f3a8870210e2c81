package bolt

import (
	"iter"

	"github.com/tidwall/btree"
	"go.etcd.io/bbolt"
)

// bucket is a bbolt bucket with a transaction's writes laid over it.
//
// bbolt splits nodes only at commit, so writes that reach it out of order take
// quadratic time. Holding them back gives it one sorted pass per bucket, however
// many batches they came in, and lets a transaction run before the file exists.
//
// Values may point into the mapped file: read them under guard, and keep none.
// Goroutines may read at once.
type bucket struct {
	stored  *bbolt.Bucket          // nil if the file has none
	pending btree.Map[key, []byte] // nil marks a deletion
}

func (b *bucket) get(k key) []byte {
	if value, ok := b.pending.Get(k); ok || b.stored == nil {
		return value
	}
	return b.stored.Get([]byte(k))
}

// put uses Load, which is Set with a short cut for keys that come in order.
func (b *bucket) put(k key, value []byte) { b.pending.Load(k, value) }

func (b *bucket) delete(k key) { b.pending.Set(k, nil) }

// scan yields the entries in a span, in order.
func (b *bucket) scan(s span) iter.Seq2[key, []byte] {
	return func(yield func(key, []byte) bool) {
		var cursor *bbolt.Cursor
		var storedKey, storedValue []byte
		if b.stored != nil {
			cursor = b.stored.Cursor()
			storedKey, storedValue = cursor.Seek([]byte(s.start()))
		}
		pending := b.pending.Iter()
		hasPending := pending.Seek(s.start())

		for storedKey != nil || hasPending {
			k, value := key(storedKey), storedValue
			isPending := hasPending && (storedKey == nil || pending.Key() <= k)
			if storedKey != nil && (!isPending || pending.Key() == k) {
				storedKey, storedValue = cursor.Next()
			}
			if isPending {
				k, value = pending.Key(), pending.Value()
				hasPending = pending.Next()
			}
			if !s.reaches(k) || value != nil && !yield(k, value) {
				return
			}
		}
	}
}

// flush passes the pending writes to the named bucket of parent.
func (b *bucket) flush(parent *bbolt.Bucket, name string) error {
	const bulk = 256
	if b.pending.Len() == 0 {
		return nil
	}
	stored, err := parent.CreateBucketIfNotExists([]byte(name))
	if err != nil {
		return err
	}
	if b.pending.Len() >= bulk {
		stored.FillPercent = 0.9 // the default leaves every new page half empty
	}
	b.pending.Scan(func(k key, value []byte) bool {
		if value == nil {
			err = stored.Delete([]byte(k))
		} else {
			err = stored.Put([]byte(k), value)
		}
		return err == nil
	})
	b.pending.Clear() // bbolt has it all now, and the commit needs the room
	return err
}
