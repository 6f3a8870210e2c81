package drift

import (
	"cmp"
	"fmt"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// batchSize is how many entities are in memory at a time.
const batchSize = 2048

// matcher pairs what was observed in the states with the catalog's entities. Scans and imports share it.
type matcher struct {
	reader   state.Reader
	env      string
	view     *planner.CatalogView
	declared map[string]*mapping.Source // all sources of the environment, by name

	named map[string][]field // from namedFields

	sources      []*scannedSource
	sourceByName map[string]*scannedSource
	states       []*scannedState
	byTag        map[string][]*scannedState
	// isComplete says that every declared source was read from its own locations, apart from
	// those that a server leaves to clients. Such a scan reports on the whole environment.
	isComplete bool

	lastSeen  map[string]*state.LastSeen // by entity id
	lastReads map[state.TerraformKey]state.TerraformRead
	listings  *listings

	groups      [][]match // one for each observed entity, in the order of their keys
	ambiguities []*ambiguity
	targetNames map[string]string // of entities that edges point to, by id

	// eachEntity fills these in, in the order of the entities' keys.
	unmanaged [][]match
	missing   []*trackedEntity
	unwatched []kinds.Address

	// storedSecrets has pointers to the withheld properties, and parts of them, that the catalog holds a value for.
	storedSecrets map[kinds.Address][]string
}

// match is one observation of an entity, in its state.
type match struct {
	*scannedState
	*mapping.Observation
	// These are decoded only while the entity is compared.
	properties, targets value.Value
}

func (m *match) rule() *mapping.Rule  { return &m.Rules[m.Rule] }
func (m *match) key() state.EntityKey { return m.KeyOf(m.Observation) }
func (m *match) origin() state.Origin { return m.OriginOf(m.Observation) }

// trackedEntity is an entity with all that the scan knows of it.
type trackedEntity struct {
	key    state.EntityKey
	stored *state.Entity // nil if the catalog lacks it
	// matches are in the order of the states. The first `observed` of them are real.
	// The rest stand for resources that have left, and give null for their fields.
	matches  []match
	observed int
	tracking
	edges map[string][]edge // those that count, for each relationship type that was observed
}

func newMatcher(reader state.Reader, env string, read *mapping.Result) (*matcher, error) {
	m, err := newUntrackedMatcher(reader, env, read)
	if err != nil {
		return nil, err
	}
	m.listings = newListings(m.sources)
	for lastSeen, err := range reader.AllLastSeen(env) {
		if err != nil {
			return nil, err
		}
		m.lastSeen[lastSeen.EntityID] = lastSeen
	}
	m.lastReads, err = lastReads(reader, env)
	return m, err
}

// newUntrackedMatcher returns a matcher that can compare fields, but does not know where entities were last seen.
func newUntrackedMatcher(reader state.Reader, env string, read *mapping.Result) (*matcher, error) {
	view, err := planner.NewCatalogView(reader, env)
	if err != nil {
		return nil, err
	}
	m := &matcher{
		reader: reader, env: env, view: view, declared: map[string]*mapping.Source{},
		byTag: map[string][]*scannedState{}, lastSeen: map[string]*state.LastSeen{}, targetNames: map[string]string{},
		storedSecrets: map[kinds.Address][]string{},
	}
	for _, declared := range declaredSources(view) {
		m.declared[declared.Name] = &declared
	}
	m.named = m.namedFields()
	if read.Sources == nil {
		if read, err = upgradeResult(read, m.declared); err != nil {
			return nil, err
		}
	}
	m.addSources(read)
	return m, m.groupMatches()
}

func (m *matcher) addSources(read *mapping.Result) {
	m.isComplete, m.sourceByName = true, map[string]*scannedSource{}
	for _, sourceRead := range read.Sources {
		scanned := &scannedSource{
			SourceRead: sourceRead, covered: map[string]bool{},
			normalizers: map[int]map[string]mapping.Normalizer{}, failedNormalizers: map[string]bool{},
		}
		scanned.spec, scanned.isDeclared = m.declared[sourceRead.Name]
		if !scanned.isDeclared {
			scanned.spec = oneOffSpec(sourceRead)
		}
		m.sources = append(m.sources, scanned)
		m.sourceByName[scanned.Name] = cmp.Or(m.sourceByName[scanned.Name], scanned)
		m.isComplete = m.isComplete && scanned.readsDeclaredLocations()
	}
	for _, declared := range m.declared {
		if m.scanned(declared.Name) == nil && declared.ScannedBy != kinds.ScannedByClient {
			m.isComplete = false
		}
	}
	for i, mapped := range read.States {
		from := m.scanned(mapped.Source)
		st := newScannedState(*mapped, from, i)
		from.states = append(from.states, st)
		m.states = append(m.states, st)
		m.byTag[st.Tag] = append(m.byTag[st.Tag], st)
	}
}

// scanned returns the source with this name if it was read, or else nil.
func (m *matcher) scanned(name string) *scannedSource {
	return m.sourceByName[name]
}

// groupMatches sorts the observations by entity. It leaves out the states whose maps contradict each other.
func (m *matcher) groupMatches() error {
	m.groups = groupByEntity(m.states)
	anyFailed, err := m.failConflictingStates()
	if anyFailed {
		m.groups = groupByEntity(m.states)
	}
	m.ambiguities = findAmbiguities(m.groups)
	return err
}

func groupByEntity(states []*scannedState) [][]match {
	count := 0
	for _, st := range states {
		count += len(st.Observations)
	}
	matches := make([]match, 0, count)
	for _, st := range states {
		for i := range st.Observations {
			matches = append(matches, match{scannedState: st, Observation: &st.Observations[i]})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		if order := a.key().Compare(b.key()); order != 0 {
			return order
		}
		return cmp.Or(a.position-b.position, a.Rule-b.Rule)
	})
	var groups [][]match
	for start, end := 0, 0; start < len(matches); start = end {
		for end < len(matches) && matches[start].key() == matches[end].key() {
			end++
		}
		groups = append(groups, matches[start:end])
	}
	return groups
}

// decoded returns a copy of the matches with their values. The copy is dropped after use, which bounds memory.
func decoded(matches []match) ([]match, error) {
	matches = slices.Clone(matches)
	for i := range matches {
		var err error
		matches[i].properties, matches[i].targets, err = matches[i].Decode()
		if err != nil {
			return nil, fmt.Errorf("the observation of %s is invalid: %w", matches[i].Address, err)
		}
	}
	return matches, nil
}

// eachEntity visits every entity that was observed, in order. It then visits the
// other stored entities that the scan may have news of, and those with the ids in also.
func (m *matcher) eachEntity(also []string, visit func(*trackedEntity)) error {
	visited := make(map[string]bool, len(m.groups))
	for groups := range slices.Chunk(m.groups, batchSize) {
		batch, err := m.loadObserved(groups)
		if err != nil {
			return err
		}
		for i, entity := range batch {
			if entity.stored == nil {
				m.unmanaged = append(m.unmanaged, groups[i])
			} else {
				visited[entity.stored.ID] = true
			}
		}
		if err := m.visitBatch(batch, visit); err != nil {
			return err
		}
	}

	ids := slices.DeleteFunc(slices.Clone(also), func(id string) bool { return visited[id] })
	for id, lastSeen := range m.lastSeen {
		if !visited[id] && m.mayHaveNewsOf(lastSeen) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	for chunk := range slices.Chunk(slices.Compact(ids), batchSize) {
		stored, err := state.ExistingEntities(m.reader, chunk)
		if err != nil {
			return err
		}
		batch := make([]*trackedEntity, len(stored))
		for i, entity := range stored {
			batch[i] = &trackedEntity{key: entity.Key(), stored: entity}
		}
		if err := m.visitBatch(batch, visit); err != nil {
			return err
		}
	}
	slices.SortFunc(m.missing, func(a, b *trackedEntity) int { return a.key.Compare(b.key) })
	slices.SortFunc(m.unwatched, kinds.Address.Compare)
	return nil
}

func (m *matcher) loadObserved(groups [][]match) ([]*trackedEntity, error) {
	keys := make([]state.EntityKey, len(groups))
	for i, matches := range groups {
		keys[i] = matches[0].key()
	}
	stored, err := m.reader.EntitiesByKey(m.env, keys)
	if err != nil {
		return nil, err
	}
	batch := make([]*trackedEntity, len(groups))
	for i, group := range groups {
		matches, err := decoded(group)
		if err != nil {
			return nil, err
		}
		batch[i] = &trackedEntity{key: keys[i], stored: stored[i], matches: matches, observed: len(matches)}
	}
	return batch, nil
}

func (m *matcher) visitBatch(batch []*trackedEntity, visit func(*trackedEntity)) error {
	for _, entity := range batch {
		if entity.stored != nil {
			m.track(entity)
			m.findStoredSecrets(entity)
		}
	}
	if err := m.loadObservedEdges(batch); err != nil {
		return err
	}
	for _, entity := range batch {
		visit(entity)
		switch {
		case !entity.isChecked && !m.isComplete:
		case entity.isMissing():
			entity.stored = nil // a missing entity is remembered, and needs no more than its key and origins
			m.missing = append(m.missing, entity)
		case entity.isUnwatched():
			m.unwatched = append(m.unwatched, entity.key.Address())
		}
	}
	return nil
}

// isObserved reports whether any state gives this entity.
func (m *matcher) isObserved(key state.EntityKey) bool {
	_, found := slices.BinarySearchFunc(m.groups, key, func(matches []match, key state.EntityKey) int {
		return matches[0].key().Compare(key)
	})
	return found
}

func (m *matcher) serialWarning(st *scannedState) kinds.Findings {
	last := m.lastReads[st.TerraformKey].Serial
	if st.Serial == nil || *st.Serial >= last || st.IsAnonymous() {
		return nil
	}
	return kinds.Findings{kinds.Warningf(kinds.CodeSerialDecreased, "State is older than before",
		"%s has serial %d, and had %d when it was last read. It may be an old copy; check that it is the state you mean.",
		mapping.LocationOf(st.Tag), *st.Serial, last)}
}

// listAddresses words the start of a list of entities.
func listAddresses(addresses []kinds.Address) string { return words.List(addresses, 5) }
