package noise

import (
	"slices"

	"terrantula/config/value"
)

// SamePolicy reports whether two values are AWS policy documents that mean the same. The order of statements, actions,
// resources, principals and condition values does not matter, and "x" is the same as ["x"].
func SamePolicy(a, b value.Value) bool {
	return isPolicy(a) && isPolicy(b) && canonicalPolicy(a).Equal(canonicalPolicy(b))
}

// isPolicy requires an Effect in every statement, because other documents have a "Statement" whose order matters.
func isPolicy(v value.Value) bool {
	statements := asList(v.Get("Statement"))
	return !slices.ContainsFunc(statements, func(statement value.Value) bool {
		effect := statement.Get("Effect").Scalar()
		return effect != "Allow" && effect != "Deny"
	}) && len(statements) > 0
}

// canonicalPolicies returns a document in which every policy, at any depth, is in its canonical form.
func canonicalPolicies(v value.Value) value.Value {
	if isPolicy(v) {
		return canonicalPolicy(v)
	}
	return mapChildren(v, canonicalPolicies)
}

func canonicalPolicy(policy value.Value) value.Value {
	statements := mapChildren(value.List(asList(policy.Get("Statement"))...), canonicalStatement)
	return policy.With("Statement", asSet(statements))
}

func canonicalStatement(statement value.Value) value.Value {
	setsByKey := func(v value.Value) value.Value { return mapChildren(v, asSet) }
	for key, member := range statement.Members() {
		switch key {
		case "Action", "NotAction", "Resource", "NotResource":
			statement = statement.With(key, asSet(member))
		case "Principal", "NotPrincipal":
			statement = statement.With(key, setsByKey(member))
		case "Condition":
			statement = statement.With(key, mapChildren(member, setsByKey))
		}
	}
	return statement
}

func asList(v value.Value) []value.Value {
	if v.Shape() != value.ListShape {
		return []value.Value{v}
	}
	elements := make([]value.Value, v.Len())
	for i, element := range v.Elements() {
		elements[i] = element
	}
	return elements
}

func asSet(v value.Value) value.Value {
	elements := asList(v)
	slices.SortFunc(elements, value.Compare)
	return value.List(slices.CompactFunc(elements, value.Value.Equal)...)
}

// mapChildren applies a function to the elements of a list or the members of an object. It returns other values as is.
func mapChildren(v value.Value, change func(value.Value) value.Value) value.Value {
	switch v.Shape() {
	case value.ListShape:
		elements := asList(v)
		for i := range elements {
			elements[i] = change(elements[i])
		}
		return value.List(elements...)
	case value.ObjectShape:
		members := make([]value.Member, 0, v.Len())
		for key, member := range v.Members() {
			members = append(members, value.Member{Key: key, Value: change(member)})
		}
		return value.Object(members...)
	}
	return v
}
