package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/state"
)

// rewriter applies a renaming to the stored records of one environment. It leaves what only tells of the past:
// history, finished runs, and the text of notifications. The other records name nothing that can be moved.
type rewriter struct {
	*renaming
	draft  *draft // for its errors
	env    string
	batch  *state.Batch      // nil if the records are only counted
	counts []state.MoveCount // for each step
	typeOf map[string]string // the stored type of each entity that was read, by id
}

func (d *draft) rewrite(env string, batch *state.Batch) []state.MoveCount {
	w := &rewriter{
		renaming: d.renaming, draft: d, env: env, batch: batch,
		counts: make([]state.MoveCount, len(d.renaming.steps)), typeOf: map[string]string{},
	}
	entityTypes, edgeTypes := w.affectedTypes()
	for _, name := range entityTypes {
		w.entities(name)
	}
	for _, name := range edgeTypes {
		w.edges(name)
	}
	if len(w.typeOf) > 0 {
		w.eventsAndOrigins()
	}
	w.runs()
	if batch != nil {
		w.unmanagedAndDeleted()
	}
	return w.counts
}

// countRenamed gives each step its counts, without keeping the records.
func (d *draft) countRenamed() {
	for _, env := range slices.Sorted(slices.Values(d.envs)) {
		for i, count := range d.rewrite(env, nil) {
			if step := d.renaming.steps[i]; count != (state.MoveCount{}) {
				count.Env = env
				step.Counts = append(step.Counts, count)
			}
		}
	}
}

// write stores the renaming, so that the store then holds what its reader has shown. It holds the records of one
// environment at a time.
func (r *renaming) write(tx state.Tx) error {
	d := newDraft(r.reader())
	d.renaming = r
	for _, env := range d.envs {
		batch := &state.Batch{}
		d.rewrite(env, batch)
		if d.err != nil {
			return d.err
		}
		if err := tx.Write(batch); err != nil {
			return err
		}
	}
	batch := &state.Batch{}
	for _, key := range r.sortedKeys() {
		if slot := r.slots[key]; slot.renamed != slot.stored {
			batch.Definitions.Delete = append(batch.Definitions.Delete, slot.stored)
			batch.Definitions.Put = append(batch.Definitions.Put, slot.renamed)
		}
	}
	return tx.Write(batch)
}

// affectedTypes returns the stored names of the types whose records may change. The marks of removed edges, and the
// events and origins that name a relationship type, belong to the entities that it starts at.
func (r *renaming) affectedTypes() (entityTypes, edgeTypes []string) {
	for _, key := range r.sortedKeys() {
		slot := r.slots[key]
		if slot.stored == nil || len(slot.moves) == 0 && slot.stored.Address == key.Address {
			continue
		}
		switch key.Kind {
		case kinds.KindEntityType:
			entityTypes = append(entityTypes, slot.stored.Address.Name)
		case kinds.KindCell:
			entityTypes = append(entityTypes, slot.stored.Spec.Get("entityType").Scalar())
		case kinds.KindRelationshipType:
			edgeTypes = append(edgeTypes, slot.stored.Address.Name)
			entityTypes = append(entityTypes, slot.stored.Spec.Get("from").Scalar())
		}
	}
	slices.Sort(entityTypes)
	return slices.Compact(entityTypes), edgeTypes
}

// apply calls rename for each step, and reports whether the record is to be written.
func (w *rewriter) apply(rename func(*renameStep, *state.MoveCount) bool) bool {
	changed := false
	for i, step := range w.steps {
		changed = rename(step, &w.counts[i]) || changed
	}
	return changed && w.batch != nil
}

func countIf(changed bool, count *int) bool {
	if changed {
		*count++
	}
	return changed
}

func (w *rewriter) entities(storedType string) {
	for entity := range records(w.draft, w.stored.Entities(state.EntityQuery{Env: w.env, Type: storedType})) {
		w.typeOf[entity.ID] = storedType
		if w.apply(func(s *renameStep, c *state.MoveCount) bool { return countIf(s.entity(entity), &c.Entities) }) {
			w.batch.Entities.Put = append(w.batch.Entities.Put, entity)
		}
	}
}

func (w *rewriter) edges(storedType string) {
	for edge := range records(w.draft, w.stored.Relationships(state.RelationshipQuery{Env: w.env, Type: storedType})) {
		if w.apply(func(s *renameStep, c *state.MoveCount) bool { return countIf(s.edge(edge), &c.Relationships) }) {
			w.batch.Relationships.Put = append(w.batch.Relationships.Put, edge)
		}
	}
}

// applyForEntity is apply for a record that refers to an entity by id. rename gets the entity's type at that step.
func (w *rewriter) applyForEntity(id string, rename func(*renameStep, string, *state.MoveCount) bool) bool {
	entityType, isAffected := w.typeOf[id]
	return isAffected && w.apply(func(s *renameStep, c *state.MoveCount) bool {
		changed := rename(s, entityType, c)
		entityType = s.item(kinds.KindEntityType, entityType)
		return changed
	})
}

func (w *rewriter) eventsAndOrigins() {
	for event := range records(w.draft, w.stored.Events(state.EventQuery{Env: w.env})) {
		if w.applyForEntity(event.EntityID, func(s *renameStep, entityType string, c *state.MoveCount) bool {
			return countIf(s.event(entityType, event), &c.Events)
		}) {
			w.batch.Events.Put = append(w.batch.Events.Put, event)
		}
	}
	for lastSeen := range records(w.draft, w.stored.AllLastSeen(w.env)) {
		if w.applyForEntity(lastSeen.EntityID, func(s *renameStep, entityType string, _ *state.MoveCount) bool {
			return s.lastSeen(entityType, lastSeen)
		}) {
			w.batch.LastSeen.Put = append(w.batch.LastSeen.Put, lastSeen)
		}
	}
}

func (w *rewriter) runs() {
	for run := range records(w.draft, w.stored.Runs(state.RunQuery{Env: w.env, Unfinished: true})) {
		if w.apply(func(s *renameStep, c *state.MoveCount) bool { return countIf(s.run(run), &c.Runs) }) {
			w.batch.Runs.Put = append(w.batch.Runs.Put, run)
		}
	}
}

func (w *rewriter) unmanagedAndDeleted() {
	unmanaged, err := w.stored.Unmanaged(w.env)
	w.draft.recordError(err)
	for _, record := range unmanaged {
		if w.apply(func(s *renameStep, _ *state.MoveCount) bool { return s.unmanaged(record) }) {
			w.batch.Unmanaged.Put = append(w.batch.Unmanaged.Put, record)
		}
	}
	for stored := range records(w.draft, w.stored.DeletedEntities(w.env)) {
		renamed := new(*stored)
		if w.apply(func(s *renameStep, _ *state.MoveCount) bool { return s.deletedEntity(renamed) }) {
			w.batch.DeletedEntities.Delete = append(w.batch.DeletedEntities.Delete, stored)
			w.batch.DeletedEntities.Put = append(w.batch.DeletedEntities.Put, renamed)
		}
	}
}
