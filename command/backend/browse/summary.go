package browse

import (
	"slices"

	"terrantula/command/backend"
	"terrantula/state"
)

// Trouble is what is amiss with an entity.
type Trouble struct {
	Drift   int // open events
	Missing bool
}

// Any reports whether something is amiss.
func (t Trouble) Any() bool { return t.Drift > 0 || t.Missing }

// Summary is an entity as a list or a picture shows it. Its Cells are all that hold it, not only the listed ones.
type Summary struct {
	backend.Entity
	Trouble
	Gauges []Gauge
}

// Tightest returns the gauge that is nearest to its ceiling, or else the first. It is nil if there is none.
func (s Summary) Tightest() *Gauge { return tightest(s.Gauges) }

// HasCeiling reports whether any of its metrics is limited.
func (s Summary) HasCeiling() bool { return s.Tightest() != nil && !s.Tightest().Max.IsNull() }

func (s snapshot) summarize(stored []*state.Entity) ([]Summary, error) {
	troubles, err := s.troubles(stored)
	if err != nil {
		return nil, err
	}
	entities, err := s.WithMetrics(stored)
	cells, summaries := s.View.CellsOf(stored), make([]Summary, len(stored))
	for i, entity := range entities {
		entity.Cells = cells[i]
		summaries[i] = Summary{entity, troubles[entity.ID], gaugesOf(s.View.EntityType(entity.EntityType), entity.Metrics)}
	}
	return summaries, err
}

// troubles returns what is amiss with the entities, by id.
func (s snapshot) troubles(entities []*state.Entity) (map[string]Trouble, error) {
	ids := make([]string, len(entities))
	for i, entity := range entities {
		ids[i] = entity.ID
	}
	sightings, err := s.Reader.LastSeenOf(s.Env, ids)
	if err != nil {
		return nil, err
	}
	troubles := map[string]Trouble{}
	for _, lastSeen := range sightings {
		if lastSeen != nil && lastSeen.Missing {
			troubles[lastSeen.EntityID] = Trouble{Missing: true}
		}
	}
	events, err := s.Reader.EventsOf(ids)
	for _, event := range events {
		if trouble := troubles[event.EntityID]; event.StatusAt(s.Now) == state.Open {
			trouble.Drift++
			troubles[event.EntityID] = trouble
		}
	}
	return troubles, err
}

// driftedIDs returns the ids of the entities with open events, going by so many of the newest; 0 is all.
func (s snapshot) driftedIDs(limit int) (ids []string, whole bool, err error) {
	whole = true
	for event, err := range s.Reader.Events(state.EventQuery{Env: s.Env, Live: true}) {
		if err != nil {
			return nil, false, err
		} else if event.StatusAt(s.Now) != state.Open {
			continue
		}
		if whole = limit == 0 || len(ids) < limit; !whole {
			break
		}
		ids = append(ids, event.EntityID)
	}
	slices.Sort(ids)
	return slices.Compact(ids), whole, nil
}
