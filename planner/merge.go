package planner

import (
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// merger merges one declared item into its stored record, and keeps track of who set each value.
type merger struct {
	it     *item
	model  kinds.Modeled
	patch  *Patch
	isNew  bool
	stored state.Content
	marks  state.Provenance // who set each value, after the merge
	run    *state.Run       // the unfinished run of the entity, or the one that creates the edge, if any
}

func (p *planning) newMerger(it *item, model kinds.Modeled, stored *state.Content) merger {
	m := merger{it: it, model: model, patch: p.Patch, isNew: stored == nil}
	if stored != nil {
		m.stored = *stored
		m.marks = stored.Marks()
	}
	if m.patch == nil {
		delete(m.marks, state.ExistenceKey)
	} else if m.isNew {
		m.markPatched(state.ExistenceKey, false)
	}
	return m
}

func (m *merger) mark(key string, mark state.Mark) {
	if m.marks == nil {
		m.marks = state.Provenance{}
	}
	m.marks[key] = mark
}

func (m *merger) markPatched(key string, declared bool) {
	m.mark(key, m.patch.mark(m.it.address, key, declared))
}

// content merges the fields that entities and relationships share. An invalid value fails the item.
func (m *merger) content(itemState string, properties, labels value.Value) state.Content {
	content := m.stored
	content.State = m.state(itemState)
	content.Labels = m.keys(state.LabelPrefix, m.stored.Labels, labels)
	given, refused := m.convert(properties)
	content.Properties = m.fillAndValidate(m.keys(state.PropertyPrefix, m.stored.Properties, given), given, refused)
	return content
}

func (m *merger) state(given string) string {
	switch {
	case given == "" && m.isNew:
		return m.model.Initial()
	case given == "":
		return m.stored.State
	case !slices.Contains(m.model.ItemModel().States, given) && !slices.Contains(m.model.ValidStates(), given):
		m.it.report(kinds.Errorf(kinds.CodeInvalidState, "Unknown state", "%s has no state %s.%s",
			describeDefinition(m.model), value.Brief(value.Text(given)), words.Choices(given, m.model.ValidStates())).In("state"))
	case m.patch != nil:
		m.markPatched(state.LifecycleKey, false)
	default:
		m.takeOver(state.LifecycleKey, value.Text(m.stored.State), value.Text(given))
	}
	return given
}

// keys merges one keyed field: the properties, the labels or the cells. It
// returns null for none.
func (m *merger) keys(prefix string, stored, given value.Value) value.Value {
	merged := given
	if m.patch != nil {
		merged = m.patchKeys(prefix, stored, given)
	} else if len(m.marks) > 0 {
		merged = m.declareKeys(prefix, stored, given)
	}
	if merged.Len() == 0 {
		return value.Value{}
	}
	return merged
}

// declareKeys returns the given values, plus the stored values that an apply did not set. Those are exactly
// the ones that have a mark.
func (m *merger) declareKeys(prefix string, stored, given value.Value) value.Value {
	var kept []value.Member
	for _, key := range slices.Sorted(maps.Keys(m.marks)) {
		name, ours := strings.CutPrefix(key, prefix)
		if !ours {
			continue
		}
		if val, declared := given.Lookup(name); declared {
			m.takeOver(key, stored.Get(name), val)
			continue
		}
		mark := m.marks[key]
		mark.Declared = false
		m.marks[key] = mark
		kept = append(kept, value.Member{Key: name, Value: stored.Get(name)})
	}
	return overlay(given, kept)
}

func (m *merger) patchKeys(prefix string, stored, given value.Value) value.Value {
	var set []value.Member
	for name, val := range given.Members() {
		old, held := stored.Lookup(name)
		mark, marked := m.marks[prefix+name]
		declared := mark.Declared || held && !marked
		if old.Equal(val) || declared && m.patch.By == state.ByImport {
			continue
		}
		m.markPatched(prefix+name, declared)
		set = append(set, value.Member{Key: name, Value: val})
	}
	if stored.Len() == 0 && len(set) == given.Len() {
		return given // a large import then holds each entity's values once
	}
	return overlay(stored, set)
}

// overlay returns the object with the members set, and those that are null removed.
func overlay(object value.Value, members []value.Member) value.Value {
	if len(members) == 0 {
		return object
	}
	top := value.Object(members...)
	merged := make([]value.Member, 0, object.Len()+top.Len())
	for name, val := range object.Members() {
		if _, replaced := top.Lookup(name); !replaced {
			merged = append(merged, value.Member{Key: name, Value: val})
		}
	}
	for name, val := range top.Members() {
		if !val.IsNull() {
			merged = append(merged, value.Member{Key: name, Value: val})
		}
	}
	return value.Object(merged...)
}

// RevertsTemporaryState is the summary of the warning that an apply replaces the state which a run gave an item at its
// start. That state is not to be written back.
const RevertsTemporaryState = "Apply reverts the state of an unfinished run"

// takeOver records that an apply has set a key. It warns if that undoes an accepted drift or an Action.
func (m *merger) takeOver(key string, stored, declared value.Value) {
	mark, marked := m.marks[key]
	delete(m.marks, key)
	// A CSV cell cannot be null, so an empty one is how a blueprint follows a value that was removed.
	if !marked || stored.Equal(declared) || stored.IsNull() && declared.Equal(value.Text("")) {
		return
	}
	if m.isAboutToBeWritten(key, declared) {
		return
	}
	field, name, _ := strings.Cut(key, "/")
	what := "the state"
	steps := []string{field}
	if name != "" {
		what = words.Quote(name)
		steps = append(steps, name)
	}
	switch {
	case key == state.LifecycleKey && m.run != nil && mark.Ref == m.run.ID:
		m.it.report(kinds.Warningf(kinds.CodeRevertsAction, RevertsTemporaryState,
			"Run %s has set the state of %s to %s until it ends, and the blueprint declares %s. "+
				"Wait for the run, or leave the state out of the blueprint.",
			mark.Ref, m.it.address, value.Brief(stored), value.Brief(declared)).In(steps...))
	case mark.By == state.ByAccept:
		m.it.report(revertsAcceptedDrift(
			`Accepting drift event %s set %s of %s to %s, and the blueprint declares %s. `+
				`To keep the accepted value, run "terrantula drift writeback" or edit the blueprint.`,
			mark.Ref, what, m.it.address, value.Brief(stored), value.Brief(declared)).In(steps...))
	case mark.By == state.ByAction:
		m.it.report(revertsAction(
			"Run %s set %s of %s to %s, and the blueprint declares %s. "+
				`To keep the Action's value, run "terrantula drift writeback" or leave it out of the blueprint.`,
			mark.Ref, what, m.it.address, value.Brief(stored), value.Brief(declared)).In(steps...))
	}
}

// isAboutToBeWritten reports whether the item's unfinished run would give a key this value. An apply that declares
// it is ahead of the catalog, and so reverts nothing.
func (m *merger) isAboutToBeWritten(key string, declared value.Value) bool {
	if m.run == nil {
		return false
	}
	if m.it.address.Kind == kinds.KindRelationship {
		return key == state.LifecycleKey && declared.Equal(value.Text(m.run.Edge.OnSuccess))
	}
	if name, isProperty := strings.CutPrefix(key, state.PropertyPrefix); isProperty {
		written, _ := acceptProperty(m.model, name, m.run.Operation.Get("properties").Get(name), value.Observed)
		return written.Equal(declared)
	}
	return key == state.LifecycleKey && m.run.Operation.Get("onSuccess").Equal(declared)
}
