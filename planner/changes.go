package planner

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// step is a visible edit of the draft, on its way to a Change and to history.
type step struct {
	scoped
	why
	before, after state.Record
	depth         int // a cell's generations of parents
}

func (s *step) isDeletion() bool { return s.after == state.Record{} }

// steps returns the visible edits in the order in which they count as happening.
func (d *draft) steps() []*step {
	var steps []*step
	ancestry := d.ancestry()
	for _, e := range d.definitions {
		if e.changed() {
			s := &step{scoped: e.scoped, why: e.why, before: state.Record{Definition: e.before}, after: state.Record{Definition: e.after}}
			if e.Kind == kinds.KindCell {
				s.depth = ancestry.depth(e.Name)
			}
			steps = append(steps, s)
		}
	}
	for _, e := range d.entities {
		if e.changed() {
			steps = append(steps, &step{
				scoped: scoped{e.latest().Env, e.latest().Address()}, why: e.why,
				before: state.Record{Entity: e.before}, after: state.Record{Entity: e.after},
			})
		}
	}
	for _, e := range d.edges {
		if e.changed() {
			steps = append(steps, &step{
				scoped: scoped{e.latest().Env, e.address()}, why: e.why,
				before: state.Record{Relationship: e.before}, after: state.Record{Relationship: e.after},
			})
		}
	}
	slices.SortFunc(steps, applyOrder)
	return steps
}

// applyOrder has dependencies first, then deletions with dependents first.
func applyOrder(a, b *step) int {
	switch aGoes, bGoes := a.isDeletion(), b.isDeletion(); {
	case aGoes != bGoes && aGoes:
		return 1
	case aGoes != bGoes:
		return -1
	case a.Kind == b.Kind && a.depth == b.depth:
		return inOrder(a.scoped, b.scoped)
	case aGoes:
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.depth, b.depth))
}

func inOrder(a, b scoped) int {
	if order := a.Compare(b.Address); order != 0 {
		return order
	}
	return strings.Compare(a.env, b.env)
}

func (s *step) edit() *state.Edit {
	edit := &state.Edit{Env: s.env, Address: s.Address, Cause: string(s.cause), Before: s.before, After: s.after}
	if s.by != nil && s.cause != Declared && s.by.address != s.Address {
		edit.Because = s.by.address
	}
	return edit
}

func (s *step) change() Change { return ChangeOf(s.edit()) }

// ChangeOf shows an edit from history as a plan showed it.
func ChangeOf(edit *state.Edit) Change {
	change := Change{
		Kind: edit.Address.Kind, Name: edit.Address.ItemName(), Address: edit.Address, Env: Env(edit.Env),
		Action: Update, Cause: Cause(edit.Cause), Because: edit.Because,
		Before: shown(edit.Before, edit.Address), After: shown(edit.After, edit.Address),
	}
	switch {
	case change.Before.IsNull():
		change.Action = Create
	case change.After.IsNull():
		change.Action = Delete
	case edit.Before.Entity != nil && edit.Before.Entity.Name != edit.After.Entity.Name:
		change.Action = Move
	case edit.Address.Kind == kinds.KindDriftSource:
		change.After = signalNewCredentials(edit, change.After)
	}
	return change
}

// signalNewCredentials keeps a change of only the redacted part of a location from looking like none.
func signalNewCredentials(edit *state.Edit, after value.Value) value.Value {
	was, is := edit.Before.Definition.Spec.Get("state").Scalar(), edit.After.Definition.Spec.Get("state").Scalar()
	if shown := kinds.RedactedLocation(is); was != is && kinds.RedactedLocation(was) == shown {
		return after.With("state", value.Text(strings.Replace(shown, kinds.Redacted, "NEW-"+kinds.Redacted, 1)))
	}
	return after
}

// shown returns a record's wire form, less any credentials.
func shown(record state.Record, address kinds.Address) value.Value {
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
