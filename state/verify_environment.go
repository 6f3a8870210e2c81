package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"terrantula/config/kinds"
)

// environmentVerifier checks the data of one environment.
type environmentVerifier struct {
	*verifier
	env      string
	entities map[string]EntityKey // by id
	records  int
}

func (e *environmentVerifier) verifyEntities() error {
	counted := map[string]int{}
	err := each(e.reader.Entities(EntityQuery{Env: e.env}), func(entity *Entity) {
		e.records++
		e.entities[entity.ID] = entity.Key()
		counted[entity.Type]++
		if entityType, ok := e.schema(kinds.KindEntityType, entity.Type).(*kinds.EntityType); !ok {
			e.report(e.env, "the type of %s does not exist", entity.Address())
		} else if !slices.Contains(entityType.ValidStates(), entity.State) {
			e.report(e.env, "%s is in state %q, which its type lacks", entity.Address(), entity.State)
		}
		for _, name := range entity.Cells {
			if cell, ok := e.schema(kinds.KindCell, name).(*kinds.Cell); !ok {
				e.report(e.env, "%s lists cell %q, which does not exist", entity.Address(), name)
			} else if cell.EntityType != entity.Type {
				e.report(e.env, "%s lists cell %q, which is for type %q", entity.Address(), name, cell.EntityType)
			}
		}
	})
	if err != nil {
		return err
	}
	counts, err := e.reader.CountEntities(e.env)
	if err == nil && !maps.Equal(counts, counted) {
		e.report(e.env, "entities are counted as %v, but there are %v", counts, counted)
	}
	return err
}

// incomingCounts counts the edges of one type by their target's id and their state.
type incomingCounts map[string]map[string]int

func (e *environmentVerifier) verifyRelationships() error {
	counted := map[string]incomingCounts{}
	for scoped := range e.definitions {
		if scoped.address.Kind == kinds.KindRelationshipType {
			// The counters of a type with no edges are checked too.
			counted[scoped.address.Name] = incomingCounts{}
		}
	}
	err := each(e.reader.Relationships(RelationshipQuery{Env: e.env}), func(edge *Relationship) {
		e.records++
		if counted[edge.Type] == nil {
			counted[edge.Type] = incomingCounts{}
		}
		if counted[edge.Type][edge.ToID] == nil {
			counted[edge.Type][edge.ToID] = map[string]int{}
		}
		counted[edge.Type][edge.ToID][edge.State]++

		edgeType, ok := e.schema(kinds.KindRelationshipType, edge.Type).(*kinds.RelationshipType)
		if !ok {
			e.report(e.env, "relationship %s has type %q, which does not exist", edge.ID, edge.Type)
			return
		}
		if !slices.Contains(edgeType.ValidStates(), edge.State) {
			e.report(e.env, "relationship %s is in state %q, which type %q lacks", edge.ID, edge.State, edge.Type)
		}
		e.verifyEnd(edge, "source", edge.FromID, edgeType.From)
		e.verifyEnd(edge, "target", edge.ToID, edgeType.To)
	})
	for _, name := range slices.Sorted(maps.Keys(counted)) {
		if err == nil {
			err = e.verifyIncomingCounts(name, counted[name])
		}
	}
	return err
}

func (e *environmentVerifier) verifyEnd(edge *Relationship, end, id, wantType string) {
	if entity, ok := e.entities[id]; !ok {
		e.report(e.env, "the %s of relationship %s is entity %s, which is not there", end, edge.ID, id)
	} else if entity.Type != wantType {
		e.report(e.env, "the %s of relationship %s is %s, but type %q needs a %q",
			end, edge.ID, entity.Address(), edge.Type, wantType)
	}
}

func (e *environmentVerifier) verifyIncomingCounts(typeName string, counted incomingCounts) error {
	edgeType, ok := e.schema(kinds.KindRelationshipType, typeName).(*kinds.RelationshipType)
	if !ok {
		return nil
	}
	var targets []string
	for id, entity := range e.entities {
		if entity.Type == edgeType.To {
			targets = append(targets, id)
		}
	}
	slices.Sort(targets)
	counts, err := e.reader.CountRelationshipsInto(e.env, typeName, targets)
	if err != nil {
		return err
	}
	for i, id := range targets {
		if !maps.Equal(counts[i], counted[id]) {
			e.report(e.env, "the %q relationships into %s are counted as %v, but there are %v",
				typeName, e.entities[id].Address(), counts[i], counted[id])
		}
	}
	return nil
}

func (e *environmentVerifier) verifyEvents() error {
	type field struct {
		entityID, name string
		isRelationship bool
	}
	live := map[field]string{}
	// One time before every snooze ends, and one after.
	times := []time.Time{time.Unix(0, 0).UTC(), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	open := make([]int, len(times))
	err := each(e.reader.Events(EventQuery{Env: e.env}), func(event *Event) {
		e.records++
		if _, ok := e.entities[event.EntityID]; !ok {
			e.report(e.env, "event %s is about entity %s, which is not there", event.ID, event.EntityID)
		}
		if !slices.Contains([]Subject{"", PropertySubject, RelationshipSubject}, event.Subject) {
			e.report(e.env, "event %s has the unknown subject %q", event.ID, event.Subject)
		}
		if event.IsLive() {
			about := field{event.EntityID, event.Field, event.IsAboutRelationship()}
			if other, ok := live[about]; ok {
				e.report(e.env, "events %s and %s are both live for field %q of entity %s",
					other, event.ID, event.Field, event.EntityID)
			}
			live[about] = event.ID
		}
		for i, now := range times {
			if event.StatusAt(now) == Open {
				open[i]++
			}
		}
	})
	for i := 0; err == nil && i < len(times); i++ {
		var count int
		count, err = e.reader.CountOpenEvents(e.env, times[i])
		if err == nil && count != open[i] {
			e.report(e.env, "open events are counted as %d, but there are %d", count, open[i])
			break
		}
	}
	return err
}

func (e *environmentVerifier) verifyLastSeen() error {
	reads, err := e.reader.TerraformReads(e.env)
	if err != nil {
		return err
	}
	e.records += len(reads)
	wasRead := make(map[TerraformKey]bool, len(reads))
	for _, read := range reads {
		wasRead[read.TerraformKey] = true
	}
	var missing, unwatched []string
	err = each(e.reader.AllLastSeen(e.env), func(lastSeen *LastSeen) {
		e.records++
		id := lastSeen.EntityID
		if _, ok := e.entities[id]; !ok {
			e.report(e.env, "a last-seen record refers to entity %s, which does not exist", id)
		}
		for _, origin := range lastSeen.Origins() {
			if !slices.Contains([]OriginStatus{Holds, Left, Vanished, Unwatched}, origin.Status) {
				e.report(e.env, "an origin of entity %s has the unknown status %q", id, origin.Status)
			}
			if !wasRead[origin.TerraformKey] {
				e.report(e.env, "entity %s was seen in %q, but no read of that state is recorded", id, origin.Tag)
			}
		}
		if lastSeen.Missing && lastSeen.Unwatched {
			e.report(e.env, "entity %s is both missing and unwatched", id)
		}
		if lastSeen.Missing {
			missing = append(missing, id)
		}
		if lastSeen.Unwatched {
			unwatched = append(unwatched, id)
		}
	})
	listedMissing, missingErr := e.reader.MissingEntities(e.env)
	listedUnwatched, unwatchedErr := e.reader.UnwatchedEntities(e.env)
	if err := cmp.Or(err, missingErr, unwatchedErr); err != nil {
		return err
	}
	if !slices.Equal(listedMissing, missing) || !slices.Equal(listedUnwatched, unwatched) {
		e.report(e.env, "the indexes list %d missing and %d unwatched entities, which do not match the %d and %d "+
			"that are marked so", len(listedMissing), len(listedUnwatched), len(missing), len(unwatched))
	}
	return nil
}

// verifySources reads what scans store for each source. These records may outlive their drift source.
func (e *environmentVerifier) verifySources() error {
	health, healthErr := e.reader.SourceHealth(e.env)
	unmanaged, unmanagedErr := e.reader.Unmanaged(e.env)
	notifications, notificationsErr := e.reader.Notifications(e.env)
	e.records += len(health) + len(unmanaged) + len(notifications)
	for _, record := range unmanaged {
		for _, entity := range record.Entities {
			if entity.Address.Kind != kinds.KindEntity {
				e.report(e.env, "source %q lists %s as an unmanaged entity", record.Source, entity.Address)
			}
		}
	}
	return cmp.Or(healthErr, unmanagedErr, notificationsErr)
}

// verifyDeletedEntities checks no reference, since the entity's type may have been deleted too.
func (e *environmentVerifier) verifyDeletedEntities() error {
	return each(e.reader.DeletedEntities(e.env), func(*DeletedEntity) { e.records++ })
}

// verifyRuns checks no reference, since a run outlives its Action and its entity.
func (e *environmentVerifier) verifyRuns() error {
	var unfinished, listed []string
	err := each(e.reader.Runs(RunQuery{Env: e.env}), func(run *Run) {
		e.records++
		if !slices.Contains([]RunStatus{Pending, Running, Succeeded, Failed, Cancelled}, run.Status) {
			e.report(e.env, "run %s has the unknown status %q", run.ID, run.Status)
		}
		if !run.IsFinished() {
			unfinished = append(unfinished, run.ID)
		}
	})
	if err == nil {
		err = each(e.reader.Runs(RunQuery{Env: e.env, Unfinished: true}), func(run *Run) {
			listed = append(listed, run.ID)
		})
	}
	if err == nil && !slices.Equal(listed, unfinished) {
		e.report(e.env, "the index of unfinished runs (%d) does not match the runs that are unfinished (%d)",
			len(listed), len(unfinished))
	}
	return err
}
