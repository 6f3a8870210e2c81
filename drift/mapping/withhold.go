package mapping

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config"
	"terrantula/config/value"
	"terrantula/drift/tfstate"
)

type sensitiveMark struct{}

// withMarks converts a value and marks its sensitive parts, so that cty tracks where they go.
func withMarks(v value.Value, marks *tfstate.Marks) cty.Value {
	switch {
	case marks == nil:
		return config.ToCty(v)
	case marks.Whole || v.Len() == 0:
		return config.ToCty(v).Mark(sensitiveMark{})
	case v.Shape() == value.ListShape:
		elements := make([]cty.Value, v.Len())
		for i, element := range v.Elements() {
			elements[i] = withMarks(element, marks.Child(strconv.Itoa(i)))
		}
		return cty.TupleVal(elements)
	}
	members := make(map[string]cty.Value, v.Len())
	for key, member := range v.Members() {
		members[key] = withMarks(member, marks.Child(key))
	}
	return cty.ObjectVal(members)
}

// marksAt returns the marks that cty has tracked into a result. It marks a set only as a whole, so each step is a key
// or an index.
func marksAt(marked []cty.PathValueMarks) (marks *tfstate.Marks) {
	for _, one := range marked {
		path := make([]string, len(one.Path))
		for i, step := range one.Path {
			switch step := step.(type) {
			case cty.GetAttrStep:
				path[i] = step.Name
			case cty.IndexStep:
				key, err := config.FromCty(step.Key)
				if err != nil || key.Len() > 0 {
					return marks.Add()
				}
				path[i] = key.Scalar()
			}
		}
		marks = marks.Add(path...)
	}
	return marks
}

// isWithheldWhole reports whether no part of a value can be shown. A key with a NUL cannot be stored in a pointer.
func isWithheldWhole(v value.Value, marks *tfstate.Marks) bool {
	return marks != nil && (marks.Whole || v.Len() == 0 || slices.ContainsFunc(v.Keys(), hasNUL))
}

// withhold returns the value at a path with null for each sensitive part, and adds those to WithheldParts.
func (o *Observation) withhold(v value.Value, marks *tfstate.Marks, path ...string) value.Value {
	switch {
	case marks == nil:
		return v
	case isWithheldWhole(v, marks):
		o.WithheldParts = append(o.WithheldParts, value.Pointer(path...))
		return value.Value{}
	case v.Shape() == value.ListShape:
		elements := make([]value.Value, v.Len())
		for i, element := range v.Elements() {
			step := strconv.Itoa(i)
			elements[i] = o.withhold(element, marks.Child(step), append(path, step)...)
		}
		return value.List(elements...)
	}
	members := make([]value.Member, 0, v.Len())
	for key, member := range v.Members() {
		members = append(members, value.Member{Key: key, Value: o.withhold(member, marks.Child(key), append(path, key)...)})
	}
	return value.Object(members...)
}
