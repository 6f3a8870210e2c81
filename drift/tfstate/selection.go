package tfstate

import "strconv"

// Selection says which parts of an instance's attributes are needed. The zero value selects none.
type Selection struct {
	all      bool
	children map[string]*Selection // by object key or decimal list index
}

// Add selects the value at a path of keys and indexes. An empty path selects everything.
func (s *Selection) Add(path ...string) {
	for _, step := range path {
		if s.children[step] == nil {
			if s.children == nil {
				s.children = map[string]*Selection{}
			}
			s.children[step] = &Selection{}
		}
		s = s.children[step]
	}
	s.all = true
}

// child returns nil if nothing below the step is selected.
func (s *Selection) child(step []byte) *Selection {
	if s.all {
		return s
	}
	return s.children[string(step)]
}

// appendMember appends the selected part of a member to an object that is not closed yet. A bag is kept whole,
// because a copy of a secret in one entry makes the others sensitive.
func (s *Selection) appendMember(object, key []byte, member node, in scope) []byte {
	object = appendKey(object, key)
	if s.all || in.isBag(key, member) {
		return appendCompact(object, member)
	}
	in.place = in.under(key)
	return s.appendValue(object, member, in)
}

// appendValue appends n without the members that are not selected, and with null for such elements.
func (s *Selection) appendValue(out []byte, n node, in scope) []byte {
	if s.all {
		return appendCompact(out, n)
	}
	if inner, isWrapped := unwrap(n, in.wrapped); isWrapped != in.wrapped {
		in.wrapped = false
		return append(s.appendValue(append(out, `{"type":"dynamic","value":`...), inner, in), '}')
	}
	switch {
	case n.kind() == '[' && s.hasOnlyIndexes():
		return s.appendElements(out, n, in)
	// An object that is cut down to these two keys could be taken for a wrapper.
	case n.kind() != '{' || s.children["type"] != nil && s.children["value"] != nil:
		return appendCompact(out, n)
	}
	out = append(out, '{')
	for key, member := range n.members() {
		if child := s.child(normalized(key)); child != nil {
			out = child.appendMember(out, key, member, in)
		}
	}
	return append(out, '}')
}

func (s *Selection) appendElements(out []byte, list node, in scope) []byte {
	out = append(out, '[')
	for index, element := range list.elements() {
		if index > 0 {
			out = append(out, ',')
		}
		if child := s.children[strconv.Itoa(index)]; child != nil {
			out = child.appendValue(out, element, in)
		} else {
			out = append(out, "null"...)
		}
	}
	return append(out, ']')
}

// hasOnlyIndexes is false for a step such as "01", which HCL also takes for an index.
func (s *Selection) hasOnlyIndexes() bool {
	for step := range s.children {
		if index, err := strconv.Atoi(step); err != nil || strconv.Itoa(index) != step {
			return false
		}
	}
	return true
}
