package drift

import (
	"strconv"
	"strings"

	"terrantula/config/value"
)

// ignored is a mapping's `ignore` pointers, as seen from one place in a value:
// what is left of each that still matches.
type ignored [][]string

func parseIgnore(pointers []string) ignored {
	patterns := make(ignored, len(pointers))
	for i, pointer := range pointers {
		patterns[i] = value.PointerSteps(pointer)
	}
	return patterns
}

// all reports whether everything from here down is ignored.
func (ig ignored) all() bool {
	for _, pattern := range ig {
		if len(pattern) == 0 {
			return true
		}
	}
	return false
}

func (ig ignored) under(step string) ignored {
	var rest ignored
	for _, pattern := range ig {
		if len(pattern) == 0 {
			return ignored{nil}
		}
		if matchStep(pattern[0], step) {
			rest = append(rest, pattern[1:])
		}
	}
	return rest
}

func (ig ignored) underIndex(i int) ignored {
	if len(ig) == 0 {
		return nil
	}
	return ig.under(strconv.Itoa(i))
}

// matchStep matches with `*` as the only wildcard. path.Match would stop at the
// slashes in a key such as "kubernetes.io/role".
func matchStep(pattern, step string) bool {
	head, tail, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == step
	}
	step, ok := strings.CutPrefix(step, head)
	for ok {
		var part string
		if part, tail, wild = strings.Cut(tail, "*"); !wild {
			return strings.HasSuffix(step, part)
		}
		_, step, ok = strings.Cut(step, part)
	}
	return false
}

// keep returns actual with its ignored parts as the catalog has them.
func (ig ignored) keep(t value.Type, actual, catalog value.Value) value.Value {
	switch {
	case len(ig) == 0:
		return actual
	case ig.all():
		return catalog
	case t.Base == value.JSONType:
		parsed := document(actual)
		if kept := ig.keep(value.Type{}, parsed, document(catalog)); !kept.Equal(parsed) {
			return value.Text(kept.String())
		}
	case actual.Shape() == value.ListShape:
		return ig.keepElements(t, actual, catalog)
	case actual.Shape() == value.ObjectShape || actual.IsNull() && catalog.Shape() == value.ObjectShape:
		var members []value.Member
		for _, key := range value.UnionKeys(actual, catalog) {
			given, present := actual.Lookup(key)
			if kept := ig.under(key).keep(t.Child(key), given, catalog.Get(key)); !kept.IsNull() || present && given.IsNull() {
				members = append(members, value.Member{Key: key, Value: kept})
			}
		}
		if len(members) > 0 || !actual.IsNull() {
			return value.Object(members...)
		}
	}
	return actual
}

func (ig ignored) keepElements(t value.Type, actual, catalog value.Value) value.Value {
	elements := make([]value.Value, 0, actual.Len())
	for i, element := range actual.Elements() {
		rest, counterpart := ig.underIndex(i), catalog.Index(i)
		if t.Base == value.SetOf { // positions mean nothing there: pair what is otherwise the same
			counterpart = value.Value{}
			for _, candidate := range catalog.Elements() {
				if essence(t.Child(""), candidate, rest).Equal(essence(t.Child(""), element, rest)) {
					counterpart = candidate
				}
			}
		}
		elements = append(elements, rest.keep(t.Child(""), element, counterpart))
	}
	return value.List(elements...)
}
