package state_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/bolt"
)

// validProject is a tenant on a cluster, with drift. Each test case corrupts one part of it.
type validProject struct {
	state.Batch
	tenant, cluster *state.Entity
	edge            *state.Relationship
	event           *state.Event
}

func define(env string, definition kinds.Definition) *state.Definition {
	return &state.Definition{Env: env, Address: definition.Address(), Spec: definition.Wire()}
}

func newValidProject() *validProject {
	active, model := state.Content{State: "active"}, kinds.Model{States: []string{"active"}}
	p := &validProject{
		tenant: &state.Entity{
			ID: "t", Env: "prod", Type: "Tenant", Name: "acme", Content: state.Content{State: "failed"},
		},
		cluster: &state.Entity{
			ID: "c", Env: "prod", Type: "Cluster", Name: "use1", Cells: []string{"east"}, Content: active,
		},
		edge:  &state.Relationship{ID: "r", Env: "prod", Type: "runs_on", FromID: "t", ToID: "c", Content: active},
		event: &state.Event{ID: "e1", Env: "prod", EntityID: "c", Field: "nodes", Status: state.Accepted},
	}
	p.Project = &state.Project{Org: kinds.Default, Name: kinds.Default, Revision: 5}
	p.Revision = &state.Revision{Number: 5, Env: "prod"}
	p.Environments = []*state.Environment{{Name: "prod"}, {Name: "staging"}}
	p.Definitions.Put = []*state.Definition{
		define("", &kinds.EntityType{Meta: kinds.Meta{Name: "Tenant"}, Model: model}),
		define("", &kinds.EntityType{Meta: kinds.Meta{Name: "Cluster"}, Model: model}),
		define("", &kinds.Cell{Meta: kinds.Meta{Name: "east"}, EntityType: "Cluster"}),
		define("",
			&kinds.RelationshipType{Meta: kinds.Meta{Name: "runs_on"}, Model: model, From: "Tenant", To: "Cluster"}),
		define("prod", &kinds.DriftSource{Meta: kinds.Meta{Name: "fleet"}, State: value.Text("fleet.tfstate")}),
	}
	p.Entities.Put = []*state.Entity{p.tenant, p.cluster}
	p.Relationships.Put = []*state.Relationship{p.edge}
	p.Events.Put = []*state.Event{
		p.event,
		{ID: "e2", Env: "prod", EntityID: "c", Field: "nodes", Status: state.Open},
		{ID: "e3", Env: "prod", EntityID: "c", Field: "nodes", Status: state.Open, Subject: state.RelationshipSubject},
	}
	p.LastSeen.Put = []*state.LastSeen{{Env: "prod", EntityID: "c", Unwatched: true}}
	p.TerraformReads.Put = []*state.TerraformRead{{Env: "prod"}}
	return p
}

// verify stores the project after a revision 4, and calls check with a reader of it.
func (p *validProject) verify(t *testing.T, check func(state.Reader) error) error {
	t.Helper()
	store := bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{})
	err := store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
		return errors.Join(tx.Write(&state.Batch{Project: p.Project, Revision: &state.Revision{Number: 4}}),
			tx.Write(&p.Batch))
	})
	if err != nil {
		t.Fatal(err)
	}
	return store.View(t.Context(), state.DefaultProject, check)
}

func TestVerifyPassesAValidProject(t *testing.T) {
	if err := newValidProject().verify(t, state.Verify); err != nil {
		t.Error(err)
	}
}

func TestVerifyFindsViolations(t *testing.T) {
	for want, corrupt := range map[string]func(*validProject){
		`environment "prod" does not exist`: func(p *validProject) { p.Environments = nil },
		`belongs to environment "gone"`:     func(p *validProject) { p.Definitions.Put[4].Env = "gone" },
		"cell.east is schema":               func(p *validProject) { p.Definitions.Put[2].Env = "prod" },
		"cell.east does not load": func(p *validProject) {
			p.Definitions.Put[2].Spec = value.Object()
		},
		"cell.west holds the definition": func(p *validProject) {
			p.Definitions.Put[2].Address.Name = "west"
		},
		"refers to entity_type.Tenant":             func(p *validProject) { p.Definitions.Put = p.Definitions.Put[1:] },
		"the type of entity.Other.acme":            func(p *validProject) { p.tenant.Type = "Other" },
		`acme is in state "gone"`:                  func(p *validProject) { p.tenant.State = "gone" },
		`cell "west", which does not exist`:        func(p *validProject) { p.cluster.Cells = []string{"west"} },
		`cell "east", which is for type "Cluster"`: func(p *validProject) { p.tenant.Cells = []string{"east"} },
		`has type "other"`:                         func(p *validProject) { p.edge.Type = "other" },
		`relationship r is in state "failed"`:      func(p *validProject) { p.edge.State = "failed" },
		"source of relationship r is entity t,":    func(p *validProject) { p.tenant.Env = "staging" },
		`needs a "Cluster"`:                        func(p *validProject) { p.edge.ToID = "t" },
		"event e1 is about entity gone":            func(p *validProject) { p.event.EntityID = "gone" },
		"are both live":                            func(p *validProject) { p.event.Status = state.Snoozed },
		"record refers to entity gone":             func(p *validProject) { p.LastSeen.Put[0].EntityID = "gone" },
		"at revision 6, but the newest is 5":       func(p *validProject) { p.Project.Revision = 6 },
		"revision 6 follows revision 4": func(p *validProject) {
			p.Project.Revision, p.Revision.Number = 6, 6
		},
		"events e1 and e3 are both live": func(p *validProject) {
			p.event.Status, p.event.Subject = state.Open, state.RelationshipSubject
		},
		`unknown subject "label"`:    func(p *validProject) { p.event.Subject = "label" },
		"both missing and unwatched": func(p *validProject) { p.LastSeen.Put[0].Missing = true },
		"no read of that state":      func(p *validProject) { p.TerraformReads.Put = nil },
		`unknown status "odd"`: func(p *validProject) {
			p.LastSeen.Put[0].Others = []state.EntityOrigin{{Status: "odd"}}
		},
		"lists cell.east as an unmanaged": func(p *validProject) {
			listed := []state.UnmanagedEntity{{Address: kinds.Named(kinds.KindCell, "east")}}
			p.Unmanaged.Put = []*state.Unmanaged{{Env: "prod", Source: "fleet", Entities: listed}}
		},
		`environment "default" does not exist, but has records (4)`: func(p *validProject) {
			p.SourceHealth.Put = []*state.SourceHealth{{Env: kinds.Default}}
			p.Unmanaged.Put = []*state.Unmanaged{{Env: kinds.Default}}
			p.Notifications.Put = []*state.Notification{{Env: kinds.Default}}
			p.DeletedEntities.Put = []*state.DeletedEntity{{Env: kinds.Default}}
		},
		"and 80 more": func(p *validProject) {
			for i := range 100 {
				p.LastSeen.Put = append(p.LastSeen.Put, &state.LastSeen{Env: "prod", EntityID: fmt.Sprint(i)})
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			p := newValidProject()
			corrupt(p)
			if err := p.verify(t, state.Verify); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// miscounting is a Reader whose counters are all at zero.
type miscounting struct{ state.Reader }

func (miscounting) CountEntities(string) (map[string]int, error)   { return nil, nil }
func (miscounting) UnwatchedEntities(string) ([]string, error)     { return nil, nil }
func (miscounting) CountOpenEvents(string, time.Time) (int, error) { return 0, nil }
func (miscounting) CountRelationshipsInto(_, _ string, ids []string) ([]map[string]int, error) {
	return make([]map[string]int, len(ids)), nil
}

func TestVerifyComparesCountsWithRecords(t *testing.T) {
	err := newValidProject().verify(t, func(r state.Reader) error { return state.Verify(miscounting{r}) })
	for _, want := range []string{"entities are counted", "into entity.Cluster.use1 are counted",
		"open events are counted", "0 unwatched entities"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
