package tfstate

import (
	"terrantula/config/value"
)

// decode returns n as a Value. If wrapped is set, as for a raw state, it unwraps dynamic values: see unwrapDynamic.
func decode(n node, wrapped bool, depthLeft int) (value.Value, error) {
	n, wrapped = unwrap(n, wrapped)
	switch n.kind() {
	case 'n':
		return value.Value{}, nil
	case 't', 'f':
		return value.Bool(n.kind() == 't'), nil
	case '"':
		return value.Text(string(n.text())), nil
	case '0':
		return value.Number(string(n))
	}
	switch {
	case depthLeft == 0:
		return value.Value{}, value.ErrTooDeep
	case n.kind() == '[':
		return decodeList(n, wrapped, depthLeft-1)
	}
	return decodeObject(n, wrapped, depthLeft-1)
}

func decodeList(n node, wrapped bool, depthLeft int) (value.Value, error) {
	elements := make([]value.Value, 0, 8)
	for _, element := range n.elements() {
		val, err := decode(element, wrapped, depthLeft)
		if err != nil {
			return value.Value{}, err
		}
		elements = append(elements, val)
	}
	return value.List(elements...), nil
}

func decodeObject(n node, wrapped bool, depthLeft int) (value.Value, error) {
	members := make([]value.Member, 0, 16)
	for key, member := range n.members() {
		val, err := decode(member, wrapped, depthLeft)
		if err != nil {
			return value.Value{}, err
		}
		members = append(members, value.Member{Key: string(key), Value: val})
	}
	// The members were collected on the stack. Copying them once leaves no unused capacity on the heap.
	exact := make([]value.Member, len(members))
	copy(exact, members)
	return value.Object(exact...), nil
}
