package bolt

import (
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"terrantula/state"
)

// table describes how one type of record is kept: as JSON in a bucket, beside
// the buckets that are derived from it.
type table[R any] struct {
	name string
	key  func(*R) key
	// identity is the index that a write uses to find the record that it replaces. It is nil if the key is the
	// record's identity. Otherwise it is also listed in indexes.
	identity *index[R]
	// indexes map each of their keys to the key of the one record that has it.
	indexes []*index[R]
	// counters map each of their keys to the number of records that have it.
	counters []*index[R]
}

// index is a bucket whose keys are derived from records.
type index[R any] struct {
	name string
	keys func(*R) []key
}

// keysOf returns the keys of a record that may be nil.
func (x *index[R]) keysOf(record *R) []key {
	if record == nil {
		return nil
	}
	return x.keys(record)
}

// source is a table's records in the order of its own keys or of an index's.
type source[R any] struct {
	reader   *reader
	table    *table[R]
	viaIndex *index[R] // nil for the table's own keys
}

func (t *table[R]) in(r *reader) source[R] { return source[R]{reader: r, table: t} }

func (s source[R]) by(x *index[R]) source[R] {
	s.viaIndex = x
	return s
}

// open returns the source's bucket, and the function that turns one of its values into a record.
func (s source[R]) open() (*bucket, func(value []byte) (*R, error)) {
	records := s.reader.bucket(s.table.name)
	if s.viaIndex == nil {
		return records, s.decode
	}
	return s.reader.bucket(s.viaIndex.name), func(recordKey []byte) (*R, error) {
		value := records.get(key(recordKey))
		if value == nil {
			return nil, damaged(s.reader.path, "the index %s lists a record that is not there", s.viaIndex.name)
		}
		return s.decode(value)
	}
}

// decode copies everything that it keeps, so the record stays valid after the file is unmapped.
func (s source[R]) decode(value []byte) (*R, error) {
	record := new(R)
	s.reader.decoded.Add(int64(len(value)))
	encoded, isValid := withoutChecksum(value)
	if !isValid {
		return nil, damaged(s.reader.path, "a record in %s does not match its checksum", s.table.name)
	}
	if err := json.Unmarshal(encoded, record, state.Encoding); err != nil {
		return nil, damaged(s.reader.path, "a record in %s cannot be read (%.200s)", s.table.name, err)
	}
	return record, nil
}

// get returns the record at a key, or nil.
func (s source[R]) get(k key) (*R, error) {
	records, err := getEach(s, []key{k}, func(k key) key { return k })
	if err != nil {
		return nil, err
	}
	return records[0], nil
}

// getEach returns the record, or nil, at the key of each input.
func getEach[R, In any](s source[R], inputs []In, keyFor func(In) key) (records []*R, err error) {
	err = s.reader.guard(func() error {
		entries, load := s.open()
		records, err = mapAll(s.reader.path, inputs, func(input In) (*R, error) {
			if value := entries.get(keyFor(input)); value != nil {
				return load(value)
			}
			return nil, nil
		})
		return err
	})
	return records, err
}

// withPrefixes returns the records whose keys start with base and then any of the ids, in order.
func (s source[R]) withPrefixes(base key, ids []string) (records []*R, err error) {
	err = s.reader.guard(func() error {
		entries, load := s.open()
		var values [][]byte
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			for _, value := range entries.scan(keyRange{prefix: base + keyOf(id)}) {
				values = append(values, value)
			}
		}
		records, err = mapAll(s.reader.path, values, load)
		return err
	})
	return records, err
}

// first returns up to limit records from the start of a range, and the rest of the range.
func (s source[R]) first(limit int, within keyRange) (records []*R, rest keyRange, err error) {
	err = s.reader.guard(func() error {
		entries, load := s.open()
		var values [][]byte
		for k, value := range entries.scan(within) {
			if k < within.start() {
				return damaged(s.reader.path, "the keys of %s are out of order", s.table.name)
			}
			within.from = k
			if len(values) >= limit {
				break
			}
			within.from = k.next()
			values = append(values, value)
		}
		records, err = mapAll(s.reader.path, values, load)
		return err
	})
	return records, within, err
}

// list yields the records in a range. It reads them in batches of growing size, so that a loop that stops early costs
// little and the loop's body never runs inside guard.
func (s source[R]) list(within keyRange) iter.Seq2[*R, error] {
	const firstBatchSize, maxBatchSize = 16, 4096
	return func(yield func(*R, error) bool) {
		for batchSize, unread := firstBatchSize, within; ; batchSize = min(2*batchSize, maxBatchSize) {
			records, rest, err := s.first(batchSize, unread)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, record := range records {
				if !yield(record, nil) {
					return
				}
			}
			if len(records) < batchSize {
				return
			}
			unread = rest
		}
	}
}

// parseCount reads a counter's value. A missing counter is 0.
func (r *reader) parseCount(value []byte) (int, error) {
	if value == nil {
		return 0, nil
	}
	count, err := strconv.Atoi(string(value))
	if err != nil || count < 1 {
		return 0, damaged(r.path, "a counter holds %.20q", value)
	}
	return count, nil
}

// countsUnder returns the counters below a prefix, by the last part of their keys.
func (r *reader) countsUnder(counter string, prefix key) (counts map[string]int, err error) {
	counts = map[string]int{}
	for k, value := range r.bucket(counter).scan(keyRange{prefix: prefix}) {
		lastPart := k[len(prefix):].parts()[0]
		count, err := r.parseCount(value)
		if err != nil {
			return nil, err
		}
		counts[lastPart] = count
	}
	return counts, nil
}
