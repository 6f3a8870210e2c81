package edit

import (
	"fmt"
	"slices"

	"terrantula/config/value"
)

// draft is a value that operations are changing. A collection is split into drafts of its children only when an
// operation goes into it, and each child remembers which child of the file it was. So an operation does not cost
// the size of the file, and an element keeps its comments when those before it are removed.
type draft struct {
	value  value.Value // out of date in its children once it is split
	origin *Literal    // nil for what is new
	was    value.Value // the value of origin
	key    string

	isSplit, isRemoved bool
	children           []*draft // an object's include those that are removed
	byKey              map[string]*draft
}

func (l literalLayout) edit(source []byte, from value.Value, operations []Operation) (value.Value, []Splice, error) {
	root := &draft{value: from, origin: l.root, was: from}
	for _, o := range operations {
		if err := root.apply(o, o.steps()); err != nil {
			return from, nil, o.refused(err)
		}
	}
	w := writer{source: source, unit: firstIndent(source)}
	err := w.writeFile(root)
	return root.result(), w.splices, err
}

func (d *draft) apply(o Operation, steps []string) error {
	switch {
	case len(steps) == 0 && o.Verb == Set:
		d.set(o.Value.Normalized())
		return nil
	case len(steps) == 0 && d.value.Shape() != value.ListShape && !d.value.IsNull():
		return fmt.Errorf("it is %s, not a list", d.value.Shape())
	case len(steps) == 0:
		if d.value.IsNull() {
			d.set(value.List())
		}
		d.add("").set(o.Value.Normalized())
		return nil
	case d.value.IsNull() && o.Verb == Set:
		d.set(value.Object())
	case d.value.Shape() < value.ListShape:
		return fmt.Errorf("there is %s on the way, not an object or a list", d.value.Shape())
	}
	child := d.child(steps[0])
	switch {
	case child == nil && (o.Verb != Set || d.value.Shape() == value.ListShape):
		return errNoValue
	case child == nil:
		child = d.add(steps[0])
	case len(steps) == 1 && o.Verb == Remove:
		d.remove(child)
		return nil
	}
	return child.apply(o, steps[1:])
}

// set changes a collection child by child, so that what stays the same keeps its bytes.
func (d *draft) set(to value.Value) {
	if to.Shape() < value.ListShape || to.Shape() != d.value.Shape() {
		*d = draft{value: to, origin: d.origin, was: d.was, key: d.key}
		return
	}
	d.split()
	if to.Shape() == value.ListShape {
		d.children = d.children[:min(len(d.children), to.Len())]
	}
	for i, element := range to.Elements() {
		if i == len(d.children) {
			d.add("")
		}
		d.children[i].set(element)
	}
	for key, child := range d.byKey {
		if _, stays := to.Lookup(key); !stays {
			d.remove(child)
		}
	}
	for key, member := range to.Members() {
		d.add(key).set(member)
	}
}

func (d *draft) split() {
	if d.isSplit {
		return
	}
	d.isSplit = true
	// A collection that has replaced something else has nothing of the file in it.
	inFile := d.origin != nil && d.origin.Shape == d.value.Shape() && d.value.Equal(d.was)
	for i, element := range d.value.Elements() {
		d.children = append(d.children, &draft{value: element, was: element})
		if inFile && i < len(d.origin.Children) {
			d.children[i].origin = d.origin.Children[i]
		}
	}
	if d.value.Shape() == value.ObjectShape {
		d.byKey = make(map[string]*draft, d.value.Len())
	}
	for key, member := range d.value.Members() {
		child := &draft{value: member, was: member, key: key}
		if inFile {
			child.origin = d.origin.child(key)
		}
		d.children, d.byKey[key] = append(d.children, child), child
	}
}

func (d *draft) child(step string) *draft {
	d.split()
	if i, exists := indexOf(step, len(d.children)); exists && d.byKey == nil {
		return d.children[i]
	} else if child := d.byKey[step]; child != nil && !child.isRemoved {
		return child
	}
	return nil
}

// add returns a new last element of a list, or an object's member, which it creates if need be.
func (d *draft) add(key string) *draft {
	d.split()
	child := d.byKey[key]
	if child == nil {
		child = &draft{key: key}
		d.children = append(d.children, child)
	}
	if d.byKey != nil {
		d.byKey[key] = child
	}
	child.isRemoved = false
	return child
}

func (d *draft) remove(child *draft) {
	child.set(value.Value{})
	child.isRemoved = true
	if d.byKey == nil {
		i := slices.Index(d.children, child)
		d.children = slices.Delete(d.children, i, i+1)
	}
}

func (d *draft) result() value.Value {
	switch {
	case !d.isSplit:
		return d.value
	case d.byKey == nil:
		elements := make([]value.Value, len(d.children))
		for i, child := range d.children {
			elements[i] = child.result()
		}
		return value.List(elements...)
	}
	members := make([]value.Member, 0, len(d.children))
	for _, child := range d.children {
		if !child.isRemoved {
			members = append(members, value.Member{Key: child.key, Value: child.result()})
		}
	}
	return value.Object(members...)
}

// byHand is the error for a value whose text cannot be changed safely.
func byHand(l *Literal) error {
	reason := "is computed, has a tag, or is laid out in a way that cannot be kept"
	if l.form == shared {
		reason = "is shared through an anchor"
	}
	return fmt.Errorf("the value on line %d %s, so it must be edited by hand", max(l.Line, 1), reason)
}
