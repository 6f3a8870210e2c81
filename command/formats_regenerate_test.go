//go:build integration

package command_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/postgres/pgtest"
)

var regenerate = flag.Bool("regenerate", false, "make the directory of the newest format in fixtures/formats again")

// newProject is where the newest format's additions go. The tests that use every format work in the default project.
var newProject = state.ProjectKey{Org: "acme", Name: "network"}

const newEnv = "tenants"

// TestRegenerateNewestFormat migrates a copy of the previous format's catalog, and adds all that is new.
func TestRegenerateNewestFormat(t *testing.T) {
	if !*regenerate {
		t.Skip("it rewrites a fixture; see fixtures/formats/README.md")
	}
	formats, err := filepath.Abs("../fixtures/formats")
	if err != nil {
		t.Fatal(err)
	}
	previous := frozen(filepath.Join(formats, strconv.Itoa(state.FormatVersion-1)))
	w := &workspace{t: t, dir: t.TempDir()}
	t.Chdir(w.dir) // so that the stored paths are relative
	for _, name := range []string{"catalog.db", "credentials.txt", "next.hcl"} {
		w.write(name, previous.read(t, name))
	}
	tenants := &workspace{t: t, dir: w.dir, env: map[string]string{
		"TERRANTULA_ORG_ID": newProject.Org, "TERRANTULA_PROJECT_ID": newProject.Name, "TERRANTULA_ENV_NAME": newEnv,
	}}
	scanComposedEntities(tenants)
	store := bolt.New("catalog.db", bolt.Options{})
	moveSchema(t, tenants, store)
	rollBack(tenants)
	if err := store.Update(t.Context(), newProject, writeOtherRecords); err != nil {
		t.Fatal(err)
	}
	w.run("catalog", "check")
	w.run("plan", "-out", "saved.plan", "next.hcl")
	w.write("records.txt", strings.Join(recordLines(t, store), ""))

	server := pgtest.Start(t)
	url := server.Database(t)
	w.run("catalog", "copy", url)
	dump, err := server.Dump(url)
	if err != nil {
		t.Fatal(err)
	}
	w.write("postgres.sql", dump)

	newest := frozen(filepath.Join(formats, strconv.Itoa(state.FormatVersion)))
	err = os.MkdirAll(string(newest), 0o755)
	for _, name := range []string{
		"catalog.db", "credentials.txt", "next.hcl", "postgres.sql", "records.txt", "saved.plan",
	} {
		err = cmp.Or(err, os.WriteFile(newest.path(name), []byte(w.read(name)), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// rollBack makes a revision and takes it back.
func rollBack(w *workspace) {
	newest := w.json("history").Index(0).Get("revision").String()
	w.run("apply", "-auto-approve", w.write("mistake.hcl", `secret "mistake" {}`))
	w.run("rollback", newest, "-auto-approve")
}

// composedBlueprint has a %s where one more map can go.
const composedBlueprint = `
locals { longest = 63 }

entity_type "Cluster" {
  rule "short-name" {
    condition = length(self.name) <= local.longest
    message   = "${self.name} is too long."
  }
}
entity_type "Tenant" {}

relationship_type "runs_on" {
  from        = entity_type.Tenant
  to          = entity_type.Cluster
  cardinality = "many-to-one"
}

action "Retire" {
  entity_type   = entity_type.Tenant
  when          = length(self.name) <= local.longest
  complete_when = "observed"
  operation "delete-entity" {}
  trigger "noop" {}
}

entity "Cluster" "east" {}
entity "Cluster" "west" {}
entity "Tenant" "acme" {}
entity "Tenant" "globex" {}
entity "Tenant" "initech" {}

relationship "runs_on" {
  from = entity.Tenant.acme
  to   = entity.Cluster.east
}

drift_source "tenants" {
  state  = ["live/**/terraform.tfstate"]
  ignore = ["/tags/aws:*"]

  map "kubernetes_namespace" {
    entity_type = entity_type.Tenant
    name        = self.name
    properties  = {}
    relationship "runs_on" { to = self.cluster }
  }
  map "output" {
    entity_type = entity_type.Tenant
    for_each    = self.urls
    properties  = { url = each.value }
    normalize   = { url = lower(value) }
  }
  %s
}

drift_source "legacy" {
  state      = "legacy/*.tfstate"
  optional   = true
  scanned_by = "client"
  map "*" {}
  notify "team" {
    url     = "{{ secrets.hook }}"
    format  = "slack"
    on      = ["source-failed"]
    headers = { X-Team = "tenants" }
    auth    = { token = "{{ secrets.hook }}" }
    retry   = { max_attempts = 1 }
  }
}

secret "hook" {}
`

// scanComposedEntities leaves a tenant with two origins, an accepted and a snoozed move, a
// renamed tenant, an unwatched cluster and a failing source.
func scanComposedEntities(w *workspace) {
	writeState := func(cluster, thirdName string) {
		w.write("live/prod/terraform.tfstate", fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": "prod",
			"outputs": {"urls": {"value": {"acme": "https://acme.example"}, "type": ["map", "string"]}},
			"resources": [
			{"mode": "managed", "type": "aws_eks_cluster", "name": "east", "instances": [
				{"attributes": {"name": "east"}}]},
			{"mode": "managed", "type": "kubernetes_namespace", "name": "tenant", "instances": [
				{"index_key": "acme", "attributes": {"id": "1", "name": "acme", "cluster": %[1]q}},
				{"index_key": "globex", "attributes": {"id": "2", "name": "globex", "cluster": %[1]q}},
				{"index_key": %[2]q, "attributes": {"id": "3", "name": %[2]q, "cluster": []}}]}]}`, cluster, thirdName))
	}
	apply := func(extraMap string) {
		w.write("tenants.hcl", fmt.Sprintf(composedBlueprint, extraMap))
		w.run("apply", "-auto-approve", "tenants.hcl")
	}
	apply(`map "aws_eks_cluster" {
    entity_type = entity_type.Cluster
    name        = self.name
  }`)
	writeState("east", "initech")
	w.run("drift", "scan")

	apply("")
	writeState("west", "initrode")
	for _, event := range w.json("drift", "scan").Get("events").Elements() {
		if event.Get("subject").Scalar() == string(state.RelationshipSubject) {
			verb := map[string]string{"acme": "accept", "globex": "snooze"}[event.Get("entityName").Scalar()]
			w.run("drift", verb, event.Get("id").Scalar())
		}
	}
	w.write("legacy/cut.tfstate", `{"version": 4, "resources": [`)
	w.refused("cut.tfstate", "drift", "scan")
}

// moveSchema leaves moves in history that have rewritten each kind of record that they count.
func moveSchema(t *testing.T, w *workspace, store state.Store) {
	write := func(runs state.Writes[state.Run]) {
		err := store.Update(t.Context(), newProject, func(tx state.Tx) error {
			return tx.Write(&state.Batch{Runs: runs})
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	unfinished := []*state.Run{{
		ID: uuid.NewString(), Env: newEnv, Status: state.Running, Edge: &state.RunEdge{Type: "runs_on"},
		CreatedAt: time.Now(),
	}}
	write(state.Writes[state.Run]{Put: unfinished})
	w.write("moves.yaml", `moves:
  - {from: relationship_type.runs_on, to: relationship_type.hosted_by}
  - {from: entity_type.Tenant.property.url, to: entity_type.Tenant.property.address}`)
	w.run("apply", "-auto-approve", "moves.yaml")
	write(state.Writes[state.Run]{Delete: unfinished})
}

// writeOtherRecords stores what no command writes, or only a server, which would also advance the unfinished runs.
func writeOtherRecords(tx state.Tx) error {
	health, err := tx.SourceHealth(newEnv)
	if err != nil {
		return err
	}
	for _, record := range health {
		if record.Source == "tenants" {
			record.ByServer = record.Latest
		} else {
			record.Unnotified = []kinds.Address{kinds.EntityAddress("Tenant", "initrode")}
		}
	}
	now := time.Now().UTC().Truncate(time.Microsecond)
	run := &state.Run{
		ID: uuid.NewString(), Env: newEnv, Action: "Retire", Status: state.Succeeded, Actor: "tester",
		Batch: uuid.NewString(), EntityType: "Tenant", EntityName: "hooli", CreatedAt: now, UpdatedAt: now,
		Claim:       `the branch "retire" of acme/infra at github`,
		Move:        &state.RunMove{Type: "hosted_by", ToID: uuid.NewString()},
		Observation: &state.RunObservation{TriggerSucceeded: true, Seen: []string{"address"}, Complete: true},
	}
	run.FirstRun = run.ID
	var batch state.Batch
	events, err := state.Collect(tx.Events(state.EventQuery{Env: newEnv, Live: true}))
	if err != nil {
		return err
	}
	for _, event := range events {
		if !event.IsAboutRelationship() {
			event.Replaced, event.Excluded = true, []string{value.Pointer(event.Field, "token")}
			event.AlsoSets = value.Object(value.Member{Key: "tags_all", Value: value.Object()})
			batch.Events.Put = append(batch.Events.Put, event)
		}
	}
	batch.SourceHealth.Put = health
	batch.Runs.Put = []*state.Run{run}
	batch.DeletedEntities.Put = []*state.DeletedEntity{{
		Env: newEnv, Type: run.EntityType, Name: run.EntityName, Action: run.Action, RunID: run.ID, DeletedAt: now,
	}}
	batch.Notifications.Put, err = tx.Notifications(newEnv) // they wait because their secret has no value
	if err != nil {
		return err
	}
	batch.Notifications.Put[0].Lease = state.Lease{Holder: uuid.NewString(), Until: now.Add(time.Minute)}
	return tx.Write(&batch)
}
