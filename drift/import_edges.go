package drift

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// targetChange is an entity whose edges of one type differ from what its maps give.
type targetChange struct {
	from             state.EntityKey
	relationshipType string
	current          []edge
	targets          []string
}

func (im *importer) addEdge(relationship *kinds.Relationship) {
	if address := relationship.Address(); !im.edges[address] {
		im.edges[address] = true
		im.add(relationship)
	}
}

// changeTargets adds and removes the edges that maps declare. It runs after all entities have
// been visited, because a target may come from any state. It never removes a blueprint's edge.
func (im *importer) changeTargets() error {
	exists, err := im.existingTargets(im.targetChanges, im.created, im.destroy)
	if err != nil {
		return err
	}
	var skipped []kinds.Address
	for _, change := range im.targetChanges {
		t := im.view.RelationshipType(change.relationshipType)
		added, removed := retarget(t, change.from, change.current, change.targets)
		if t.HasOneTarget() && slices.ContainsFunc(removed, func(e edge) bool { return e.IsDeclared() }) {
			continue
		}
		hasSkipped := false
		for _, relationship := range added {
			if exists[state.EntityKey{Type: t.To, Name: relationship.To}] {
				im.addEdge(relationship)
			} else {
				hasSkipped = true
				skipped = append(skipped, relationship.Address())
			}
		}
		// The edge that a skipped one would replace is kept, so that its properties are not lost.
		for _, e := range removed {
			if !e.IsDeclared() && !hasSkipped {
				im.destroy = append(im.destroy, e.address(change.from.Name))
			}
		}
	}
	if len(skipped) > 0 {
		im.note(kinds.Warningf(kinds.CodeUnknownReference, "Relationships are left out",
			"The target of %s is not in the catalog: %s. Declare or import the targets, and then import again.",
			words.Count(len(skipped), "relationship"), listAddresses(skipped)).About(skipped...))
	}
	return nil
}

// existingTargets returns the targets that the catalog has, or that are created, and that are not destroyed.
func (m *matcher) existingTargets(
	changes []targetChange, created map[state.EntityKey]bool, destroyed []kinds.Address,
) (map[state.EntityKey]bool, error) {
	exists := map[state.EntityKey]bool{}
	for _, change := range changes {
		t := m.view.RelationshipType(change.relationshipType)
		if t == nil {
			return nil, errNoRelationshipType(change.relationshipType)
		}
		for _, name := range change.targets {
			key := state.EntityKey{Type: t.To, Name: name}
			exists[key] = created[key]
		}
	}
	deleted := map[kinds.Address]bool{}
	for _, address := range destroyed {
		deleted[address] = true
	}
	for keys := range slices.Chunk(slices.SortedFunc(maps.Keys(exists), state.EntityKey.Compare), batchSize) {
		stored, err := m.reader.EntitiesByKey(m.env, keys)
		if err != nil {
			return nil, err
		}
		for i, key := range keys {
			exists[key] = exists[key] || stored[i] != nil && !deleted[key.Address()]
		}
	}
	return exists, nil
}

// linkType names the relationship type of the links that an import finds by itself.
func linkType(from, to string) string { return from + "_uses_" + to }

// relink notes that the links from an entity are to be checked against those that were found.
func (im *importer) relink(entity *state.Entity) {
	if im.relinked[entity.Type] == nil {
		im.relinked[entity.Type] = map[string]string{}
	}
	im.relinked[entity.Type][entity.ID] = entity.Name
}

// changeLinks declares the links that were found in the states, and removes those that no longer hold.
func (im *importer) changeLinks() error {
	notAdopted := map[state.EntityKey]bool{}
	for _, group := range im.unmanaged {
		if key := group[0].key(); !im.created[key] {
			notAdopted[key] = true
		}
	}
	for _, st := range im.states {
		for _, link := range st.Links {
			from, to := st.KeyOf(&st.Observations[link.From]), st.KeyOf(&st.Observations[link.To])
			isWanted := im.job.Adopt == nil || im.created[from] || im.created[to]
			// Two resources of one entity are not a link.
			if from != to && isWanted && !notAdopted[from] && !notAdopted[to] {
				im.addLink(from, to)
			}
		}
	}
	for _, definition := range im.view.Definitions(kinds.KindRelationshipType) {
		if t := definition.(*kinds.RelationshipType); t.Name == linkType(t.From, t.To) && !im.isMappedRelationship(t.Name) {
			if err := im.removeStaleLinks(t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (im *importer) addLink(from, to state.EntityKey) {
	name := linkType(from.Type, to.Type)
	if im.isMappedRelationship(name) {
		return
	}
	if im.view.RelationshipType(name) == nil {
		im.addStub(kinds.Named(kinds.KindRelationshipType, name),
			value.Member{Key: "from", Value: value.Text(from.Type)}, value.Member{Key: "to", Value: value.Text(to.Type)})
	}
	im.addEdge(&kinds.Relationship{Type: name, From: from.Name, To: to.Name, FromType: from.Type, ToType: to.Type})
}

// isMappedRelationship reports whether a map has a relationship block for a type. That then decides its edges alone.
func (im *importer) isMappedRelationship(name string) bool {
	if im.mappedRelationships != nil {
		return im.mappedRelationships[name]
	}
	im.mappedRelationships = map[string]bool{}
	for _, declared := range im.declared {
		for _, spec := range declared.Maps {
			for _, relationship := range spec.Relationships {
				im.mappedRelationships[relationship.RelationshipType] = true
			}
		}
	}
	return im.mappedRelationships[name]
}

func (im *importer) removeStaleLinks(t *kinds.RelationshipType) error {
	names := im.relinked[t.From]
	links, err := im.reader.RelationshipsFrom(im.env, t.Name, slices.Sorted(maps.Keys(names)))
	if err != nil {
		return err
	}
	links = lists.Filter(links, func(link *state.Relationship) bool {
		return wasImported(&link.Content) && !im.outsideMaps[link.ToID]
	})
	for batch := range slices.Chunk(links, batchSize) {
		ids := make([]string, len(batch))
		for i, link := range batch {
			ids[i] = link.ToID
		}
		targets, err := state.ExistingEntities(im.reader, ids)
		if err != nil {
			return err
		}
		for i, link := range batch {
			if address := kinds.RelationshipAddress(t.Name, names[link.FromID], targets[i].Name); !im.edges[address] {
				im.destroy = append(im.destroy, address)
			}
		}
	}
	return nil
}
