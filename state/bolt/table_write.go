package bolt

import (
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"go.etcd.io/bbolt"

	"terrantula/state"
)

// row is a record with its key. The zero row is no record.
type row[R any] struct {
	record *R
	key    key
}

// replacement is one record before and after a write.
type replacement[R any] struct {
	before, after row[R]
	encoded       []byte // after, as stored
}

func (t *table[R]) row(record *R) row[R] {
	if record == nil {
		return row[R]{}
	}
	return row[R]{record, t.key(record)}
}

func (t *table[R]) identityOf(record *R) key {
	if t.identity != nil {
		return t.identity.keys(record)[0]
	}
	return t.key(record)
}

// write deletes and then puts, keeping every index and counter in step.
func (t *table[R]) write(w *writer, writes state.Writes[R]) error {
	deleted, err := t.stored(w, writes.Delete)
	if err != nil {
		return err
	}
	if err := t.remove(w, deleted); err != nil {
		return err
	}
	replaced, err := t.stored(w, writes.Put)
	if err != nil {
		return err
	}
	replacements, err := mapAll(w.path, writes.Put, func(record *R) (replacement[R], error) {
		encoded, err := json.Marshal(record, state.Encoding)
		if err != nil {
			err = fmt.Errorf("cannot store %q in %s: %w", t.key(record).parts(), t.name, err)
		}
		return replacement[R]{after: t.row(record), encoded: withChecksum(encoded)}, err
	})
	if err != nil {
		return err
	}
	for i, record := range replaced {
		replacements[i].before = t.row(record)
	}
	return t.replace(w, replacements)
}

// stored returns, for each record, the stored one with its identity, or nil.
func (t *table[R]) stored(w *writer, records []*R) ([]*R, error) {
	identities := make([]key, len(records))
	seen := make(map[key]struct{}, len(records))
	for i, record := range records {
		identities[i] = t.identityOf(record)
		seen[identities[i]] = struct{}{}
		if len(seen) == i { // the set did not grow
			return nil, fmt.Errorf("cannot write %q to %s twice in one batch", identities[i].parts(), t.name)
		}
	}
	return getEach(t.in(w.reader).by(t.identity), identities, func(k key) key { return k })
}

// remove deletes records, given as they are stored. It ignores nil entries.
func (t *table[R]) remove(w *writer, records []*R) error {
	replacements := make([]replacement[R], len(records))
	for i, record := range records {
		replacements[i].before = t.row(record)
	}
	return t.replace(w, replacements)
}

// removeWhile deletes records from the start of a range, and stops at the first for which shouldDelete returns false.
func (t *table[R]) removeWhile(w *writer, within keyRange, shouldDelete func(*R) bool) error {
	const batchSize = 1024
	for {
		records, rest, err := t.in(w.reader).first(batchSize, within)
		if err != nil {
			return err
		}
		firstKept := slices.IndexFunc(records, func(record *R) bool { return !shouldDelete(record) })
		if firstKept >= 0 {
			records = records[:firstKept]
		}
		if err := t.remove(w, records); err != nil || len(records) < batchSize {
			return err
		}
		within = rest
	}
}

func (t *table[R]) replace(w *writer, replacements []replacement[R]) error {
	return w.guard(func() error {
		err := t.replaceRecords(w, replacements)
		for i := 0; err == nil && i < len(t.indexes); i++ {
			err = t.indexes[i].reindex(w, replacements)
		}
		for i := 0; err == nil && i < len(t.counters); i++ {
			err = t.counters[i].recount(w, replacements)
		}
		return err
	})
}

// replaceRecords frees all old keys before it takes new ones, so that two records may swap.
func (t *table[R]) replaceRecords(w *writer, replacements []replacement[R]) error {
	records := w.bucket(t.name)
	for _, r := range replacements {
		if r.before.record != nil && r.before.key != r.after.key {
			records.delete(r.before.key)
		}
	}
	for _, r := range replacements {
		if r.after.record == nil {
			continue
		}
		if err := checkKey(t.name, r.after.key); err != nil {
			return err
		}
		if t.identity != nil && r.before.key != r.after.key && records.get(r.after.key) != nil {
			return fmt.Errorf("cannot store %q in %s: a record with another id has that key",
				r.after.key.parts(), t.name)
		}
		records.put(r.after.key, r.encoded)
	}
	return nil
}

func (x *index[R]) reindex(w *writer, replacements []replacement[R]) error {
	type entry struct{ key, target key }
	var added []entry
	entries := w.bucket(x.name)
	for _, r := range replacements {
		before, after := x.keysOf(r.before.record), x.keysOf(r.after.record)
		if r.before.key == r.after.key && slices.Equal(before, after) {
			continue
		}
		for _, k := range before {
			entries.delete(k)
		}
		if added == nil && len(after) > 0 {
			added = make([]entry, 0, len(replacements))
		}
		for _, k := range after {
			added = append(added, entry{k, r.after.key})
		}
	}
	for _, e := range added {
		if err := checkKey(x.name, e.key); err != nil {
			return err
		}
		entries.put(e.key, []byte(e.target))
	}
	return nil
}

func (x *index[R]) recount(w *writer, replacements []replacement[R]) error {
	differences := map[key]int{}
	for _, r := range replacements {
		for _, k := range x.keysOf(r.before.record) {
			differences[k]--
		}
		for _, k := range x.keysOf(r.after.record) {
			differences[k]++
		}
	}
	counts := w.bucket(x.name)
	for k, difference := range differences {
		if err := checkKey(x.name, k); err != nil {
			return err
		}
		count, err := w.parseCount(counts.get(k))
		switch {
		case err != nil:
			return err
		case difference == 0:
		case count+difference < 0:
			return damaged(w.path, "the counter %q of %s is too low", k.parts(), x.name)
		case count+difference == 0:
			counts.delete(k)
		default:
			counts.put(k, []byte(strconv.Itoa(count+difference)))
		}
	}
	return nil
}

// checkKey rejects a key that is too long for bbolt, or that is not UTF-8 and so would not survive in its record's
// JSON.
func checkKey(bucketName string, k key) error {
	if len(k) > bbolt.MaxKeySize || !utf8.ValidString(string(k)) {
		return fmt.Errorf("cannot store %.60q in %s: a key must be UTF-8 and at most %d bytes long",
			k.parts(), bucketName, bbolt.MaxKeySize)
	}
	return nil
}
