package drift

import (
	"errors"
	"fmt"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// ResultForOldServer returns a result with only the fields that a server of Terrantula 0.1 takes.
// The error says what that server cannot do, if it would misread the result.
func ResultForOldServer(read *mapping.Result) (*mapping.Result, error) {
	// Without "readings", the server would read the sources itself.
	old := &mapping.Result{States: []*mapping.MappedState{}}
	for _, original := range read.States {
		if err := checkForOldServer(original); err != nil {
			return nil, err
		}
		mapped := *original
		mapped.SameAs, mapped.Matches = "", nil
		mapped.Observations, mapped.Nameless = withoutIDs(mapped.Observations), withoutIDs(mapped.Nameless)
		for i := range mapped.Observations {
			if err := withholdWholeProperties(&mapped.Observations[i]); err != nil {
				return nil, err
			}
		}
		mapped.Rules = slices.Clone(mapped.Rules)
		for i := range mapped.Rules {
			mapped.Rules[i].Map, mapped.Rules[i].Fields = "", nil
		}
		old.States = append(old.States, &mapped)
	}
	return old, nil
}

func checkForOldServer(mapped *mapping.MappedState) error {
	if mapping.IsAtmos(mapped.Tag) {
		return errors.New("does not know Atmos stacks")
	}
	seen := make(map[state.EntityKey]bool, len(mapped.Observations))
	for i := range mapped.Observations {
		key := mapped.KeyOf(&mapped.Observations[i])
		if seen[key] {
			return fmt.Errorf("cannot take %s from several resources of one state", key.Address())
		}
		seen[key] = true
	}
	for _, rule := range mapped.Rules {
		if !rule.Implied && !(kinds.Mapping{ResourceType: rule.Map}).NamesManagedType() {
			return fmt.Errorf("does not know map %s", words.Quote(rule.Map))
		}
	}
	return nil
}

func withoutIDs(observations []mapping.Observation) []mapping.Observation {
	observations = slices.Clone(observations)
	for i := range observations {
		observations[i].ID = ""
	}
	return observations
}

// withholdWholeProperties leaves out each property that has a withheld part. An old server would take the part's null
// for drift.
func withholdWholeProperties(observation *mapping.Observation) error {
	if len(observation.WithheldParts) == 0 {
		return nil
	}
	properties, _, err := observation.Decode()
	if err != nil {
		return err
	}
	var kept []value.Member
	for name, held := range properties.Members() {
		if len(partsOf(name, observation.WithheldParts)) > 0 {
			observation.Withheld = append(slices.Clip(observation.Withheld), name)
		} else {
			kept = append(kept, value.Member{Key: name, Value: held})
		}
	}
	observation.WithheldParts = nil
	observation.Properties, err = value.Object(kept...).MarshalJSON()
	return err
}

// CompleteForOldServer adds what a server of Terrantula 0.1 leaves out of a report, so that its verdict is true.
// It takes the result that was scanned, and that server's tracked entities and snoozed events afterwards.
func (r *Report) CompleteForOldServer(read *mapping.Result, tracked []Tracked, snoozed int) {
	r.Snoozed = snoozed
	withheld := map[string]bool{}
	for i := range r.States[:min(len(r.States), len(read.States))] { // both are in the same order
		r.States[i].Source = orNil(read.States[i].Source)
		if r.States[i].Error != nil {
			r.Verdict.FailedStates++
		}
		for _, path := range r.States[i].Withheld {
			withheld[path] = true
		}
	}
	r.Verdict.WithheldFields = len(withheld)
	for _, from := range read.Sources {
		r.Findings = append(r.Findings, from.Warnings...)
		isUnusedMap := func(finding kinds.Finding) bool { return finding.Code == kinds.CodeUnusedMap }
		r.Verdict.UnusedMaps += len(lists.Filter(from.Warnings, isUnusedMap))
	}
	observed := r.countObserved(read, tracked)
	r.addUnseen(read, tracked, observed)
	r.decideVerdict()
}

// countObserved sorts the observed entities into compared and unmanaged ones, and returns them all.
func (r *Report) countObserved(read *mapping.Result, tracked []Tracked) map[kinds.Address]bool {
	isTracked := make(map[kinds.Address]bool, len(tracked))
	for _, one := range tracked {
		isTracked[one.Address] = true
	}
	observed := map[kinds.Address]bool{}
	var unmanaged []kinds.Address
	for _, mapped := range read.States {
		for i := range mapped.Observations {
			observation := &mapped.Observations[i]
			address := mapped.KeyOf(observation).Address()
			switch {
			case observed[address]:
			case isTracked[address]:
				r.Verdict.Compared++
			default:
				unmanaged = append(unmanaged, address)
				r.UnmanagedEntities = append(r.UnmanagedEntities,
					UnmanagedEntity{address, mapped.Tag, observation.Address})
			}
			observed[address] = true
		}
	}
	if len(unmanaged) > 0 {
		slices.SortFunc(r.UnmanagedEntities, func(a, b UnmanagedEntity) int { return a.Address.Compare(b.Address) })
		slices.SortFunc(unmanaged, kinds.Address.Compare)
		r.Findings = append(r.Findings, kinds.Warningf(kinds.CodeUnmanaged, "Entities are not in the catalog",
			`The states have %s that the catalog lacks: %s. Declare them in a blueprint, or leave them out with a `+
				`"where" in the map.`,
			words.Count(len(unmanaged), "entity"), listAddresses(unmanaged)).About(unmanaged...))
	}
	return observed
}

// addUnseen reports as unwatched the entities that the scan should have seen, and that the server still takes for
// current. Their state has vanished or their map was removed, and the server notices neither.
func (r *Report) addUnseen(read *mapping.Result, tracked []Tracked, observed map[kinds.Address]bool) {
	if r.Verdict.FailedStates > 0 {
		return
	}
	for _, one := range tracked {
		wasLookedFor := func(from mapping.SourceRead) bool {
			return from.Name != "" && covers(oneOffSpec(from), one.Source)
		}
		if !observed[one.Address] && one.Status != "missing" && slices.ContainsFunc(read.Sources, wasLookedFor) {
			r.Unwatched = append(r.Unwatched, one.Address)
		}
	}
	if len(r.Unwatched) > 0 {
		r.Findings = append(r.Findings, kinds.Warningf(kinds.CodeUnwatched, "Entities are no longer watched",
			"No state that was read gives %s any more: %s. To learn whether they are missing, upgrade Terrantula "+
				"on the server.",
			words.Count(len(r.Unwatched), "entity"), listAddresses(r.Unwatched)).About(r.Unwatched...))
	}
}
