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
	values, marks := []byte("{"), []byte("{")
	for name, output := range outputs.members() {
		if output.kind() != '{' {
			return r.malformed("an output is not an object")
		}
		val := output.get("value")
		if val == nil {
			val = node("null")
		}
		values = append(appendKey(values, name), val...)
		if sensitive := output.get("sensitive").kind(); sensitive != 'f' && sensitive != 'n' {
			marks = append(appendKey(marks, name), "true"...)
		}
	}
	r.hasVisitedOutputs = true
	r.visitErr = r.visit(&Instance{
		Address: kinds.OutputMap, Type: kinds.OutputMap, Name: kinds.OutputMap,
		resource: &resource{typeName: kinds.OutputMap, name: kinds.OutputMap},
		content:  content{format: showFormat, attributes: append(values, '}'), marks: append(marks, '}')},
	})
	return r.visitErr
}
