package drift

import (
	"slices"

	"terrantula/state"
)

// Reconciler is the actor who resolves an event that a scan closes.
const Reconciler = "reconciler"

// updateEvent opens, refreshes or closes the event of a field that was observed.
func (s *scanner) updateEvent(entity *trackedEntity, f field, c *comparison) {
	was := s.takeEvent(entity.stored.ID, f)
	if c.differences == nil {
		if was != nil && s.mayStillDiffer(entity, was, c) {
			s.live = append(s.live, was)
		} else if was != nil {
			s.close(was)
		}
		return
	}
	now := s.stamp.Now
	event := &state.Event{Env: s.env, EntityID: entity.stored.ID, Field: f.name}
	switch {
	case was != nil:
		event = was
		endExpiredSnooze(event, now)
		s.report.Refreshed++
	case s.opensEvents:
		event.Status, event.FirstDetectedAt, event.UpdatedAt = state.Open, now, now
		s.report.Opened++
	default:
		return
	}
	withheld := partsOf(f.name, c.from.WithheldParts)
	event.CatalogValue = parseExcluded(f.name, c.valueType, withheld).remove(c.valueType, c.catalog)
	event.ActualValue = convertObserved(c.valueType, c.actual)
	event.Differences = c.differences
	event.Origin = c.from.origin()
	event.Replaced = event.Replaced || s.isReplaced(entity, c.from)
	event.DetectedAt = now
	if f.isRelationship {
		event.Subject = state.RelationshipSubject
	} else {
		event.Ignore = c.from.rule().Ignore
		event.Excluded = slices.Concat(withheld, entity.repeatedTags(c.from, f))
		event.AlsoSets = entity.tagCopies(c.from, f)
	}
	s.live = append(s.live, event)
	s.batch.Events.Put = append(s.batch.Events.Put, event)
}

// isReplaced reports whether the resource behind a match has another id than the entity holds, or than it last had.
func (s *scanner) isReplaced(entity *trackedEntity, one *match) bool {
	held, given := entity.stored.Properties.Get("id").Scalar(), one.properties.Get("id").Scalar()
	if one.rule().Open && held != "" && given != "" {
		return held != given
	}
	lastSeen := s.lastSeen[entity.stored.ID]
	return one.ID != "" && lastSeen != nil && slices.ContainsFunc(lastSeen.Origins(), func(was state.EntityOrigin) bool {
		return was.Source == one.Source && was.Map == one.rule().Map && was.ResourceID != "" && was.ResourceID != one.ID
	})
}

// takeEvent removes the live event of a field from those not dealt with yet, and returns it or nil.
func (s *scanner) takeEvent(entityID string, f field) *state.Event {
	events := s.unvisited[entityID]
	i := slices.IndexFunc(events, func(event *state.Event) bool { return fieldOf(event) == f })
	if i < 0 {
		return nil
	}
	event := events[i]
	s.unvisited[entityID] = slices.Delete(events, i, i+1)
	return event
}

// mayStillDiffer reports whether an event came from a state that still holds the entity and was not read this
// time. Another state that agrees with the catalog does not close it, or the next scan would open it again.
func (s *scanner) mayStillDiffer(entity *trackedEntity, event *state.Event, c *comparison) bool {
	isUnchecked := slices.ContainsFunc(entity.unchecked, func(origin state.EntityOrigin) bool {
		return origin.Origin == event.Origin
	})
	return isUnchecked && len(s.readsOf(event.TerraformKey)) == 0 &&
		comparerOf(event, c.valueType).differs(c.catalog, event.ActualValue)
}

// closeUnobserved deals with the events of the fields that were not observed. It closes
// those whose own state shows that the field is no longer there, or no longer mapped.
func (s *scanner) closeUnobserved(entity *trackedEntity) {
	for _, event := range s.unvisited[entity.stored.ID] {
		isGone := entity.isChecked && entity.isMissing() || s.listings.hasVanished(event.TerraformKey) ||
			slices.ContainsFunc(s.byTag[event.Tag], func(st *scannedState) bool { return endsEvent(st, entity, event) })
		if isGone {
			s.close(event)
		} else {
			s.live = append(s.live, event)
		}
	}
	delete(s.unvisited, entity.stored.ID)
}

// endsEvent reports whether a state at the event's location shows that its field is no longer observed.
func endsEvent(st *scannedState, entity *trackedEntity, event *state.Event) bool {
	// A state that was made anew at the same location counts, but piped states are told apart by their lineage.
	if st.Failure != nil || st.IsPiped() && st.Lineage != event.Lineage {
		return false
	}
	isOwnSource := st.Source == event.Source
	holdsEntity := slices.ContainsFunc(entity.matches, func(one match) bool { return one.scannedState == st })
	switch {
	case st.presenceOf(event.ResourceAddress) == nameless:
		return false
	case isOwnSource && holdsEntity:
		return true
	case st.IsAnonymous():
		return false
	}
	return isOwnSource && st.source.isDeclared || st.lacks(event.ResourceAddress)
}

func (s *scanner) close(event *state.Event) {
	resolveEvent(event, state.Accepted, Reconciler, s.stamp.Now)
	s.batch.Events.Put = append(s.batch.Events.Put, event)
	s.report.Closed++
}

func (s *scanner) assignEventIDs() {
	ids := s.stamp.NewIDs(s.report.Opened)
	for _, event := range s.batch.Events.Put {
		if event.ID == "" {
			event.ID, ids = ids[0], ids[1:]
			s.firstSeen.events[event.Source] = append(s.firstSeen.events[event.Source], event)
		}
	}
}
