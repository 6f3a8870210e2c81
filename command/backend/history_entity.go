package backend

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner"
	"terrantula/state"
)

// entityInHistory returns the entity that has the name TYPE/NAME or, if there is none, the last one that had it.
func (l *Local) entityInHistory(reader state.Reader, typeAndName string) (*state.Entity, error) {
	typeAndName = value.Normalize(typeAndName)
	entityType, name, hasSlash := strings.Cut(typeAndName, "/")
	definitions, err := reader.DefinitionsFor(l.Scope.Env)
	if err != nil {
		return nil, err
	}
	for _, definition := range definitions { // a type's name may have slashes too; the longest comes last
		rest, hasPrefix := strings.CutPrefix(typeAndName, definition.Address.Name+"/")
		if hasPrefix && definition.Address.Kind == kinds.KindEntityType {
			entityType, name = definition.Address.Name, rest
		}
	}
	if !hasSlash || entityType == "" || name == "" {
		return nil, kinds.Refuse(kinds.Malformed,
			"%s does not name an entity; write TYPE/NAME, as in Tenant/acme", value.Brief(value.Text(typeAndName)))
	}
	found, err := planner.FindEntities(reader, l.Scope.Env, entityType, name)
	if err != nil || len(found) > 0 {
		return cmp.Or(found...), err
	}
	key := state.EntityKey{Type: entityType, Name: name}
	for revision, err := range reader.Revisions(0) {
		if err != nil {
			return nil, err
		}
		if revision.Changed+revision.Destroyed == 0 {
			continue
		}
		for edit, err := range reader.Edits(revision.Number) {
			if err != nil {
				return nil, err
			}
			if before := edit.Before.Entity; before != nil && before.Env == l.Scope.Env && before.Key() == key {
				return before, nil
			}
		}
	}
	return l.findEntity(reader, entityType, name) // for its message
}

// RevisionsOf yields, newest first, the revisions that changed an entity or one of its edges. If they are set, it
// yields only those below a number and since a time.
//
// The store indexes only the edits of the entity itself. The other revisions since its creation are read in full.
func RevisionsOf(
	reader state.Reader, entity *state.Entity, before uint64, since time.Time,
) iter.Seq2[*state.Revision, error] {
	return func(yield func(*state.Revision, error) bool) {
		own, err := reader.RevisionsOf(entity.ID)
		if err != nil {
			yield(nil, err)
			return
		}
		for revision, err := range reader.Revisions(before) {
			if err != nil {
				yield(nil, err)
				return
			}
			if revision.Time.Before(since) || revision.Time.Before(entity.CreatedAt) {
				return
			}
			isRelevant := slices.Contains(own, revision.Number)
			if !isRelevant {
				isRelevant, err = changesEdgeOf(reader, revision, entity.ID)
			}
			if (isRelevant || err != nil) && (!yield(revision, err) || err != nil) {
				return
			}
		}
	}
}

func changesEdgeOf(reader state.Reader, revision *state.Revision, entityID string) (bool, error) {
	for edit, err := range reader.Edits(revision.Number) {
		if err != nil {
			return false, err
		}
		if edit.IsEdgeOf(entityID) {
			return true, nil
		}
	}
	return false, nil
}
