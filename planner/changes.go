package planner

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// orderedEdit is a visible edit of the draft, on its way to a Change and to history.
type orderedEdit struct {
	scoped
	editCause
	before, after state.Record
	depth         int // a cell's generations of parents
}

func (s *orderedEdit) isDeletion() bool { return s.after == state.Record{} }

// orderedEdits returns the visible edits in the order in which they count as happening.
func (d *draft) orderedEdits() []*orderedEdit {
	var steps []*orderedEdit
	ancestry := d.ancestry()
	for _, e := range d.definitions {
		if e.changed() {
			s := &orderedEdit{scoped: e.scoped, editCause: e.editCause, before: state.Record{Definition: e.before}, after: state.Record{Definition: e.after}}
			if e.Kind == kinds.KindCell {
				s.depth = ancestry.depth(e.Name)
			}
			steps = append(steps, s)
		}
	}
	for _, e := range d.entities {
		if e.changed() {
			steps = append(steps, &orderedEdit{
				scoped: scoped{e.latest().Env, e.latest().Address()}, editCause: e.editCause,
				before: state.Record{Entity: e.before}, after: state.Record{Entity: e.after},
			})
		}
	}
	for _, e := range d.edges {
		if e.changed() {
			steps = append(steps, &orderedEdit{
				scoped: scoped{e.latest().Env, e.address()}, editCause: e.editCause,
				before: state.Record{Relationship: e.before}, after: state.Record{Relationship: e.after},
			})
		}
	}
	slices.SortFunc(steps, applyOrder)
	return steps
}

// applyOrder has dependencies first, then deletions with dependents first.
func applyOrder(a, b *orderedEdit) int {
	switch aIsDeletion, bIsDeletion := a.isDeletion(), b.isDeletion(); {
	case aIsDeletion != bIsDeletion && aIsDeletion:
		return 1
	case aIsDeletion != bIsDeletion:
		return -1
	case a.Kind == b.Kind && a.depth == b.depth:
		return compareScoped(a.scoped, b.scoped)
	case aIsDeletion:
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.depth, b.depth))
}

func compareScoped(a, b scoped) int {
	if order := a.Compare(b.Address); order != 0 {
		return order
	}
	return strings.Compare(a.env, b.env)
}

func (s *orderedEdit) historyEdit() *state.Edit {
	edit := &state.Edit{Env: s.env, Address: s.Address, Cause: string(s.cause), Before: s.before, After: s.after}
	if s.by != nil && s.cause != Declared && s.by.address != s.Address {
		edit.Because = s.by.address
	}
	return edit
}

func (s *orderedEdit) change() Change { return ChangeOf(s.historyEdit()) }

// ChangeOf shows an edit from history as a plan showed it.
func ChangeOf(edit *state.Edit) Change {
	change := Change{
		Kind: edit.Address.Kind, Name: edit.Address.ItemName(), Address: edit.Address, Env: Env(edit.Env),
		Action: Update, Cause: Cause(edit.Cause), Because: edit.Because,
		Before: redactedWire(edit.Before, edit.Address), After: redactedWire(edit.After, edit.Address),
	}
	switch {
	case change.Before.IsNull():
		change.Action = Create
	case change.After.IsNull():
		change.Action = Delete
	case edit.Before.Entity != nil && edit.Before.Entity.Name != edit.After.Entity.Name:
		change.Action = Move
	case edit.Address.Kind == kinds.KindDriftSource:
		change.After = markNewCredentials(edit, change.After)
	}
	return change
}

// markNewCredentials keeps a change of only the redacted part of a location from looking like none.
func markNewCredentials(edit *state.Edit, after value.Value) value.Value {
	was, is := edit.Before.Definition.Spec.Get("state").Scalar(), edit.After.Definition.Spec.Get("state").Scalar()
	if shown := kinds.RedactedLocation(is); was != is && kinds.RedactedLocation(was) == shown {
		return after.With("state", value.Text(strings.Replace(shown, kinds.Redacted, "NEW-"+kinds.Redacted, 1)))
	}
	return after
}

// redactedWire returns a record's wire form, less any credentials.
func redactedWire(record state.Record, address kinds.Address) value.Value {
	switch {
	case record.Entity != nil:
		return record.Entity.Item().Wire()
	case record.Relationship != nil:
		return record.Relationship.Item(address.Name, address.To).Wire()
	case record.Definition == nil:
		return value.Value{}
	}
	return kinds.RedactedWire(record.Definition.Spec)
}
