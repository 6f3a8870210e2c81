package planner

import (
	"fmt"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// forceDestructiveEdits finds the states and properties that edited types lose, and removes them from the
// stored data of every environment. It edits the draft even without -force, so that a plan shows what -force
// would do.
func (p *planning) forceDestructiveEdits() {
	for _, edit := range p.sortedDefinitions(kinds.KindEntityType, kinds.KindRelationshipType) {
		if edit.oldDefinition == nil || !edit.changed() {
			continue
		}
		loss := newDataLoss(edit.oldDefinition.(kinds.Modeled), edit.newDefinition.(kinds.Modeled))
		if !loss.isPossible() {
			continue
		}
		for _, env := range p.envs {
			p.stripStoredItems(loss, env, edit)
		}
		findings := loss.findings()
		edit.by.report(findings...)
		p.requiresForce = p.requiresForce || len(findings) > 0
	}
}

func (p *planning) stripStoredItems(loss *dataLoss, env string, edit *definitionEdit) {
	if edit.Kind == kinds.KindEntityType {
		for _, entity := range p.storedEntities(env, edit.Name) {
			stripped := *entity.after
			if loss.strip(&stripped.Content, p.locate(env, stripped.Address())) {
				entity.after = &stripped
				entity.editCause = editCause{Force, edit.by}
			}
		}
		return
	}
	for _, edge := range p.storedEdges(env, edit.Name) {
		stripped := *edge.after
		if loss.strip(&stripped.Content, p.locate(env, edge.address())) {
			edge.after = &stripped
			edge.editCause = editCause{Force, edit.by}
		}
	}
}

// dataLoss is what an edit of a type removes from the type's stored items.
type dataLoss struct {
	was, is    kinds.Modeled
	lostStates []string
	inState    map[string][]located
	withValue  map[string][]located
}

func newDataLoss(was, is kinds.Modeled) *dataLoss {
	return &dataLoss{
		was: was, is: is, inState: map[string][]located{}, withValue: map[string][]located{},
		lostStates: lists.Filter(was.ValidStates(), func(name string) bool {
			return !slices.Contains(is.ValidStates(), name)
		}),
	}
}

func (l *dataLoss) isPossible() bool {
	was := l.was.ItemModel()
	return len(l.lostStates) > 0 || was.IsOpen() && !l.is.ItemModel().IsOpen() ||
		slices.ContainsFunc(was.Properties.Names(), l.drops)
}

func (l *dataLoss) drops(property string) bool {
	was := l.was.ItemModel()
	is := l.is.ItemModel()
	return is.Properties.Find(property) == nil && (was.Properties.Find(property) != nil || was.IsOpen() && !is.IsOpen())
}

// strip removes the lost state and properties from a copy of a record, and reports whether it had any.
func (l *dataLoss) strip(content *state.Content, affected located) bool {
	var keys []string
	if slices.Contains(l.lostStates, content.State) {
		l.inState[content.State] = append(l.inState[content.State], affected)
		content.State = l.is.Initial()
		keys = append(keys, state.LifecycleKey)
	}
	var dropped []value.Member
	for name := range content.Properties.Members() {
		if l.drops(name) {
			l.withValue[name] = append(l.withValue[name], affected)
			dropped = append(dropped, value.Member{Key: name})
			keys = append(keys, state.PropertyPrefix+name)
		}
	}
	if len(keys) == 0 {
		return false
	}
	content.Properties = overlay(content.Properties, dropped)
	if content.Properties.Len() == 0 {
		content.Properties = value.Value{}
	}
	content.Provenance = withoutMarks(content.Provenance, keys...)
	return true
}

func withoutMarks(marks state.Provenance, keys ...string) state.Provenance {
	marks = maps.Clone(marks)
	for _, key := range keys {
		delete(marks, key)
	}
	return marks
}

func (l *dataLoss) findings() kinds.Findings {
	noun := "entity"
	if l.is.Address().Kind == kinds.KindRelationshipType {
		noun = "relationship"
	}
	var findings kinds.Findings
	add := func(code kinds.Code, summary, detail string, affected []located, path ...string) {
		findings = append(findings, kinds.Finding{
			Code: code, Severity: kinds.Destructive, Summary: summary, Detail: detail, Path: value.Pointer(path...),
			Addresses: append([]kinds.Address{l.is.Address()}, addressesOf(affected)...),
		})
	}
	for _, name := range slices.Sorted(maps.Keys(l.inState)) {
		affected := l.inState[name]
		add(kinds.CodeStateInUse, "Removed state is in use", fmt.Sprintf(
			"%s loses state %s, which holds %s: %s. "+
				"With -force, each moves to %s unless the request gives it another state. "+renameAdvice,
			describeDefinition(l.is), words.Quote(name), words.Count(len(affected), noun), words.List(affected, 5),
			words.Quote(l.is.Initial())), affected, "states")
	}
	for _, name := range slices.Sorted(maps.Keys(l.withValue)) {
		affected := l.withValue[name]
		add(kinds.CodePropertyHasValues, "Removed property has values", fmt.Sprintf(
			"%s loses property %s, which is set on %s: %s. With -force, those values are dropped. "+renameAdvice,
			describeDefinition(l.is), words.Quote(name), words.Count(len(affected), noun), words.List(affected, 5)), affected)
	}
	return findings
}

const renameAdvice = "To rename it instead, add a moved block."
