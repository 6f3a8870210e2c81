package drift

import (
	"fmt"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/planner"
	"terrantula/state"
)

// batchSize is how many entities are in memory at a time.
const batchSize = 2048

// census matches readings with the catalog's entities: which are there, and which have gone.
type census struct {
	reader    state.Reader
	env       string
	view      *planner.CatalogView
	states    []*readState
	sightings map[string]*state.LastSeen // by entity id
	lastReads map[state.TerraformKey]state.TerraformRead
	seen      map[string]bool // the ids that eachEntity has met
}

// readState is a Reading with what a census learns about it.
type readState struct {
	*MappedState
	ignores  []ignored // by rule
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

// sight is one observation in its state.
type sight struct {
	*readState
	*Observation
	values value.Value
}

func (s sight) rule() *Rule      { return &s.Rules[s.Rule] }
func (s sight) ignored() ignored { return s.ignores[s.Rule] }

// concerns reports whether a scan compares this property of the entity.
func (s sight) concerns(entity *state.Entity, property string) bool {
	if !s.rule().Open {
		return true
	}
	_, holdsOrHeld := entity.OfProperty(property)
	return holdsOrHeld
}

func newCensus(reader state.Reader, env string, readings []*MappedState) (*census, error) {
	c := &census{
		reader: reader, env: env,
		sightings: map[string]*state.LastSeen{}, seen: map[string]bool{},
	}
	for _, reading := range readings {
		st := &readState{MappedState: reading, withheld: map[string]bool{}}
		for _, rule := range reading.Rules {
			st.ignores = append(st.ignores, parseIgnore(rule.Ignore))
		}
		for _, observation := range reading.Nameless {
			st.withheld[reading.Rules[observation.Rule].EntityType+".name"] = true
		}
		c.states = append(c.states, st)
	}
	for lastSeen, err := range reader.AllLastSeen(env) {
		if err != nil {
			return nil, err
		}
		c.sightings[lastSeen.EntityID] = lastSeen
	}
	var err error
	if c.lastReads, err = lastReads(reader, env); err != nil {
		return nil, err
	}
	c.view, err = planner.NewCatalogView(reader, env)
	return c, err
}

func (c *census) typeOf(entityType, property string) value.Type {
	if t := c.view.EntityType(entityType); t != nil {
		return t.TypeOf(property)
	}
	return value.Type{}
}

// eachEntity visits each observed entity once, in order, with its sights in the
// order of the states. The entity is nil if the catalog lacks it.
func (c *census) eachEntity(visit func(*state.Entity, []sight) error) error {
	for groups := range slices.Chunk(c.sightsByEntity(), batchSize) {
		keys := make([]state.EntityKey, len(groups))
		for i, sights := range groups {
			keys[i] = sights[0].keyOf(sights[0].Observation)
		}
		entities, err := c.reader.EntitiesByKey(c.env, keys)
		if err != nil {
			return err
		}
		for i, sights := range groups {
			sights = slices.Clone(sights) // so that the decoded values go with the batch
			for j := range sights {
				if sights[j].values, err = sights[j].properties(); err != nil {
					return fmt.Errorf("the observation of %s is invalid: %w", sights[j].Address, err)
				}
			}
			if entities[i] != nil {
				c.seen[entities[i].ID] = true
			}
			if err := visit(entities[i], sights); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *census) sightsByEntity() [][]sight {
	var sights []sight
	for _, st := range c.states {
		for i := range st.Observations {
			sights = append(sights, sight{readState: st, Observation: &st.Observations[i]})
		}
	}
	order := func(a, b sight) int { return a.keyOf(a.Observation).Compare(b.keyOf(b.Observation)) }
	slices.SortFunc(sights, func(a, b sight) int {
		if byEntity := order(a, b); byEntity != 0 {
			return byEntity
		}
		return slices.Index(c.states, a.readState) - slices.Index(c.states, b.readState)
	})
	var groups [][]sight
	for start, end := 0, 0; start < len(sights); start = end {
		for end < len(sights) && order(sights[start], sights[end]) == 0 {
			end++
		}
		groups = append(groups, sights[start:end])
	}
	return groups
}

// missing returns, in order, the entities that their last state no longer holds.
// It follows eachEntity.
func (c *census) missing() ([]*state.Entity, error) {
	byKey := map[state.TerraformKey][]*readState{}
	for _, st := range c.states {
		byKey[st.TerraformKey] = append(byKey[st.TerraformKey], st)
	}
	var ids []string
	for id, lastSeen := range c.sightings {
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
		origin := c.sightings[entity.ID].Origin
		return slices.ContainsFunc(byKey[origin.TerraformKey], func(st *readState) bool { return st.lacks(entity, origin) })
	})
	slices.SortFunc(entities, func(a, b *state.Entity) int { return a.Key().Compare(b.Key()) })
	return entities, err
}

// isOwnSourceOf reports whether this is the state that a witness came from. A
// state that was made anew at the same place counts; a piped one needs its lineage.
func (st *readState) isOwnSourceOf(origin state.Origin) bool {
	return st.Failure == nil && st.Tag == origin.Tag && (!st.isPiped() || st.Lineage == origin.Lineage)
}

// lacks reports whether this reading shows that an entity which it did not observe
// is gone. Another mapping of the same state shows that only if the resource is.
func (st *readState) lacks(entity *state.Entity, origin state.Origin) bool {
	if st.Failure != nil || st.isAnonymous() {
		return false
	}
	switch st.presenceOf(origin.ResourceAddress) {
	case absent:
		return true
	case unidentified:
		return false
	default:
		return st.Source == origin.Source &&
			slices.ContainsFunc(st.Rules, func(rule Rule) bool { return rule.EntityType == entity.Type && !rule.Implied }) &&
			(st.Source != "" || entity.Name != origin.ResourceAddress && st.mapsTo(origin.ResourceAddress, entity.Type))
	}
}

// mapsTo tells apart one-off mappings, which have no source's name to go by.
func (st *readState) mapsTo(address, entityType string) bool {
	if st.mapped == nil {
		st.mapped = make(map[[2]string]bool, len(st.Observations))
		for i := range st.Observations {
			st.mapped[[2]string{st.Observations[i].Address, st.Rules[st.Observations[i].Rule].EntityType}] = true
		}
	}
	return st.mapped[[2]string{address, entityType}]
}

// overlooks reports whether an entity's resource is still in its state, and only outside these readings' maps.
func (c *census) overlooks(entity *state.Entity) bool {
	lastSeen := c.sightings[entity.ID]
	return lastSeen != nil && !c.seen[entity.ID] && slices.ContainsFunc(c.states, func(st *readState) bool {
		return st.TerraformKey == lastSeen.TerraformKey && st.presenceOf(lastSeen.ResourceAddress) != absent && !st.lacks(entity, lastSeen.Origin)
	})
}

func (st *readState) presenceOf(address string) presence {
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

func (c *census) serialWarning(st *readState) *kinds.Finding {
	last := c.lastReads[st.TerraformKey].Serial
	if st.Serial == nil || *st.Serial >= last || st.isAnonymous() {
		return nil
	}
	return new(kinds.Warningf(kinds.CodeSerialDecreased, "State is older than before",
		"%s has serial %d, and had %d when it was last read. It may be an old copy; check that it is the state you mean.",
		strings.TrimPrefix(st.Tag, tagPrefix), *st.Serial, last))
}
