package drift

import (
	"fmt"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// batchSize is how many entities are in memory at a time.
const batchSize = 2048

// matcher matches readings with the catalog's entities: which are there, and which have gone.
type matcher struct {
	reader    state.Reader
	env       string
	view      *planner.CatalogView
	states    []*matchedState
	lastSeen  map[string]*state.LastSeen // by entity id
	lastReads map[state.TerraformKey]state.TerraformRead
	seen      map[string]bool // the ids that eachEntity has met
}

// matchedState is a Reading with what a census learns about it.
type matchedState struct {
	*mapping.MappedState
	ignores  []ignoreRules // by rule
	observed int
	withheld map[string]bool
	holds    map[string]presence // by address; built on first need
	mapped   map[[2]string]bool  // by address and entity type; likewise
}

type presence uint8

const (
	absent presence = iota
	present
	unidentified // there, but its name is withheld
)

// match is one observation in its state.
type match struct {
	*matchedState
	*mapping.Observation
	values value.Value
}

func (s match) rule() *mapping.Rule      { return &s.Rules[s.Rule] }
func (s match) ignoreRules() ignoreRules { return s.ignores[s.Rule] }

// compares reports whether a scan compares this property of the entity.
func (s match) compares(entity *state.Entity, property string) bool {
	if !s.rule().Open {
		return true
	}
	_, holdsOrHeld := entity.PropertyMark(property)
	return holdsOrHeld
}

func newMatcher(reader state.Reader, env string, states []*mapping.MappedState) (*matcher, error) {
	c := &matcher{
		reader: reader, env: env,
		lastSeen: map[string]*state.LastSeen{}, seen: map[string]bool{},
	}
	for _, mapped := range states {
		st := &matchedState{MappedState: mapped, withheld: map[string]bool{}}
		for _, rule := range mapped.Rules {
			st.ignores = append(st.ignores, parseIgnore(rule.Ignore))
		}
		for _, observation := range mapped.Nameless {
			st.withheld[mapped.Rules[observation.Rule].EntityType+".name"] = true
		}
		c.states = append(c.states, st)
	}
	for lastSeen, err := range reader.AllLastSeen(env) {
		if err != nil {
			return nil, err
		}
		c.lastSeen[lastSeen.EntityID] = lastSeen
	}
	var err error
	if c.lastReads, err = lastReads(reader, env); err != nil {
		return nil, err
	}
	c.view, err = planner.NewCatalogView(reader, env)
	return c, err
}

func (c *matcher) typeOf(entityType, property string) value.Type {
	if t := c.view.EntityType(entityType); t != nil {
		return t.TypeOf(property)
	}
	return value.Type{}
}

// eachEntity visits each observed entity once, in order, with its sights in the
// order of the states. The entity is nil if the catalog lacks it.
func (c *matcher) eachEntity(visit func(*state.Entity, []match) error) error {
	for groups := range slices.Chunk(c.matchesByEntity(), batchSize) {
		keys := make([]state.EntityKey, len(groups))
		for i, matches := range groups {
			keys[i] = matches[0].KeyOf(matches[0].Observation)
		}
		entities, err := c.reader.EntitiesByKey(c.env, keys)
		if err != nil {
			return err
		}
		for i, matches := range groups {
			matches = slices.Clone(matches) // so that the decoded values go with the batch
			for j := range matches {
				if matches[j].values, err = matches[j].Values(); err != nil {
					return fmt.Errorf("the observation of %s is invalid: %w", matches[j].Address, err)
				}
			}
			if entities[i] != nil {
				c.seen[entities[i].ID] = true
			}
			if err := visit(entities[i], matches); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *matcher) matchesByEntity() [][]match {
	var matches []match
	for _, st := range c.states {
		for i := range st.Observations {
			matches = append(matches, match{matchedState: st, Observation: &st.Observations[i]})
		}
	}
	order := func(a, b match) int { return a.KeyOf(a.Observation).Compare(b.KeyOf(b.Observation)) }
	slices.SortFunc(matches, func(a, b match) int {
		if byEntity := order(a, b); byEntity != 0 {
			return byEntity
		}
		return slices.Index(c.states, a.matchedState) - slices.Index(c.states, b.matchedState)
	})
	var groups [][]match
	for start, end := 0, 0; start < len(matches); start = end {
		for end < len(matches) && order(matches[start], matches[end]) == 0 {
			end++
		}
		groups = append(groups, matches[start:end])
	}
	return groups
}

// missing returns, in order, the entities that their last state no longer holds. Call it after eachEntity.
//
// The catalog remembers for each entity the state and the resource that it was
// last seen in. The entity is missing if no state of this scan maps to it, and
// that same state (same location and lineage) was read whole and shows that it
// is gone: either its resource has left the state, or its own source still has
// a map for its type and no longer maps the resource to it. An entity is never
// missing because of a state that failed, a piped state without a lineage, a
// name that is now sensitive, or another source that does not map its resource.
func (c *matcher) missing() ([]*state.Entity, error) {
	byKey := map[state.TerraformKey][]*matchedState{}
	for _, st := range c.states {
		byKey[st.TerraformKey] = append(byKey[st.TerraformKey], st)
	}
	var ids []string
	for id, lastSeen := range c.lastSeen {
		if !c.seen[id] && len(byKey[lastSeen.TerraformKey]) > 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	entities, err := c.reader.EntitiesByID(ids)
	entities = lists.Filter(entities, func(entity *state.Entity) bool {
		if entity == nil {
			return false
		}
		origin := c.lastSeen[entity.ID].Origin
		return slices.ContainsFunc(byKey[origin.TerraformKey], func(st *matchedState) bool { return st.showsGone(entity, origin) })
	})
	slices.SortFunc(entities, func(a, b *state.Entity) int { return a.Key().Compare(b.Key()) })
	return entities, err
}

// isStateOf reports whether this is the state that a witness came from. A
// state that was made anew at the same place counts; a piped one needs its lineage.
func (st *matchedState) isStateOf(origin state.Origin) bool {
	return st.Failure == nil && st.Tag == origin.Tag && (!st.IsPiped() || st.Lineage == origin.Lineage)
}

// showsGone reports whether this reading shows that an entity which it did not observe
// is gone. Another mapping of the same state shows that only if the resource is.
func (st *matchedState) showsGone(entity *state.Entity, origin state.Origin) bool {
	if st.Failure != nil || st.IsAnonymous() {
		return false
	}
	switch st.presenceOf(origin.ResourceAddress) {
	case absent:
		return true
	case unidentified:
		return false
	default:
		return st.Source == origin.Source &&
			slices.ContainsFunc(st.Rules, func(rule mapping.Rule) bool { return rule.EntityType == entity.Type && !rule.Implied }) &&
			(st.Source != "" || entity.Name != origin.ResourceAddress && st.mapsTo(origin.ResourceAddress, entity.Type))
	}
}

// mapsTo tells apart one-off mappings, which have no source's name to go by.
func (st *matchedState) mapsTo(address, entityType string) bool {
	if st.mapped == nil {
		st.mapped = make(map[[2]string]bool, len(st.Observations))
		for i := range st.Observations {
			st.mapped[[2]string{st.Observations[i].Address, st.Rules[st.Observations[i].Rule].EntityType}] = true
		}
	}
	return st.mapped[[2]string{address, entityType}]
}

// isUnmapped reports whether an entity's resource is still in its state, and only outside these readings' maps.
func (c *matcher) isUnmapped(entity *state.Entity) bool {
	lastSeen := c.lastSeen[entity.ID]
	return lastSeen != nil && !c.seen[entity.ID] && slices.ContainsFunc(c.states, func(st *matchedState) bool {
		return st.TerraformKey == lastSeen.TerraformKey && st.presenceOf(lastSeen.ResourceAddress) != absent && !st.showsGone(entity, lastSeen.Origin)
	})
}

func (st *matchedState) presenceOf(address string) presence {
	if st.holds == nil {
		st.holds = make(map[string]presence, len(st.Observations)+len(st.Unmapped))
		for i := range st.Observations {
			st.holds[st.Observations[i].Address] = present
		}
		for _, address := range st.Unmapped {
			st.holds[address] = present
		}
		for i := range st.Nameless {
			st.holds[st.Nameless[i].Address] = unidentified
		}
	}
	return st.holds[address]
}

func (c *matcher) serialWarning(st *matchedState) *kinds.Finding {
	last := c.lastReads[st.TerraformKey].Serial
	if st.Serial == nil || *st.Serial >= last || st.IsAnonymous() {
		return nil
	}
	return new(kinds.Warningf(kinds.CodeSerialDecreased, "State is older than before",
		"%s has serial %d, and had %d when it was last read. It may be an old copy; check that it is the state you mean.",
		mapping.LocationOf(st.Tag), *st.Serial, last))
}
