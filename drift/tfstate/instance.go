package tfstate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sort"
	"unicode/utf8"

	tfjson "github.com/hashicorp/terraform-json"
	"golang.org/x/text/unicode/norm"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// Instance is one instance of a resource, or the root outputs. It is valid only
// during the visit call and is not safe for concurrent use. The values, strings
// and slices obtained from it stay valid.
type Instance struct {
	// Address is exactly as `tofu state list` prints it.
	Address string
	// Module is "" in the root, else rendered: module.a["x"].module.b.
	Module, Type, Name string
	// Key is null, a number (count) or text (for_each).
	Key value.Value
	// Dependencies are absolute resource addresses without instance or module
	// keys, sorted. Instances may share the slice, so it must not be changed.
	Dependencies []string

	// IsDeposed says that the instance has been replaced, and waits to be destroyed.
	IsDeposed bool

	resource *resource
	content  content

	// A Tracer sets these.
	marks  *Marks // by attribute, without copies
	copies copySearch

	// These are computed on first use.
	isSplit, isSorted bool
	fields            []field
}

// Attribute is the value of a top-level attribute.
type Attribute struct {
	Value value.Value
	// Marks is nil when nothing in Value is sensitive. All of it counts as sensitive unless a Tracer gave the instance.
	Marks *Marks
}

type format uint8

const (
	rawFormat format = iota
	flatFormat
	showFormat
)

// content is an instance's attributes and marks as the file has them.
type content struct {
	format            format
	attributes, marks node
}

// field is a top-level attribute that is not decoded yet.
type field struct {
	name  []byte
	value node
}

func (i *Instance) reset(res *resource, indexKey node, dependencies []string, body content) error {
	if !body.attributes.isOrNull('{') {
		return errors.New("an instance's attributes are not an object")
	}
	key, address, err := res.instanceAddress(indexKey)
	*i = Instance{
		Address: address, Module: res.module, Type: res.typeName, Name: res.name, Key: key, Dependencies: dependencies,
		resource: res, content: body, fields: i.fields[:0],
	}
	return err
}

// IsManaged reports whether this is an instance of a managed resource.
func (i *Instance) IsManaged() bool { return i.resource.isManaged() }

// IsOutputs reports whether this stands for the root outputs.
func (i *Instance) IsOutputs() bool { return i.resource.mode == "" }

// Label returns what a map calls instances like this one: "TYPE", "data.TYPE" or "output".
func (i *Instance) Label() string {
	if i.resource.mode == tfjson.DataResourceMode {
		return kinds.DataMapPrefix + i.Type
	}
	return i.Type
}

// Resource returns the instance's address in the form that Dependencies use.
func (i *Instance) Resource() string { return i.resource.modulePath + i.resource.local }

// ForEachKey returns the innermost for_each key: the instance's own, else that
// of the nearest enclosing module that has one.
func (i *Instance) ForEachKey() (string, bool) {
	switch {
	case i.Key.Shape() == value.TextShape:
		return i.Key.Scalar(), true
	case i.resource.moduleKey == "":
		return "", false
	}
	return unquoteKey(i.resource.moduleKey)
}

// Names returns the names of the top-level attributes, sorted.
func (i *Instance) Names() []string {
	i.index()
	names := make([]string, 0, len(i.fields))
	for at := range i.fields {
		if name := i.fields[at].name; i.isExposed(name) {
			names = append(names, string(name))
		}
	}
	return names
}

// Attribute decodes one top-level attribute. It returns false if the resource lacks it, and an error that wraps
// value.ErrTooDeep or value.ErrNumberLimit if the value exceeds a limit.
func (i *Instance) Attribute(name string) (Attribute, bool, error) {
	name = value.Normalize(name)
	n := i.field(name)
	if n.kind() == 'n' {
		return Attribute{}, n != nil, nil
	}
	val, err := decode(n, i.content.format == rawFormat, value.MaxDepth)
	if err != nil {
		return Attribute{}, true, fmt.Errorf("attribute %s: %w", words.Quote(name), err)
	}
	return Attribute{Value: val, Marks: i.marksOf(name, n)}, true, nil
}

// field returns a top-level attribute, or nil.
func (i *Instance) field(name string) node {
	i.index()
	at := sort.Search(len(i.fields), func(at int) bool { return string(i.fields[at].name) >= name })
	if at == len(i.fields) || string(i.fields[at].name) != name || !i.isExposed(i.fields[at].name) {
		return nil
	}
	return i.fields[at].value
}

// marksOf returns what is sensitive in one attribute.
func (i *Instance) marksOf(name string, n node) *Marks {
	if i.copies.state == nil {
		return &Marks{Whole: true}
	}
	return i.copies.member([]byte(name), n, i.marks.Child(name), i.topScope())
}

func (i *Instance) topScope() scope {
	return scope{place: place{resourceType: i.Type, isTop: true}, wrapped: i.content.format == rawFormat}
}

// isExposed reports whether callers may see an attribute. The nested keys of attributes_flat are hidden, because only
// the provider's schema could restore their structure.
func (i *Instance) isExposed(name []byte) bool {
	return i.content.format != flatFormat || bytes.IndexByte(name, '.') < 0
}

// split fills i.fields, unless that has been done.
func (i *Instance) split() {
	if i.isSplit {
		return
	}
	i.isSplit = true
	for name, val := range i.content.attributes.members() {
		i.fields = append(i.fields, field{name: normalized(name), value: val})
	}
}

// index sorts i.fields by name, unless that has been done.
func (i *Instance) index() {
	if i.isSorted {
		return
	}
	i.split()
	i.isSorted = true
	for at := 1; at < len(i.fields); at++ {
		if bytes.Compare(i.fields[at-1].name, i.fields[at].name) >= 0 {
			// Of two fields with one name, the later one counts.
			slices.Reverse(i.fields)
			slices.SortStableFunc(i.fields, func(a, b field) int { return bytes.Compare(a.name, b.name) })
			i.fields = slices.CompactFunc(i.fields, func(a, b field) bool { return bytes.Equal(a.name, b.name) })
			return
		}
	}
}

// normalized returns a key in NFC. Nearly all keys are short and ASCII, for which the library's call is slow.
func normalized(key []byte) []byte {
	for _, c := range key {
		if c >= utf8.RuneSelf {
			return norm.NFC.Bytes(key)
		}
	}
	return key
}
