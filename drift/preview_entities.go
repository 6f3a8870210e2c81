package drift

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/tfstate"
	"terrantula/state"
)

// previewer is one preview. It has a matcher for the state before the plan, and one for the state after it.
type previewer struct {
	*Preview
	job           PreviewPlan
	before, after *matcher
	// undecided has the addresses, before the plan, of the resources whose entity afterwards is unknown or sensitive.
	undecided map[string]bool
	renamedTo map[state.EntityKey]state.EntityKey
	patch     *previewPatch
	runs      map[string]*runInScan        // the unfinished ones, by the id of their entity
	deleting  map[kinds.Address]*runInScan // those whose entity the plan destroys, as they are meant to
}

// plannedEntity is an entity whose observations the plan changes.
type plannedEntity struct {
	key           state.EntityKey // after the plan
	before, after *trackedEntity
	lastSeen      *state.LastSeen // may be nil
	events        []*state.Event  // only if a data source gives the entity, or it has an unfinished run
}

func newPreviewer(reader state.Reader, job PreviewPlan, preview *Preview) (p *previewer, err error) {
	plan := job.Plan
	p = &previewer{
		Preview: preview, job: job, undecided: map[string]bool{}, renamedTo: map[state.EntityKey]state.EntityKey{},
		patch: newPreviewPatch(), deleting: map[kinds.Address]*runInScan{},
	}
	if p.before, err = newUntrackedMatcher(reader, job.Env, plan.Side(&plan.Before)); err != nil {
		return nil, err
	}
	if p.after, err = newUntrackedMatcher(reader, job.Env, plan.Side(&plan.After)); err != nil {
		return nil, err
	}
	if p.runs, _, err = p.after.unfinishedRuns(); err != nil {
		return nil, err
	}
	if !p.after.sources[0].isDeclared {
		return nil, kinds.Refuse(kinds.NotFound,
			"this environment has no drift source %s", words.Quote(plan.Source.Name))
	}
	if failures := slices.Concat(p.after.sources[0].failures(), p.before.sources[0].failures()); len(failures) > 0 {
		p.Findings = append(p.Findings, *failures[0])
	}
	p.Findings = append(p.Findings, plan.Source.Warnings...)
	if len(plan.Before.Observations)+len(plan.After.Observations)+len(plan.After.Nameless) == 0 {
		p.Findings = append(p.Findings, kinds.Warningf(kinds.CodeNoMatch, "Nothing to compare",
			"No map of drift source %s gives an entity, before or after the plan. "+
				"Check that the plan is for that source.",
			words.Quote(plan.Source.Name)))
	}
	p.noteUndecided()
	return p, nil
}

// addressBefore returns the address that a resource has before the plan.
func (p *previewer) addressBefore(address string) string {
	if previous, isMoved := p.job.Plan.Moved[address]; isMoved {
		return previous
	}
	return address
}

func (p *previewer) noteUndecided() {
	unknown := map[string][]string{} // resource addresses, by the part of the map
	for _, observation := range p.job.Plan.After.Nameless {
		p.undecided[p.addressBefore(observation.Address)] = true
		for _, part := range observation.Unknown {
			unknown[part] = append(unknown[part], observation.Address)
		}
	}
	for _, part := range slices.Sorted(maps.Keys(unknown)) {
		p.Findings = append(p.Findings, kinds.Warningf(kinds.CodeUnknownEntity, "Entity is known only after apply",
			"The map's %s is not known yet for %s. What the plan does there is left out; scan after the apply.",
			words.Quote(part), words.List(slices.Compact(unknown[part]), 5)))
	}
}

// groupPair has the observations of one entity before and after the plan. One side may be empty.
type groupPair struct{ before, after []match }

// changedGroups pairs the groups of the two states, and leaves out those that the plan does not change.
func (p *previewer) changedGroups() (changed []groupPair) {
	before, after := p.before.groups, p.after.groups
	for len(before)+len(after) > 0 {
		order := len(after) - len(before)
		if len(before) > 0 && len(after) > 0 {
			order = before[0][0].key().Compare(after[0][0].key())
		}
		var pair groupPair
		if order <= 0 {
			pair.before, before = before[0], before[1:]
		}
		if order >= 0 {
			pair.after, after = after[0], after[1:]
		}
		if !slices.EqualFunc(pair.before, pair.after, isUnchanged) {
			changed = append(changed, pair)
		}
	}
	return changed
}

func isUnchanged(before, after match) bool {
	return before.rule().Map == after.rule().Map && len(after.Unknown) == 0 && !isDataSource(after) &&
		bytes.Equal(before.Properties, after.Properties) && bytes.Equal(before.Relationships, after.Relationships)
}

func isDataSource(m match) bool {
	return strings.HasPrefix(tfstate.LabelOf(m.Address), kinds.DataMapPrefix)
}

func (p *previewer) compare() error {
	var created, destroyed []*plannedEntity
	for pairs := range slices.Chunk(p.changedGroups(), batchSize) {
		batch, err := p.load(pairs)
		if err != nil {
			return err
		}
		for _, entity := range batch {
			switch before, after := entity.before, entity.after; {
			case after.stored == nil && before.observed == 0:
				created = append(created, entity)
			case after.stored == nil: // it is unmanaged already
			case after.observed == 0 && slices.ContainsFunc(before.matches, p.isUndecided):
			case after.observed == 0 && len(after.unchecked) == 0:
				destroyed = append(destroyed, entity)
			default:
				p.compareFields(entity)
			}
		}
	}
	if err := p.findRenames(destroyed, created); err != nil {
		return err
	}
	for _, entity := range created {
		if entity.after.stored == nil {
			p.create(entity)
		}
	}
	for _, entity := range destroyed {
		if _, isRenamed := p.renamedTo[entity.key]; !isRenamed {
			p.destroy(entity.before)
		}
	}
	slices.SortStableFunc(p.Changes, func(a, b PlannedChange) int { return a.Address.Compare(b.Address) })
	return nil
}

// reportRuns lists the runs whose work the plan does, and takes the entities that they delete out of Destroyed.
func (p *previewer) reportRuns() {
	p.Destroyed = slices.DeleteFunc(p.Destroyed, func(address kinds.Address) bool { return p.deleting[address] != nil })
	for _, run := range p.runs {
		address := kinds.EntityAddress(run.EntityType, run.EntityName)
		if len(run.changing) > 0 || p.deleting[address] != nil {
			p.Runs = append(p.Runs, PlannedRun{run.ID, run.Action, address, run.changing})
		}
	}
	slices.SortFunc(p.Runs, func(a, b PlannedRun) int { return a.Address.Compare(b.Address) })
}

func (p *previewer) isUndecided(before match) bool { return p.undecided[before.Address] }

// load reads what the catalog has of some entities.
func (p *previewer) load(pairs []groupPair) ([]*plannedEntity, error) {
	keys := make([]state.EntityKey, len(pairs))
	for i, pair := range pairs {
		keys[i] = slices.Concat(pair.after, pair.before)[0].key()
	}
	stored, err := p.after.reader.EntitiesByKey(p.job.Env, keys)
	if err != nil {
		return nil, err
	}
	batch := make([]*plannedEntity, len(pairs))
	for i, pair := range pairs {
		before, err := decoded(pair.before)
		if err != nil {
			return nil, err
		}
		after, err := decoded(pair.after)
		if err != nil {
			return nil, err
		}
		batch[i] = &plannedEntity{
			key:    keys[i],
			before: &trackedEntity{key: keys[i], stored: stored[i], matches: before, observed: len(before)},
			after:  &trackedEntity{key: keys[i], stored: stored[i], matches: after, observed: len(after)},
		}
	}
	return batch, p.complete(batch)
}

// complete adds the origins, events and edges of the stored entities in a batch.
func (p *previewer) complete(batch []*plannedEntity) error {
	var ids, needEvents []string
	byID := map[string]*plannedEntity{}
	for _, entity := range batch {
		if stored := entity.after.stored; stored != nil {
			ids, byID[stored.ID] = append(ids, stored.ID), entity
			if slices.ContainsFunc(entity.before.matches, isDataSource) || p.runs[stored.ID] != nil {
				needEvents = append(needEvents, stored.ID)
			}
		}
	}
	lastSeen, err := p.after.reader.LastSeenOf(p.job.Env, ids)
	if err != nil {
		return err
	}
	events, err := p.after.reader.EventsOf(needEvents)
	if err != nil {
		return err
	}
	for _, event := range events {
		byID[event.EntityID].events = append(byID[event.EntityID].events, event)
	}
	var sides []*trackedEntity
	for i, id := range ids {
		entity := byID[id]
		entity.lastSeen = lastSeen[i]
		p.track(entity)
		sides = append(sides, p.withAllRelationships(entity))
	}
	if err := p.after.loadObservedEdges(sides); err != nil {
		return err
	}
	for i, id := range ids {
		byID[id].before.edges, byID[id].after.edges = sides[i].edges, sides[i].edges
	}
	return nil
}

// withAllRelationships returns a stand-in for an entity that observes every relationship type that either side gives
// or leaves unknown, so that its edges are read once.
func (p *previewer) withAllRelationships(entity *plannedEntity) *trackedEntity {
	all := slices.Concat(entity.before.matches, entity.after.matches)
	for _, f := range p.unknownFields(entity.after) {
		if f.isRelationship {
			all = append(all, match{targets: value.Object(value.Member{Key: f.name})})
		}
	}
	return &trackedEntity{stored: entity.after.stored, matches: all}
}

// track works out which other states hold an entity, and observes as null the fields of the resources that are gone
// on either side, as a scan would.
func (p *previewer) track(entity *plannedEntity) {
	before, after := entity.before, entity.after
	var elsewhere, goneBefore, goneAfter []state.EntityOrigin
	if entity.lastSeen != nil {
		for _, origin := range entity.lastSeen.Origins() {
			isOwn := origin.Source == p.job.Plan.Source.Name
			switch {
			case isOwn && usesMap(before.matches, origin.Map):
			case isOwn && usesMap(after.matches, origin.Map):
				goneBefore = append(goneBefore, origin)
			case origin.Status == state.Holds && p.isElsewhere(origin, before):
				elsewhere = append(elsewhere, origin)
			}
		}
	}
	for _, one := range before.matches {
		if !usesMap(after.matches, one.rule().Map) && !p.isUndecided(one) {
			goneAfter = append(goneAfter, state.EntityOrigin{
				Origin: one.origin(), Map: one.rule().Map, Fields: one.fieldPaths(),
			})
		}
	}
	before.unchecked, after.unchecked = elsewhere, elsewhere
	if before.observed+len(elsewhere) > 0 {
		p.before.addNullMatches(before, goneBefore)
	}
	if after.observed+len(elsewhere) > 0 {
		p.after.addNullMatches(after, goneAfter)
	}
}

func usesMap(matches []match, id string) bool {
	return slices.ContainsFunc(matches, func(one match) bool { return one.rule().Map == id })
}

// isElsewhere reports whether an origin, whose map gives nothing for the entity here, is outside the planned state.
func (p *previewer) isElsewhere(origin state.EntityOrigin, before *trackedEntity) bool {
	from := p.before.sources[0]
	if origin.Source == from.Name {
		return origin.Tag != p.job.Plan.Before.Tag
	}
	// Another source may map the same resource.
	isSameResource := from.covers(origin.Tag) && slices.ContainsFunc(before.matches, func(one match) bool {
		return one.Address == origin.ResourceAddress
	})
	return p.before.declared[origin.Source] != nil && !isSameResource
}

// findRenames pairs destroyed with created entities that have the same resource. As in a scan, it is no rename if an
// entity's resources go to several others, or come from several. A renamed entity is then compared like any other.
func (p *previewer) findRenames(destroyed, created []*plannedEntity) error {
	type identity struct{ entityType, id, address string }
	owners := map[identity]*plannedEntity{}
	for _, entity := range destroyed {
		for _, one := range entity.before.matches {
			if !hasForEach(one) {
				owners[identity{entityType: entity.key.Type, address: one.Address}] = entity
			}
			if one.ID != "" {
				owners[identity{entityType: entity.key.Type, id: one.ID}] = entity
			}
		}
	}
	partners := map[*plannedEntity][]*plannedEntity{}
	for _, entity := range created {
		for _, one := range entity.after.matches {
			for _, key := range []identity{
				{entityType: entity.key.Type, id: one.ID},
				{entityType: entity.key.Type, address: p.job.Plan.Moved[one.Address]},
			} {
				if old := owners[key]; old != nil && !slices.Contains(partners[entity], old) {
					partners[entity], partners[old] = append(partners[entity], old), append(partners[old], entity)
				}
			}
		}
	}
	var renamed []*plannedEntity
	for _, entity := range created {
		if len(partners[entity]) != 1 || len(partners[partners[entity][0]]) != 1 {
			continue
		}
		old := partners[entity][0]
		p.Renamed = append(p.Renamed, Rename{old.key.Address(), entity.key.Address()})
		p.renamedTo[old.key] = entity.key
		entity.before, entity.after.stored = old.before, old.before.stored
		entity.before.matches = entity.before.matches[:entity.before.observed]
		renamed = append(renamed, entity)
	}
	if err := p.complete(renamed); err != nil {
		return err
	}
	for _, entity := range renamed {
		p.compareFields(entity)
	}
	return nil
}

// hasForEach reports whether a match's map gives several entities for one resource.
func hasForEach(one match) bool {
	spec := one.source.spec
	i := findMap(spec, one.rule().Map, one.key().Type)
	return i >= 0 && spec.MapsOrDefault()[i].ForEach != ""
}
