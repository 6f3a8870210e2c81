package browse

import (
	"slices"

	"terrantula/command/backend"
	"terrantula/state"
)

// DriftState says whether an entity has drifted or is missing from its Terraform state.
type DriftState struct {
	OpenEvents int // open events
	Missing    bool
}

// DriftedOrMissing reports whether the entity has drifted or is missing.
func (t DriftState) DriftedOrMissing() bool { return t.OpenEvents > 0 || t.Missing }

// Summary is an entity as a list or a diagram shows it. Its Cells are all the cells that contain it, not only
// those that it lists itself.
type Summary struct {
	backend.Entity
	DriftState
	Gauges []Gauge
}

// FullestGauge returns the gauge that is closest to its limit, or the first if none has a limit. It returns nil if
// there are no gauges.
func (s Summary) FullestGauge() *Gauge { return fullestGauge(s.Gauges) }

func (s snapshot) summarize(stored []*state.Entity) ([]Summary, error) {
	driftStates, err := s.driftStates(stored)
	if err != nil {
		return nil, err
	}
	entities, err := s.WithMetrics(stored)
	cells := s.View.CellsOf(stored)
	summaries := make([]Summary, len(stored))
	for i, entity := range entities {
		entity.Cells = cells[i]
		summaries[i] = Summary{
			entity, driftStates[entity.ID], gaugesOf(s.View.EntityType(entity.EntityType), entity.Metrics),
		}
	}
	return summaries, err
}

// driftStates maps the ids of the entities that have drifted or are missing to their state.
func (s snapshot) driftStates(entities []*state.Entity) (map[string]DriftState, error) {
	ids := idsOf(entities)
	lastSeenRecords, err := s.Reader.LastSeenOf(s.Env, ids)
	if err != nil {
		return nil, err
	}
	driftStates := map[string]DriftState{}
	for _, lastSeen := range lastSeenRecords {
		if lastSeen != nil && lastSeen.Missing {
			driftStates[lastSeen.EntityID] = DriftState{Missing: true}
		}
	}
	events, err := s.Reader.EventsOf(ids)
	for _, event := range events {
		if event.StatusAt(s.Now) == state.Open {
			driftState := driftStates[event.EntityID]
			driftState.OpenEvents++
			driftStates[event.EntityID] = driftState
		}
	}
	return driftStates, err
}

// driftedIDs returns the ids of the entities that have open events. It looks at the newest limit events, or at all
// of them if limit is 0, and reports whether it saw them all.
func (s snapshot) driftedIDs(limit int) (ids []string, complete bool, err error) {
	complete = true
	for event, err := range s.Reader.Events(state.EventQuery{Env: s.Env, Live: true}) {
		if err != nil {
			return nil, false, err
		} else if event.StatusAt(s.Now) != state.Open {
			continue
		}
		complete = limit == 0 || len(ids) < limit
		if !complete {
			break
		}
		ids = append(ids, event.EntityID)
	}
	slices.Sort(ids)
	return slices.Compact(ids), complete, nil
}

func idsOf(entities []*state.Entity) []string {
	ids := make([]string, len(entities))
	for i, entity := range entities {
		ids[i] = entity.ID
	}
	return ids
}
