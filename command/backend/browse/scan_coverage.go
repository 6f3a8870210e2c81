package browse

import (
	"context"
	"time"

	"terrantula/config/kinds"
	"terrantula/drift"
)

// Watch says how much of an environment has been scanned, and how recently. Pages show it so that an empty list of
// events is not mistaken for "no drift".
type Watch struct {
	Sources       int  // drift sources that are declared
	States, Stale int  // states that have been read, and how many of those were not read recently
	Unread        bool // the sources have more locations than there are states that have been read
	LastRead      time.Time
	Missing       int // entities that are no longer in their state; these have no event
}

// Watch returns when the environment's states were read.
func (c Catalog) Watch(ctx context.Context) (Watch, error) { return read(ctx, c, snapshot.watch) }

func (s snapshot) watch() (Watch, error) {
	reads, err := s.Reader.TerraformReads(s.Env)
	if err != nil {
		return Watch{}, err
	}
	missing, err := s.Reader.MissingEntities(s.Env)
	sources, places := definitionsOf[*kinds.DriftSource](s.View, kinds.KindDriftSource), map[string]bool{}
	for _, source := range sources {
		places[kinds.PublicLocation(source.State)] = true
	}
	watch := Watch{Sources: len(sources), States: len(reads), Unread: len(places) > len(reads), Missing: len(missing)}
	for _, read := range reads {
		if read.ReadAt.After(watch.LastRead) {
			watch.LastRead = read.ReadAt
		}
		if s.Now.Sub(read.ReadAt) >= drift.StaleAfter {
			watch.Stale++
		}
	}
	return watch, err
}
