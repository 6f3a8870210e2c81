package state

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Overlay is a Tx that keeps its writes in memory, over a Reader. It shows the catalog as they would leave it,
// and needs no right to write. A lookup costs no more for the writes that it does not find.
//
// It shows the written definitions, entities and relationships, through the methods below. The other methods of a
// Reader still show what is stored.
type Overlay struct {
	Reader
	// In these three, nil stands for a record that is deleted.
	definitions map[scopedAddress]*Definition
	entityByID  map[string]*Entity
	edgeByID    map[string]*Relationship

	entityByKey map[scopedEntityKey]*Entity // may have entities that a later write has replaced
	edgesAt     map[edgeEnd][]string        // the ids of the edges that were ever put
}

type scopedEntityKey struct {
	env string
	EntityKey
}

// edgeEnd is where some edges of one type leave or arrive. Ids are unique across environments.
type edgeEnd struct {
	relationshipType, entityID string
	incoming                   bool
}

// NewOverlay returns an Overlay that has not been written to.
func NewOverlay(stored Reader) *Overlay {
	return &Overlay{
		Reader: stored, definitions: map[scopedAddress]*Definition{},
		entityByID: map[string]*Entity{}, edgeByID: map[string]*Relationship{},
		entityByKey: map[scopedEntityKey]*Entity{}, edgesAt: map[edgeEnd][]string{},
	}
}

// Write implements Tx.
func (o *Overlay) Write(batch *Batch) error {
	for _, definition := range batch.Definitions.Delete {
		o.definitions[scopedAddress{definition.Env, definition.Address}] = nil
	}
	for _, definition := range batch.Definitions.Put {
		o.definitions[scopedAddress{definition.Env, definition.Address}] = definition
	}
	for _, entity := range batch.Entities.Delete {
		o.entityByID[entity.ID] = nil
	}
	for _, entity := range batch.Entities.Put {
		o.entityByID[entity.ID] = entity
		o.entityByKey[scopedEntityKey{entity.Env, entity.Key()}] = entity
	}
	for _, edge := range batch.Relationships.Delete {
		o.edgeByID[edge.ID] = nil
	}
	for _, edge := range batch.Relationships.Put {
		o.edgeByID[edge.ID] = edge
		for _, end := range []edgeEnd{{edge.Type, edge.FromID, false}, {edge.Type, edge.ToID, true}} {
			o.edgesAt[end] = append(o.edgesAt[end], edge.ID)
		}
	}
	return nil
}

// Definitions implements Reader.
func (o *Overlay) Definitions() ([]*Definition, error) {
	stored, err := o.Reader.Definitions()
	all := append(slices.DeleteFunc(stored, func(definition *Definition) bool {
		_, isWritten := o.definitions[scopedAddress{definition.Env, definition.Address}]
		return isWritten
	}), selected(o.definitions, func(*Definition) bool { return true })...)
	slices.SortFunc(all, (*Definition).Compare)
	return all, err
}

// DefinitionsFor implements Reader.
func (o *Overlay) DefinitionsFor(env string) ([]*Definition, error) {
	all, err := o.Definitions()
	return OnlyFor(env, all), err
}

func (o *Overlay) isReplaced(stored *Entity) bool {
	_, isWritten := o.entityByID[stored.ID]
	return isWritten
}

// copyOf lets the caller own a record, as a Reader promises.
func copyOf[Record any](record *Record) *Record {
	if record == nil {
		return nil
	}
	return new(*record)
}

// EntitiesByKey implements Reader.
func (o *Overlay) EntitiesByKey(env string, keys []EntityKey) ([]*Entity, error) {
	entities, err := o.Reader.EntitiesByKey(env, keys)
	for i, stored := range entities {
		if stored == nil || o.isReplaced(stored) {
			entities[i] = nil
			written := o.entityByKey[scopedEntityKey{env, keys[i]}]
			if written != nil && o.entityByID[written.ID] == written {
				entities[i] = copyOf(written)
			}
		}
	}
	return entities, err
}

// EntitiesByID implements Reader.
func (o *Overlay) EntitiesByID(ids []string) ([]*Entity, error) {
	entities, err := o.Reader.EntitiesByID(ids)
	for i := range entities {
		if written, isWritten := o.entityByID[ids[i]]; isWritten {
			entities[i] = copyOf(written)
		}
	}
	return entities, err
}

// Entities implements Reader.
func (o *Overlay) Entities(query EntityQuery) iter.Seq2[*Entity, error] {
	written := selected(o.entityByID, func(entity *Entity) bool {
		return entity.Env == query.Env && cmp.Or(query.Type, entity.Type) == entity.Type &&
			(query.Cell == "" || slices.Contains(entity.Cells, query.Cell)) && entity.Key().Compare(query.After) > 0
	})
	return merged(o.Reader.Entities(query), o.isReplaced, written, func(a, b *Entity) int {
		return a.Key().Compare(b.Key())
	})
}

// Relationships implements Reader.
func (o *Overlay) Relationships(query RelationshipQuery) iter.Seq2[*Relationship, error] {
	written := selected(o.edgeByID, func(edge *Relationship) bool {
		return edge.Env == query.Env && cmp.Or(query.Type, edge.Type) == edge.Type &&
			edge.Key().Compare(query.After) > 0
	})
	return merged(o.Reader.Relationships(query), o.isReplacedEdge, written, bySource)
}

func (o *Overlay) isReplacedEdge(stored *Relationship) bool {
	_, isWritten := o.edgeByID[stored.ID]
	return isWritten
}

func bySource(a, b *Relationship) int { return a.Key().Compare(b.Key()) }

// RelationshipsFrom implements Reader.
func (o *Overlay) RelationshipsFrom(env, relationshipType string, entityIDs []string) ([]*Relationship, error) {
	stored, err := o.Reader.RelationshipsFrom(env, relationshipType, entityIDs)
	all := o.withWrittenEdges(stored, relationshipType, entityIDs, false)
	slices.SortFunc(all, bySource)
	return all, err
}

// RelationshipsInto implements Reader.
func (o *Overlay) RelationshipsInto(env, relationshipType string, entityIDs []string) ([]*Relationship, error) {
	stored, err := o.Reader.RelationshipsInto(env, relationshipType, entityIDs)
	all := o.withWrittenEdges(stored, relationshipType, entityIDs, true)
	slices.SortFunc(all, func(a, b *Relationship) int {
		return cmp.Or(strings.Compare(a.ToID, b.ToID), bySource(a, b))
	})
	return all, err
}

// withWrittenEdges replaces the stored edges at some entities.
func (o *Overlay) withWrittenEdges(
	stored []*Relationship, relationshipType string, entityIDs []string, incoming bool,
) []*Relationship {
	written := map[string]*Relationship{}
	for _, entityID := range entityIDs {
		for _, id := range o.edgesAt[edgeEnd{relationshipType, entityID, incoming}] {
			written[id] = o.edgeByID[id]
		}
	}
	return append(slices.DeleteFunc(stored, o.isReplacedEdge),
		selected(written, func(*Relationship) bool { return true })...)
}

// CountRelationshipsInto implements Reader.
func (o *Overlay) CountRelationshipsInto(env, relationshipType string, entityIDs []string) ([]map[string]int, error) {
	if len(o.edgeByID) == 0 {
		return o.Reader.CountRelationshipsInto(env, relationshipType, entityIDs)
	}
	edges, err := o.RelationshipsInto(env, relationshipType, slices.Compact(slices.Sorted(slices.Values(entityIDs))))
	byID := map[string]map[string]int{}
	for _, edge := range edges {
		if byID[edge.ToID] == nil {
			byID[edge.ToID] = map[string]int{}
		}
		byID[edge.ToID][edge.State]++
	}
	counts := make([]map[string]int, len(entityIDs))
	for i, id := range entityIDs {
		counts[i] = byID[id]
	}
	return counts, err
}

// selected returns copies of the written records that match, in no order.
func selected[Key comparable, Record any](records map[Key]*Record, matches func(*Record) bool) (copies []*Record) {
	for _, record := range records {
		if record != nil && matches(record) {
			copies = append(copies, copyOf(record))
		}
	}
	return copies
}

// merged yields the stored records that are not replaced, and the written ones, in order.
func merged[Record any](
	stored iter.Seq2[*Record, error], isReplaced func(*Record) bool, written []*Record, order func(a, b *Record) int,
) iter.Seq2[*Record, error] {
	slices.SortFunc(written, order)
	return func(yield func(*Record, error) bool) {
		rest := written
		for record, err := range stored {
			if err != nil {
				yield(nil, err)
				return
			}
			for ; len(rest) > 0 && order(rest[0], record) < 0; rest = rest[1:] {
				if !yield(rest[0], nil) {
					return
				}
			}
			if !isReplaced(record) && !yield(record, nil) {
				return
			}
		}
		for _, record := range rest {
			if !yield(record, nil) {
				return
			}
		}
	}
}
