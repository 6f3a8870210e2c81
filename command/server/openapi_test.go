package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"

	"terrantula/config"
	"terrantula/config/value"
)

func (f *fixture) document() *openapi3.T {
	return must(openapi3.NewLoader().LoadFromData([]byte(f.get("/openapi.json").String())))
}

func conforms(schema *openapi3.SchemaRef, text string) error {
	var decoded any
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		return err
	}
	return schema.Value.VisitJSON(decoded)
}

// undescribed lists the fields of a value that a generated client would lack.
func undescribed(schema *openapi3.Schema, val value.Value) (names []string) {
	for _, element := range val.Elements() {
		if schema.Items != nil {
			names = append(names, undescribed(schema.Items.Value, element)...)
		}
	}
	for name, member := range val.Members() {
		if property := schema.Properties[name]; property != nil {
			names = append(names, undescribed(property.Value, member)...)
		} else if len(schema.Properties) > 0 && schema.AdditionalProperties.Has == nil {
			names = append(names, name)
		}
	}
	return names
}

func TestOpenAPITypesEveryKind(t *testing.T) {
	schemas := newFixture(t).document().Components.Schemas
	apply := func(item string) error { return conforms(schemas["ApplyInput"], `{"items": [`+item+`]}`) }
	for _, path := range []string{"config/testdata/every_field.hcl", "fixtures/fleet", "fixtures/saas"} {
		request := config.Load(t.Context(), config.Options{Paths: []string{"../../" + path}})
		if len(request.Items) == 0 {
			t.Fatalf("%s: %v", path, request.Findings)
		}
		for _, declared := range request.Items {
			wire := declared.Item.Wire()
			lacking := undescribed(schemas[wire.Get("kind").Scalar()+"Item"].Value, wire)
			if err := apply(wire.String()); err != nil || lacking != nil {
				t.Errorf("%s lacks %v: %.600v", declared.Address(), lacking, err)
			}
		}
		encoded := string(must(json.Marshal(request)))
		lacking := undescribed(schemas["ApplyInput"].Value, must(value.ParseJSON(encoded)))
		if err := conforms(schemas["ApplyInput"], encoded); err != nil || lacking != nil {
			t.Errorf("%s lacks %v: %.600v", path, lacking, err)
		}
	}
	for item, isValid := range map[string]bool{
		`{"kind": "DriftSource", "name": "s", "state": ["a"], "maps": [{"resourceType": "*"}]}`: true,
		`{"kind": "DriftSource", "name": "s"}`:                                                  false,
		`{"kind": "Entity", "name": "e"}`:                                                       false,
		`{"kind": "Tenant", "name": "e"}`:                                                       false,
		`{"kind": "Cell", "name": "c", "entityType": "T", "placementPolicy": "first"}`:          false,
		`{"kind": "EntityType", "name": "T", "rules": [{"name": "r"}]}`:                         false,
	} {
		if err := apply(item); (err == nil) != isValid {
			t.Errorf("%s: %.300v", item, err)
		}
	}
}

func TestOpenAPIRequiresWhatTheHandlersDo(t *testing.T) {
	t.Parallel()
	document := newFixture(t).document()
	for _, r := range routes() {
		if r.body == nil {
			continue
		}
		f, sample := newFixture(t).startRun(), samples[sampleKey(r)]
		token, path := "admin", f.samplePath(r)
		if r.permission == ownRun {
			token = "run"
		}
		isRefused := func(body string) bool {
			return f.serve(f.request(token, r.method, path, strings.NewReader(body))).Code >= http.StatusBadRequest
		}
		described := document.Paths.Value(r.path).GetOperation(r.method).RequestBody.Value
		for _, name := range described.Content.Get("application/json").Schema.Value.Required {
			if !isRefused(must(value.ParseJSON(sample.body)).With(name, value.Value{}).String()) {
				t.Errorf("%s works without %s", sampleKey(r), name)
			}
		}
		if isRefused("") != described.Required {
			t.Errorf("%s: the document says that a body is required: %v", sampleKey(r), described.Required)
		}
	}
}

func TestOpenAPIEnumsHaveEveryConstant(t *testing.T) {
	for goType, schema := range enums {
		listed := strings.Fields(strings.Trim(fmt.Sprint(schema["enum"]), "[]"))
		constant, found := regexp.MustCompile(`(?m)^\t\w+ +`+goType.Name()+` += "(.*?)"`), 0
		directory := strings.Replace(goType.PkgPath(), "terrantula", "../..", 1)
		for _, file := range must(filepath.Glob(directory + "/*.go")) {
			for _, match := range constant.FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
				found++
				if !slices.Contains(listed, match[1]) {
					t.Errorf("the enum of %s lacks %q", goType, match[1])
				}
			}
		}
		if found == 0 {
			t.Errorf("found no constants of %s", goType)
		}
	}
}

// The samples all succeed, but a preview or a failure could have a value that an enum lacks.
func TestOpenAPIDescribesPreviewsAndFailures(t *testing.T) {
	f := newFixture(t).startRun()
	schemas := f.document().Components.Schemas
	for _, test := range []struct {
		schema, path, body string
		status             int
	}{
		{"Run", "/action-runs", `{"action": "SuspendTenant", "entity": "wonka", "dryRun": true}`, http.StatusOK},
		{"ApplyResult", "/apply", `{"items": [{}, {"kind": "Entity", "entityType": "None", "name": "e"}]}`, 207},
	} {
		reply := f.expect(test.status, "admin", http.MethodPost, staging+test.path, test.body)
		if err := conforms(schemas[test.schema], reply.String()); err != nil {
			t.Errorf("%s: %.600v", test.path, err)
		}
	}
}
