package drift

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// A scan compares an entity that has an unfinished run twice: as it is, and as the run's success would leave it. A
// field that differs from the first but not from the second is the run's own work, and so no drift. And if the run
// waits for a scan, the second comparison says how much of its result has arrived.

// RunReport is an unfinished run that a scan has news of, or that waits for a scan.
type RunReport struct {
	ID      string          `json:"id"`
	Action  string          `json:"action"`
	Address kinds.Address   `json:"address"`
	Status  state.RunStatus `json:"status"` // afterwards
	// Changing has the fields that differ, but have no event because the run is changing them.
	Changing []string `json:"changing"`
	// Observed says that the run waited for a scan, and that its whole result has been seen.
	Observed bool `json:"observed"`
	// Awaited has the fields that it still waits for.
	Awaited []string `json:"awaited"`
}

// runInScan is an unfinished run, with what the scan finds out about it.
type runInScan struct {
	*state.Run
	target   string // the name of the entity that its edge will point to
	changing []string
	awaited  []string
	visited  bool
}

func (s *scanner) loadRuns() (err error) {
	s.runs, s.runSubjects, err = s.unfinishedRuns()
	return err
}

// unfinishedRuns returns the runs by the id of their entity, and those of the ids that the catalog still has.
func (m *matcher) unfinishedRuns() (byEntity map[string]*runInScan, subjects []string, _ error) {
	runs, err := state.Collect(m.reader.Runs(state.RunQuery{Env: m.env, Unfinished: true}))
	if err != nil {
		return nil, nil, err
	}
	byEntity = map[string]*runInScan{}
	var ids []string
	for _, run := range runs {
		byEntity[run.EntityID] = &runInScan{Run: run}
		ids = append(ids, run.EntityID)
		if _, targetID := edgeOf(run); targetID != "" {
			ids = append(ids, targetID)
		}
	}
	slices.Sort(ids)
	entities, err := m.reader.EntitiesByID(slices.Compact(ids))
	names := map[string]string{}
	for _, entity := range entities {
		if entity != nil {
			names[entity.ID] = entity.Name
		}
	}
	for _, run := range byEntity {
		_, targetID := edgeOf(run.Run)
		run.target = names[targetID]
		if _, exists := names[run.EntityID]; exists {
			subjects = append(subjects, run.EntityID)
		}
	}
	return byEntity, subjects, err
}

// edgeOf returns the type and the target of the edge that a run creates or moves, if any.
func edgeOf(run *state.Run) (relationshipType, targetID string) {
	switch {
	case run.Move != nil:
		return run.Move.Type, run.Move.ToID
	case run.Edge != nil:
		return run.Edge.Type, run.Edge.ToID
	}
	return "", ""
}

func (r *runInScan) deletes() bool { return r.OperationType() == kinds.DeleteEntity }

// fields returns those that the run gives a value.
func (r *runInScan) fields() []field {
	var fields []field
	for name, val := range r.Operation.Get("properties").Members() {
		if !val.IsNull() {
			fields = append(fields, field{name, false})
		}
	}
	if relationshipType, _ := edgeOf(r.Run); relationshipType != "" {
		fields = append(fields, field{relationshipType, true})
	}
	return fields
}

// afterSuccess returns the entity as the run would leave it.
func (r *runInScan) afterSuccess(entity *trackedEntity) *trackedEntity {
	future, stored := *entity, *entity.stored
	future.stored = &stored
	for name, val := range r.Operation.Get("properties").Members() {
		stored.Properties = stored.Properties.With(name, val)
	}
	if relationshipType, _ := edgeOf(r.Run); relationshipType != "" {
		edges := []edge{{target: r.target}}
		for _, other := range entity.edges[relationshipType] {
			if r.Move == nil && other.target != r.target {
				edges = append(edges, other)
			}
		}
		slices.SortFunc(edges, func(a, b edge) int { return strings.Compare(a.target, b.target) })
		future.edges = map[string][]edge{relationshipType: edges}
	}
	return &future
}

// isRunsWork reports whether a difference is only there because a run is under way, so that it should have no event.
// events are the entity's own, and run may be nil.
func (m *matcher) isRunsWork(
	run *runInScan, entity *trackedEntity, events []*state.Event, f field, c *comparison,
) bool {
	switch {
	case run == nil || c.differences == nil:
		return false
	case run.deletes(): // the entity's resources go one by one
		return normalize(value.Type{}, c.actual, nil).IsNull()
	case !slices.Contains(run.fields(), f):
		return false
	}
	future := m.compareField(run.afterSuccess(entity), f, toFindDrift)
	if future.differences == nil {
		return true
	}
	// An apply may declare the new value before Terraform has made it. An event from before the run stays, though.
	hasEvent := slices.ContainsFunc(events, func(e *state.Event) bool { return fieldOf(e) == f })
	return !hasEvent && run.OperationType() != kinds.CreateEntity &&
		convertObserved(c.valueType, future.catalog).Equal(c.catalog)
}

// observeRun records how much of its result the scan sees, for an entity's run that waits for that.
func (s *scanner) observeRun(entity *trackedEntity) {
	run := s.runs[entity.stored.ID]
	if run == nil || run.Observation == nil {
		return
	}
	run.visited = true
	if run.deletes() {
		isNowhere := entity.observed == 0 && len(entity.origins) == 0 && s.hasReadAll()
		s.recordObservation(run, nil, entity.isMissing() || isNowhere)
		return
	}
	future := run.afterSuccess(entity)
	var seen []string
	for _, f := range run.fields() {
		switch c := s.compareField(future, f, toFindDrift); {
		case c.from != nil && c.differences == nil, c.from == nil && slices.Contains(run.Observation.Seen, f.path()):
			seen = append(seen, f.path())
		case c.from != nil || s.isExpected(entity, f):
			run.awaited = append(run.awaited, f.path())
		}
	}
	hasResult := len(seen) > 0 || run.OperationType() == kinds.CreateEntity
	s.recordObservation(run, seen, hasResult && len(run.awaited) == 0 && entity.has(state.Holds))
}

// isExpected reports whether a scan of another state, or a later one, may give a field that this scan does not.
func (s *scanner) isExpected(entity *trackedEntity, f field) bool {
	for i := range entity.matches {
		if slices.Contains(entity.matches[i].Withheld, f.path()) {
			return false
		}
	}
	if !f.isRelationship {
		return slices.Contains(s.named[entity.key.Type], f) || entity.isGiven(f)
	}
	for _, declared := range s.declared {
		for _, spec := range declared.Maps {
			if slices.ContainsFunc(spec.Relationships, func(mapped kinds.MappedRelationship) bool {
				return mapped.RelationshipType == f.name
			}) {
				return true
			}
		}
	}
	return false
}

// hasReadAll reports whether an entity that the scan did not find is in no state at all.
func (s *scanner) hasReadAll() bool {
	for name := range s.declared {
		if s.scanned(name) == nil {
			return false
		}
	}
	return s.isComplete && !s.anyFailed
}

func (s *scanner) recordObservation(run *runInScan, seen []string, complete bool) {
	if observation := run.Observation; observation.Complete != complete || !slices.Equal(observation.Seen, seen) {
		observation.Seen, observation.Complete = seen, complete
		s.batch.Runs.Put = append(s.batch.Runs.Put, run.Run)
	}
}

// settleRuns deals with the deletions that are under way, and reports the runs.
func (s *scanner) settleRuns() {
	deleting := map[state.EntityKey]*runInScan{}
	for _, run := range s.runs {
		key := state.EntityKey{Type: run.EntityType, Name: run.EntityName}
		if run.deletes() {
			deleting[key] = run
		}
		// An apply has pruned the entity already, and with it the record of where it was seen.
		if run.Observation != nil && !run.visited && (s.isObserved(key) || s.hasReadAll()) {
			s.recordObservation(run, nil, !s.isObserved(key))
		}
	}
	isListed := map[*runInScan]bool{}
	s.missing = slices.DeleteFunc(s.missing, func(entity *trackedEntity) bool {
		isListed[deleting[entity.key]] = true
		return deleting[entity.key] != nil
	})
	for _, run := range s.runs {
		if run.Observation != nil || len(run.changing) > 0 || isListed[run] {
			s.report.Runs = append(s.report.Runs, RunReport{
				ID: run.ID, Action: run.Action, Address: kinds.EntityAddress(run.EntityType, run.EntityName),
				Status: run.Status, Changing: run.changing, Awaited: run.awaited,
				Observed: run.Observation != nil && run.Observation.Complete,
			})
		}
	}
	slices.SortFunc(s.report.Runs, func(a, b RunReport) int { return a.Address.Compare(b.Address) })
}
