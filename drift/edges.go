package drift

import (
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// edge is a stored relationship with the name of its target.
type edge struct {
	*state.Relationship
	target string
}

func (e edge) address(from string) kinds.Address {
	return kinds.RelationshipAddress(e.Type, from, e.target)
}

// targetsOf returns the names of the targets, which are sorted already.
func targetsOf(edges []edge) value.Value {
	names := make([]string, len(edges))
	for i := range edges {
		names[i] = edges[i].target
	}
	return value.TextList(names)
}

// loadEdges returns the edges of one type that leave the entities and count for cardinality, by entity id
// and sorted by target. It adds the names of their targets to names, since many edges share a target.
func loadEdges(
	reader state.Reader, env string, t *kinds.RelationshipType, entityIDs []string, names map[string]string,
) (map[string][]edge, error) {
	stored, err := reader.RelationshipsFrom(env, t.Name, slices.Compact(slices.Sorted(slices.Values(entityIDs))))
	if err != nil {
		return nil, err
	}
	stored = lists.Filter(stored, func(relationship *state.Relationship) bool { return t.Counts(relationship.State) })
	unnamed := map[string]bool{}
	for _, relationship := range stored {
		if _, known := names[relationship.ToID]; !known {
			unnamed[relationship.ToID] = true
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(unnamed)), batchSize) {
		targets, err := state.ExistingEntities(reader, ids)
		if err != nil {
			return nil, err
		}
		for _, target := range targets {
			names[target.ID] = target.Name
		}
	}
	edges := make(map[string][]edge, len(entityIDs))
	for _, relationship := range stored {
		edges[relationship.FromID] = append(edges[relationship.FromID], edge{relationship, names[relationship.ToID]})
	}
	for _, own := range edges {
		slices.SortFunc(own, func(a, b edge) int { return strings.Compare(a.target, b.target) })
	}
	return edges, nil
}

// loadObservedEdges gives each stored entity of a batch its edges of the types that are observed or mapped for it.
func (m *matcher) loadObservedEdges(batch []*trackedEntity) error {
	byType := map[string][]*trackedEntity{}
	for _, entity := range batch {
		for _, f := range m.named[entity.key.Type] { // to tell whether an unobserved relationship has edges
			if f.isRelationship && entity.stored != nil && !entity.isGiven(f) && m.view.RelationshipType(f.name) != nil {
				byType[f.name] = append(byType[f.name], entity)
			}
		}
		for i := 0; entity.stored != nil && i < len(entity.matches); i++ {
			for relationshipType := range entity.matches[i].targets.Members() {
				byType[relationshipType] = append(byType[relationshipType], entity)
			}
		}
	}
	for name, entities := range byType {
		t := m.view.RelationshipType(name)
		if t == nil {
			return errNoRelationshipType(name)
		}
		ids := make([]string, len(entities))
		for i, entity := range entities {
			ids[i] = entity.stored.ID
		}
		edges, err := loadEdges(m.reader, m.env, t, ids, m.targetNames)
		if err != nil {
			return err
		}
		for _, entity := range entities {
			if entity.edges == nil {
				entity.edges = map[string][]edge{}
			}
			entity.edges[name] = edges[entity.stored.ID]
		}
	}
	return nil
}

func errNoRelationshipType(name string) error {
	return kinds.Refuse(kinds.Conflict, "%s was deleted after the states were read; scan again",
		kinds.Named(kinds.KindRelationshipType, name))
}

// retarget returns the edges to add and to remove so that an entity points to exactly these targets.
// When one edge takes the place of one other, it keeps that one's properties and labels.
func retarget(
	t *kinds.RelationshipType, from state.EntityKey, current []edge, targets []string,
) (added []*kinds.Relationship, removed []edge) {
	existing := map[string]bool{}
	for _, e := range current {
		existing[e.target] = true
		if _, stays := slices.BinarySearch(targets, e.target); !stays {
			removed = append(removed, e)
		}
	}
	countingState := ""
	if slices.Contains(t.States, kinds.StateActive) {
		countingState = kinds.StateActive
	}
	for _, target := range targets {
		if !existing[target] {
			added = append(added, &kinds.Relationship{
				Type: t.Name, From: from.Name, FromType: from.Type, To: target, State: countingState,
			})
		}
	}
	if len(added) == 1 && len(removed) == 1 {
		added[0].State, added[0].Properties, added[0].Labels = removed[0].State, removed[0].Properties, removed[0].Labels
	}
	return added, removed
}
