package browse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/drift"
	"terrantula/state"
)

// ScanCoverage says how much of an environment has been scanned, and how recently. Pages show it so that an empty
// list of events is not mistaken for "no drift".
type ScanCoverage struct {
	Sources       []drift.SourceStatus // those that are declared
	ServerSources int                  // how many of them a server scans
	States, Stale int                  // states that have been read, and how many of those were not read recently
	NeverScanned  []string             // the names of the declared sources that no scan has tried
	// LastScanned is the last success of the source that has waited longest, and zero if one has had none. With no
	// declared source, it is the oldest read of a state.
	LastScanned time.Time
}

// ScanCoverage returns when the environment's states were read.
func (c Catalog) ScanCoverage(ctx context.Context) (ScanCoverage, error) {
	return read(ctx, c, snapshot.scanCoverage)
}

func (s snapshot) scanCoverage() (ScanCoverage, error) {
	reads, err := s.Reader.TerraformReads(s.Env)
	if err != nil {
		return ScanCoverage{}, err
	}
	sources, err := drift.SourceStatuses(s.Reader, s.Env, s.Now)
	coverage := ScanCoverage{Sources: sources, States: len(reads)}
	var times []time.Time
	for _, source := range sources {
		if source.Status == drift.StatusNever {
			coverage.NeverScanned = append(coverage.NeverScanned, source.Name)
		}
		times = append(times, *cmp.Or(source.LastSuccessAt, &time.Time{}))
	}
	for _, declared := range definitionsOf[*kinds.DriftSource](s.View, kinds.KindDriftSource) {
		if declared.ScannedBy != kinds.ScannedByClient {
			coverage.ServerSources++
		}
	}
	for _, read := range reads {
		if len(sources) == 0 {
			times = append(times, read.ReadAt)
		}
		if s.Now.Sub(read.ReadAt) >= drift.StaleAfter {
			coverage.Stale++
		}
	}
	if len(times) > 0 {
		coverage.LastScanned = slices.MinFunc(times, time.Time.Compare)
	}
	return coverage, err
}

// DriftHealth is what every page about the fleet needs in order not to look healthy by mistake.
type DriftHealth struct {
	FailingSources []drift.SourceStatus
	// DriftVersion changes when what the scans have found does, or when an event is resolved.
	DriftVersion string
}

// DriftHealth returns the failing sources by name, and the version of the drift.
func (c Catalog) DriftHealth(ctx context.Context) (DriftHealth, error) {
	return read(ctx, c, func(s snapshot) (health DriftHealth, _ error) {
		sources, err := drift.SourceStatuses(s.Reader, s.Env, s.Now)
		if err != nil {
			return health, err
		}
		hasFailed := func(source drift.SourceStatus) bool { return source.Status == drift.StatusFailed }
		health.FailingSources = lists.Filter(sources, hasFailed)
		health.DriftVersion, err = s.driftVersion(sources)
		return health, err
	})
}

// driftVersion hashes what scans have found. A scan that finds the same again leaves it as it is, unless there are too
// many live events to read for each page: then every scan counts as a change.
func (s snapshot) driftVersion(sources []drift.SourceStatus) (string, error) {
	const maxHashedEvents = 500
	var facts []string
	var newest time.Time
	for event, err := range s.Reader.Events(state.EventQuery{Env: s.Env, Live: true}) {
		if err != nil {
			return "", err
		}
		if len(facts) == maxHashedEvents {
			facts = append(facts, newest.String())
			break
		}
		if len(facts) == 0 {
			newest = event.DetectedAt
		}
		facts = append(facts,
			fmt.Sprint(event.ID, event.StatusAt(s.Now), drift.Fingerprint(event.CatalogValue, event.ActualValue)))
	}
	slices.Sort(facts)
	missing, missingErr := s.Reader.MissingEntities(s.Env)
	unwatched, unwatchedErr := s.Reader.UnwatchedEntities(s.Env)
	health, healthErr := s.Reader.SourceHealth(s.Env)
	for _, source := range health {
		facts = append(facts, fmt.Sprint(source.Source, " ", source.Unmanaged))
	}
	for _, source := range sources {
		facts = append(facts, source.Status)
	}
	sum := sha256.Sum256([]byte(strings.Join(slices.Concat(facts, missing, []string{""}, unwatched), "\n")))
	return hex.EncodeToString(sum[:8]), cmp.Or(missingErr, unwatchedErr, healthErr)
}
