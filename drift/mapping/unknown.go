package mapping

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
	"terrantula/drift/tfstate"
)

// errUnknown is the result of an expression that depends on what a plan leaves unknown until it is applied.
var errUnknown = errors.New("the value is known only after apply")

// names returns the names of the top-level attributes, including the unknown ones.
func (in *instance) names() []string {
	unknown := in.Planned().Unknown
	if unknown == nil {
		return in.Names()
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(in.Names(), maps.Keys(unknown.Children)))))
}

// isUnknown reports whether any part of the value at a path is unknown.
func (in *instance) isUnknown(path []value.Value) bool {
	unknown := in.Planned().Unknown
	for _, step := range path {
		unknown = unknown.Child(step.Scalar())
	}
	return unknown != nil
}

// recordIfUnknown records a nameless observation if a part of a map has failed with errUnknown. It returns any
// other error.
func (in *instance) recordIfUnknown(err error, part string, record func(Observation) error) error {
	if !errors.Is(err, errUnknown) {
		return err
	}
	return record(Observation{Address: in.Address, Unknown: []string{part}})
}

// noteUnknown leaves out an unknown field. One with a sensitive part is withheld instead, so that its old value is
// not shown either.
func (o *Observation) noteUnknown(path string, r result) {
	if r.isSensitive() {
		o.Withheld = append(o.Withheld, path)
	} else {
		o.Unknown = append(o.Unknown, path)
	}
}

// withUnknowns is withMarks for a value that has unknown parts, which it lacks or has as null.
func withUnknowns(v value.Value, marks, unknown *tfstate.Marks) cty.Value {
	switch {
	case unknown == nil:
		return withMarks(v, marks)
	case marks != nil && (marks.Whole || v.Len() == 0):
		return withUnknowns(v, nil, unknown).Mark(sensitiveMark{})
	case unknown.Whole || v.IsNull():
		return cty.DynamicVal
	case v.Shape() == value.ListShape:
		elements := make([]cty.Value, v.Len())
		for i, element := range v.Elements() {
			elements[i] = withUnknowns(element, marks.Child(strconv.Itoa(i)), unknown.Child(strconv.Itoa(i)))
		}
		return cty.TupleVal(elements)
	}
	members := map[string]cty.Value{}
	for _, key := range slices.AppendSeq(v.Keys(), maps.Keys(unknown.Children)) {
		if _, isDone := members[key]; !isDone {
			members[key] = withUnknowns(v.Get(key), marks.Child(key), unknown.Child(key))
		}
	}
	return cty.ObjectVal(members)
}
