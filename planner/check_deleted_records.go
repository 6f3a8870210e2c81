package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// Drift events and secret values are not items, so no Change shows that they are
// deleted. A plan reports them in warnings instead.

// deletedEventsCheck warns about the drift events that are deleted with their entities.
type deletedEventsCheck struct{}

func (deletedEventsCheck) check(p *planning) []problem {
	events := p.eventsOfDeleted()
	if len(events) == 0 {
		return nil
	}
	live := len(lists.Filter(events, (*state.Event).IsLive))
	finding := kinds.Warningf(kinds.CodeDeletesDriftEvents, "Drift events are deleted too",
		"The destroyed entities take %s with them (%d unresolved). A rollback does not bring events back.",
		words.Count(len(events), "drift event"), live)
	return []problem{{finding: finding}}
}

// deletedSecretsCheck warns about the secret values that are deleted with their secrets.
type deletedSecretsCheck struct{}

func (deletedSecretsCheck) check(p *planning) []problem {
	var lost []located
	for _, value := range p.deletedSecretValues() {
		lost = append(lost, located{value.Env, kinds.Named(kinds.KindSecret, value.Name)})
	}
	if len(lost) == 0 {
		return nil
	}
	// Plan.Digest hashes this finding's detail, and saved plans hold that digest. These bytes must never
	// change, including the way that words.List and located print the secrets, or those plans become stale.
	finding := kinds.Warningf(kinds.CodeDeletesSecretValues, "Secret values are deleted too",
		"The values of %s go with their secrets. A rollback does not bring them back.", words.List(lost, 20))
	return []problem{{finding: finding.About(addressesOf(lost)...)}}
}

func (d *draft) deletedEntities() []*entityEdit {
	return lists.Filter(d.entities, func(e *entityEdit) bool { return e.before != nil && e.after == nil })
}

func (d *draft) eventsOfDeleted() []*state.Event {
	ids := storedIDs(d.deletedEntities())
	if len(ids) == 0 {
		return nil
	}
	events, err := d.reader.EventsOf(ids)
	d.recordError(err)
	return events
}

// deletedSecretValues returns the values of the secrets that are deleted.
func (d *draft) deletedSecretValues() []*state.SecretValue {
	gone := func(edit *definitionEdit) bool { return edit != nil && edit.before != nil && edit.after == nil }
	if !slices.ContainsFunc(d.sortedDefinitions(kinds.KindSecret), gone) {
		return nil
	}
	return lists.Filter(d.secretValues(), func(value *state.SecretValue) bool {
		return gone(d.definitions[scoped{Address: kinds.Named(kinds.KindSecret, value.Name)}])
	})
}

func (d *draft) secretValues() []*state.SecretValue {
	values, err := d.reader.SecretValues()
	d.recordError(err)
	return values
}
