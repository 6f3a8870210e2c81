package drift

import (
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/state"
)

// StaleAfter is how long a read of a state counts as current.
const StaleAfter = 24 * time.Hour

// Tracked is an entity that a state has held.
type Tracked struct {
	Address    kinds.Address `json:"address"`
	Source     string        `json:"source"`
	Status     string        `json:"status"` // current, stale, missing or unwatched
	LastSeenAt time.Time     `json:"lastSeenAt"`

	record *state.LastSeen
}

// Status lists the tracked entities by address.
func Status(reader state.Reader, env string, now time.Time) ([]Tracked, error) {
	records, err := state.Collect(reader.AllLastSeen(env))
	if err != nil {
		return nil, err
	}
	return presentTracked(reader, env, records, now)
}

func presentTracked(reader state.Reader, env string, records []*state.LastSeen, now time.Time) ([]Tracked, error) {
	reads, err := lastReads(reader, env)
	if err != nil {
		return nil, err
	}
	tracked := make([]Tracked, 0, len(records))
	for batch := range slices.Chunk(records, batchSize) {
		ids := make([]string, len(batch))
		for i, record := range batch {
			ids[i] = record.EntityID
		}
		entities, err := state.ExistingEntities(reader, ids)
		if err != nil {
			return nil, err
		}
		for i, record := range batch {
			one := Tracked{entities[i].Address(), record.Tag, "current", lastSeenAt(record, reads), record}
			switch {
			case record.Missing:
				one.Status = "missing"
			case record.Unwatched:
				one.Status = "unwatched"
			case now.Sub(one.LastSeenAt) >= StaleAfter:
				one.Status = "stale"
			}
			tracked = append(tracked, one)
		}
	}
	slices.SortFunc(tracked, func(a, b Tracked) int { return a.Address.Compare(b.Address) })
	return tracked, nil
}

// lastSeenAt returns when a state last held an entity. If several hold it, that
// is the oldest of their reads, so that one state that is not read makes it stale.
func lastSeenAt(record *state.LastSeen, reads map[state.TerraformKey]state.TerraformRead) time.Time {
	if record.Missing || record.Unwatched {
		return record.LastSeenAt
	}
	oldest := reads[record.TerraformKey].ReadAt
	for _, origin := range record.Others {
		if readAt := reads[origin.TerraformKey].ReadAt; origin.Status == state.Holds && readAt.Before(oldest) {
			oldest = readAt
		}
	}
	return oldest
}

func lastReads(reader state.Reader, env string) (map[state.TerraformKey]state.TerraformRead, error) {
	reads, err := reader.TerraformReads(env)
	byKey := make(map[state.TerraformKey]state.TerraformRead, len(reads))
	for _, read := range reads {
		byKey[read.TerraformKey] = *read
	}
	return byKey, err
}

// Forget stops tracking missing or unwatched entities, and leaves them in the catalog. It returns them as they were.
func Forget(tx state.Tx, env string, selection EntitySelection, now time.Time) ([]Tracked, error) {
	wanted, err := selection.set()
	if err != nil {
		return nil, err
	}
	forgettable, err := missingOrUnwatched(tx, env, now)
	if err != nil {
		return nil, err
	}
	forgotten := lists.Filter(forgettable, func(one Tracked) bool { return wanted == nil || wanted[one.Address] })
	var batch state.Batch
	for _, one := range forgotten {
		delete(wanted, one.Address)
		batch.LastSeen.Delete = append(batch.LastSeen.Delete, one.record)
	}
	for _, address := range selection.Addresses {
		if !wanted[address] {
			continue
		}
		candidates := make([]kinds.Address, len(forgettable))
		for i, one := range forgettable {
			candidates[i] = one.Address
		}
		return nil, kinds.Refuse(kinds.NotFound, "%s is neither missing nor unwatched, so nothing was forgotten.%s",
			address, suggestAddress(address, candidates))
	}
	if batch.IsEmpty() {
		return nil, nil
	}
	return forgotten, tx.Write(&batch)
}

func missingOrUnwatched(reader state.Reader, env string, now time.Time) ([]Tracked, error) {
	missing, err := reader.MissingEntities(env)
	if err != nil {
		return nil, err
	}
	unwatched, err := reader.UnwatchedEntities(env)
	if err != nil {
		return nil, err
	}
	records, err := reader.LastSeenOf(env, slices.Concat(missing, unwatched))
	if err != nil {
		return nil, err
	}
	return presentTracked(reader, env, records, now)
}
