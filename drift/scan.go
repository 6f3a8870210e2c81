package drift

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/drift/mapping"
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
func Scan(tx state.Tx, env string, states []*mapping.MappedState, stamp planner.Stamp) (*Report, error) {
	s, err := newScan(tx, env, states, stamp)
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
	*matcher
	stamp  planner.Stamp
	opens  bool                      // an import only closes
	live   map[string][]*state.Event // by entity id; each leaves as its field is observed
	batch  state.Batch
	report Report
}

func newScan(reader state.Reader, env string, states []*mapping.MappedState, stamp planner.Stamp) (*scan, error) {
	c, err := newMatcher(reader, env, states)
	if err != nil {
		return nil, err
	}
	s := &scan{matcher: c, stamp: stamp, live: map[string][]*state.Event{}}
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
func (s *scan) compare(entity *state.Entity, matches []match) error {
	if entity == nil {
		for _, m := range matches {
			s.report.Unmanaged = append(s.report.Unmanaged, m.Address)
		}
		return nil
	}
	s.recordLastSeen(entity, matches)
	var fields []string
	for _, m := range matches {
		m.observed++
		fields = append(fields, lists.Filter(m.values.Keys(), func(name string) bool { return m.compares(entity, name) })...)
		for _, name := range lists.Filter(m.Withheld, func(name string) bool { return m.compares(entity, name) }) {
			m.withheld[entity.Type+"."+name] = true
		}
	}
	slices.Sort(fields)
	for _, field := range slices.Compact(fields) {
		s.compareField(entity, field, matches)
	}
	// What is left was not observed, though the entity was.
	s.closeWhere(entity.ID, func(event *state.Event) bool {
		return slices.ContainsFunc(matches, func(m match) bool { return m.isStateOf(event.Origin) && m.Source == event.Source })
	})
	return nil
}

func (s *scan) compareField(entity *state.Entity, field string, matches []match) {
	t, catalog := s.typeOf(entity.Type, field), entity.Properties.Get(field)
	var first *match
	var drifted *state.Event
	for i := range matches {
		m := &matches[i]
		actual, observed := m.values.Lookup(field)
		if !observed || !m.compares(entity, field) {
			continue
		}
		if first == nil {
			first = m
		} else if len(differences(field, t, first.values.Get(field), actual, slices.Concat(first.ignoreRules(), m.ignoreRules()))) > 0 {
			s.report.Findings = append(s.report.Findings, kinds.Warningf(kinds.CodeSourcesDisagree, "States disagree",
				"%s and %s hold different values for %s of %s. The first that differs from the catalog counts. Map each entity from one state only.",
				first.Tag, m.Tag, words.Quote(field), entity.Address()).About(entity.Address()))
		}
		if found := differences(field, t, catalog, actual, m.ignoreRules()); drifted == nil && len(found) > 0 {
			drifted = &state.Event{
				CatalogValue: catalog, ActualValue: convertObserved(t, actual), Differences: found,
				Ignore: m.rule().Ignore, Origin: m.OriginOf(m.Observation),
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
		endExpiredSnooze(event, now)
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
		resolveEvent(event, state.Accepted, Reconciler, s.stamp.Now)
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
				return slices.ContainsFunc(s.states, func(st *matchedState) bool {
					unmapped := st.Source != "" && st.Source == event.Source && !s.seen[entity.ID] && st.presenceOf(event.ResourceAddress) == present
					return st.isStateOf(event.Origin) && (unmapped || st.showsGone(entity, event.Origin))
				})
			})
		}
	}
	return err
}

// recordLastSeen writes only when the entity's state is news.
func (s *scan) recordLastSeen(entity *state.Entity, matches []match) {
	if was := s.lastSeen[entity.ID]; was != nil && !was.Missing &&
		slices.ContainsFunc(matches, func(m match) bool { return m.OriginOf(m.Observation) == was.Origin }) {
		return
	}
	last := matches[len(matches)-1]
	s.batch.LastSeen.Put = append(s.batch.LastSeen.Put, &state.LastSeen{Env: s.env, EntityID: entity.ID, Origin: last.OriginOf(last.Observation)})
}

func (s *scan) markMissing() error {
	missing, err := s.missing()
	for _, entity := range missing {
		s.report.Missing = append(s.report.Missing, entity.Address())
		if lastSeen := s.lastSeen[entity.ID]; !lastSeen.Missing {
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

func (s *scan) warnAbout(st *matchedState) {
	if st.observed == 0 {
		cause := "Check the map's resource type and its where."
		if len(st.Observations) > 0 {
			first := &st.Observations[0]
			cause = "For one, " + first.Address + " maps to " + st.KeyOf(first).Address().String() + ", which does not exist. Check the map's entity type and name."
		}
		instances := len(st.Observations) + len(st.Unmapped) + len(st.Nameless)
		s.report.Findings = append(s.report.Findings, kinds.Warningf(kinds.CodeNoMatch, "State matches no entity",
			"Nothing was compared with %s, which has %s. %s", mapping.LocationOf(st.Tag), words.Count(instances, "instance"), cause))
	}
	if finding := s.serialWarning(st); finding != nil {
		s.report.Findings = append(s.report.Findings, *finding)
	}
}
