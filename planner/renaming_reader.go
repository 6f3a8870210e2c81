package planner

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/state"
)

// renamedReader shows the schema, the data and the unfinished runs as a renaming leaves them. It asks the store by
// the stored names, and renames what it gets. Events, origins and history are passed on as they are, since a plan
// reads no names from them. A list of several types keeps the order of their stored names.
type renamedReader struct {
	state.Reader
	*renaming
}

func (r *renaming) reader() state.Reader { return renamedReader{r.stored, r} }

func (r renamedReader) Definitions() ([]*state.Definition, error) {
	var definitions []*state.Definition
	for _, slot := range r.slots {
		if slot.renamed != nil {
			definitions = append(definitions, slot.renamed)
		}
	}
	slices.SortFunc(definitions, (*state.Definition).Compare)
	return definitions, nil
}

func (r renamedReader) DefinitionsFor(env string) ([]*state.Definition, error) {
	all, err := r.Definitions()
	return state.OnlyFor(env, all), err
}

func (r renamedReader) storedKeys(keys ...state.EntityKey) []state.EntityKey {
	stored := make([]state.EntityKey, len(keys))
	for i, key := range keys {
		stored[i] = state.EntityKey{Type: r.steps.storedName(kinds.KindEntityType, key.Type), Name: key.Name}
	}
	return stored
}

func (r renamedReader) newKeys(keys []state.EntityKey, err error) ([]state.EntityKey, error) {
	for i := range keys {
		keys[i].Type = r.steps.newName(kinds.KindEntityType, keys[i].Type)
	}
	return keys, err
}

func (r renamedReader) storedEdgeType(name string) string {
	return r.steps.storedName(kinds.KindRelationshipType, name)
}

// renameAll applies every step to each of the records that is not nil.
func renameAll[R any](steps renameSteps, rename func(*renameStep, *R) bool, all ...*R) []*R {
	for _, record := range all {
		for i := 0; record != nil && i < len(steps); i++ {
			rename(steps[i], record)
		}
	}
	return all
}

func renameEach[R any](
	steps renameSteps, rename func(*renameStep, *R) bool, stored iter.Seq2[*R, error],
) iter.Seq2[*R, error] {
	return func(yield func(*R, error) bool) {
		for record, err := range stored {
			renameAll(steps, rename, record)
			if !yield(record, err) {
				return
			}
		}
	}
}

func (r renamedReader) EntitiesByKey(env string, keys []state.EntityKey) ([]*state.Entity, error) {
	entities, err := r.Reader.EntitiesByKey(env, r.storedKeys(keys...))
	return renameAll(r.steps, (*renameStep).entity, entities...), err
}

func (r renamedReader) EntitiesByID(ids []string) ([]*state.Entity, error) {
	entities, err := r.Reader.EntitiesByID(ids)
	return renameAll(r.steps, (*renameStep).entity, entities...), err
}

func (r renamedReader) Entities(query state.EntityQuery) iter.Seq2[*state.Entity, error] {
	query.Type = r.steps.storedName(kinds.KindEntityType, query.Type)
	query.Cell = r.steps.storedName(kinds.KindCell, query.Cell)
	query.After = r.storedKeys(query.After)[0]
	return renameEach(r.steps, (*renameStep).entity, r.Reader.Entities(query))
}

func (r renamedReader) EntityKeys(env, entityType string, after state.EntityKey, limit int) ([]state.EntityKey, error) {
	entityType = r.steps.storedName(kinds.KindEntityType, entityType)
	return r.newKeys(r.Reader.EntityKeys(env, entityType, r.storedKeys(after)[0], limit))
}

func (r renamedReader) CountEntities(env string) (map[string]int, error) {
	stored, err := r.Reader.CountEntities(env)
	counts := make(map[string]int, len(stored))
	for name, count := range stored {
		counts[r.steps.newName(kinds.KindEntityType, name)] = count
	}
	return counts, err
}

func (r renamedReader) OwnedEntities(env, owner string) ([]state.EntityKey, error) {
	keys, err := r.newKeys(r.Reader.OwnedEntities(env, owner))
	slices.SortFunc(keys, state.EntityKey.Compare)
	return keys, err
}

func (r renamedReader) RelationshipByID(id string) (*state.Relationship, error) {
	edge, err := r.Reader.RelationshipByID(id)
	return renameAll(r.steps, (*renameStep).edge, edge)[0], err
}

func (r renamedReader) RelationshipsFrom(env, typeName string, ids []string) ([]*state.Relationship, error) {
	edges, err := r.Reader.RelationshipsFrom(env, r.storedEdgeType(typeName), ids)
	return renameAll(r.steps, (*renameStep).edge, edges...), err
}

func (r renamedReader) RelationshipsInto(env, typeName string, ids []string) ([]*state.Relationship, error) {
	edges, err := r.Reader.RelationshipsInto(env, r.storedEdgeType(typeName), ids)
	return renameAll(r.steps, (*renameStep).edge, edges...), err
}

func (r renamedReader) CountRelationshipsInto(env, typeName string, ids []string) ([]map[string]int, error) {
	storedType := r.storedEdgeType(typeName)
	all, err := r.Reader.CountRelationshipsInto(env, storedType, ids)
	for i, stored := range all {
		all[i] = make(map[string]int, len(stored))
		for edgeState, count := range stored {
			edge := &state.Relationship{Type: storedType, Content: state.Content{State: edgeState}}
			renameAll(r.steps, (*renameStep).edge, edge)
			all[i][edge.State] = count
		}
	}
	return all, err
}

func (r renamedReader) Relationships(query state.RelationshipQuery) iter.Seq2[*state.Relationship, error] {
	query.Type, query.After.Type = r.storedEdgeType(query.Type), r.storedEdgeType(query.After.Type)
	return renameEach(r.steps, (*renameStep).edge, r.Reader.Relationships(query))
}

func (r renamedReader) OwnedRelationships(env, owner string) ([]state.RelationshipKey, error) {
	keys, err := r.Reader.OwnedRelationships(env, owner)
	for i := range keys {
		keys[i].Type = r.steps.newName(kinds.KindRelationshipType, keys[i].Type)
	}
	slices.SortFunc(keys, func(a, b state.RelationshipKey) int {
		return cmp.Or(strings.Compare(a.Type, b.Type), strings.Compare(a.FromID, b.FromID),
			strings.Compare(a.ToID, b.ToID))
	})
	return keys, err
}

func (r renamedReader) Runs(query state.RunQuery) iter.Seq2[*state.Run, error] {
	unfinished := func(s *renameStep, run *state.Run) bool { return !run.IsFinished() && s.run(run) }
	return renameEach(r.steps, unfinished, r.Reader.Runs(query))
}

func (r renamedReader) DeletedEntitiesByKey(env string, keys []state.EntityKey) ([]*state.DeletedEntity, error) {
	deleted, err := r.Reader.DeletedEntitiesByKey(env, r.storedKeys(keys...))
	return renameAll(r.steps, (*renameStep).deletedEntity, deleted...), err
}

func (r renamedReader) DeletedEntities(env string) iter.Seq2[*state.DeletedEntity, error] {
	return renameEach(r.steps, (*renameStep).deletedEntity, r.Reader.DeletedEntities(env))
}
