package server

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"terrantula/command/backend"
	"terrantula/config/value"
)

// asOldCLI makes a request with the headers of the command line of Terrantula 0.1.
func (f *fixture) asOldCLI(status int, method, path, body string) value.Value {
	f.t.Helper()
	request := f.request("admin", method, path, strings.NewReader(body))
	request.Header.Set("User-Agent", "Go-http-client/1.1")
	reply := f.serve(request)
	if reply.Code != status || reply.Header().Get(backend.VersionHeader) != "test" {
		f.t.Fatalf("%s %s: %d %v %s", method, path, reply.Code, reply.Header(), reply.Body)
	}
	return must(value.ParseJSON(reply.Body.String()))
}

func TestOldCLICanDecodeEverySource(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	type sources struct {
		Sources []struct {
			State string `json:"state"`
		} `json:"sources"`
	}
	for _, reply := range []value.Value{
		f.asOldCLI(200, "GET", placed+"/drift-setup", ""),
		f.asOldCLI(200, "GET", project, "").Get("metadata").Get("drift"),
	} {
		var decoded sources
		if err := json.Unmarshal([]byte(reply.String()), &decoded); err != nil || len(decoded.Sources) == 0 {
			t.Errorf("%v in %s", err, reply)
		}
	}
	// Other clients get what was declared, and so does the old one for a source that it can read.
	wantText(t, f.get(placed+"/drift-setup"), `"state":["live/**/*.tfstate"]`)
	wantText(t, f.get(project), `"state":["live/**/*.tfstate"]`)
	if old := f.asOldCLI(200, "GET", staging+"/drift-setup", ""); !old.Equal(f.get(staging + "/drift-setup")) {
		t.Errorf("the old command gets %s", old)
	}
}

func TestOldCLIMayNotScanWhatItCannotSee(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	const readings = `{"readings": [{"tag": "bare-tf:live/a.tfstate", "lineage": "a", "source": "apps",
		"rules": [{"entityType": "App"}], "observations": []}]}`
	const plain = `{"kind": "DriftSource", "name": "apps", "state": "live/*.tfstate",
		"maps": [{"resourceType": "app", "entityType": "App", "name": "self.name"}]}`
	for _, edit := range [][2]string{
		{`"live/*.tfstate"`, `["live/*.tfstate"]`}, {`live/*`, `**/*`}, {`"maps"`, `"optional": true, "maps"`},
		{`"maps"`, `"scannedBy": "client", "maps"`}, {`"maps"`, `"ignore": ["/x"], "maps"`},
		{`"maps"`, `"notify": [{"name": "n", "url": "http://127.0.0.1:1"}], "maps"`},
		{`"app"`, `"output"`}, {`"app"`, `"data.app"`}, {`"app"`, `"*"`}, {`self.name`, `state.matches[0]`},
		{`"name": "self.name"`, `"forEach": "self.all"`},
		{`"self.name"`, `"self.name", "relationships": [{"relationshipType": "on", "to": "self.host"}]`},
	} {
		f.declare(strings.Replace(plain, edit[0], edit[1], 1))
		wantText(t, f.asOldCLI(200, "GET", placed+"/drift-setup", ""), `"where":"upgrade_terrantula()"`)
		wantText(t, f.asOldCLI(422, "POST", placedScan, readings), "upgrade Terrantula")
		wantText(t, f.asOldCLI(422, "POST", placed+"/import", readings), "upgrade Terrantula")
	}
	f.declare(plain)
	wantText(t, f.asOldCLI(200, "POST", placedScan, readings), `"missing":["entity.App.a"]`)
}

func TestOldCLIIsToldOfAcceptedEdges(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	f.deploy("a", "h2")
	f.scan()
	wantText(t, f.asOldCLI(422, "POST", placed+"/drift-events/accept", `{"all": {}}`), "upgrade Terrantula")
	f.deploy("b", "h1")
	f.scan()
	accepted := f.asOldCLI(200, "POST", placed+"/drift-events/accept", `{"all": {}}`)
	wantText(t, accepted.Get("declared"), `"property":"relationship.on"`, `"value":["h2"]`)

	const writeBack = `{"dryRun": true, "items": [` + placedItems + `]}`
	findings := f.asOldCLI(200, "POST", placed+"/apply", writeBack).Get("findings")
	wantText(t, findings, `"severity":"error"`, "upgrade Terrantula")
	if strings.Contains(findings.String(), "reverts-accepted-drift") {
		t.Errorf("the old write-back would panic on %s", findings)
	}
	for _, plan := range []value.Value{
		f.asOldCLI(200, "POST", placed+"/apply", `{"atomic": true, `+writeBack[1:]),
		f.expect(200, "admin", "POST", placed+"/apply", writeBack),
	} {
		wantText(t, plan.Get("findings").Index(0), "reverts-accepted-drift", `"severity":"warning"`)
	}
}
