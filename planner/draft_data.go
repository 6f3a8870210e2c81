package planner

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/state"
)

// entityEdit is an entity before and after the request; nil means absent. Until the entity is edited, both
// are the same pointer, so an edit must replace after with a copy and never modify it in place.
type entityEdit struct {
	before, after *state.Entity
	editCause
	declaredBy *item       // the item that declares it, whether or not that changes it
	in, out    []*edgeEdit // only the edges that are loaded into the draft
	arriving   []arrival   // the unfinished moves to this entity
}

// edgeEdit is the same for a relationship.
type edgeEdit struct {
	before, after *state.Relationship
	from, to      *entityEdit
	editCause
	declaredBy   *item
	pendingState string // the state that an unfinished run will give it
	keepsPlace   bool   // it is replaced, but limits still count it
}

// latest returns the entity as it will be or, if it is deleted, as it was.
func (e *entityEdit) latest() *state.Entity {
	if e.after != nil {
		return e.after
	}
	return e.before
}

func (e *edgeEdit) latest() *state.Relationship {
	if e.after != nil {
		return e.after
	}
	return e.before
}

func (e *edgeEdit) address() kinds.Address {
	return kinds.RelationshipAddress(e.latest().Type, e.from.latest().Name, e.to.latest().Name)
}

// changed reports whether there is a difference that a user can see. A change of ownership alone is not one.
func (e *entityEdit) changed() bool { return !sameEntity(e.before, e.after) }

func (e *edgeEdit) changed() bool { return !sameEdge(e.before, e.after) }

func sameEntity(a, b *state.Entity) bool {
	return a == b || a != nil && b != nil && a.Name == b.Name && a.PreventDestroy == b.PreventDestroy &&
		slices.Equal(a.Cells, b.Cells) && sameContent(&a.Content, &b.Content)
}

func sameEdge(a, b *state.Relationship) bool {
	return a == b || a != nil && b != nil && sameContent(&a.Content, &b.Content)
}

func sameContent(a, b *state.Content) bool {
	return a.State == b.State && a.Properties.Equal(b.Properties) && a.Labels.Equal(b.Labels)
}

func sameOwnership(a, b *state.Content) bool {
	return a.Owner == b.Owner && maps.Equal(a.Provenance, b.Provenance)
}

func (d *draft) addStoredEntity(stored *state.Entity) *entityEdit {
	if edit := d.entityByID[stored.ID]; edit != nil {
		return edit
	}
	return d.addEntity(&entityEdit{before: stored, after: stored})
}

func (d *draft) addEntity(edit *entityEdit) *entityEdit {
	entity := edit.latest()
	d.entities = append(d.entities, edit)
	key := typeKey{entity.Env, entity.Type}
	d.loadedOfType[key] = append(d.loadedOfType[key], edit)
	d.entityByID[entity.ID] = edit
	d.entityByKey[scopedKey{entity.Env, entity.Key()}] = edit
	return edit
}

// createEntity adds an entity under a temporary id. It gets its real id when it is written.
func (d *draft) createEntity(entity *state.Entity) *entityEdit {
	entity.ID = "+" + strconv.Itoa(len(d.entities))
	return d.addEntity(&entityEdit{after: entity})
}

// entity returns the loaded or created entity that will have this name, or nil.
func (d *draft) entity(env string, key state.EntityKey) *entityEdit {
	if edit := d.entityByKey[scopedKey{env, key}]; edit != nil && edit.after != nil {
		return edit
	}
	return nil
}

func (d *draft) loadEntities(env string, keys []state.EntityKey) {
	keys = lists.Filter(keys, func(key state.EntityKey) bool { return d.entityByKey[scopedKey{env, key}] == nil })
	if len(keys) > 0 {
		slices.SortFunc(keys, state.EntityKey.Compare)
		d.addStoredEntities(d.reader.EntitiesByKey(env, slices.Compact(keys)))
	}
}

func (d *draft) loadEntitiesByID(ids []string) {
	ids = lists.Filter(ids, func(id string) bool { return d.entityByID[id] == nil })
	if len(ids) > 0 {
		slices.Sort(ids)
		d.addStoredEntities(d.reader.EntitiesByID(slices.Compact(ids)))
	}
}

func (d *draft) addStoredEntities(stored []*state.Entity, err error) {
	d.recordError(err)
	for _, entity := range stored {
		if entity != nil {
			d.addStoredEntity(entity)
		}
	}
}

// storedEntities loads every stored entity of a type. Only edits of the schema need that.
func (d *draft) storedEntities(env, entityType string) []*entityEdit {
	key := scoped{env, kinds.Named(kinds.KindEntityType, entityType)}
	edits, loaded := d.entitiesOfType[key]
	if !loaded {
		edits = d.queryEntities(state.EntityQuery{Env: env, Type: entityType})
		d.entitiesOfType[key] = edits
	}
	return edits
}

func (d *draft) queryEntities(query state.EntityQuery) []*entityEdit {
	var edits []*entityEdit
	for entity := range records(d, d.reader.Entities(query)) {
		edits = append(edits, d.addStoredEntity(entity))
	}
	return edits
}

// storedEdges loads every stored relationship of a type, in the order of their addresses.
func (d *draft) storedEdges(env, relationshipType string) []*edgeEdit {
	key := scoped{env, kinds.Named(kinds.KindRelationshipType, relationshipType)}
	edits, loaded := d.edgesOfType[key]
	if !loaded {
		query := state.RelationshipQuery{Env: env, Type: relationshipType}
		edits = d.addStoredEdges(state.Collect(d.reader.Relationships(query)))
		slices.SortFunc(edits, func(a, b *edgeEdit) int { return a.address().Compare(b.address()) })
		d.edgesOfType[key] = edits
	}
	return edits
}

func (d *draft) loadEdgesFrom(env, relationshipType string, sources []*entityEdit) []*edgeEdit {
	return d.addStoredEdges(d.reader.RelationshipsFrom(env, relationshipType, storedIDs(sources)))
}

func (d *draft) loadEdgesInto(env, relationshipType string, targets []*entityEdit) []*edgeEdit {
	return d.addStoredEdges(d.reader.RelationshipsInto(env, relationshipType, storedIDs(targets)))
}

// loadEdges loads the edges with these keys, and any others that leave their sources.
func (d *draft) loadEdges(env string, keys []state.RelationshipKey) {
	sources := map[string][]string{}
	for _, key := range keys {
		if d.edgeByKey[key] == nil {
			sources[key.Type] = append(sources[key.Type], key.FromID)
		}
	}
	for _, relationshipType := range slices.Sorted(maps.Keys(sources)) {
		slices.Sort(sources[relationshipType])
		d.addStoredEdges(d.reader.RelationshipsFrom(env, relationshipType, slices.Compact(sources[relationshipType])))
	}
}

func storedIDs(entities []*entityEdit) []string {
	ids := make([]string, 0, len(entities))
	for _, entity := range entities {
		if entity.before != nil {
			ids = append(ids, entity.before.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// addStoredEdges brings stored edges into the draft, with the entities at their ends.
func (d *draft) addStoredEdges(stored []*state.Relationship, err error) []*edgeEdit {
	d.recordError(err)
	ends := make([]string, 0, 2*len(stored))
	for _, edge := range stored {
		ends = append(ends, edge.FromID, edge.ToID)
	}
	d.loadEntitiesByID(ends)
	edits := make([]*edgeEdit, 0, len(stored))
	for _, edge := range stored {
		edit := d.edgeByKey[edge.Key()]
		if edit == nil {
			edit = &edgeEdit{before: edge, after: edge, from: d.entityByID[edge.FromID], to: d.entityByID[edge.ToID]}
			if edit.from == nil || edit.to == nil {
				d.recordError(fmt.Errorf(
					"the catalog is damaged: relationship %s refers to an entity that does not exist", edge.ID))
				return nil
			}
			d.addEdge(edit)
		}
		edits = append(edits, edit)
	}
	return edits
}

func (d *draft) addEdge(edit *edgeEdit) *edgeEdit {
	d.edges = append(d.edges, edit)
	// A rollback may restore an edge that has the same key as a stored one. The key must still find the stored one.
	if key := edit.latest().Key(); d.edgeByKey[key] == nil {
		d.edgeByKey[key] = edit
	}
	edit.from.out = append(edit.from.out, edit)
	edit.to.in = append(edit.to.in, edit)
	return edit
}

// edge returns the loaded or created edge between two entities, or nil.
func (d *draft) edge(relationshipType string, from, to *entityEdit) *edgeEdit {
	return d.edgeByKey[state.RelationshipKey{Type: relationshipType, FromID: from.latest().ID, ToID: to.latest().ID}]
}
