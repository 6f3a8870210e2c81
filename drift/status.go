package drift

import (
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/state"
)

// StaleAfter is how long a read of a state counts as current.
const StaleAfter = 24 * time.Hour

// Tracked is an entity that a state has held.
type Tracked struct {
	Address    kinds.Address `json:"address"`
	Source     string        `json:"source"`
	Status     string        `json:"status"` // current, stale or missing
	LastSeenAt time.Time     `json:"lastSeenAt"`
}

// Status lists the tracked entities by address.
func Status(reader state.Reader, env string, now time.Time) ([]Tracked, error) {
	sightings, err := state.Collect(reader.AllLastSeen(env))
	if err != nil {
		return nil, err
	}
	lastReads, err := lastReads(reader, env)
	if err != nil {
		return nil, err
	}
	tracked := make([]Tracked, 0, len(sightings))
	for batch := range slices.Chunk(sightings, batchSize) {
		ids := make([]string, len(batch))
		for i, lastSeen := range batch {
			ids[i] = lastSeen.EntityID
		}
		entities, err := state.ExistingEntities(reader, ids)
		if err != nil {
			return nil, err
		}
		for i, lastSeen := range batch {
			one := Tracked{entities[i].Address(), lastSeen.Tag, "current", lastReads[lastSeen.TerraformKey].ReadAt}
			if lastSeen.Missing {
				one.Status, one.LastSeenAt = "missing", lastSeen.LastSeenAt
			} else if now.Sub(one.LastSeenAt) >= StaleAfter {
				one.Status = "stale"
			}
			tracked = append(tracked, one)
		}
	}
	slices.SortFunc(tracked, func(a, b Tracked) int { return a.Address.Compare(b.Address) })
	return tracked, nil
}

func lastReads(reader state.Reader, env string) (map[state.TerraformKey]state.TerraformRead, error) {
	reads, err := reader.TerraformReads(env)
	byKey := make(map[state.TerraformKey]state.TerraformRead, len(reads))
	for _, read := range reads {
		byKey[read.TerraformKey] = *read
	}
	return byKey, err
}
