package bolt

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Check reads the whole file. It validates the pages, recomputes every index and counter from the records, and
// compares them with what is stored. state.Verify checks the meaning of the records. A catalog that does not exist
// passes.
func (s *Store) Check(ctx context.Context) error {
	return s.withExclusiveFile(ctx, reading, func(f *file) error {
		if f == nil {
			return nil
		}
		if err := s.checkPages(f); err != nil {
			return err
		}
		var found problems
		err := s.eachProject(ctx, f, func(r *reader) error {
			return checkProject(r, func(format string, arguments ...any) {
				found.add(fmt.Sprintf("in project %s, ", r.project) + fmt.Sprintf(format, arguments...))
			})
		})
		if err != nil {
			return err
		}
		return found.asError(s.name)
	})
}

func (s *Store) checkPages(f *file) error {
	p, err := readPages(s.name, f.handle)
	if err != nil {
		return err
	}
	// Walk the pages first, because bbolt runs its check in its own goroutine, where a memory fault cannot be
	// recovered.
	if err := p.walk(true); err != nil {
		return err
	}
	var found problems
	if p.lostHeader {
		found.add("one of its two headers is unreadable, so its last write may be lost")
	}
	for err := range f.tx.Check() {
		found.add(err.Error())
	}
	return found.asError(s.name)
}

// reporter records one problem.
type reporter func(format string, arguments ...any)

// checkable is a table of any type of record.
type checkable interface {
	bucketNames() []string
	check(r *reader, report reporter) error
}

func checkProject(r *reader, report reporter) error {
	project, err := r.Project()
	if err != nil {
		return err
	}
	if project == nil || project.Key() != r.project {
		report("the project's own record is missing or misnamed")
		return nil
	}
	var known []string
	for _, t := range tables {
		known = append(known, t.bucketNames()...)
		if err := r.guard(func() error { return t.check(r, report) }); err != nil {
			return err
		}
	}
	return r.guard(func() error {
		return r.root.ForEach(func(name, _ []byte) error {
			if !slices.Contains(known, string(name)) {
				report("the bucket %.60q is unknown", name)
			}
			return nil
		})
	})
}

func (t *table[R]) bucketNames() []string {
	names := []string{t.name}
	for _, x := range slices.Concat(t.indexes, t.counters) {
		names = append(names, x.name)
	}
	return names
}

func (t *table[R]) check(r *reader, report reporter) error {
	found := make([]int, len(t.indexes))
	counts := make([]map[key]int, len(t.counters))
	for i := range counts {
		counts[i] = map[key]int{}
	}
	for stored, value := range r.bucket(t.name).scan(keyRange{}) {
		if err := r.usable(); err != nil {
			return err
		}
		record, err := t.in(r).decode(value)
		if err != nil {
			return err
		}
		if t.key(record) != stored {
			report("%s holds %.60q under the key %.60q", t.name, t.key(record).parts(), stored.parts())
		}
		for i, x := range t.indexes {
			for _, k := range x.keys(record) {
				if key(r.bucket(x.name).get(k)) == stored {
					found[i]++
				} else {
					report("%s lacks %.60q", x.name, k.parts())
				}
			}
		}
		for i, x := range t.counters {
			for _, k := range x.keys(record) {
				counts[i][k]++
			}
		}
	}
	for i, x := range t.indexes {
		orphans := -found[i]
		for range r.bucket(x.name).scan(keyRange{}) {
			orphans++
		}
		if orphans != 0 {
			report("%s has entries that no record accounts for (%d)", x.name, orphans)
		}
	}
	for i, x := range t.counters {
		if err := checkCounter(r, x.name, counts[i], report); err != nil {
			return err
		}
	}
	return nil
}

func checkCounter(r *reader, name string, derived map[key]int, report reporter) error {
	for k, value := range r.bucket(name).scan(keyRange{}) {
		count, err := r.parseCount(value)
		if err != nil {
			return err
		}
		if count != derived[k] {
			report("%s has %d for %.60q, and the records give %d", name, count, k.parts(), derived[k])
		}
		delete(derived, k)
	}
	if len(derived) > 0 {
		report("%s lacks counters that the records call for (%d)", name, len(derived))
	}
	return nil
}

// problems keeps the first few problems and counts the rest.
type problems struct {
	first []string
	more  int
}

func (p *problems) add(problem string) {
	const shown = 10
	if len(p.first) < shown {
		p.first = append(p.first, problem)
	} else {
		p.more++
	}
}

func (p *problems) asError(path string) error {
	switch {
	case len(p.first) == 0:
		return nil
	case p.more == 0:
		return damaged(path, "%s", strings.Join(p.first, "; "))
	}
	return damaged(path, "%s; and %d more", strings.Join(p.first, "; "), p.more)
}
