package planner

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// orderedEdit is an edit of the draft that a user can see. It becomes a Change in the plan and an Edit in
// history.
type orderedEdit struct {
	scoped
	editCause
	before, after state.Record
	depth         int       // for a cell, how many generations of parents it has
	edge          *edgeEdit // only for an edge that is put back; see removed_edges.go
	moves         []state.Move
}

func (s *orderedEdit) isDeletion() bool { return s.after == state.Record{} }

// orderedEdits returns the edits that a user can see, in the order in which a plan lists them.
func (d *draft) orderedEdits() []*orderedEdit {
	var edits []*orderedEdit
	ancestry := d.ancestry()
	for _, e := range d.definitions {
		s := &orderedEdit{
			scoped: e.scoped, editCause: e.editCause,
			before: state.Record{Definition: e.before}, after: state.Record{Definition: e.after},
		}
		if d.renaming.showMoves(e, s) || e.changed() {
			if e.Kind == kinds.KindCell {
				s.depth = ancestry.depth(e.Name)
			}
			edits = append(edits, s)
		}
	}
	for _, e := range d.entities {
		if e.changed() {
			edits = append(edits, &orderedEdit{
				scoped: scoped{e.latest().Env, e.latest().Address()}, editCause: e.editCause,
				before: state.Record{Entity: e.before}, after: state.Record{Entity: e.after},
			})
		}
	}
	for _, e := range d.edges {
		if e.changed() {
			s := &orderedEdit{
				scoped: scoped{e.latest().Env, e.address()}, editCause: e.editCause,
				before: state.Record{Relationship: e.before}, after: state.Record{Relationship: e.after},
			}
			if _, isPutBack := e.putsBack(); isPutBack {
				s.edge = e
			}
			edits = append(edits, s)
		}
	}
	slices.SortFunc(edits, applyOrder)
	return edits
}

// applyOrder puts creations and updates first, with dependencies before their dependents. Deletions follow,
// with dependents first.
func applyOrder(a, b *orderedEdit) int {
	aIsDeletion, bIsDeletion := a.isDeletion(), b.isDeletion()
	switch {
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
	edit := &state.Edit{
		Env: s.env, Address: s.Address, Cause: string(s.cause), Before: s.before, After: s.after, Moves: s.moves,
	}
	if s.by != nil && s.cause != Declared && s.by.address != s.Address {
		edit.Because = s.by.address
	}
	return edit
}

func (s *orderedEdit) change() Change { return ChangeOf(s.historyEdit()) }

// ChangeOf converts an edit from history to the Change that its plan showed.
func ChangeOf(edit *state.Edit) Change {
	change := Change{
		Kind: edit.Address.Kind, Name: edit.Address.ItemName(), Address: edit.Address, Env: Env(edit.Env),
		Action: Update, Cause: Cause(edit.Cause), Because: edit.Because, Moves: edit.Moves,
		Before: redactedWire(edit.Before, edit.Address), After: redactedWire(edit.After, edit.Address),
	}
	switch {
	case change.Before.IsNull():
		change.Action = Create
	case change.After.IsNull():
		change.Action = Delete
	case edit.Before.Entity != nil && edit.Before.Entity.Name != edit.After.Entity.Name,
		edit.Before.Definition != nil && edit.Before.Definition.Address != edit.Address:
		change.Action = Move
	case edit.Address.Kind == kinds.KindDriftSource:
		change.After = markNewHiddenTexts(edit, markNewCredentials(edit, change.After))
	}
	return change
}

// markNewCredentials marks a location in which only the redacted part has changed. Otherwise the change would
// show the same text before and after.
func markNewCredentials(edit *state.Edit, after value.Value) value.Value {
	earlier := (&kinds.DriftSource{State: edit.Before.Definition.Spec.Get("state")}).Locations()
	locations := edit.After.Definition.Spec.Get("state")
	return after.With("state", kinds.MapLocations(locations, func(location string) string {
		shown := kinds.RedactedLocation(location)
		if !slices.Contains(earlier, location) && len(redactedAs(shown, earlier)) > 0 {
			return strings.Replace(shown, kinds.Redacted, "NEW-"+kinds.Redacted, 1)
		}
		return shown
	}))
}

// redactedAs returns the locations that are shown as this text.
func redactedAs(shown string, locations []string) []string {
	return lists.Filter(locations, func(location string) bool { return kinds.RedactedLocation(location) == shown })
}

// redactedWire returns a record's wire form, without any credentials.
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
