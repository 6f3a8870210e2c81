package server

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"terrantula/config/value"
)

const (
	newTenant    = `{"kind": "Entity", "entityType": "Tenant", "name": "a/b?c"}`
	badTenant    = `{"kind": "Entity", "entityType": "Tenant", "name": "bad", "propertys": {}}`
	narrowTenant = `{"kind": "EntityType", "name": "Tenant"}`
)

func TestApplyStatuses(t *testing.T) {
	f := newFixture(t)
	apply := func(status int, body string) value.Value {
		return f.expect(status, "admin", "POST", staging+"/apply", body)
	}
	if result := apply(207,
		`{"atomic": true, "items": [`+newTenant+`,`+badTenant+`]}`); result.Get("applied").IsTrue() {
		t.Error("an atomic request was applied in part")
	}
	if result := apply(207, `{"items": [`+newTenant+`,`+badTenant+`, 7]}`); result.Get("succeeded").Len() != 1 ||
		result.Get("failed").Len() != 2 {
		t.Errorf("the result is %s", result)
	}
	f.get(staging + "/entities/a%2Fb%3Fc")
	apply(207,
		`{"items": [{"kind": "DriftSource", "name": "s", "state": "x", "maps": [{"resourceType": "t", `+
			`"entityType": "Tenant", "name": "file(1)"}]}]}`)
	apply(409, `{"items": [`+narrowTenant+`]}`)
	apply(200, `{"items": [`+narrowTenant+`], "dryRun": true}`)
	apply(409, `{"items": [`+narrowTenant+`], "force": true, "digest": "sha256:0"}`)
	apply(422, `{"items": [], "prune": true}`)
	apply(200, `{"items": [`+narrowTenant+`], "force": true}`)
	f.expect(200, "admin", "POST", "/projects/"+f.get(project).Get("id").Scalar()+"/apply", `{"items": []}`)
	f.expect(200, "planner", "POST", staging+"/apply", `{"items": [], "dryRun": true}`)
	f.expect(403, "member", "POST", staging+"/drift-events/scan", sampleReadings)
}

func TestBadRequestsChangeNothing(t *testing.T) {
	f := newFixture(t)
	f.expect(200, "admin", "POST", staging+"/apply",
		`{"items": [{"kind": "Entity", "entityType": "Tenant", "name": "use1", "preventDestroy": true}]}`)
	before := must(os.ReadFile(filepath.Join(f.root, "catalog.db")))
	event := staging + "/drift-events/" + f.get(staging+"/drift-events").Index(0).Get("id").Scalar()
	for _, bad := range []struct {
		status             int
		method, path, body string
	}{
		{400, "POST", staging + "/apply", ``}, {400, "POST", staging + "/apply", `{`},
		{400, "POST", staging + "/apply", `null`},
		{400, "POST", staging + "/apply", `{"items": {}}`},
		{400, "POST", staging + "/apply", `{"items": [], "dryrun": true}`},
		{400, "POST", staging + "/apply", `{"items": [], "items": []}`},
		{400, "POST", staging + "/apply", `{"items": [1e99999]}`},
		{400, "POST", staging + "/apply", `{"items": ` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + `}`},
		{400, "POST", staging + "/apply", `{"items": [], "deletions": [{"kind": "Entity", "name": "acme"}]}`},
		{400, "POST", project + "/envs/Bad/apply", `{"items": []}`},
		{400, "POST", staging + "/import", strings.Replace(sampleReadings, `"rule": 0`, `"rule": 3`, 1)},
		{400, "POST", staging + "/drift-events/scan", `{"readings": [null]}`},
		{400, "POST", event + "/snooze", `{"untilSeconds": 0}`},
		{400, "POST", event + "/snooze", `{"untilSeconds": "1h"}`},
		{400, "POST", staging + "/drift-events/accept", `{}`},
		{400, "GET", staging + "/drift-events?limit=501", ""}, {400, "GET", staging + "/drift-events?status=new", ""},
		{400, "GET", staging + "/drift-events?since=yesterday", ""}, {400, "GET", staging + "/entities?cursor=x", ""},
		{400, "GET", staging + "/entities?type=Tenant", ""}, {400, "DELETE", staging + "/entities/acme?dryRun=yes", ""},
		{400, "DELETE", staging + "/entities/acme?dryRun=true;entityType=Tenant", ""},
		{400, "DELETE", staging + "/entities/acme?dryRun=true%", ""},
		{400, "DELETE", staging + "/entities/acme?dryRun=false&dryRun=true", ""},
		{400, "DELETE", staging + "/entities/acme", `{"dryRun": true}`},
		{400, "POST", event + "/accept", `{"dryRun": true}`},
		{400, "POST", project + "/tokens", `{"name": "x", "role": "root"}`},
		{404, "GET", project + "/envs/nowhere/entities", ""}, {404, "GET", staging + "/entities/%00", ""},
		{404, "GET", "/", ""},
		{404, "DELETE", staging + "/relationships/relationship.runs_on.acme.euw1", ""},
		{
			404, "DELETE",
			project + "/envs/default/relationships/" + f.get(staging+"/relationships").Index(0).Get("id").Scalar(), "",
		},
		{405, "PUT", staging + "/apply", ""},
		{409, "GET", staging + "/entities/use1", ""}, {409, "DELETE", staging + "/entities/use1?entityType=Tenant", ""},
		{409, "POST", project + "/environments", `{"name": "staging"}`},
	} {
		f.expect(bad.status, "admin", bad.method, bad.path, bad.body)
	}
	if !bytes.Equal(before, must(os.ReadFile(filepath.Join(f.root, "catalog.db")))) {
		t.Error("the catalog changed")
	}
}

type unreadable struct{ *testing.T }

func (u unreadable) Read([]byte) (int, error) {
	u.Error("the body was read")
	return 0, io.EOF
}

func TestBodies(t *testing.T) {
	f := newFixture(t)
	f.serve(f.request("wrong", "POST", staging+"/apply", unreadable{t}))
	for padding, want := range map[int]int{0: 200, maxBodyBytes: 413} {
		var packed bytes.Buffer
		compressor := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
		must(io.WriteString(compressor, `{"items": []}`))
		must(compressor.Write(bytes.Repeat([]byte(" "), padding)))
		must(0, compressor.Close())
		request := f.request("admin", "POST", staging+"/apply", &packed)
		request.Header.Set("Content-Encoding", "gzip")
		if reply := f.serve(request); reply.Code != want {
			t.Errorf("with %d bytes of padding: %d %s", padding, reply.Code, reply.Body)
		}
	}
}

func TestPagesAddUpToTheList(t *testing.T) {
	f := newFixture(t)
	for _, list := range []string{
		staging + "/entities?", staging + "/entities?cell=prod&", staging + "/relationships?",
		staging + "/drift-events?kind=Cluster&", project + "/revisions?",
	} {
		var paged []value.Value
		for next := list + "limit=1"; next != ""; {
			reply := f.serve(f.request("viewer", "GET", next, nil))
			paged = append(paged, must(value.ParseJSON(reply.Body.String())).Index(0))
			next = regexp.MustCompile(`^<|>; rel="next"$`).ReplaceAllString(reply.Header().Get("Link"), "")
		}
		if whole := f.get(list); whole.Len() < 2 || !whole.Equal(value.List(paged...)) {
			t.Errorf("%s: the pages are %s", list, paged)
		}
	}
}

func TestTokenOfOneEnvironment(t *testing.T) {
	f := newFixture(t)
	f.expect(200, "admin", "POST", project+"/envs/hidden/apply",
		`{"items": [`+newTenant+`, {"kind": "DriftSource", "name": "s", "state": "https://u:CANARY@host/x"}]}`)
	unchanged := f.get(project + "/entity-types/Tenant").String()
	f.expect(200,
		"staging", "POST", staging+"/apply", `{"items": [`+unchanged+`,`+newTenant+`], "blueprint": {"name": "mine"}}`)
	var seen []value.Value
	for _, body := range []string{
		`{"items": [` + narrowTenant + `], "force": true}`, `{"items": [` + narrowTenant + `], "dryRun": true}`,
		`{"items": [], "deletions": [{"kind": "Action", "name": "SuspendTenant"}]}`,
		`{"items": [], "blueprint": {"name": "mine", "driftIntervalSeconds": 1}}`,
	} {
		seen = append(seen, f.expect(403, "staging", "POST", staging+"/apply", body))
	}
	f.expect(403, "staging", "POST", staging+"/import", strings.Replace(sampleReadings, "Tenant", "Stub", 1))
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+narrowTenant+`], "force": true}`)
	f.expect(404, "staging", "GET", project+"/revisions/3", "")
	for _, path := range []string{"", "/environments", "/revisions", "/revisions/5"} {
		seen = append(seen, f.expect(200, "staging", "GET", project+path, ""))
	}
	seen = append(seen, f.expect(404, "elsewhere", "GET", project+"/envs/elsewhere/entities", ""))
	if i := slices.IndexFunc(seen,
		func(reply value.Value) bool { return strings.Contains(reply.String(), "hidden") }); i >= 0 {
		t.Errorf("another environment shows in %s", seen[i])
	}
	if all := f.expect(200, "planner", "GET", project+"/envs/hidden/export",
		"").String() + f.get(project).String() + f.get(
		project+"/revisions/3").String(); strings.Contains(all, "CANARY") {
		t.Error("a source's credentials show")
	}
	if metrics := f.serve(f.request("none", "GET", "/metrics", nil)).Body.String(); strings.Contains(metrics,
		"hidden") || !strings.Contains(metrics, "terrantula_http_requests_total") {
		t.Errorf("the metrics are:\n%s", metrics)
	}
}

func TestTokenOfOneEnvironmentAndMoves(t *testing.T) {
	f := newFixture(t)
	f.expect(200, "admin", "POST", project+"/envs/hidden/apply", `{"items": [`+newTenant+`]}`)
	const move = `{"items": [], "moves": [{"from": "relationship_type.runs_on", "to": "relationship_type.on"}]}`
	f.expect(403, "staging", "POST", staging+"/apply", move)

	const item = `{"kind": "Entity", "entityType": "Box", "name": "b"}`
	for _, env := range []string{project + "/envs/hidden", staging} {
		f.expect(200, "admin", "POST", env+"/apply", `{"items": [{"kind": "EntityType", "name": "Box"}, `+item+`]}`)
	}
	const allowed = `{"items": [], "moves": [{"from": "entity_type.Box", "to": "entity_type.Crate"}]}`
	revision := f.expect(200, "admin", "POST", staging+"/apply", allowed).Get("revision").Scalar()
	f.expect(200, "staging", "POST", staging+"/apply", allowed) // it is done, so it changes nothing
	for token, seesAll := range map[string]bool{"admin": true, "staging": false} {
		reply := f.expect(200, token, "GET", project+"/revisions/"+revision, "").String()
		page := f.signedIn(token).see(stagingPages+"revision?number="+revision, nil, 200, "1 entity in staging").text()
		if strings.Contains(reply, "hidden") != seesAll || strings.Contains(page, "in hidden") != seesAll {
			t.Errorf("%s is shown:\n%s\n%s", token, reply, page)
		}
	}
}

func TestReconcilerTakesANewIntervalAndRequestsFinishOnStop(t *testing.T) {
	f := newFixture(t)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- f.Serve(ctx, listener, nil) }()

	f.expect(200,
		"admin", "POST", staging+"/apply", `{"items": [], "blueprint": {"name": "fleet", "driftIntervalSeconds": 1}}`)
	statePath := filepath.Join(f.root, "default/infra/prod.tfstate")
	// The second needs a second scan.
	for want, edit := range [][2]string{{`"data"`, `"platform"`}, {`"1.31"`, `"1.32"`}} {
		must(0,
			os.WriteFile(statePath, bytes.Replace(must(os.ReadFile(statePath)), []byte(edit[0]), []byte(edit[1]), 1),
				0o600))
		for !f.get(staging + "/drift-events/count").Get("count").Equal(value.Int(want + 1)) {
			time.Sleep(20 * time.Millisecond)
		}
	}

	connection := must(net.Dial("tcp", listener.Addr().String()))
	defer connection.Close()
	const body = `{"items": [` + newTenant + `]}`
	must(fmt.Fprintf(connection, "POST %s/apply HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nExpect: "+
		"100-continue\r\nContent-Length: %d\r\n\r\n", staging, f.tokens["admin"], len(body)))
	replies := bufio.NewReader(connection)
	proceed, err := http.ReadResponse(replies, nil) // "continue": the handler is waiting for the body
	if err != nil {
		t.Fatal(err)
	}
	proceed.Body.Close()
	stop()
	must(io.WriteString(connection, body))
	reply, err := http.ReadResponse(replies, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if err := <-stopped; err != nil || reply.StatusCode != 200 {
		t.Errorf("the request got %s, and Serve returned %v", reply.Status, err)
	}
}

func TestDocumentedRequestIsPlanned(t *testing.T) {
	t.Parallel()
	example := regexp.MustCompile(`-d '(.*)' \\\n +http://[^/]+(\S+)`).FindStringSubmatch(
		string(must(os.ReadFile("../../docs/api.md"))))
	if example == nil {
		t.Fatal("the page has no request")
	}
	result := newFixture(t).expect(200, "admin", "POST", example[2], example[1])
	if created := result.Get("diff").Get("created"); created.Len() != 1 || result.Get("applied").IsTrue() {
		t.Errorf("got %s", result)
	}
}
