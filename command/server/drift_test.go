package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift/source"
	"terrantula/state"
	"terrantula/state/network"
)

const (
	placed     = project + "/envs/placed"
	placedScan = placed + "/drift-events/scan"

	// placedItems has two apps on two hosts, each of which takes one.
	placedItems = `{"kind": "EntityType", "name": "Host", "metrics": [{"name": "n", "source": ` +
		`{"type": "derived", "derivedFrom": "relationship-count", "filter": {"relationshipType": "on"}}}],
		"constraints": [{"metric": "n", "max": 1}]},
		{"kind": "EntityType", "name": "App", "properties": [{"name": "size", "type": "integer"}]},
		{"kind": "RelationshipType", "name": "on", "from": "App", "to": "Host", "cardinality": "many-to-one"},
		{"kind": "Entity", "entityType": "Host", "name": "h1"}, {"kind": "Entity", "entityType": "Host", "name": "h2"},
		{"kind": "Entity", "entityType": "App", "name": "a", "properties": {"size": 1}},
		{"kind": "Entity", "entityType": "App", "name": "b", "properties": {"size": 1}},
		{"kind": "Relationship", "relationshipType": "on", "from": "a", "to": "h1"},
		{"kind": "Relationship", "relationshipType": "on", "from": "b", "to": "h2"}`
	placedSource = `{"kind": "DriftSource", "name": "apps", "state": ["live/**/*.tfstate"], "maps": [
		{"resourceType": "app", "entityType": "App", "name": "self.name",
		"relationships": [{"relationshipType": "on", "to": "self.host"}]}]}`
)

// newAppsFixture adds the environment "placed", whose states agree with it and have been scanned.
func newAppsFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.declare(placedItems, placedSource)
	f.deploy("a", "h1")
	f.deploy("b", "h2")
	if report := f.scan(); !report.Get("verdict").Get("noDrift").IsTrue() {
		t.Fatalf("the first scan gave %s", report)
	}
	return f
}

func (f *fixture) declare(items ...string) {
	f.t.Helper()
	f.expect(200, "admin", "POST", placed+"/apply", `{"items": [`+strings.Join(items, ",")+`]}`)
}

func (f *fixture) statePath(app string) string {
	return filepath.Join(f.root, "default", "live", app+".tfstate")
}

func (f *fixture) deploy(app, host string) {
	must(0, os.MkdirAll(filepath.Dir(f.statePath(app)), 0o700))
	must(0, os.WriteFile(f.statePath(app), fmt.Appendf(nil, `{"version": 4, "lineage": %q, "resources": [
		{"mode": "managed", "type": "app", "name": "x",
		"instances": [{"attributes": {"id": %[1]q, "name": %[1]q, "size": 1, "host": %q}}]}]}`,
		app, host), 0o600))
}

func (f *fixture) scan() value.Value {
	f.t.Helper()
	return f.expect(200, "member", "POST", placedScan, "")
}

// sourceStatus returns the status of the source "apps", as a viewer sees it.
func (f *fixture) sourceStatus() value.Value {
	f.t.Helper()
	return f.expect(200, "viewer", "GET", placed+"/drift-sources", "").Index(0)
}

func (f *fixture) catalogBytes() []byte {
	return must(os.ReadFile(filepath.Join(f.root, "catalog.db")))
}

// mappedApp returns the fields of a body with the state of one app, as a client maps it.
func mappedApp(app, host string) string {
	return fmt.Sprintf(`"sources": [{"name": "apps", "locations": ["live/%s.tfstate"], "overridden": true}],
		"readings": [{"tag": "bare-tf:live/%[1]s.tfstate", "lineage": %[1]q, "source": "apps",
		"rules": [{"entityType": "App", "map": "app"}], "observations": [{"rule": 0, "name": %[1]q, "address": "app.x",
		"properties": {"size": 1}, "relationships": {"on": [%q]}}]}]`, app, host)
}

func wantText(t *testing.T, got fmt.Stringer, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got.String(), part) {
			t.Errorf("%s is not in %s", part, got)
		}
	}
}

func TestForceRecordsWhatIsOverALimit(t *testing.T) {
	t.Parallel()
	for path, fields := range map[string]string{
		"/drift-events/EVENT/accept": "",
		"/drift-events/accept":       `"all": {},`,
		"/import":                    mappedApp("c", "h2") + ",",
		"/drift-adopt":               mappedApp("c", "h2") + `, "addresses": ["entity.App.c"],`,
	} {
		f := newAppsFixture(t)
		f.deploy("a", "h2")
		path = placed + strings.Replace(path, "EVENT", f.scan().Get("events").Index(0).Get("id").Scalar(), 1)
		refused := f.serve(f.request("admin", "POST", path, strings.NewReader(`{`+fields+`"force": false}`)))
		if refused.Code == 200 {
			t.Errorf("%s exceeded the limit without force", path)
		}
		wantText(t, refused.Body, `{\"force\": true}`)
		f.expect(200, "admin", "POST", path, `{`+fields+`"force": true}`)
		wantText(t, f.get(placed+"/entities/h2").Get("metrics"), `"n":2`)
	}
}

func TestDryScanWritesNothing(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	f.deploy("a", "h2")
	before := f.catalogBytes()
	for _, fields := range []string{"", mappedApp("a", "h2") + ","} {
		report := f.expect(200, "planner", "POST", placedScan, `{`+fields+`"dryRun": true}`)
		wantText(t, report, `"opened":1`, `"fieldPath":"relationship.on"`)
		f.expect(403, "planner", "POST", placedScan, `{`+fields+`"dryRun": false}`)
		f.expect(403, "viewer", "POST", placedScan, `{`+fields+`"dryRun": true}`)
	}
	f.expect(200, "planner", "POST", placed+"/drift-adopt", `{`+mappedApp("c", "h9")+`, "all": true, "dryRun": true}`)
	f.expect(403, "member", "POST", placedScan, `{"sources": [{"name": "apps"}]}`)
	if !bytes.Equal(before, f.catalogBytes()) {
		t.Error("the catalog changed")
	}
}

func TestWakeAndForget(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	f.deploy("a", "h2")
	must(0, os.Remove(f.statePath("b")))
	event := placed + "/drift-events/" + f.scan().Get("events").Index(0).Get("id").Scalar()
	f.expect(404, "member", "POST", event+"/wake", "")
	wantText(t, f.expect(200, "member", "POST", event+"/snooze", ""), `"snoozedBy":"member"`)
	wantText(t, f.expect(200, "member", "POST", event+"/wake", ""), `"status":"open"`, `"snoozedBy":null`)

	for body, status := range map[string]int{
		`{}`: 400, `{"addresses": ["cell.prod"]}`: 400, `{"addresses": [""]}`: 400,
		`{"addresses": ["entity.App.a"]}`: 404,
	} {
		f.expect(status, "member", "POST", placed+"/drift-forget", body)
	}
	forgotten := f.expect(200, "member", "POST", placed+"/drift-forget", `{"addresses": ["entity.App.b"]}`)
	wantText(t, forgotten, `"status":"missing"`)
	wantText(t, f.scan(), `"missing":[]`)
}

func TestScanWithNothingToReadListsTheOpenEvents(t *testing.T) {
	t.Parallel()
	for _, change := range []string{
		`{"items": [], "deletions": [{"kind": "DriftSource", "name": "apps"}]}`,
		`{"items": [{"scannedBy": "client", ` + placedSource[1:] + `]}`,
	} {
		f := newAppsFixture(t)
		f.deploy("a", "h2")
		f.scan()
		f.expect(200, "admin", "POST", placed+"/apply", change)
		f.deploy("a", "h1") // it would close the event if it were read
		wantText(t, f.scan(), `"fieldPath":"relationship.on"`, `"sources":[]`, `"noDrift":false`)
	}
}

func TestFailuresShowNoCredentialsAndNoServerPaths(t *testing.T) {
	t.Parallel()
	host := httptest.NewServer(http.NotFoundHandler())
	defer host.Close()
	for location, want := range map[string]string{
		strings.Replace(host.URL, "//", "//me:CANARY@", 1) + "/x?key=CANARY": host.URL + "/x",
		"s3://bucket/key":     "no profile in [a path on the server]",
		"nowhere.tfstate":     "no such file",
		"live/a.tfstate/*":    "live/a.tfstate/*",
		"/declared/x.tfstate": "/declared/x.tfstate",
	} {
		f := newAppsFixture(t)
		var log bytes.Buffer
		f.Logger = hclog.New(&hclog.LoggerOptions{Output: &log})
		f.Finder = func(state.ProjectKey) *source.Finder {
			return &source.Finder{
				S3: func() (*s3.Client, error) { return nil, errors.New("no profile in " + f.root + "/config: bad") },
				Confine: &source.Confinement{
					Directory: filepath.Join(f.root, "default"),
					Allowed:   must(network.NewAllowList([]string{"127.0.0.1", "bucket"})),
				},
			}
		}
		f.declare(strings.Replace(placedSource, "live/**/*.tfstate", location, 1))
		shown := f.scan().String() + f.sourceStatus().String()
		wantText(t, f.sourceStatus(), `"status":"failed"`, want)
		wantText(t, &log, "Cannot read state", "env=placed")
		if strings.Contains(shown+log.String(), "CANARY") || strings.Contains(shown, f.root) {
			t.Errorf("%s: the responses are %s, and the log is %s", location, shown, &log)
		}
	}
}

func TestFailureOfTheExtraStateDoesNotShowItsPath(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.ExtraState, f.ExtraFinder = filepath.Join(f.root, "x.tfstate"), &source.Finder{}
	must(0, os.WriteFile(filepath.Join(f.root, ".x.tfstate.lock.info"), nil, 0o600))
	f.expect(200, "member", "POST", project+"/envs/default/drift-events/scan", "")
	status := f.get(project + "/envs/default/drift-sources")
	wantText(t, status, "TERRANTULA_OSS_TFSTATE_PATH", "locked")
	if strings.Contains(status.String(), f.root) {
		t.Errorf("the status is %s", status)
	}
}

func TestStateThatOutlastsTheScanIsAFailure(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	must(0, os.WriteFile(filepath.Join(f.root, "default/live/.a.tfstate.lock.info"), nil, 0o600))
	confined := f.Finder
	f.Finder = func(key state.ProjectKey) *source.Finder {
		finder := confined(key)
		finder.LockTimeout = time.Hour
		return finder
	}
	catalog := f.systemBackend(state.DefaultProject, "placed")
	setup := must(catalog.DriftSetup(t.Context(), false))

	// The context claims a deadline but never ends, so that a slow machine has the time to record.
	must(f.scanEnv(deadlineOnly{t.Context(), time.Now().Add(50 * time.Millisecond)}, catalog, setup, false))
	wantText(t, f.sourceStatus(), `"status":"failed"`, "live/a.tfstate")
}

type deadlineOnly struct {
	context.Context
	at time.Time
}

func (d deadlineOnly) Deadline() (time.Time, bool) { return d.at, true }

func TestScanThatCannotCompareIsAFailure(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	catalog := f.systemBackend(state.DefaultProject, "placed")
	setup := must(catalog.DriftSetup(t.Context(), false))
	setup.Sources[0].Maps = []kinds.Mapping{{
		ResourceType: "app", EntityType: "App", Name: "self.name",
		Relationships: []kinds.MappedRelationship{{RelationshipType: "deleted", To: "self.host"}},
	}}
	if _, err := f.scanEnv(t.Context(), catalog, setup, false); err == nil {
		t.Fatal("the scan worked")
	}
	wantText(t, f.sourceStatus(), `"status":"failed"`, "could not compare")

	// Only the server clears its own failure.
	f.expect(200, "admin", "POST", placedScan, `{`+strings.Replace(mappedApp("a", "h1"), "true", "false", 1)+`}`)
	wantText(t, f.sourceStatus(), `"status":"failed"`)
	f.scan()
	wantText(t, f.sourceStatus(), `"status":"ok"`, `"states":2`)
}

func TestUnchangedStateIsComparedWithThePresentCatalog(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	var log bytes.Buffer
	f.Logger = hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Debug})
	f.declare(`{"kind": "Entity", "entityType": "App", "name": "a", "properties": {"size": 7}}`)
	if report := f.scan(); report.Get("verdict").Get("noDrift").IsTrue() {
		t.Errorf("the scan gave %s", report)
	}
	wantText(t, f.get(placed+"/drift-events?status=open"), `"fieldPath":"size"`)
	if strings.Count(log.String(), "unchanged=true") != 2 {
		t.Errorf("the states were read again: %s", &log)
	}
}

func TestARoundOfScansSeesASourceThatChangesMeanwhile(t *testing.T) {
	f := newFixture(t)
	catalog := f.systemBackend(state.DefaultProject, "staging")
	round := must(backend.ReadSnapshot(t.Context(), catalog, newScanRound))
	before := must(catalog.DriftSetup(t.Context(), false))
	if got := must(round.setupOf(t.Context(), catalog)); !reflect.DeepEqual(got, before) {
		t.Errorf("got %+v, want %+v", got, before)
	}
	f.expect(http.StatusOK, "admin", http.MethodPost, staging+"/apply",
		`{"items": [{"kind": "DriftSource", "name": "added", "state": "added.tfstate"}]}`)
	if got := must(round.setupOf(t.Context(), catalog)); len(got.Sources) != len(before.Sources)+1 {
		t.Errorf("the new source is not in %+v", got.Sources)
	}
}
