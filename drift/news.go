package drift

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// News is what one scan has found out about one source that was not known before. It is a notification's JSON.
type News struct {
	Project   string          `json:"project"`
	Env       string          `json:"env"`
	Source    string          `json:"source"`
	Opened    []Event         `json:"opened"`
	Missing   []kinds.Address `json:"missing"`
	Unmanaged []kinds.Address `json:"unmanaged"`
	Failed    []FailedState   `json:"failed"`
	Recovered bool            `json:"recovered"`
	Omitted   Omitted         `json:"omitted,omitzero"`
}

// FailedState is a state that a scan could not read.
type FailedState struct {
	Tag   string `json:"source"`
	Error string `json:"error"`
}

// Omitted counts what is left out of each list of News, because receivers refuse a large body.
type Omitted struct {
	Opened    int `json:"opened,omitzero"`
	Missing   int `json:"missing,omitzero"`
	Unmanaged int `json:"unmanaged,omitzero"`
	Failed    int `json:"failed,omitzero"`
}

const maxListBytes = 1 << 20

// firstSeen has what a scan is the first to see, by the name of the source.
type firstSeen struct {
	events map[string][]*state.Event
	// entities are missing or unmanaged.
	entities map[string][]kinds.Address
}

func (s *scanner) noteMissing(entity *trackedEntity) {
	for _, origin := range entity.origins {
		s.noteEntity(origin.Source, entity.key.Address())
	}
}

// noteUnmanaged takes a source's unmanaged entities before and after the scan, both sorted.
func (s *scanner) noteUnmanaged(source string, was, is []state.UnmanagedEntity) {
	for _, entity := range is {
		_, isKnown := slices.BinarySearchFunc(was, entity, func(a, b state.UnmanagedEntity) int {
			return a.Address.Compare(b.Address)
		})
		if !isKnown {
			s.noteEntity(source, entity.Address)
		}
	}
}

func (s *scanner) noteEntity(source string, address kinds.Address) {
	if s.hasNotify(source) {
		s.firstSeen.entities[source] = append(s.firstSeen.entities[source], address)
	}
}

func (s *scanner) hasNotify(source string) bool {
	return s.declared[source] != nil && len(s.declared[source].Notify) > 0
}

// deferNews is for an import. That records missing and unmanaged entities as a scan does, and notifies nobody, so it
// leaves them for the next scan, which would otherwise take them for standing drift.
func (s *scanner) deferNews() error {
	for _, source := range slices.Sorted(maps.Keys(s.firstSeen.entities)) {
		health, err := s.healthToWrite(source)
		if err != nil {
			return err
		}
		health.Unnotified = s.unnotified(health)
	}
	return nil
}

// unnotified returns, in order, the entities that this scan or an import before it was the first to see.
func (s *scanner) unnotified(health *state.SourceHealth) []kinds.Address {
	addresses := slices.Concat(health.Unnotified, s.firstSeen.entities[health.Source])
	slices.SortFunc(addresses, kinds.Address.Compare)
	return slices.Compact(addresses)
}

// healthToWrite returns a source's record in the batch. It adds that of a source which was not read.
func (s *scanner) healthToWrite(source string) (*state.SourceHealth, error) {
	for _, health := range s.batch.SourceHealth.Put {
		if health.Source == source {
			return health, nil
		}
	}
	records, err := healthByName(s.reader, s.env)
	health := records[source]
	health.Env, health.Source = s.env, source
	s.batch.SourceHealth.Put = append(s.batch.SourceHealth.Put, &health)
	return &health, err
}

// storeNews adds to the batch one message for each notify that the scan has news for.
func (s *scanner) storeNews() error {
	for _, source := range slices.Sorted(maps.Keys(s.declared)) {
		if !s.hasNotify(source) || s.scanned(source) == nil && len(s.firstSeen.entities[source]) == 0 {
			continue
		}
		news, err := s.takeNews(source)
		if err != nil {
			return err
		}
		for _, notify := range s.declared[source].Notify {
			body, err := news.bodyFor(notify)
			if err != nil {
				return err
			} else if body == "" {
				continue
			}
			s.batch.Notifications.Put = append(s.batch.Notifications.Put, &state.Notification{
				ID: s.stamp.NewID(), Env: s.env, Source: source, Notify: notify.Name, Body: body,
				CreatedAt: s.stamp.Now,
			})
		}
	}
	return nil
}

// takeNews returns a source's news, and records that it is no longer news.
func (s *scanner) takeNews(source string) (News, error) {
	project, projectErr := s.reader.Project()
	health, healthErr := s.healthToWrite(source)
	opened, eventsErr := presentEvents(s.reader, s.env, s.firstSeen.events[source], s.stamp.Now)
	if err := cmp.Or(projectErr, healthErr, eventsErr); err != nil {
		return News{}, err
	}
	news := News{Project: project.Key().String(), Env: s.env, Source: source, Opened: opened}
	from := s.scanned(source)
	s.takeEntities(&news, health, from == nil || from.Overridden || len(from.failures()) > 0)
	if from == nil {
		return news, nil
	}
	status := statusOf(&s.declared[source].DriftSource, *health, intervalSeconds(s.view), s.stamp.Now).Status
	switch {
	case status == StatusOK:
		news.Recovered, health.FailureNotified = health.FailureNotified, false
	case status == StatusFailed && !health.FailureNotified:
		for _, st := range from.states {
			if st.Failure != nil {
				news.Failed = append(news.Failed, FailedState{st.Tag, words.Clip(st.Failure.Detail, maxErrorLength)})
			}
		}
		health.FailureNotified = len(news.Failed) > 0
	}
	return news, nil
}

// takeEntities adds the entities that nobody was told of, and that are still missing or unmanaged. A scan of only some
// of the source's states cannot tell that of all, and leaves the others for the next. An entity that a run is deleting
// is left too, since it becomes missing if the run fails.
func (s *scanner) takeEntities(news *News, health *state.SourceHealth, isPartial bool) {
	addresses := s.unnotified(health)
	health.Unnotified = nil
	isMissing := setOf(s.report.Missing, func(address kinds.Address) kinds.Address { return address })
	isUnmanaged := setOf(s.report.UnmanagedEntities, func(e UnmanagedEntity) kinds.Address { return e.Address })
	hasRun := setOf(slices.Collect(maps.Values(s.runs)), func(run *runInScan) kinds.Address {
		return kinds.EntityAddress(run.EntityType, run.EntityName)
	})
	for _, address := range addresses {
		switch {
		case isMissing[address]:
			news.Missing = append(news.Missing, address)
		case isUnmanaged[address]:
			news.Unmanaged = append(news.Unmanaged, address)
		case isPartial || hasRun[address]:
			health.Unnotified = append(health.Unnotified, address)
		}
	}
}

func setOf[T any](list []T, addressOf func(T) kinds.Address) map[kinds.Address]bool {
	set := make(map[kinds.Address]bool, len(list))
	for _, element := range list {
		set[addressOf(element)] = true
	}
	return set
}

// bodyFor returns the JSON of the news that a notify asks for, or "" if there is none.
func (n News) bodyFor(notify kinds.Notify) (string, error) {
	n.Opened, n.Omitted.Opened = fitting(n.Opened, notify.Wants(kinds.OnOpened))
	n.Missing, n.Omitted.Missing = fitting(n.Missing, notify.Wants(kinds.OnMissing))
	n.Unmanaged, n.Omitted.Unmanaged = fitting(n.Unmanaged, notify.Wants(kinds.OnUnmanaged))
	n.Failed, n.Omitted.Failed = fitting(n.Failed, notify.Wants(kinds.OnSourceFailed))
	n.Recovered = n.Recovered && notify.Wants(kinds.OnSourceRecovered)
	if len(n.Opened)+len(n.Missing)+len(n.Unmanaged)+len(n.Failed) == 0 && !n.Recovered && n.Omitted == (Omitted{}) {
		return "", nil
	}
	body, err := json.Marshal(n, jsontext.AllowInvalidUTF8(true))
	return string(body), err
}

// fitting returns the elements of a wanted list that fit in maxListBytes, and the number of the others.
func fitting[T any](list []T, isWanted bool) (kept []T, omitted int) {
	if !isWanted {
		return nil, 0
	}
	room := maxListBytes
	kept = lists.Filter(list, func(element T) bool {
		text, _ := json.Marshal(element, jsontext.AllowInvalidUTF8(true)) // encoding the whole body reports an error
		if len(text) >= room {
			return false
		}
		room -= len(text) + 1
		return true
	})
	return kept, len(list) - len(kept)
}
