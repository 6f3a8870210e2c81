package browse

import (
	"slices"

	"terrantula/command/backend"
	"terrantula/state"
)

// Trouble says whether an entity has drifted or is missing from its Terraform state.
type Trouble struct {
	Drift   int // open events
	Missing bool
}

// Any reports whether the entity has drifted or is missing.
func (t Trouble) Any() bool { return t.Drift > 0 || t.Missing }

// Summary is an entity as a list or a diagram shows it. Its Cells are all the cells that contain it, not only
// those that it lists itself.
type Summary struct {
	backend.Entity
	Trouble
	Gauges []Gauge
}

// Tightest returns the gauge that is closest to its limit, or the first if none has a limit. It returns nil if
// there are no gauges.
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

// troubles maps the ids of the entities that have drifted or are missing to their state.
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

// driftedIDs returns the ids of the entities that have open events. It looks at the newest limit events, or at all
// of them if limit is 0, and reports whether it saw them all.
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
