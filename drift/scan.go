package drift

import (
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Reconciler is who resolves an event that a scan closes.
const Reconciler = "reconciler"

// Report is the result of a scan.
type Report struct {
	Sources   []SourceReport  `json:"sources"`
	Opened    int             `json:"opened"`
	Refreshed int             `json:"refreshed"`
	Closed    int             `json:"closed"`
	Events    []Event         `json:"events"` // those that are open afterwards
	Missing   []kinds.Address `json:"missing"`
	Unmanaged []string        `json:"unmanaged"`
	Findings  kinds.Findings  `json:"findings"`
}

// SourceReport is how reading one state went.
type SourceReport struct {
	Source   string   `json:"source"`
	Status   string   `json:"status"` // "ok" or "failed"
	Error    *string  `json:"error"`
	Observed int      `json:"observed"` // entities matched
	Withheld []string `json:"withheld"` // TYPE.PROPERTY
}

// HasDrift reports whether the scan leaves something to act on.
func (r *Report) HasDrift() bool { return len(r.Events)+len(r.Missing) > 0 }

// Scan compares readings with the catalog, and opens, refreshes and closes events.
func Scan(tx state.Tx, env string, readings []*MappedState, stamp planner.Stamp) (*Report, error) {
	s, err := newScan(tx, env, readings, stamp)
	if err != nil {
		return nil, err
	}
	s.opens = true
	if err := s.run(tx); err != nil {
		return nil, err
	}
	page, err := List(tx, env, Filter{Status: state.Open}, stamp.Now)
	s.report.Events = page.Events
	return &s.report, err
}

// scan is one comparison of readings with the catalog.
type scan struct {
	*census
	stamp  planner.Stamp
	opens  bool                      // an import only closes
	live   map[string][]*state.Event // by entity id; each leaves as its field is observed
	batch  state.Batch
	report Report
}

func newScan(reader state.Reader, env string, readings []*MappedState, stamp planner.Stamp) (*scan, error) {
	c, err := newCensus(reader, env, readings)
	if err != nil {
		return nil, err
	}
	s := &scan{census: c, stamp: stamp, live: map[string][]*state.Event{}}
	for event, err := range reader.Events(state.EventQuery{Env: env, Live: true}) {
		if err != nil {
			return nil, err
		}
		s.live[event.EntityID] = append(s.live[event.EntityID], event)
	}
	return s, nil
}

func (s *scan) run(tx state.Tx) error {
	if err := s.eachEntity(s.compare); err != nil {
		return err
	}
	if err := s.markMissing(); err != nil {
		return err
	}
	if err := s.closeUnobserved(); err != nil {
		return err
	}
	ids := s.stamp.NewIDs(s.report.Opened)
	for _, event := range s.batch.Events.Put {
		if event.ID == "" {
			event.ID, ids = ids[0], ids[1:]
		}
	}
	s.summarize()
	if s.batch.IsEmpty() {
		return nil
	}
	return tx.Write(&s.batch)
}

// compare judges one entity by everything that was observed of it.
func (s *scan) compare(entity *state.Entity, sights []sight) error {
	if entity == nil {
		for _, sight := range sights {
			s.report.Unmanaged = append(s.report.Unmanaged, sight.Address)
		}
		return nil
	}
	s.recordSighting(entity, sights)
	var fields []string
	for _, sight := range sights {
		sight.observed++
		fields = append(fields, lists.Filter(sight.values.Keys(), func(name string) bool { return sight.concerns(entity, name) })...)
		for _, name := range lists.Filter(sight.Withheld, func(name string) bool { return sight.concerns(entity, name) }) {
			sight.withheld[entity.Type+"."+name] = true
		}
	}
	slices.Sort(fields)
	for _, field := range slices.Compact(fields) {
		s.compareField(entity, field, sights)
	}
	// What is left was not observed, though the entity was.
	s.closeWhere(entity.ID, func(event *state.Event) bool {
		return slices.ContainsFunc(sights, func(sight sight) bool { return sight.isOwnSourceOf(event.Origin) && sight.Source == event.Source })
	})
	return nil
}

func (s *scan) compareField(entity *state.Entity, field string, sights []sight) {
	t, catalog := s.typeOf(entity.Type, field), entity.Properties.Get(field)
	var first *sight
	var drifted *state.Event
	for i := range sights {
		sight := &sights[i]
		actual, observed := sight.values.Lookup(field)
		if !observed || !sight.concerns(entity, field) {
			continue
		}
		if first == nil {
			first = sight
		} else if len(differences(field, t, first.values.Get(field), actual, slices.Concat(first.ignored(), sight.ignored()))) > 0 {
			s.report.Findings = append(s.report.Findings, kinds.Warningf(kinds.CodeSourcesDisagree, "States disagree",
				"%s and %s hold different values for %s of %s. The first that differs from the catalog counts. Map each entity from one state only.",
				first.Tag, sight.Tag, words.Quote(field), entity.Address()).About(entity.Address()))
		}
		if found := differences(field, t, catalog, actual, sight.ignored()); drifted == nil && len(found) > 0 {
			drifted = &state.Event{
				CatalogValue: catalog, ActualValue: conform(t, actual), Differences: found,
				Ignore: sight.rule().Ignore, Origin: sight.witness(sight.Observation),
			}
		}
	}
	if drifted == nil {
		s.closeWhere(entity.ID, func(event *state.Event) bool { return event.Field == field })
	} else {
		s.openOrRefresh(entity, field, drifted)
	}
}

func (s *scan) openOrRefresh(entity *state.Entity, field string, event *state.Event) {
	now := s.stamp.Now
	event.Env, event.EntityID, event.Field, event.DetectedAt = s.env, entity.ID, field, now
	live := s.live[entity.ID]
	switch i := slices.IndexFunc(live, func(e *state.Event) bool { return e.Field == field }); {
	case i >= 0:
		was := live[i]
		event.ID, event.Status, event.SnoozedUntil, event.FirstDetectedAt, event.UpdatedAt = was.ID, was.Status, was.SnoozedUntil, was.FirstDetectedAt, was.UpdatedAt
		wake(event, now)
		s.live[entity.ID] = slices.Delete(live, i, i+1)
		s.report.Refreshed++
	case s.opens:
		event.Status, event.FirstDetectedAt, event.UpdatedAt = state.Open, now, now
		s.report.Opened++
	default:
		return
	}
	s.batch.Events.Put = append(s.batch.Events.Put, event)
}

func (s *scan) closeWhere(entityID string, done func(*state.Event) bool) {
	live := s.live[entityID]
	if len(live) == 0 {
		return
	}
	s.live[entityID] = slices.DeleteFunc(live, func(event *state.Event) bool {
		if !done(event) {
			return false
		}
		settle(event, state.Accepted, Reconciler, s.stamp.Now)
		s.batch.Events.Put = append(s.batch.Events.Put, event)
		s.report.Closed++
		return true
	})
}

// closeUnobserved closes the events of entities that their own state no longer holds, or their own source no longer maps.
func (s *scan) closeUnobserved() error {
	ids := lists.Filter(slices.Sorted(maps.Keys(s.live)), func(id string) bool { return len(s.live[id]) > 0 })
	entities, err := s.reader.EntitiesByID(ids)
	for _, entity := range entities {
		if entity != nil {
			s.closeWhere(entity.ID, func(event *state.Event) bool {
				return slices.ContainsFunc(s.states, func(st *readState) bool {
					unmapped := st.Source != "" && st.Source == event.Source && !s.seen[entity.ID] && st.presenceOf(event.ResourceAddress) == present
					return st.isOwnSourceOf(event.Origin) && (unmapped || st.lacks(entity, event.Origin))
				})
			})
		}
	}
	return err
}

// recordSighting writes only when the entity's state is news.
func (s *scan) recordSighting(entity *state.Entity, sights []sight) {
	if was := s.sightings[entity.ID]; was != nil && !was.Missing &&
		slices.ContainsFunc(sights, func(sight sight) bool { return sight.witness(sight.Observation) == was.Origin }) {
		return
	}
	last := sights[len(sights)-1]
	s.batch.LastSeen.Put = append(s.batch.LastSeen.Put, &state.LastSeen{Env: s.env, EntityID: entity.ID, Origin: last.witness(last.Observation)})
}

func (s *scan) markMissing() error {
	missing, err := s.missing()
	for _, entity := range missing {
		s.report.Missing = append(s.report.Missing, entity.Address())
		if lastSeen := s.sightings[entity.ID]; !lastSeen.Missing {
			lastSeen.Missing, lastSeen.LastSeenAt = true, s.lastReads[lastSeen.TerraformKey].ReadAt
			s.batch.LastSeen.Put = append(s.batch.LastSeen.Put, lastSeen)
		}
	}
	return err
}

func (s *scan) summarize() {
	recorded := map[state.TerraformKey]bool{}
	for _, st := range s.states {
		report := SourceReport{Source: st.Tag, Status: "ok", Observed: st.observed, Withheld: slices.Sorted(maps.Keys(st.withheld))}
		if st.Failure != nil {
			report.Status, report.Error = "failed", &st.Failure.Detail
			s.report.Findings = append(s.report.Findings, *st.Failure)
		} else if s.warnAbout(st); !recorded[st.TerraformKey] {
			read := &state.TerraformRead{Env: s.env, TerraformKey: st.TerraformKey, ReadAt: s.stamp.Now}
			if st.Serial != nil {
				read.Serial = *st.Serial
			}
			recorded[st.TerraformKey], s.batch.TerraformReads.Put = true, append(s.batch.TerraformReads.Put, read)
		}
		s.report.Sources = append(s.report.Sources, report)
	}
	slices.Sort(s.report.Unmanaged)
	s.report.Unmanaged = slices.Compact(s.report.Unmanaged)
}

func (s *scan) warnAbout(st *readState) {
	if st.observed == 0 {
		cause := "Check the map's resource type and its where."
		if len(st.Observations) > 0 {
			first := &st.Observations[0]
			cause = "For one, " + first.Address + " maps to " + st.keyOf(first).Address().String() + ", which does not exist. Check the map's entity type and name."
		}
		instances := len(st.Observations) + len(st.Unmapped) + len(st.Nameless)
		s.report.Findings = append(s.report.Findings, kinds.Warningf(kinds.CodeNoMatch, "State matches no entity",
			"Nothing was compared with %s, which has %s. %s", strings.TrimPrefix(st.Tag, tagPrefix), words.Count(instances, "instance"), cause))
	}
	if finding := s.serialWarning(st); finding != nil {
		s.report.Findings = append(s.report.Findings, *finding)
	}
}
