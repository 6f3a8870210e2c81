package tfstate

import (
	"terrantula/config/value"
)

// unwrap returns n without its wrapper, if it may have one, and whether the values inside it may have theirs.
func unwrap(n node, wrapped bool) (_ node, stillWrapped bool) {
	if wrapped && n.kind() == '{' {
		if inner, ok := unwrapDynamic(n); ok {
			return inner, false
		}
	}
	return n, wrapped
}

// unwrapDynamic returns V of {"value": V, "type": T}, which is how a raw state
// holds a value whose type the provider's schema leaves open.
func unwrapDynamic(n node) (val node, ok bool) {
	var valueType node
	for key, member := range n.members() {
		switch string(key) {
		case "value":
			val = member
		case "type":
			valueType = member
		default:
			return nil, false
		}
	}
	return val, val != nil && isType(valueType, value.MaxDepth)
}

// isType reports whether n is a type as cty writes it in JSON.
func isType(n node, depthLeft int) bool {
	switch string(n.text()) {
	case "string", "number", "bool", "dynamic":
		return true
	}
	var parts [3]node
	for at, part := range n.elements() {
		if at == len(parts) || depthLeft == 0 {
			return false
		}
		parts[at] = part
	}
	inner, optionalNames := parts[1], parts[2]
	switch string(parts[0].text()) {
	case "list", "set", "map":
		return optionalNames == nil && isType(inner, depthLeft-1)
	case "tuple":
		for _, element := range inner.elements() {
			if !isType(element, depthLeft-1) {
				return false
			}
		}
		return inner.kind() == '[' && optionalNames == nil
	case "object":
		for _, member := range inner.members() {
			if !isType(member, depthLeft-1) {
				return false
			}
		}
		return inner.kind() == '{' && optionalNames.isOrNull('[')
	}
	return false
}
