package server

import (
	"cmp"
	"encoding"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

type object = map[string]any

// openAPI builds the document from the Go types that the handlers take and return, so that it cannot go out of
// date.
func openAPI(c *call) (object, error) {
	schemas := schemaSet{}
	paths := map[string]object{}
	for _, r := range routes() {
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = schemas.operation(r)
	}
	return object{
		"openapi": "3.0.3", "info": object{"title": "Terrantula", "version": c.server.Version}, "paths": paths,
		"components": object{
			"schemas": schemas, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}, nil
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// parameterTypes has the query parameters that are not text.
var parameterTypes = map[string]object{
	"limit":     {"type": "integer", "minimum": 1, "maximum": backend.MaxPage, "default": drift.DefaultLimit},
	"before":    {"type": "integer"},
	"dryRun":    {"type": "boolean"},
	"reverse":   {"type": "boolean"},
	"forImport": {"type": "boolean"},
	"status":    enumOf(state.Open, state.Snoozed, state.Accepted, state.Reapplied, "all"),
	"order":     enumOf(drift.ByDetection, drift.ByFirstDetection, drift.ByID),
	"label":     {"type": "array", "items": object{"type": "string"}},
}

// schemaNames become type names in generated clients, so they must not change when a Go type is renamed. Any other
// struct is described inline.
var schemaNames = map[reflect.Type]string{
	reflect.TypeFor[backend.Problem]():         "Problem",
	reflect.TypeFor[kinds.WireRequest]():       "Apply",
	reflect.TypeFor[backend.Result]():          "ApplyResult",
	reflect.TypeFor[planner.Plan]():            "Plan",
	reflect.TypeFor[planner.Entry]():           "Entry",
	reflect.TypeFor[planner.Diff]():            "Diff",
	reflect.TypeFor[planner.Change]():          "Change",
	reflect.TypeFor[state.Move]():              "Move",
	reflect.TypeFor[kinds.Finding]():           "Finding",
	reflect.TypeFor[kinds.Range]():             "Range",
	reflect.TypeFor[backend.Entity]():          "Entity",
	reflect.TypeFor[backend.Relationship]():    "Relationship",
	reflect.TypeFor[backend.QueryResult]():     "QueryResult",
	reflect.TypeFor[backend.Impacted]():        "Impacted",
	reflect.TypeFor[backend.EnvironmentDiff](): "EnvironmentDiff",
	reflect.TypeFor[planner.Audit]():           "Audit",
	reflect.TypeFor[backend.Cell]():            "Cell",
	reflect.TypeFor[backend.Secret]():          "Secret",
	reflect.TypeFor[drift.Event]():             "DriftEvent",
	reflect.TypeFor[state.Difference]():        "Difference",
	reflect.TypeFor[drift.Filter]():            "DriftEventFilter",
	reflect.TypeFor[backend.Reapplication]():   "Reapplication",
	reflect.TypeFor[drift.Report]():            "ScanResult",
	reflect.TypeFor[drift.Preview]():           "DriftPreview",
	reflect.TypeFor[drift.PlannedChange]():     "PlannedChange",
	reflect.TypeFor[drift.Tracked]():           "TrackedEntity",
	reflect.TypeFor[drift.SourceStatus]():      "DriftSourceStatus",
	reflect.TypeFor[mapping.MappedState]():     "Reading",
	reflect.TypeFor[backend.Run]():             "Run",
	reflect.TypeFor[state.Revision]():          "Revision",
	reflect.TypeFor[state.Project]():           "Project",
	reflect.TypeFor[state.Environment]():       "Environment",
	reflect.TypeFor[backend.Token]():           "Token",
}

type schemaSet map[string]object

func (s schemaSet) operation(r route) object {
	parameters := []object{}
	for _, match := range pathParameter.FindAllStringSubmatch(r.path, -1) {
		parameters = append(parameters, object{
			"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"},
		})
	}
	for _, name := range r.parameters {
		schema := parameterTypes[name]
		if schema == nil {
			schema = object{"type": "string"}
		}
		parameters = append(parameters, object{"name": name, "in": "query", "schema": schema})
	}
	success := s.content("Success", r.reply, true)
	if r.itemKind != 0 && r.reply.Kind() == reflect.Slice {
		success = jsonContent("Success", arrayOf(s.itemOf(r.itemKind)))
	} else if r.itemKind != 0 {
		success = jsonContent("Success", s.itemOf(r.itemKind))
	}
	if slices.Contains(r.parameters, "cursor") {
		success["headers"] = object{
			"Link": object{
				"description": `The next page, as rel="next", if there is one`, "schema": object{"type": "string"},
			},
		}
	}
	responses := object{
		strconv.Itoa(cmp.Or(r.status, http.StatusOK)): success,
		"default": s.content("An error. An error from planning also has an ApplyResult's fields.",
			reflect.TypeFor[backend.Problem](), true),
	}
	if slices.Contains(r.successes(), http.StatusMultiStatus) {
		responses["207"] = s.content("An item failed", r.reply, true)
	}
	operation := object{
		"operationId":  r.id,
		"summary":      r.summary,
		"parameters":   parameters,
		"responses":    responses,
		"x-permission": r.permission,
	}
	if r.permission != public {
		operation["security"] = []object{{"token": []string{}}}
	}
	if r.body != nil {
		body := s.content("JSON, which may be gzipped", r.body, false)
		body["required"] = !slices.Contains(optionalBodies, r.body)
		operation["requestBody"] = body
	}
	return operation
}

func (s schemaSet) content(description string, t reflect.Type, isReply bool) object {
	if t == reflect.TypeFor[http.Handler]() {
		return object{
			"description": description, "content": object{"text/plain": object{"schema": object{"type": "string"}}},
		}
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return jsonContent(description, s.of(t, isReply))
}

func jsonContent(description string, schema object) object {
	return object{"description": description, "content": object{"application/json": object{"schema": schema}}}
}

func jsonType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) || kind == reflect.String:
		return "string"
	case kind == reflect.Pointer:
		return jsonType(t.Elem())
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Float64:
		return "number"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct || kind == reflect.Map:
		return "object"
	}
	return "integer"
}

func (s schemaSet) of(t reflect.Type, isReply bool) object {
	switch t {
	case reflect.TypeFor[value.Value](), reflect.TypeFor[jsontext.Value](), reflect.TypeFor[any]():
		return object{"nullable": true}
	case reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case reflect.TypeFor[planner.Env]():
		return object{"type": "string", "nullable": true}
	case reflect.TypeFor[kinds.Request]():
		return s.of(reflect.TypeFor[kinds.WireRequest](), isReply)
	}
	switch name := jsonType(t); {
	case enums[t] != nil:
		return enums[t]
	case t.Kind() == reflect.Pointer:
		return object{"nullable": true, "allOf": []object{s.of(t.Elem(), isReply)}}
	case name == "array" && t.Elem().Kind() == reflect.Pointer:
		return arrayOf(s.of(t.Elem().Elem(), isReply))
	case name == "array":
		return arrayOf(s.of(t.Elem(), isReply))
	case t.Kind() == reflect.Map:
		return object{"type": name, "additionalProperties": s.of(t.Elem(), isReply)}
	case name == "object":
		return s.ofStruct(t, isReply)
	default:
		return object{"type": name}
	}
}

// ofStruct describes a struct. One that is in schemaNames is described once and then referred to. Fewer fields are
// required in requests, so a struct in a request gets a separate schema whose name ends in Input.
func (s schemaSet) ofStruct(t reflect.Type, isReply bool) object {
	properties := object{}
	required := []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		properties[name] = s.of(field.Type, isReply)
		if options == "" {
			required = append(required, name)
		}
	}
	maps.Copy(properties, s.narrowerFields(t))
	if !isReply {
		required = requiredInputs[t]
	}
	schema := objectOf(properties, required...)
	name, isPublic := schemaNames[t]
	if !isPublic {
		return schema
	} else if !isReply {
		name += "Input"
	}
	return s.named(name, schema)
}

// named adds a schema to the set, and returns a reference to it.
func (s schemaSet) named(name string, schema object) object {
	s[name] = schema
	return object{"$ref": "#/components/schemas/" + name}
}
