package drift

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// recordUnmanaged stores what each declared source has found unmanaged. What it found
// earlier in a state that failed, or that an overridden scan did not read, is kept.
func (s *scanner) recordUnmanaged() error {
	records, err := s.reader.Unmanaged(s.env)
	if err != nil {
		return err
	}
	s.storedUnmanaged = map[string][]state.UnmanagedEntity{}
	for _, record := range records {
		s.storedUnmanaged[record.Source] = record.Entities
	}
	found := s.unmanagedBySource()
	for _, from := range s.sources {
		if !from.isDeclared {
			continue
		}
		was := s.storedUnmanaged[from.Name]
		is := s.withEarlier(from, found[from], was)
		s.storedUnmanaged[from.Name] = is
		s.noteUnmanaged(from.Name, was, is)
		record := &state.Unmanaged{Env: s.env, Source: from.Name, Entities: is}
		switch {
		case slices.Equal(was, is):
		case len(is) == 0:
			s.batch.Unmanaged.Delete = append(s.batch.Unmanaged.Delete, record)
		default:
			s.batch.Unmanaged.Put = append(s.batch.Unmanaged.Put, record)
		}
	}
	return nil
}

// unmanagedBySource returns the unmanaged entities that each source has just given.
func (s *scanner) unmanagedBySource() map[*scannedSource][]state.UnmanagedEntity {
	oldNames := map[kinds.Address]kinds.Address{}
	for _, rename := range s.report.Renamed {
		oldNames[rename.To] = rename.From
	}
	found := map[*scannedSource][]state.UnmanagedEntity{}
	for _, group := range s.unmanaged {
		address := group[0].key().Address()
		for _, one := range group {
			if known := found[one.source]; len(known) == 0 || known[len(known)-1].Address != address {
				found[one.source] = append(known, state.UnmanagedEntity{
					Address: address, TerraformKey: one.TerraformKey, ResourceAddress: one.Address,
					RenamedFrom: oldNames[address],
				})
			}
		}
	}
	return found
}

// withEarlier adds to a source's unmanaged entities the earlier ones whose states this scan has not read.
func (s *scanner) withEarlier(from *scannedSource, entities, earlier []state.UnmanagedEntity) []state.UnmanagedEntity {
	isPartial := from.Overridden || len(from.failures()) > 0
	for _, entity := range earlier {
		wasRead := len(s.readsOf(entity.TerraformKey)) > 0 || s.listings.hasVanished(entity.TerraformKey)
		if isPartial && !wasRead && !s.isObserved(keyOf(entity.Address)) {
			entities = append(entities, entity)
		}
	}
	slices.SortFunc(entities, func(a, b state.UnmanagedEntity) int { return a.Address.Compare(b.Address) })
	return entities
}

func keyOf(address kinds.Address) state.EntityKey {
	return state.EntityKey{Type: address.Type, Name: address.Name}
}

// reportUnmanaged lists the unmanaged entities. A complete scan also lists those
// that clients have found in the sources which are left to them.
func (s *scanner) reportUnmanaged() error {
	entities := map[kinds.Address]UnmanagedEntity{}
	for _, group := range s.unmanaged {
		address := group[0].key().Address()
		entities[address] = UnmanagedEntity{address, group[0].Tag, group[0].Address}
		for _, one := range group {
			s.report.Unmanaged = append(s.report.Unmanaged, one.Address)
		}
	}
	for i := 0; s.isComplete && i < len(s.report.SkippedSources); i++ {
		found, err := stillUnmanaged(s.reader, s.env, s.storedUnmanaged[s.report.SkippedSources[i].Name])
		if err != nil {
			return err
		}
		for _, entity := range found {
			entities[entity.Address] = UnmanagedEntity{entity.Address, entity.Tag, entity.ResourceAddress}
			s.report.Unmanaged = append(s.report.Unmanaged, entity.ResourceAddress)
		}
	}
	if len(entities) == 0 {
		return nil
	}
	slices.Sort(s.report.Unmanaged)
	s.report.Unmanaged = slices.Compact(s.report.Unmanaged)
	addresses := slices.SortedFunc(maps.Keys(entities), kinds.Address.Compare)
	for _, address := range addresses {
		s.report.UnmanagedEntities = append(s.report.UnmanagedEntities, entities[address])
	}
	s.warn(kinds.Warningf(kinds.CodeUnmanaged, "Entities are not in the catalog",
		`The states have %s that the catalog lacks: %s. Declare them in a blueprint, create them with `+
			`"terrantula drift adopt", or leave them out with a "where" in the map.`,
		words.Count(len(addresses), "entity"), listAddresses(addresses)).About(addresses...))
	return nil
}

// Unmanaged lists, by address, the entities that the sources last found and that the catalog still lacks.
func Unmanaged(reader state.Reader, env string) ([]state.UnmanagedEntity, error) {
	records, err := reader.Unmanaged(env)
	if err != nil {
		return nil, err
	}
	var all []state.UnmanagedEntity
	for _, record := range records {
		all = append(all, record.Entities...)
	}
	slices.SortStableFunc(all, func(a, b state.UnmanagedEntity) int { return a.Address.Compare(b.Address) })
	all = slices.CompactFunc(all, func(a, b state.UnmanagedEntity) bool { return a.Address == b.Address })
	return stillUnmanaged(reader, env, all)
}

// stillUnmanaged leaves out the entities that have been created since they were recorded.
func stillUnmanaged(
	reader state.Reader, env string, recorded []state.UnmanagedEntity,
) ([]state.UnmanagedEntity, error) {
	var remaining []state.UnmanagedEntity
	for batch := range slices.Chunk(recorded, batchSize) {
		keys := make([]state.EntityKey, len(batch))
		for i, entity := range batch {
			keys[i] = keyOf(entity.Address)
		}
		stored, err := reader.EntitiesByKey(env, keys)
		if err != nil {
			return nil, err
		}
		for i, entity := range batch {
			if stored[i] == nil {
				remaining = append(remaining, entity)
			}
		}
	}
	return remaining, nil
}
