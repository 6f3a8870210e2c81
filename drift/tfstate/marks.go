package tfstate

import (
	"maps"
	"strconv"

	"terrantula/config/value"
)

// Marks says which parts of a value are sensitive. A nil *Marks says that none is.
type Marks struct {
	// Whole covers the value and everything in it, an object's keys too.
	Whole bool
	// Children is keyed by object key or by decimal list index.
	Children map[string]*Marks
}

// Child returns the marks of a member or element. Everything under a Whole mark
// is Whole, and everything under nil is nil.
func (m *Marks) Child(step string) *Marks {
	if m == nil || m.Whole {
		return m
	}
	return m.Children[step]
}

// Add marks the value at a path of keys and indexes, and returns m, which it allocates if m is nil.
func (m *Marks) Add(path ...string) *Marks {
	if len(path) == 0 || m.isWhole() {
		return &Marks{Whole: true}
	}
	return m.with(path[0], m.Child(path[0]).Add(path[1:]...))
}

func (m *Marks) isWhole() bool { return m != nil && m.Whole }

// with sets a child and returns m, which it allocates if m is nil.
func (m *Marks) with(step string, child *Marks) *Marks {
	if m == nil {
		m = &Marks{}
	}
	if m.Children == nil {
		m.Children = map[string]*Marks{}
	}
	m.Children[step] = child
	return m
}

// declaredMarks returns what the state itself marks in an instance's attributes.
func (c content) declaredMarks() *Marks {
	if c.format == showFormat {
		return marksFromValues(c.marks, value.MaxDepth+1)
	}
	return marksFromPaths(c.marks)
}

// withEchoes gives each of the echoes the marks of the attribute that it repeats.
func (m *Marks) withEchoes(resourceType string) *Marks {
	for _, echo := range echoes {
		if from := m.Child(echo.from); from != nil && !m.Whole && (echo.types == "*" || echo.types == resourceType) {
			m = m.with(echo.to, m.Child(echo.to).union(from))
		}
	}
	return m
}

// union returns marks for all that either covers. It changes neither, and may share parts with them.
func (m *Marks) union(other *Marks) *Marks {
	switch {
	case other == nil, m.isWhole():
		return m
	case m == nil, other.Whole:
		return other
	}
	both := &Marks{Children: maps.Clone(m.Children)}
	for step, child := range other.Children {
		both.with(step, m.Child(step).union(child))
	}
	return both
}

// marksFromValues reads sensitive_values, which has the shape of the values,
// with true in place of each sensitive one.
func marksFromValues(mirror node, depthLeft int) (marks *Marks) {
	if mirror.kind() == 't' || depthLeft < 0 {
		return &Marks{Whole: true}
	}
	for key, member := range mirror.members() {
		if child := marksFromValues(member, depthLeft-1); child != nil {
			marks = marks.with(value.Normalize(string(key)), child)
		}
	}
	for index, element := range mirror.elements() {
		if child := marksFromValues(element, depthLeft-1); child != nil {
			marks = marks.with(strconv.Itoa(index), child)
		}
	}
	return marks
}

// marksFromPaths reads sensitive_attributes. Where a path cannot be followed
// further, everything below that point is marked.
func marksFromPaths(paths node) *Marks {
	if paths.isEmpty() {
		return nil
	}
	root := &Marks{Whole: paths.kind() != '['}
	for _, path := range paths.elements() {
		reached := root
		for _, step := range path.elements() {
			name, ok := stepName(step)
			if !ok {
				break
			}
			if reached.Child(name) == nil {
				reached.with(name, &Marks{})
			}
			reached = reached.Child(name)
		}
		*reached = Marks{Whole: true}
	}
	return root
}

// stepName returns the key or index of a get_attr or index step.
func stepName(step node) (string, bool) {
	name := step.get("value")
	if name.kind() == '{' {
		name = name.get("value")
	}
	switch name.kind() {
	case '"':
		return value.Normalize(string(name.text())), true
	case '0':
		index, err := value.Number(string(name))
		return index.Scalar(), err == nil
	}
	return "", false
}

// appliesTo reports whether the children of m can refer to parts of n. They cannot if n is a scalar, or if it is a
// set, which JSON shows as a list but paths index by value.
func (m *Marks) appliesTo(n node) bool {
	if n.kind() != '[' {
		return n.kind() == '{'
	}
	for step := range m.Children {
		if index, err := strconv.Atoi(step); err != nil || index < 0 {
			return false
		}
	}
	return true
}
