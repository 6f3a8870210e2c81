package drift

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// Scan compares mapped states with the catalog.
type Scan struct {
	Env  string
	Read *mapping.Result
	// ByServer says that a server read the states itself.
	ByServer bool
}

// Preview returns the report of the scan, and writes nothing.
func (job Scan) Preview(reader state.Reader, stamp planner.Stamp) (*Report, error) {
	s, err := job.run(reader, stamp, true)
	if err != nil {
		return nil, err
	}
	return s.finishReport()
}

// Apply opens, refreshes and closes events, and records where each entity was seen and how each source is.
// It stores the messages for the sources' notifies, and package notify sends them after the commit.
func (job Scan) Apply(tx state.Tx, stamp planner.Stamp) (*Report, error) {
	s, err := job.run(tx, stamp, true)
	if err != nil {
		return nil, err
	}
	report, err := s.finishReport()
	if err != nil {
		return nil, err
	}
	if err := s.storeNews(); err != nil {
		return nil, err
	}
	return report, s.write(tx)
}

// scanner is one comparison. It gathers its writes in a batch, so that a dry run can drop them.
type scanner struct {
	*matcher
	stamp       planner.Stamp
	byServer    bool
	opensEvents bool // an import only refreshes and closes them
	anyFailed   bool // a state could not be read

	unvisited    map[string][]*state.Event // the live events not dealt with yet, by entity id
	live         []*state.Event            // those that are live afterwards
	batch        state.Batch
	report       Report
	firstSeen    firstSeen
	vanishedTags map[string]bool
	givesFields  map[sourceMap]bool // for each map that gave an entity; see noteUseOfMap
	// storedUnmanaged has what each declared source found unmanaged, as it will be stored.
	storedUnmanaged map[string][]state.UnmanagedEntity

	runs        map[string]*runInScan // the unfinished ones, by entity id
	runSubjects []string              // the ids of their entities, as far as those exist
}

func (job Scan) run(reader state.Reader, stamp planner.Stamp, opensEvents bool) (*scanner, error) {
	m, err := newMatcher(reader, job.Env, job.Read)
	if err != nil {
		return nil, err
	}
	s := &scanner{
		matcher: m, stamp: stamp, byServer: job.ByServer, opensEvents: opensEvents, givesFields: map[sourceMap]bool{},
		firstSeen: firstSeen{map[string][]*state.Event{}, map[string][]kinds.Address{}},
		anyFailed: slices.ContainsFunc(m.states, func(st *scannedState) bool { return st.Failure != nil }),
		unvisited: map[string][]*state.Event{}, vanishedTags: map[string]bool{},
	}
	for event, err := range reader.Events(state.EventQuery{Env: job.Env, Live: true}) {
		if err != nil {
			return nil, err
		}
		s.unvisited[event.EntityID] = append(s.unvisited[event.EntityID], event)
	}
	if err := s.loadRuns(); err != nil {
		return nil, err
	}
	if err := s.eachEntity(slices.AppendSeq(s.runSubjects, maps.Keys(s.unvisited)), s.visit); err != nil {
		return nil, err
	}
	s.settleRuns()
	s.assignEventIDs()
	s.report.Renamed = s.renames()
	s.recordReads()
	if err := s.recordUnmanaged(); err != nil {
		return nil, err
	}
	return s, s.recordHealth()
}

func (s *scanner) write(tx state.Tx) error {
	if s.batch.IsEmpty() {
		return nil
	}
	return tx.Write(&s.batch)
}

func (s *scanner) visit(entity *trackedEntity) {
	for _, one := range entity.matches[:entity.observed] {
		one.noteWithheld(one.Observation)
		s.noteUseOfMap(&one)
	}
	if entity.stored == nil {
		return
	}
	for i := range entity.observed {
		one := &entity.matches[i]
		if i == 0 || entity.matches[i-1].scannedState != one.scannedState {
			one.compared++
		}
	}
	for _, f := range fieldsOf(entity.matches) {
		c := s.compareField(entity, f, toFindDrift)
		s.report.Findings = append(s.report.Findings, c.warnings...)
		run := s.runs[entity.stored.ID]
		if s.isRunsWork(run, entity, s.unvisited[entity.stored.ID], f, &c) {
			run.changing, c.differences = append(run.changing, f.path()), nil
		}
		if c.from != nil {
			s.updateEvent(entity, f, &c)
		}
	}
	for _, origin := range entity.origins {
		if origin.Status == state.Vanished && s.byTag[origin.Tag] == nil && s.listings.hasVanished(origin.TerraformKey) {
			s.vanishedTags[origin.Tag] = true
		}
	}
	s.observeRun(entity)
	s.closeUnobserved(entity)
	s.reportUnobserved(entity)
	s.recordLastSeen(entity)
}

// recordLastSeen writes only if something has changed, so that a quiet scan writes little.
func (s *scanner) recordLastSeen(entity *trackedEntity) {
	was := s.lastSeen[entity.stored.ID]
	if len(entity.origins) == 0 || was != nil && slices.EqualFunc(was.Origins(), entity.origins, state.EntityOrigin.Equal) {
		return
	}
	is := &state.LastSeen{
		Env: s.env, EntityID: entity.stored.ID, Missing: entity.isMissing(), Unwatched: entity.isUnwatched(),
	}
	is.SetOrigins(entity.origins)
	if is.Missing || is.Unwatched {
		is.LastSeenAt = lastSeenAt(was, s.lastReads)
	}
	if is.Missing && (was == nil || !was.Missing) {
		s.noteMissing(entity)
	}
	s.lastSeen[is.EntityID] = is
	s.batch.LastSeen.Put = append(s.batch.LastSeen.Put, is)
}

// recordReads notes each state that was read whole. It drops the records of the
// states that no entity refers to, unless a declared source still covers them.
func (s *scanner) recordReads() {
	needed := map[state.TerraformKey]bool{}
	for _, st := range s.states {
		if st.Failure != nil || needed[st.TerraformKey] {
			continue
		}
		needed[st.TerraformKey] = true
		read := &state.TerraformRead{Env: s.env, TerraformKey: st.TerraformKey, ReadAt: s.stamp.Now}
		if st.Serial != nil {
			read.Serial = *st.Serial
		}
		s.batch.TerraformReads.Put = append(s.batch.TerraformReads.Put, read)
	}
	for _, lastSeen := range s.lastSeen {
		needed[lastSeen.TerraformKey] = true
		for i := range lastSeen.Others {
			needed[lastSeen.Others[i].TerraformKey] = true
		}
	}
	for key, read := range s.lastReads {
		if !needed[key] && (s.listings.hasVanished(key) || !s.isCovered(key.Tag)) {
			s.batch.TerraformReads.Delete = append(s.batch.TerraformReads.Delete, &read)
		}
	}
}

func (s *scanner) isCovered(tag string) bool {
	for _, spec := range s.declared {
		if covers(spec, tag) {
			return true
		}
	}
	return false
}
