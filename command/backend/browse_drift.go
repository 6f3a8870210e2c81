package backend

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/state"
)

// Watch says how closely an environment is watched, so that an empty inbox is not taken for "no drift".
type Watch struct {
	Sources       int  // that are declared
	States, Stale int  // that have been read; and of those, not lately
	Unread        bool // the sources name more places than states have been read
	LastRead      time.Time
	Missing       int // entities that their state no longer holds, which is no event
}

// Watch returns when the environment's states were read.
func (l *Local) Watch(ctx context.Context) (Watch, error) { return browse(ctx, l, browser.watch) }

func (b browser) watch() (Watch, error) {
	reads, err := b.reader.TerraformReads(b.Scope.Env)
	if err != nil {
		return Watch{}, err
	}
	missing, err := b.reader.MissingEntities(b.Scope.Env)
	sources, places := definitionsOf[*kinds.DriftSource](b.view, kinds.KindDriftSource), map[string]bool{}
	for _, source := range sources {
		places[kinds.PublicLocation(source.State)] = true
	}
	watch := Watch{Sources: len(sources), States: len(reads), Unread: len(places) > len(reads), Missing: len(missing)}
	for _, read := range reads {
		if read.ReadAt.After(watch.LastRead) {
			watch.LastRead = read.ReadAt
		}
		if b.now().Sub(read.ReadAt) >= drift.StaleAfter {
			watch.Stale++
		}
	}
	return watch, err
}

// Fingerprint identifies the values of an event as a page shows them.
func Fingerprint(event drift.Event) string {
	sum := sha256.Sum256(value.List(event.CatalogValue, event.ActualValue).AppendJSON(nil))
	return hex.EncodeToString(sum[:12])
}

// AcceptAsSeen is Accept for events given by id with their Fingerprint. A page
// can be hours old, and a scan may since have put another value into an event.
func (l *Local) AcceptAsSeen(ctx context.Context, seen map[string]string) (*drift.Acceptance, error) {
	return write(ctx, l, func(tx state.Tx) (*drift.Acceptance, error) {
		ids := slices.Sorted(maps.Keys(seen))
		for _, id := range ids {
			event, err := drift.Get(tx, l.Scope.Env, id, l.now())
			if err != nil {
				return nil, err
			}
			if event.Status == state.Open && Fingerprint(event) != seen[id] {
				return nil, kinds.Refuse(kinds.Conflict, "nothing was accepted: a scan has found other values for %s of %s since the page was loaded; look at it again",
					words.Quote(event.FieldPath), event.Entity())
			}
		}
		return l.accept(tx, drift.Selection{IDs: ids})
	})
}
