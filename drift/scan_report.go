package drift

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// finishReport adds to the report all that the comparison itself did not.
func (s *scanner) finishReport() (*Report, error) {
	s.reportStates()
	for _, add := range []func() error{
		s.reportEvents, s.reportSkippedSources, s.reportUnmanaged, s.reportUntracked, s.reportLimits,
	} {
		if err := add(); err != nil {
			return nil, err
		}
	}
	s.reportEntities()
	s.warn(s.storedSecretWarning()...)
	s.report.decideVerdict()
	return &s.report, nil
}

func (s *scanner) warn(findings ...kinds.Finding) {
	s.report.Findings = append(s.report.Findings, findings...)
}

func (s *scanner) reportStates() {
	verdict := &s.report.Verdict
	for _, st := range s.states {
		report := StateReport{
			Tag: st.Tag, Source: orNil(st.Source), Status: StatusOK,
			Observed: st.compared, Withheld: slices.Sorted(maps.Keys(st.withheld)),
		}
		if st.Failure != nil {
			report.Status, report.Error = StatusFailed, &st.Failure.Detail
			verdict.FailedStates++
			s.warn(*st.Failure)
		} else {
			s.warn(noMatchWarning(st)...)
			s.warn(s.serialWarning(st)...)
		}
		s.report.States = append(s.report.States, report)
	}
	for _, from := range s.sources {
		s.warn(from.Warnings...)
		idle := s.idleMapWarnings(from)
		s.warn(idle...)
		isUnusedMap := func(finding kinds.Finding) bool { return finding.Code == kinds.CodeUnusedMap }
		verdict.UnusedMaps += len(lists.Filter(from.Warnings, isUnusedMap)) + len(idle)
	}
	s.report.VanishedStates = slices.Sorted(maps.Keys(s.vanishedTags))
	verdict.Compared = len(s.groups) - len(s.unmanaged)
	verdict.WithheldFields = len(s.withheldFields())
}

func noMatchWarning(st *scannedState) kinds.Findings {
	if st.compared > 0 {
		return nil
	}
	cause := `Check the map's resource type and its "where".`
	if len(st.Observations) > 0 {
		first := &st.Observations[0]
		cause = "For example, " + first.Address + " maps to " + st.KeyOf(first).Address().String() +
			`, which does not exist. If it should not, check the map's "entity_type" and "name".`
	}
	instances := len(st.Observations) + len(st.Unmapped) + len(st.Nameless)
	return kinds.Findings{kinds.Warningf(kinds.CodeNoMatch, "State matches no entity",
		"Nothing was compared with %s, which has %s. %s",
		mapping.LocationOf(st.Tag), words.Count(instances, "instance"), cause)}
}

func (s *scanner) reportEvents() (err error) {
	slices.SortFunc(s.live, func(a, b *state.Event) int { return newestFirst(a.Cursor(), b.Cursor()) })
	open := lists.Filter(s.live, func(event *state.Event) bool { return event.StatusAt(s.stamp.Now) == state.Open })
	s.report.Snoozed = len(s.live) - len(open)
	s.report.Events, err = presentEvents(s.reader, s.env, open, s.stamp.Now)
	return err
}

func (s *scanner) reportSkippedSources() error {
	if len(s.declared) == 0 {
		return nil
	}
	statuses, err := sourceStatuses(s.reader, s.env, s.view, s.stamp.Now)
	for _, status := range statuses {
		if s.scanned(status.Name) != nil {
			continue
		}
		s.report.SkippedSources = append(s.report.SkippedSources, status)
		if status.Status == StatusFailed || s.isComplete && status.Status != StatusOK {
			s.report.Verdict.UnconfirmedSources++
		}
	}
	return err
}

func (s *scanner) reportEntities() {
	for _, entity := range s.missing {
		s.report.Missing = append(s.report.Missing, entity.key.Address())
	}
	s.report.Unwatched = s.unwatched
	if len(s.unwatched) > 0 {
		s.warn(kinds.Warningf(kinds.CodeUnwatched, "Entities are no longer watched",
			`No map or source looks at the resource behind %s any more: %s. Add a map for their resource types `+
				`(map "*" takes every type that no other map names), or stop tracking them with "terrantula drift forget".`,
			words.Count(len(s.unwatched), "entity"), listAddresses(s.unwatched)).About(s.unwatched...))
	}
	if len(s.report.Renamed) > 0 {
		s.warn(renameWarning(s.report.Renamed, "The old name is missing, and the new one is unmanaged."))
	}
	for _, a := range s.ambiguities {
		s.report.Verdict.AmbiguousEntities += len(a.entities)
		s.warn(s.ambiguityWarning(a))
	}
}

// reportUntracked lists the entities of the mapped types that nothing was compared with.
func (s *scanner) reportUntracked() error {
	if !s.isComplete {
		return nil // most entities are then in states that were not read
	}
	counts, err := s.reader.CountEntities(s.env)
	if err != nil {
		return err
	}
	for _, entityType := range s.mappedTypes() {
		keys, err := s.reader.EntityKeys(s.env, entityType, state.EntityKey{}, counts[entityType]+1)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(slices.DeleteFunc(keys, s.isObserved), batchSize) {
			entities, err := s.reader.EntitiesByKey(s.env, batch)
			if err != nil {
				return err
			}
			for _, entity := range entities {
				if s.lastSeen[entity.ID] == nil {
					s.report.Untracked = append(s.report.Untracked, entity.Address())
				}
			}
		}
	}
	return nil
}

// mappedTypes returns the entity types of the sources that were read without a failure.
func (s *scanner) mappedTypes() []string {
	types, failed := map[string]bool{}, map[string]bool{}
	for _, from := range s.sources {
		into := types
		if len(from.failures()) > 0 {
			into = failed
		}
		for _, spec := range from.spec.Maps {
			into[spec.EntityType] = true
		}
		for _, st := range from.states {
			for _, rule := range st.Rules {
				into[rule.EntityType] = true
			}
		}
	}
	return lists.Filter(slices.Sorted(maps.Keys(types)), func(name string) bool { return name != "" && !failed[name] })
}
