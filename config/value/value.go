// Package value holds the values of properties: immutable JSON trees with exact
// numbers, their declared types, and the conversion of a value to a type.
package value

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Shape is which of JSON's six forms a Value has.
type Shape uint8

// The shapes, in the order in which Compare sorts them.
const (
	NullShape Shape = iota
	BoolShape
	NumberShape
	TextShape
	ListShape
	ObjectShape
)

// String names the shape as a message would: "a list".
func (s Shape) String() string {
	return [...]string{"null", "a bool", "a number", "text", "a list", "an object"}[s]
}

// Value is an immutable JSON tree in canonical form: text is in NFC, numbers
// are exact decimals, and an object's keys are sorted. The zero Value is null.
type Value struct {
	scalar string
	form   *form // nil for null
}

// form holds a value's shape and members. It is separate to keep Value small: a large plan holds millions of
// scalars, and all scalars of one shape share a form.
type form struct {
	shape   Shape
	members []Member // a list's elements have no keys
}

var (
	boolForm   = &form{shape: BoolShape}
	numberForm = &form{shape: NumberShape}
	textForm   = &form{shape: TextShape}
	emptyForms = map[Shape]*form{ListShape: {shape: ListShape}, ObjectShape: {shape: ObjectShape}}
)

// collection returns a list or object of members that are already in canonical form.
func collection(shape Shape, members []Member) Value {
	if len(members) == 0 {
		return Value{form: emptyForms[shape]}
	}
	return Value{form: &form{shape, members}}
}

func (v Value) members() []Member {
	if v.form == nil {
		return nil
	}
	return v.form.members
}

// Member is one key of an object with its value.
type Member struct {
	Key   string
	Value Value
}

// Text returns s as a Value.
func Text(s string) Value { return Value{Normalize(s), textForm} }

// Verbatim is like Text, but does not normalize. It is for text that must be passed on unchanged, such as a
// secret. The result must not be stored.
func Verbatim(s string) Value { return Value{s, textForm} }

// Normalized returns v with any Verbatim text in it made canonical.
func (v Value) Normalized() Value {
	if v.Shape() == TextShape {
		return Text(v.scalar)
	} else if v.Len() == 0 {
		return v
	}
	members := slices.Clone(v.members())
	for i := range members {
		members[i].Value = members[i].Value.Normalized()
	}
	return collection(v.Shape(), members)
}

// Bool returns b as a Value.
func Bool(b bool) Value { return Value{strconv.FormatBool(b), boolForm} }

// Int returns n as a Value.
func Int(n int) Value { return Value{strconv.Itoa(n), numberForm} }

// List returns a list of the elements.
func List(elements ...Value) Value {
	members := make([]Member, len(elements))
	for i, element := range elements {
		members[i].Value = element
	}
	return collection(ListShape, members)
}

// TextList returns a list of the texts.
func TextList(texts []string) Value {
	members := make([]Member, len(texts))
	for i, text := range texts {
		members[i].Value = Text(text)
	}
	return collection(ListShape, members)
}

// Object returns an object and takes ownership of members. If two members have the same key, the later one wins.
func Object(members ...Member) Value {
	sorted := true
	for i := range members {
		members[i].Key = Normalize(members[i].Key)
		sorted = sorted && (i == 0 || members[i-1].Key < members[i].Key)
	}
	if !sorted {
		slices.Reverse(members)
		slices.SortStableFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
		members = slices.CompactFunc(members, func(a, b Member) bool { return a.Key == b.Key })
	}
	return collection(ObjectShape, members)
}

// Normalize returns s in NFC, the form in which all names and text are kept.
func Normalize(s string) string { return norm.NFC.String(s) }

// Shape returns the form of v.
func (v Value) Shape() Shape {
	if v.form == nil {
		return NullShape
	}
	return v.form.shape
}

// IsNull reports whether v is null, which also stands for absent.
func (v Value) IsNull() bool { return v.form == nil }

// IsZero lets `omitzero` leave a null out of a record.
func (v Value) IsZero() bool { return v.IsNull() }

// IsTrue reports whether v is the bool true.
func (v Value) IsTrue() bool { return v.Shape() == BoolShape && v.scalar == "true" }

// OrEmptyObject returns v, or {} in place of null.
func (v Value) OrEmptyObject() Value {
	if v.IsNull() {
		return Object()
	}
	return v
}

// Scalar returns text as it is, a number or bool as JSON spells it, and "" for the rest.
func (v Value) Scalar() string { return v.scalar }

// Len returns the number of elements or members.
func (v Value) Len() int { return len(v.members()) }

// Index returns the i-th element of a list, or null if there is none.
func (v Value) Index(i int) Value {
	if v.Shape() != ListShape || i < 0 || i >= len(v.members()) {
		return Value{}
	}
	return v.members()[i].Value
}

// Elements yields a list's elements, and nothing for another shape.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		for i := 0; v.Shape() == ListShape && i < len(v.members()); i++ {
			if !yield(i, v.members()[i].Value) {
				return
			}
		}
	}
}

// Members yields an object's members in key order, and nothing for another shape.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for i := 0; v.Shape() == ObjectShape && i < len(v.members()); i++ {
			if !yield(v.members()[i].Key, v.members()[i].Value) {
				return
			}
		}
	}
}

// Keys returns an object's keys in order.
func (v Value) Keys() []string {
	keys := make([]string, 0, len(v.members()))
	for key := range v.Members() {
		keys = append(keys, key)
	}
	return keys
}

// Texts returns the scalars of a list's elements.
func (v Value) Texts() []string {
	var texts []string
	for _, element := range v.Elements() {
		texts = append(texts, element.scalar)
	}
	return texts
}

// Lookup returns an object's member, and whether the key is there at all.
func (v Value) Lookup(key string) (Value, bool) {
	if i, found := v.search(key); found {
		return v.members()[i].Value, true
	}
	return Value{}, false
}

// Get returns an object's member, or null.
func (v Value) Get(key string) Value {
	member, _ := v.Lookup(key)
	return member
}

// With returns a copy of the object v in which key has the value; null removes
// the key. Any other shape counts as an empty object.
func (v Value) With(key string, value Value) Value {
	var members []Member
	if v.Shape() == ObjectShape {
		members = slices.Clone(v.members())
	}
	switch i, found := v.search(key); {
	case found && value.IsNull():
		members = slices.Delete(members, i, i+1)
	case found:
		members[i].Value = value
	case !value.IsNull():
		members = slices.Insert(members, i, Member{key, value})
	}
	return collection(ObjectShape, members)
}

func (v Value) search(key string) (int, bool) {
	if v.Shape() != ObjectShape {
		return 0, false
	}
	low, high := 0, len(v.members())
	for low < high {
		if middle := (low + high) / 2; v.members()[middle].Key < key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(v.members()) && v.members()[low].Key == key
}

// Equal reports whether the two trees are the same.
func (v Value) Equal(other Value) bool {
	if v.form == other.form {
		return v.scalar == other.scalar
	}
	if v.Shape() != other.Shape() || v.scalar != other.scalar || len(v.members()) != len(other.members()) {
		return false
	}
	for i := range v.members() {
		if v.members()[i].Key != other.members()[i].Key || !v.members()[i].Value.Equal(other.members()[i].Value) {
			return false
		}
	}
	return true
}

// Compare orders values by shape, then by content; numbers by magnitude.
func Compare(a, b Value) int {
	switch {
	case a.Shape() != b.Shape():
		return cmp.Compare(a.Shape(), b.Shape())
	case a.Shape() == NumberShape:
		return compareNumbers(a.scalar, b.scalar)
	case a.Shape() < ListShape:
		return strings.Compare(a.scalar, b.scalar)
	}
	return slices.CompareFunc(a.members(), b.members(), func(x, y Member) int {
		return cmp.Or(strings.Compare(x.Key, y.Key), Compare(x.Value, y.Value))
	})
}

// Size estimates the length of v as JSON, for limits.
func (v Value) Size() int {
	size := len(v.scalar) + 2
	for i := range v.members() {
		size += len(v.members()[i].Key) + 2 + v.members()[i].Value.Size()
	}
	return size
}

// UnionKeys returns, in order, the keys that either object has.
func UnionKeys(a, b Value) []string {
	keys := append(a.Keys(), b.Keys()...)
	slices.Sort(keys)
	return slices.Compact(keys)
}
