package state

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"
)

// Overlay is a Tx that keeps one batch in memory, over a Reader. It shows the catalog as that batch would leave it,
// and needs no right to write.
//
// It shows the batch's definitions, entities and relationships, through the methods below. The other methods of a
// Reader still show what is stored.
type Overlay struct {
	Reader
	batch *Batch

	entityByID  map[string]*Entity // nil for a deleted one
	entityByKey map[scopedEntityKey]*Entity
	isWritten   map[string]bool // the ids of the relationships that are put or deleted
}

type scopedEntityKey struct {
	env string
	EntityKey
}

// NewOverlay returns an Overlay that has not been written to.
func NewOverlay(stored Reader) *Overlay {
	return &Overlay{
		Reader: stored, batch: &Batch{},
		entityByID: map[string]*Entity{}, entityByKey: map[scopedEntityKey]*Entity{}, isWritten: map[string]bool{},
	}
}

// Write implements Tx.
func (o *Overlay) Write(batch *Batch) error {
	if !o.batch.IsEmpty() {
		return errors.New("an overlay takes only one batch")
	}
	o.batch = batch
	for _, entity := range batch.Entities.Delete {
		o.entityByID[entity.ID] = nil
	}
	for _, entity := range batch.Entities.Put {
		o.entityByID[entity.ID] = entity
		o.entityByKey[scopedEntityKey{entity.Env, entity.Key()}] = entity
	}
	for _, edge := range slices.Concat(batch.Relationships.Delete, batch.Relationships.Put) {
		o.isWritten[edge.ID] = true
	}
	return nil
}

// Definitions implements Reader.
func (o *Overlay) Definitions() ([]*Definition, error) {
	stored, err := o.Reader.Definitions()
	order := (*Definition).Compare
	written := slices.Concat(o.batch.Definitions.Delete, o.batch.Definitions.Put)
	slices.SortFunc(written, order)
	all := append(slices.DeleteFunc(stored, func(definition *Definition) bool {
		_, isWritten := slices.BinarySearchFunc(written, definition, order)
		return isWritten
	}), o.batch.Definitions.Put...)
	slices.SortFunc(all, order)
	return all, err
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
			entities[i] = copyOf(o.entityByKey[scopedEntityKey{env, keys[i]}])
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
	written := selected(o.batch.Entities.Put, func(entity *Entity) bool {
		return entity.Env == query.Env && cmp.Or(query.Type, entity.Type) == entity.Type &&
			(query.Cell == "" || slices.Contains(entity.Cells, query.Cell)) && entity.Key().Compare(query.After) > 0
	})
	return merged(o.Reader.Entities(query), o.isReplaced, written, func(a, b *Entity) int {
		return a.Key().Compare(b.Key())
	})
}

// Relationships implements Reader.
func (o *Overlay) Relationships(query RelationshipQuery) iter.Seq2[*Relationship, error] {
	written := selected(o.batch.Relationships.Put, func(edge *Relationship) bool {
		return edge.Env == query.Env && cmp.Or(query.Type, edge.Type) == edge.Type && edge.Key().Compare(query.After) > 0
	})
	return merged(o.Reader.Relationships(query), o.isReplacedEdge, written, bySource)
}

func (o *Overlay) isReplacedEdge(stored *Relationship) bool { return o.isWritten[stored.ID] }

func bySource(a, b *Relationship) int { return a.Key().Compare(b.Key()) }

// RelationshipsFrom implements Reader.
func (o *Overlay) RelationshipsFrom(env, relationshipType string, entityIDs []string) ([]*Relationship, error) {
	stored, err := o.Reader.RelationshipsFrom(env, relationshipType, entityIDs)
	all := o.withWrittenEdges(stored, relationshipType, entityIDs, func(edge *Relationship) string { return edge.FromID })
	slices.SortFunc(all, bySource)
	return all, err
}

// RelationshipsInto implements Reader.
func (o *Overlay) RelationshipsInto(env, relationshipType string, entityIDs []string) ([]*Relationship, error) {
	stored, err := o.Reader.RelationshipsInto(env, relationshipType, entityIDs)
	all := o.withWrittenEdges(stored, relationshipType, entityIDs, func(edge *Relationship) string { return edge.ToID })
	slices.SortFunc(all, func(a, b *Relationship) int { return cmp.Or(strings.Compare(a.ToID, b.ToID), bySource(a, b)) })
	return all, err
}

// withWrittenEdges replaces the stored edges at some entities. Ids are unique across environments.
func (o *Overlay) withWrittenEdges(
	stored []*Relationship, relationshipType string, entityIDs []string, end func(*Relationship) string,
) []*Relationship {
	sorted := slices.Sorted(slices.Values(entityIDs))
	return append(slices.DeleteFunc(stored, o.isReplacedEdge),
		selected(o.batch.Relationships.Put, func(edge *Relationship) bool {
			_, isAsked := slices.BinarySearch(sorted, end(edge))
			return isAsked && edge.Type == relationshipType
		})...)
}

// CountRelationshipsInto implements Reader.
func (o *Overlay) CountRelationshipsInto(env, relationshipType string, entityIDs []string) ([]map[string]int, error) {
	if len(o.isWritten) == 0 {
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

// selected returns copies of the records that match.
func selected[Record any](records []*Record, matches func(*Record) bool) (copies []*Record) {
	for _, record := range records {
		if matches(record) {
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
