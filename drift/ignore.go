package drift

import (
	"strconv"
	"strings"

	"terrantula/config/value"
)

// ignoreRules holds a map's `ignore` pointers, split into steps. While walking down a value,
// each pointer that still matches keeps only the steps below the current position.
type ignoreRules [][]ignoreStep

type ignoreStep struct {
	text      string
	isPattern bool
}

func parseIgnore(pointers []string) ignoreRules {
	patterns := make(ignoreRules, len(pointers))
	for i, pointer := range pointers {
		for _, step := range value.PointerSteps(pointer) {
			patterns[i] = append(patterns[i], ignoreStep{step, true})
		}
	}
	return patterns
}

// parseExcluded returns the rules, below a property of type t, for those pointers that lead into it. The
// pointers have no wildcards, but a set has no positions, so a step into one stands for all of its elements,
// and a pointer to a whole element for the set itself.
func parseExcluded(property string, t value.Type, pointers []string) (rules ignoreRules) {
	for _, pointer := range pointers {
		steps := value.PointerSteps(pointer)
		if steps[0] != property {
			continue
		}
		rule, at := make([]ignoreStep, len(steps)-1), t
		for i, step := range steps[1:] {
			rule[i] = ignoreStep{text: step}
			if at.Base == value.SetOf && i == len(rule)-1 {
				rule = rule[:i]
			} else if at.Base == value.SetOf {
				rule[i] = ignoreStep{"*", true}
			}
			at = at.Child(step)
		}
		rules = append(rules, rule)
	}
	return rules
}

// remove returns v without its ignored parts.
func (ig ignoreRules) remove(t value.Type, v value.Value) value.Value {
	return ig.restoreIgnored(t, v, value.Value{})
}

// all reports whether everything from here down is ignored.
func (ig ignoreRules) all() bool {
	for _, pattern := range ig {
		if len(pattern) == 0 {
			return true
		}
	}
	return false
}

// under returns the rules that apply below one key or index.
func (ig ignoreRules) under(step string) ignoreRules {
	var rest ignoreRules
	for _, pattern := range ig {
		if len(pattern) == 0 {
			return ignoreRules{nil}
		}
		if first := pattern[0]; first.text == step || first.isPattern && matchStep(first.text, step) {
			rest = append(rest, pattern[1:])
		}
	}
	return rest
}

func (ig ignoreRules) underIndex(i int) ignoreRules {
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
		part, tail, wild = strings.Cut(tail, "*")
		if !wild {
			return strings.HasSuffix(step, part)
		}
		_, step, ok = strings.Cut(step, part)
	}
	return false
}

// restoreIgnored returns actual with its ignored parts as the catalog has them.
func (ig ignoreRules) restoreIgnored(t value.Type, actual, catalog value.Value) value.Value {
	switch {
	case len(ig) == 0:
		return actual
	case ig.all():
		return catalog
	case t.Base == value.JSONType:
		parsed := parseDocument(actual)
		if kept := ig.restoreIgnored(value.Type{}, parsed, parseDocument(catalog)); !kept.Equal(parsed) {
			return value.Text(kept.String())
		}
	case actual.Shape() == value.ListShape:
		return ig.restoreIgnoredElements(t, actual, catalog)
	case actual.Shape() == value.ObjectShape || actual.IsNull() && catalog.Shape() == value.ObjectShape:
		var members []value.Member
		for _, key := range value.UnionKeys(actual, catalog) {
			given, present := actual.Lookup(key)
			kept := ig.under(key).restoreIgnored(t.Child(key), given, catalog.Get(key))
			if !kept.IsNull() || present && given.IsNull() {
				members = append(members, value.Member{Key: key, Value: kept})
			}
		}
		if len(members) > 0 || !actual.IsNull() {
			return value.Object(members...)
		}
	}
	return actual
}

func (ig ignoreRules) restoreIgnoredElements(t value.Type, actual, catalog value.Value) value.Value {
	elements := make([]value.Value, 0, actual.Len())
	for i, element := range actual.Elements() {
		rest, counterpart := ig.underIndex(i), catalog.Index(i)
		if t.Base == value.SetOf { // a set has no positions, so find the element that is equal apart from ignored parts
			counterpart = value.Value{}
			for _, candidate := range catalog.Elements() {
				if normalize(t.Child(""), candidate, rest).Equal(normalize(t.Child(""), element, rest)) {
					counterpart = candidate
				}
			}
		}
		elements = append(elements, rest.restoreIgnored(t.Child(""), element, counterpart))
	}
	return value.List(elements...)
}
