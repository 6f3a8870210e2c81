package tfstate

import "terrantula/config/kinds"

// decode returns n as a Value. In a raw state, dynamic values come wrapped.
func decode(n node, wrapped bool, depthLeft int) (kinds.Value, error) {
	if wrapped {
		if inner, ok := unwrapDynamic(n); ok {
			n, wrapped = inner, false
		}
	}
	switch n.kind() {
	case 'n':
		return kinds.Value{}, nil
	case 't', 'f':
		return kinds.Bool(n.kind() == 't'), nil
	case '"':
		return kinds.Text(string(n.text())), nil
	case '0':
		return kinds.Number(string(n))
	}
	switch {
	case depthLeft == 0:
		return kinds.Value{}, kinds.ErrTooDeep
	case n.kind() == '[':
		return decodeList(n, wrapped, depthLeft-1)
	}
	return decodeObject(n, wrapped, depthLeft-1)
}

func decodeList(n node, wrapped bool, depthLeft int) (kinds.Value, error) {
	elements := make([]kinds.Value, 0, 8)
	for _, element := range n.elements() {
		value, err := decode(element, wrapped, depthLeft)
		if err != nil {
			return kinds.Value{}, err
		}
		elements = append(elements, value)
	}
	return kinds.List(elements...), nil
}

func decodeObject(n node, wrapped bool, depthLeft int) (kinds.Value, error) {
	members := make([]kinds.Member, 0, 16)
	for key, member := range n.members() {
		value, err := decode(member, wrapped, depthLeft)
		if err != nil {
			return kinds.Value{}, err
		}
		members = append(members, kinds.Member{Key: string(key), Value: value})
	}
	// Gathering on the stack and copying once leaves no spare capacity on the heap.
	exact := make([]kinds.Member, len(members))
	copy(exact, members)
	return kinds.Object(exact...), nil
}
