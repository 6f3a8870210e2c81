package server

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terrantula/command/backend/browse"
	"terrantula/state"
)

// metered is a store that counts the records that its readers hand out.
type metered struct {
	state.Store
	records int
}

type meteredReader struct {
	state.Reader
	*metered
}

func (m *metered) View(ctx context.Context, project state.ProjectKey, read func(state.Reader) error) error {
	return m.Store.View(ctx, project, func(reader state.Reader) error { return read(meteredReader{reader, m}) })
}

func meter[R any](m *metered, records iter.Seq2[*R, error]) iter.Seq2[*R, error] {
	return func(yield func(*R, error) bool) {
		records(func(record *R, err error) bool {
			m.records++
			return yield(record, err)
		})
	}
}

func (r meteredReader) Entities(q state.EntityQuery) iter.Seq2[*state.Entity, error] {
	return meter(r.metered, r.Reader.Entities(q))
}

func (r meteredReader) Relationships(q state.RelationshipQuery) iter.Seq2[*state.Relationship, error] {
	return meter(r.metered, r.Reader.Relationships(q))
}

func (r meteredReader) AllLastSeen(env string) iter.Seq2[*state.LastSeen, error] {
	return meter(r.metered, r.Reader.AllLastSeen(env))
}

func (r meteredReader) Edits(revision uint64) iter.Seq2[*state.Edit, error] {
	return meter(r.metered, r.Reader.Edits(revision))
}

func (r meteredReader) EntitiesByID(ids []string) ([]*state.Entity, error) {
	r.records += len(ids)
	return r.Reader.EntitiesByID(ids)
}

func (r meteredReader) EntitiesByKey(env string, keys []state.EntityKey) ([]*state.Entity, error) {
	r.records += len(keys)
	return r.Reader.EntitiesByKey(env, keys)
}

func TestNoPageReadsTheFleet(t *testing.T) {
	t.Parallel()
	const tenants, mostRecords = 2100, 150
	f := newFixture(t)
	items := []string{`{"kind": "RelationshipType", "name": "watched_by", "from": "Tenant", "to": "Cluster"}`}
	for i := range tenants {
		items = append(items,
			fmt.Sprintf(`{"kind": "Entity", "entityType": "Tenant", "name": "t%04d"}, {"kind": "Relationship", `+
				`"relationshipType": "watched_by", "from": "t%04[1]d", "to": "use1"}`, i))
	}
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+strings.Join(items, ",")+`]}`)
	store := &metered{Store: f.Catalog.Store}
	f.Catalog.Store = store
	f.Server = New(f.Config)
	v := f.signedIn("admin")
	const hub = "relationships?name=use1&relationship=watched_by&direction=in"
	for link, want := range map[string]string{
		"graph":                 "2,105 entities",
		"type?type=Tenant":      "t0000",
		"neighbours?name=use1":  "All 2,100",
		"entities":              "t0000",
		"entities?show=drifted": "euw1",
		"entities?show=missing": "No entity matches",
		"entity?name=t2099":     "What it did to this entity",
		hub:                     "1 to 50 of 2,100",
		"cells":                 "5 of 8",
		"drift":                 "euw1",
		"history":               "+4,201 added",
		"revision?number=3":     "entity.Tenant.t0000",
	} {
		store.records = 0
		if v.see(stagingPages+link, nil, 200, want); store.records > mostRecords {
			t.Errorf("%s reads %d records", link, store.records)
		}
	}

	// Next leads through each list once.
	for _, link := range []string{"entities?q=t", "type?type=Tenant", hub} {
		var names []string
		for next := stagingPages + link; next != ""; {
			page := v.see(next, nil, 200)
			names, next = append(names,
				regexp.MustCompile(`\bt\d{4}\b`).FindAllString(page.text(), -1)...), page.link("next")
		}
		if slices.Sort(names); len(names) != tenants || len(slices.Compact(names)) != tenants {
			t.Errorf("%s lists %d names", link, len(names))
		}
	}
}

func TestALargeFleetIsSearchedByNameUnlessAsked(t *testing.T) {
	t.Parallel()
	items := []string{
		`{"kind": "EntityType", "name": "T"}, {"kind": "Entity", "entityType": "T", "name": "a", "labels": {"k": "v"}}`,
	}
	for i := range browse.MaxReadUnasked {
		items = append(items, fmt.Sprintf(`{"kind": "Entity", "entityType": "T", "name": "n%d"}`, i))
	}
	f := newFixture(t)
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+strings.Join(items, ",")+`]}`)
	store := &metered{Store: f.Catalog.Store}
	f.Catalog.Store = store
	f.Server = New(f.Config)
	v := f.signedIn("viewer")
	v.see(stagingPages+"entities?type=T&q=N999", nil, 200, "11 entities found", "only names were searched")
	if store.records > 50 {
		t.Errorf("a search of names reads %d records", store.records)
	}
	v.see(stagingPages+"type?type=T&q=v", nil, 200, "No entity matches", "only names were searched")
	v.see(stagingPages+"type?type=T&q=v&in=values", nil, 200, "1 entity found")
	v.see(stagingPages+"type?type=T&q=k%3Dv", nil, 200, "1 entity found")
}
