package tfstate

import (
	"slices"

	"terrantula/config/value"
)

// plannedOutputs returns the outputs before and after the plan. "prior_state" has the new values already, so it counts
// only for the outputs that "output_changes" lacks, as it does with -target. A state does not keep a null output.
func (p *planReader) plannedOutputs() []*Instance {
	before, after, isChanged := newNamedValues(), newNamedValues(), map[string]bool{}
	var unknown *Marks
	for name, change := range p.outputChanges.members() {
		isChanged[string(name)] = true
		isSensitive := isFlagged(change.get("before_sensitive")) || isFlagged(change.get("after_sensitive"))
		if was := change.get("before"); was.kind() != 'n' {
			before.add(name, was, isSensitive)
		}
		marks := marksFromValues(change.get("after_unknown"), value.MaxDepth+1)
		if marks != nil {
			unknown = unknown.with(value.Normalize(string(name)), marks)
		}
		if is := change.get("after"); is.kind() != 'n' || marks != nil {
			after.add(name, is, isSensitive)
		}
	}
	isSensitive := flaggedNames(p.priorOutputs.marks, func(mark node) node { return mark })
	for name, val := range p.priorOutputs.attributes.members() {
		if !isChanged[string(name)] {
			before.add(name, val, isSensitive[string(name)])
			after.add(name, val, isSensitive[string(name)])
		}
	}
	if unknown == nil && slices.Equal(before.values, after.values) {
		return []*Instance{after.instance(Planned{Before: true, After: true})}
	}
	return []*Instance{before.instance(Planned{Before: true}), after.instance(Planned{After: true, Unknown: unknown})}
}

// variableValues returns the plan's variables, so that the secrets among them are traced into the resources.
func (p *planReader) variableValues() *Instance {
	variables := newNamedValues()
	isSensitive := flaggedNames(p.variableDefinitions, func(variable node) node { return variable.get("sensitive") })
	for name, variable := range p.variables.members() {
		variables.add(name, variable.get("value"), isSensitive[string(name)])
	}
	return variables.instance(Planned{})
}

func flaggedNames(object node, flagOf func(member node) node) map[string]bool {
	names := map[string]bool{}
	for name, member := range object.members() {
		names[string(name)] = isFlagged(flagOf(member))
	}
	return names
}
