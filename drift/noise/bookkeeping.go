package noise

import (
	"path"
	"strings"

	"terrantula/config/value"
)

// WithoutBookkeeping returns the value of a top-level attribute without its provider's bookkeeping.
func WithoutBookkeeping(resourceType, attribute string, v value.Value) value.Value {
	return strip(strings.TrimPrefix(resourceType, "data."), "", attribute, v)
}

// strip takes the value of an attribute with a name, in a block with the name parent.
func strip(resourceType, parent, name string, v value.Value) value.Value {
	switch {
	case has(userKeys, resourceType, parent, name):
		return v
	case has(bookkeeping, resourceType, parent, name) && !has(content, resourceType, parent, name):
		return value.Value{}
	}
	return stripInside(resourceType, name, v)
}

func stripInside(resourceType, name string, v value.Value) value.Value {
	if v.Shape() != value.ObjectShape {
		return mapChildren(v, func(element value.Value) value.Value { return stripInside(resourceType, name, element) })
	}
	members := make([]value.Member, 0, v.Len())
	for key, member := range v.Members() {
		members = append(members, value.Member{Key: key, Value: strip(resourceType, name, key, member)})
	}
	return value.Object(members...)
}

func has(table []row, resourceType, parent, name string) bool {
	for _, r := range table {
		wantedName := r.name
		if wantedParent, rest, isNested := strings.Cut(r.name, "/"); isNested && wantedParent == parent {
			wantedName = rest
		} else if isNested {
			continue
		}
		if matches(wantedName, name) && matches(r.types, resourceType) {
			return true
		}
	}
	return false
}

func matches(pattern, text string) bool {
	matched, _ := path.Match(pattern, text) // a test checks that every pattern is valid
	return matched
}
