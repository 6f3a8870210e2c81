package browse

import (
	"context"
	"time"

	"terrantula/config/lists"
	"terrantula/drift"
)

// ScanCoverage says how much of an environment has been scanned, and how recently. Pages show it so that an empty
// list of events is not mistaken for "no drift".
type ScanCoverage struct {
	Sources       int      // drift sources that are declared
	States, Stale int      // states that have been read, and how many of those were not read recently
	NeverScanned  []string // the names of the declared sources that no scan has tried
	LastRead      time.Time
	Missing       int // entities that are no longer in their state; these have no event
}

// ScanCoverage returns when the environment's states were read.
func (c Catalog) ScanCoverage(ctx context.Context) (ScanCoverage, error) {
	return read(ctx, c, snapshot.scanCoverage)
}

// FailingSources returns the drift sources whose states could not all be read, by name.
func (c Catalog) FailingSources(ctx context.Context) ([]drift.SourceStatus, error) {
	return read(ctx, c, func(s snapshot) ([]drift.SourceStatus, error) {
		sources, err := drift.SourceStatuses(s.Reader, s.Env, s.Now)
		hasFailed := func(source drift.SourceStatus) bool { return source.Status == drift.StatusFailed }
		return lists.Filter(sources, hasFailed), err
	})
}

func (s snapshot) scanCoverage() (ScanCoverage, error) {
	reads, err := s.Reader.TerraformReads(s.Env)
	if err != nil {
		return ScanCoverage{}, err
	}
	missing, err := s.Reader.MissingEntities(s.Env)
	if err != nil {
		return ScanCoverage{}, err
	}
	sources, err := drift.SourceStatuses(s.Reader, s.Env, s.Now)
	coverage := ScanCoverage{Sources: len(sources), States: len(reads), Missing: len(missing)}
	for _, source := range sources {
		if source.Status == drift.StatusNever {
			coverage.NeverScanned = append(coverage.NeverScanned, source.Name)
		}
	}
	for _, read := range reads {
		if read.ReadAt.After(coverage.LastRead) {
			coverage.LastRead = read.ReadAt
		}
		if s.Now.Sub(read.ReadAt) >= drift.StaleAfter {
			coverage.Stale++
		}
	}
	return coverage, err
}
