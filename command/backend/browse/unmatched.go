package browse

import (
	"context"
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/state"
)

// Mismatch is a way in which the catalog and the states disagree about a whole entity. None has an event.
type Mismatch string

// The mismatches.
const (
	Missing   Mismatch = "missing"
	Renamed   Mismatch = "renamed"
	Unmanaged Mismatch = "unmanaged"
	Unwatched Mismatch = "unwatched"
)

// Mismatches lists them in the order in which they are shown.
var Mismatches = []Mismatch{Missing, Renamed, Unmanaged, Unwatched}

// UnmatchedGroup is one page of the entities that have a mismatch.
type UnmatchedGroup struct {
	Mismatch Mismatch
	Total    int
	// Estimated means that there are too many to read unasked. Total is then what the last scans counted, with the
	// renamed ones, and there are no Entities.
	Estimated bool
	Entities  []UnmatchedEntity
}

// UnmatchedEntity is an entity that only the catalog has, or only a state.
type UnmatchedEntity struct {
	kinds.Address
	Tag, ResourceAddress string
	LastSeenAt           time.Time     // only if the catalog has it
	RenamedFrom          kinds.Address // only for Renamed
}

// MovedBlock returns the HCL that makes the catalog follow a rename.
func (e UnmatchedEntity) MovedBlock() string {
	return drift.Rename{From: e.RenamedFrom, To: e.Address}.MovedBlock()
}

// Unmatched returns the mismatches that some entity has, each with up to limit entities, starting at offset. If only is
// set, it returns just that one.
func (c Catalog) Unmatched(ctx context.Context, only Mismatch, offset, limit int) ([]UnmatchedGroup, error) {
	return read(ctx, c, func(s snapshot) ([]UnmatchedGroup, error) { return s.unmatched(only, offset, limit) })
}

func (s snapshot) unmatched(only Mismatch, offset, limit int) ([]UnmatchedGroup, error) {
	missing, err := s.onlyInCatalog(Missing, s.Reader.MissingEntities, offset, limit)
	if err != nil {
		return nil, err
	}
	unwatched, err := s.onlyInCatalog(Unwatched, s.Reader.UnwatchedEntities, offset, limit)
	if err != nil {
		return nil, err
	}
	renamed, unmanaged, err := s.onlyInStates(only == Renamed || only == Unmanaged)
	renamed.Entities = window(renamed.Entities, offset, limit)
	unmanaged.Entities = window(unmanaged.Entities, offset, limit)
	return slices.DeleteFunc([]UnmatchedGroup{missing, renamed, unmanaged, unwatched}, func(g UnmatchedGroup) bool {
		return g.Total == 0 || only != "" && g.Mismatch != only
	}), err
}

// onlyInCatalog reads the entities of an index. Past MaxCounted, only each page of them is sorted.
func (s snapshot) onlyInCatalog(
	mismatch Mismatch, index func(env string) ([]string, error), offset, limit int,
) (UnmatchedGroup, error) {
	ids, err := index(s.Env)
	group := UnmatchedGroup{Mismatch: mismatch, Total: len(ids)}
	if err != nil || len(ids) == 0 || limit == 0 {
		return group, err
	}
	if len(ids) > MaxCounted {
		ids, offset = window(ids, offset, limit), 0
	}
	entities, err := state.ExistingEntities(s.Reader, ids)
	if err != nil {
		return group, err
	}
	slices.SortFunc(entities, func(a, b *state.Entity) int { return compareKeys(a.Key(), b.Key()) })
	entities = window(entities, offset, limit)
	records, err := s.Reader.LastSeenOf(s.Env, idsOf(entities))
	for i, record := range records {
		group.Entities = append(group.Entities, UnmatchedEntity{
			Address: entities[i].Address(), Tag: record.Tag, ResourceAddress: record.ResourceAddress,
			LastSeenAt: record.LastSeenAt,
		})
	}
	return group, err
}

// onlyInStates reads what the sources have found unmanaged. Each source's list is one record, so a long one is read
// only if asked for.
func (s snapshot) onlyInStates(isAsked bool) (renamed, unmanaged UnmatchedGroup, _ error) {
	renamed.Mismatch, unmanaged.Mismatch = Renamed, Unmanaged
	health, err := s.Reader.SourceHealth(s.Env)
	for _, source := range health {
		unmanaged.Total += source.Unmanaged
	}
	unmanaged.Estimated = unmanaged.Total > MaxCounted && !isAsked
	if err != nil || unmanaged.Total == 0 || unmanaged.Estimated {
		return renamed, unmanaged, err
	}
	found, err := drift.Unmanaged(s.Reader, s.Env)
	slices.SortFunc(found, func(a, b state.UnmanagedEntity) int { return CompareAddresses(a.Address, b.Address) })
	for _, one := range found {
		group := &unmanaged
		if one.RenamedFrom.Name != "" {
			group = &renamed
		}
		group.Entities = append(group.Entities, UnmatchedEntity{
			Address: one.Address, Tag: one.Tag, ResourceAddress: one.ResourceAddress, RenamedFrom: one.RenamedFrom,
		})
	}
	renamed.Total, unmanaged.Total = len(renamed.Entities), len(unmanaged.Entities)
	return renamed, unmanaged, err
}
