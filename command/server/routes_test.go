package server

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"terrantula/config/value"
)

// Who may use a route. Requests go to environment staging, so the token "elsewhere" is tied to another.
const (
	anyone         = "*"
	projectReaders = "viewer member admin owner staging elsewhere planner"
	readers        = "viewer member admin owner staging planner"
	writers        = "member admin owner staging"
	appliers       = "admin owner staging"
	planners       = "admin owner staging planner"
	admins         = "admin owner"
)

const sampleReadings = `{"readings": [{"tag": "bare-tf:x", "rules": [{"entityType": "Tenant"}], ` +
	`"observations": [{"rule": 0, "name": "acme", "address": "t.acme", "properties": {"seats": 1}}]}]}`

// samples has, for every route, who may use it and a request that succeeds.
var samples = map[string]struct{ who, last, body string }{
	"GET /healthz":      {who: anyone},
	"GET /readyz":       {who: anyone},
	"GET /metrics":      {who: anyone},
	"GET /openapi.json": {who: anyone},

	"POST E/apply": {appliers, "", `{"items": [{"kind": "Entity", "entityType": "Tenant", ` +
		`"name": "new"}]}`},
	"POST P/apply":                     {admins, "", `{"items": []}`},
	"POST /projects/{reference}/apply": {admins, "default", `{"items": []}`},
	"POST E/import":                    {appliers, "", sampleReadings},
	"POST E/rollback":                  {admins, "", `{"revision": 2}`},
	"GET E/export":                     {who: readers},

	"GET E/entities":               {who: readers},
	"GET E/entities/{name}":        {readers, "acme", ""},
	"DELETE E/entities/{name}":     {writers, "acme", ""},
	"GET E/query":                  {who: readers},
	"GET E/entities/{name}/impact": {readers, "acme", ""},
	"GET E/audit":                  {who: readers},
	"GET E/diff":                   {who: readers},
	"GET E/relationships":          {who: readers},
	"DELETE E/relationships/{id}":  {writers, "RELATIONSHIP", ""},
	"GET E/cells":                  {who: readers},

	"GET E/drift-events":               {who: readers},
	"GET E/drift-events/count":         {who: readers},
	"GET E/drift-events/{id}":          {readers, "EVENT", ""},
	"POST E/drift-events/{id}/accept":  {writers, "EVENT", ""},
	"POST E/drift-events/{id}/reapply": {writers, "EVENT", ""},
	"POST E/drift-events/{id}/snooze":  {writers, "EVENT", `{"untilSeconds": 60}`},
	"POST E/drift-events/{id}/wake":    {writers, "SNOOZED", ""},
	"POST E/drift-events/wake":         {writers, "", `{"all": {}}`},
	"GET E/drift-sources":              {who: readers},
	"POST E/drift-adopt":               {appliers, "", `{"all": true, ` + sampleReadings[1:]},
	"POST E/drift-preview":             {planners, "", `{"plan": {"format_version": "1.2", "resource_changes": []}}`},
	"POST E/drift-forget":              {writers, "", `{"all": true}`},
	"POST E/drift-events/accept":       {writers, "", `{"all": {}}`},
	"POST E/drift-events/reapply":      {writers, "", `{"all": {"kind": "Cluster"}}`},
	"POST E/drift-events/snooze":       {writers, "", `{"all": {}}`},
	"POST E/drift-events/scan":         {writers, "", `{}`},
	"GET E/drift-status":               {who: readers}, "GET E/drift-setup": {who: planners},

	"GET E/secrets": {who: planners}, "POST E/secrets/{name}/value": {appliers, "forge-token", `{"value": "x"}`},
	"POST E/action-runs":    {writers, "", `{"action": "SuspendTenant", "entity": "wonka"}`},
	"POST E/action-batches": {writers, "", `{"action": "SuspendTenant", "where": "name == \"wonka\""}`},
	"GET E/action-runs":     {who: readers}, "GET E/action-runs/{id}": {readers, "RUN", ""},
	"POST E/action-runs/sync": {who: writers}, "POST E/action-runs/{id}/cancel": {writers, "RUN", ""},
	"POST E/action-runs/{id}/callback": {"run", "RUN", `{"status": "succeeded"}`},

	"GET P": {who: projectReaders}, "GET P/check": {who: admins + " planner"},
	"GET P/metrics":   {who: projectReaders},
	"GET P/revisions": {who: projectReaders}, "GET P/revisions/{number}": {projectReaders, "1", ""},
	"GET P/environments": {who: projectReaders}, "GET P/environments/{name}": {projectReaders, "staging", ""},
	"POST P/environments":  {admins, "", `{"name": "new"}`},
	"GET P/tokens":         {who: admins},
	"POST P/tokens":        {admins, "", `{"name": "new", "role": "viewer"}`},
	"DELETE P/tokens/{id}": {admins, "TOKEN", ""},
	"GET P/entity-types":   {who: projectReaders}, "GET P/entity-types/{name}": {projectReaders, "Tenant", ""},
	"GET P/cells": {who: projectReaders}, "GET P/cells/{name}": {projectReaders, "prod", ""},
	"GET P/relationship-types":        {who: projectReaders},
	"GET P/relationship-types/{name}": {projectReaders, "runs_on", ""},
	"GET P/actions":                   {who: projectReaders},
	"GET P/actions/{name}":            {projectReaders, "SuspendTenant", ""},
}

func sampleKey(r route) string {
	return r.method + " " + strings.NewReplacer(inEnv, "E", inProject, "P").Replace(r.path)
}

func (f *fixture) samplePath(r route) string {
	last := samples[sampleKey(r)].last
	if last == "SNOOZED" {
		f.expect(http.StatusOK, "admin", http.MethodPost, staging+"/drift-events/snooze", `{"all": {}}`)
		last = "EVENT"
	}
	if list, isID := map[string]string{
		"EVENT":        staging + "/drift-events",
		"RELATIONSHIP": staging + "/relationships",
		"TOKEN":        project + "/tokens",
		"RUN":          staging + "/action-runs",
	}[last]; isID {
		last = f.get(list).Index(0).Get("id").Scalar()
	}
	return pathParameter.ReplaceAllLiteralString(strings.NewReplacer(inEnv, staging, inProject,
		project).Replace(r.path), last)
}

func TestEveryRouteAgainstEveryToken(t *testing.T) {
	t.Parallel()
	for _, r := range routes() {
		sample, listed := samples[sampleKey(r)]
		if !listed || r.permission == "" {
			t.Errorf("%s has no sample or no permission", sampleKey(r))
			continue
		}
		f := newFixture(t).startRun()
		path := f.samplePath(r)
		if sample.last == "TOKEN" {
			path = project + "/tokens/" + f.expect(http.StatusCreated,
				"admin", http.MethodPost, project+"/tokens", `{"name": "spare", "role": "viewer"}`).Get("id").Scalar()
		}
		for token := range f.tokens {
			want := map[string]int{"none": 401, "wrong": 401, "expired": 401, "foreign": 404}[token]
			if (token == "run") != (sample.who == "run") {
				want = 401
			} else if want == 0 && !slices.Contains(strings.Fields(sample.who), token) {
				want = 403
			}
			if want != 0 && sample.who != anyone {
				f.expect(want, token, r.method, path, sample.body)
			} else if reply := f.serve(f.request(token, r.method, path,
				strings.NewReader(sample.body))); reply.Code == 401 || reply.Code == 403 || reply.Code >= 500 {
				t.Errorf("%s as %s: %d %s", sampleKey(r), token, reply.Code, reply.Body)
			}
		}
	}
}

func TestOpenAPIDescribesTheRealReplies(t *testing.T) {
	t.Parallel()
	document := must(openapi3.NewLoader().LoadFromData([]byte(newFixture(t).get("/openapi.json").String())))
	if err := document.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, r := range routes() {
		f, body := newFixture(t).startRun(), samples[sampleKey(r)].body
		described := &routers.Route{
			Spec: document, Method: r.method, Operation: document.Paths.Value(r.path).GetOperation(r.method),
		}
		allowed := "admin"
		if r.permission == ownRun {
			allowed = "run"
		}
		for _, token := range []string{"none", allowed} {
			path := f.samplePath(r)
			input := &openapi3filter.RequestValidationInput{
				Request: f.request(token, r.method, path, strings.NewReader(body)), Route: described,
			}
			if r.body != nil {
				if err := openapi3filter.ValidateRequestBody(t.Context(), input,
					described.Operation.RequestBody.Value); err != nil {
					t.Errorf("%s: %v", sampleKey(r), err)
				}
			}
			reply := f.serve(input.Request)
			if token == allowed && reply.Code/100 != 2 {
				t.Errorf("%s: %d %s", sampleKey(r), reply.Code, reply.Body)
			}
			err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
				RequestValidationInput: input,
				Status:                 reply.Code,
				Header:                 reply.Header(),
				Body:                   io.NopCloser(reply.Body),
			})
			if err != nil {
				t.Errorf("%s: %.600v", sampleKey(r), err)
			}
		}
	}
}

func TestOpenAPIHasNoGoNames(t *testing.T) {
	t.Parallel()
	schemaName, fieldName := regexp.MustCompile(`^([A-Z][a-z]+)+$`), regexp.MustCompile(`^[a-z]+([A-Z][a-z]+)*$`)
	var check func(key string, val value.Value)
	check = func(key string, val value.Value) {
		for name, member := range val.Members() {
			if key == "schemas" && !schemaName.MatchString(name) ||
				key == "properties" && !fieldName.MatchString(name) {
				t.Errorf("%s has the name %s", key, name)
			}
			if id := member.Get("operationId").Scalar(); member.Get("summary").Scalar() != "" &&
				!fieldName.MatchString(id) {
				t.Errorf("%s %s has the id %q", name, key, id)
			}
			check(name, member)
		}
		for _, element := range val.Elements() {
			check("", element)
		}
	}
	check("", newFixture(t).get("/openapi.json"))
}
