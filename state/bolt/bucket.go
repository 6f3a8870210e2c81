package bolt

import (
	"iter"

	"github.com/tidwall/btree"
	"go.etcd.io/bbolt"
)

// bucket is a bbolt bucket combined with the transaction's uncommitted writes.
//
// bbolt splits nodes only at commit, so writes that reach it out of order take quadratic time. Buffering them gives
// bbolt one sorted pass per bucket, however many batches they came in. It also lets a transaction run before the file
// exists.
//
// Values may point into the memory-mapped file, so read them inside guard and do not retain them. Concurrent reads are
// safe.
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

// scan yields the entries in a range, in order. It merges the stored entries with the pending ones; where both have a
// key, the pending entry wins.
func (b *bucket) scan(s keyRange) iter.Seq2[key, []byte] {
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
			if !s.matchesPrefix(k) {
				return
			}
			if value != nil && !yield(k, value) {
				return
			}
		}
	}
}

// flush passes the pending writes to the named bucket of parent, in order, until they have used up room, in bytes.
func (b *bucket) flush(parent *bbolt.Bucket, name string, room *int) error {
	const bulk = 256
	if b.pending.Len() == 0 || *room <= 0 {
		return nil
	}
	stored, err := parent.CreateBucketIfNotExists([]byte(name))
	if err != nil {
		return err
	}
	if b.pending.Len() >= bulk {
		stored.FillPercent = 0.9 // the default leaves every new page half empty
	}
	for b.pending.Len() > 0 && *room > 0 && err == nil {
		k, value, _ := b.pending.PopMin() // bbolt takes the write over, and the commit needs the memory
		*room -= len(k) + len(value)
		if value == nil {
			err = stored.Delete([]byte(k))
		} else {
			err = stored.Put([]byte(k), value)
		}
	}
	return err
}
