package tfstate

import (
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
)

func (r *reader) wantsOutputs() bool { return r.options.Outputs || r.options.OutputsFirst }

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

// emitOutputs visits the outputs as an instance, and then the instances that waited for them. The outputs are
// rewritten as a resource of `show -json`, so that the same rules find the sensitive values in them.
func (r *reader) emitOutputs(outputs node) error {
	values, marks := []byte("{"), []byte("{")
	for name, output := range outputs.members() {
		if output.kind() != '{' {
			return r.malformed("an output is not an object")
		}
		values = appendMember(values, name, output.get("value"))
		if sensitive := output.get("sensitive").kind(); sensitive != 'f' && sensitive != 'n' {
			marks = appendMember(marks, name, node("true"))
		}
	}
	instance := &Instance{
		Address: kinds.OutputMap, Type: kinds.OutputMap, Name: kinds.OutputMap,
		content: content{format: showFormat, attributes: append(values, '}'), marks: append(marks, '}')},
	}
	r.hasVisitedOutputs = true
	r.visitErr = r.visit(instance)
	for i := 0; r.visitErr == nil && i < len(r.beforeOutputs); i++ {
		r.visitErr = r.visit(r.beforeOutputs[i])
		r.beforeOutputs[i] = nil
	}
	return r.visitErr
}

// appendMember appends a member to an object that is not closed yet.
func appendMember(object, name []byte, member node) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	object, _ = jsontext.AppendQuote(object, name) // the decoder has checked that it is UTF-8
	if member.kind() == 'n' {
		member = node("null")
	}
	return append(append(object, ':'), member...)
}
