package drift

import (
	"cmp"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Accept writes the actual values of events into the catalog, through the planner and as one revision.
// The planner judges the end result, so two tenants can swap full clusters.
type Accept struct {
	Project   state.ProjectKey
	Env       string
	Selection Selection
	Force     bool // record the values even if that exceeds a limit
}

// Acceptance is the result of accepting events.
type Acceptance struct {
	Events []Event `json:"events"`
	// Declared lists the accepted properties that a blueprint declares, and that its next apply would undo.
	Declared []AcceptedProperty `json:"declared"`
	// DeclaredRelationships is the same for edges.
	DeclaredRelationships []AcceptedTargets `json:"declaredRelationships"`
	Findings              kinds.Findings    `json:"findings"` // the limits that force exceeded
}

// AcceptedProperty is a property whose value in the catalog came from an accept.
type AcceptedProperty struct {
	Entity   kinds.Address `json:"address"`
	Property string        `json:"property"`
	Value    value.Value   `json:"value"`
	Event    string        `json:"eventId"`
}

// AcceptedTargets are the entities that an accept made an entity point to.
type AcceptedTargets struct {
	Entity           kinds.Address `json:"address"`
	RelationshipType string        `json:"relationshipType"`
	To               []string      `json:"to"`
	Event            string        `json:"eventId"`
}

// Apply accepts all of the selected events, or none.
func (job Accept) Apply(tx state.Tx, stamp planner.Stamp) (*Acceptance, error) {
	acceptance := &Acceptance{}
	var err error
	acceptance.Events, err = job.Selection.change(tx, job.Env, state.Open, stamp.Now, func(events []*state.Event) error {
		view, err := planner.NewCatalogView(tx, job.Env)
		if err != nil {
			return err
		}
		patch, err := newAcceptPatch(tx, job.Env, view, events)
		if err != nil || patch.outOfDate != nil {
			return cmp.Or(err, patch.outOfDate)
		}
		input := patch.input(job.Force)
		input.Project = job.Project
		plan, err := planner.Apply(tx, input, stamp)
		if err != nil {
			return err
		}
		if !plan.Applied {
			return acceptRefusal(plan)
		}
		for _, declared := range patch.declared {
			acceptance.Declared = append(acceptance.Declared, *declared)
		}
		acceptance.DeclaredRelationships = patch.declaredTargets
		acceptance.Findings = violationWarnings(plan)
		for _, event := range events {
			resolveEvent(event, state.Accepted, stamp.Actor, stamp.Now)
		}
		return nil
	})
	return acceptance, err
}

func acceptRefusal(plan *planner.Plan) error {
	if len(plan.Failed) == 0 {
		return kinds.Refuse(kinds.Invalid, "nothing was accepted. %s", plan.Findings)
	}
	failed := plan.Failed[0].Address
	if failed.Kind != kinds.KindRelationship {
		return kinds.Refuse(kinds.Invalid, "nothing was accepted, because %s cannot take the value. %s", failed, plan.Findings)
	}
	hint := ""
	if slices.ContainsFunc(plan.Findings, func(f kinds.Finding) bool { return f.Code == kinds.CodeUnknownReference }) {
		hint = ` If a state has the target, "terrantula drift adopt" creates it.`
	}
	return kinds.Refuse(kinds.Invalid, "nothing was accepted, because %s is not possible. %s%s", failed, plan.Findings, hint)
}

// acceptPatch is the request that accepts some events.
type acceptPatch struct {
	env      string
	accepted map[patchedKey]*AcceptedProperty
	edges    []*kinds.Relationship
	removed  []kinds.Address
	// eventIDs has the event behind each value: by entity and provenance key, or by an edge's address alone.
	eventIDs map[patchedKey]string

	declared        []*AcceptedProperty
	declaredTargets []AcceptedTargets
	// outOfDate is set if the catalog has changed since one of the events was scanned. That event is left out.
	outOfDate error
}

type patchedKey struct {
	item kinds.Address
	key  string
}

func newAcceptPatch(reader state.Reader, env string, view *planner.CatalogView, events []*state.Event) (*acceptPatch, error) {
	p := &acceptPatch{env: env, accepted: map[patchedKey]*AcceptedProperty{}, eventIDs: map[patchedKey]string{}}
	targetNames := map[string]string{}
	for batch := range slices.Chunk(events, batchSize) {
		entities, err := entitiesOf(reader, batch)
		if err != nil {
			return p, err
		}
		byRelationshipType := map[string][]int{}
		for i, event := range batch {
			if fieldOf(event).isRelationship {
				byRelationshipType[event.Field] = append(byRelationshipType[event.Field], i)
			} else {
				p.addProperty(event, entities[i], view.EntityType(entities[i].Type).TypeOf(event.Field))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(byRelationshipType)) {
			t, ids := view.RelationshipType(name), []string(nil)
			if t == nil {
				p.outOfDate = cmp.Or(p.outOfDate, errNoRelationshipType(name))
				continue
			}
			for _, i := range byRelationshipType[name] {
				ids = append(ids, entities[i].ID)
			}
			edges, err := loadEdges(reader, env, t, ids, targetNames)
			if err != nil {
				return p, err
			}
			for _, i := range byRelationshipType[name] {
				p.addTargets(batch[i], entities[i], t, edges[entities[i].ID])
			}
		}
	}
	return p, nil
}

func (p *acceptPatch) noteOutOfDate(event *state.Event, entity *state.Entity, now value.Value) {
	p.outOfDate = cmp.Or(p.outOfDate, kinds.Refuse(kinds.Conflict,
		"event %s is out of date: %s of %s was %s when it was scanned, and is now %s; scan again",
		words.ShortID(event.ID), words.Quote(fieldOf(event).path()), entity.Address(),
		value.Brief(event.CatalogValue), value.Brief(now)))
}

func (p *acceptPatch) addProperty(event *state.Event, entity *state.Entity, t value.Type) {
	held, rules := entity.Properties.Get(event.Field), comparerOf(event, t)
	// The event lacks the withheld parts, and accepting another may have updated the repeated tags.
	isUnchanged := t.Same(held, event.CatalogValue) || len(event.Excluded) > 0 && !rules.differs(held, event.CatalogValue)
	if !isUnchanged {
		p.noteOutOfDate(event, entity, rules.ignore.remove(t, held))
		return
	}
	p.change(event, entity, event.Field, func(current value.Value) value.Value {
		return rules.accepted(event.ActualValue, current)
	})
	for property, tags := range event.AlsoSets.Members() {
		p.change(event, entity, property, func(current value.Value) value.Value {
			for key, tag := range tags.Members() {
				current = current.With(key, tag)
			}
			return current.OrEmptyObject()
		})
	}
}

// change edits a property's value as earlier events have left it.
func (p *acceptPatch) change(event *state.Event, entity *state.Entity, property string, edit func(value.Value) value.Value) {
	key := patchedKey{entity.Address(), state.PropertyPrefix + property}
	accepted := p.accepted[key]
	if accepted == nil {
		accepted = &AcceptedProperty{Entity: key.item, Property: property, Value: entity.Properties.Get(property)}
		p.accepted[key] = accepted
		if mark, _ := entity.PropertyMark(property); mark.Declared {
			p.declared = append(p.declared, accepted)
		}
	}
	accepted.Value, accepted.Event = edit(accepted.Value), event.ID
	p.eventIDs[key] = event.ID
}

func (p *acceptPatch) addTargets(event *state.Event, entity *state.Entity, t *kinds.RelationshipType, current []edge) {
	if held := targetsOf(current); !held.Equal(event.CatalogValue) {
		p.noteOutOfDate(event, entity, held)
		return
	}
	targets := event.ActualValue.Texts()
	added, removed := retarget(t, entity.Key(), current, targets)
	for _, relationship := range added {
		p.edges = append(p.edges, relationship)
		p.eventIDs[patchedKey{item: relationship.Address()}] = event.ID
	}
	for _, e := range removed {
		p.removed = append(p.removed, e.address(entity.Name))
		p.eventIDs[patchedKey{item: e.address(entity.Name)}] = event.ID
	}
	// An earlier accept may have removed the declared edge already.
	removesDeclared := slices.ContainsFunc(removed, func(e edge) bool { return e.IsDeclared() })
	if removesDeclared || len(entity.RemovedEdgeKeys(t.Name)) > 0 {
		p.declaredTargets = append(p.declaredTargets, AcceptedTargets{entity.Address(), t.Name, targets, event.ID})
	}
}

func (p *acceptPatch) input(exceedLimits bool) planner.Input {
	request := &kinds.Request{Atomic: true}
	properties := map[kinds.Address][]value.Member{}
	for _, one := range p.accepted {
		properties[one.Entity] = append(properties[one.Entity], value.Member{Key: one.Property, Value: one.Value})
	}
	for address, members := range properties {
		item := &kinds.Entity{Type: address.Type, Name: address.Name, Properties: value.Object(members...)}
		request.Items = append(request.Items, kinds.Declaration{Item: item})
	}
	for _, relationship := range p.edges {
		request.Items = append(request.Items, kinds.Declaration{Item: relationship})
	}
	eventOf := func(address kinds.Address, key string) string {
		if address.Kind == kinds.KindRelationship {
			key = ""
		}
		return p.eventIDs[patchedKey{address, key}]
	}
	return planner.Input{
		Request: request, Env: p.env, Patch: &planner.Patch{By: state.ByAccept, Ref: eventOf},
		Destroy: p.removed, DestroyCause: planner.Replace, AllowViolations: exceedLimits,
	}
}
