package browse

import (
	"context"
	"time"

	"terrantula/config/kinds"
	"terrantula/drift"
)

// ScanCoverage says how much of an environment has been scanned, and how recently. Pages show it so that an empty
// list of events is not mistaken for "no drift".
type ScanCoverage struct {
	Sources       int  // drift sources that are declared
	States, Stale int  // states that have been read, and how many of those were not read recently
	HasUnread     bool // the sources have more locations than there are states that have been read
	LastRead      time.Time
	Missing       int // entities that are no longer in their state; these have no event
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
	missing, err := s.Reader.MissingEntities(s.Env)
	sources := definitionsOf[*kinds.DriftSource](s.View, kinds.KindDriftSource)
	locations := map[string]bool{}
	for _, source := range sources {
		locations[kinds.PublicLocation(source.Locations()[0])] = true
	}
	coverage := ScanCoverage{
		Sources: len(sources), States: len(reads), HasUnread: len(locations) > len(reads), Missing: len(missing),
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
