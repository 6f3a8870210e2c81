package tfstate

import "terrantula/config/kinds"

// readOutputs reads the root outputs, which have the same form in a raw state and in `show -json`.
func (r *reader) readOutputs() error {
	outputs, err := r.readNode()
	switch {
	case err != nil:
		return err
	case !outputs.isOrNull('{'):
		return r.malformed(`"outputs" is not an object`)
	case r.hasVisitedOutputs:
		return r.malformed(`it has "outputs" twice`)
	}
	return r.emitOutputs(outputs)
}

// emitOutputs visits the outputs as an instance. They are rewritten as a resource of `show -json`, so that the same
// rules find the sensitive values in them.
func (r *reader) emitOutputs(outputs node) error {
	values := newNamedValues()
	for name, output := range outputs.members() {
		if output.kind() != '{' {
			return r.malformed("an output is not an object")
		}
		values.add(name, output.get("value"), isFlagged(output.get("sensitive")))
	}
	r.hasVisitedOutputs = true
	r.visitErr = r.visit(values.instance(Planned{}))
	return r.visitErr
}

// namedValues builds an instance whose attributes are outputs or variables.
type namedValues struct{ values, marks []byte }

func newNamedValues() *namedValues { return &namedValues{[]byte("{"), []byte("{")} }

func (n *namedValues) add(name []byte, val node, isSensitive bool) {
	if val == nil {
		val = node("null")
	}
	n.values = append(appendKey(n.values, name), val...)
	if isSensitive {
		n.marks = append(appendKey(n.marks, name), "true"...)
	}
}

func (n *namedValues) instance(planned Planned) *Instance {
	return &Instance{
		Address: kinds.OutputMap, Type: kinds.OutputMap, Name: kinds.OutputMap,
		resource: &resource{typeName: kinds.OutputMap, name: kinds.OutputMap, planned: planned},
		content:  content{format: showFormat, attributes: append(n.values, '}'), marks: append(n.marks, '}')},
	}
}

// isFlagged reports whether a flag such as "sensitive" is anything but false or absent.
func isFlagged(flag node) bool { return flag.kind() != 'f' && flag.kind() != 'n' }
