package server

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"terrantula/config/value"
)

// everyField is a valid body that uses every field of a mapping.Result.
const everyField = `{
"sources": [
	{"name": "apps", "locations": ["live/**/*.tfstate"], "warnings": [{"code": "unused-map", "severity": "warning",
		"summary": "s", "detail": "d", "addresses": ["drift_source.apps"],
		"range": {"file": "f", "line": 1, "column": 1}}]},
	{"locations": ["x/*"], "overridden": true,
		"maps": [{"resourceType": "app", "entityType": "App", "name": "self.name"}]}],
"readings": [
	{"tag": "bare-tf:live/a.tfstate", "lineage": "a", "serial": 1, "source": "apps",
	"sameAs": "bare-tf:y", "matches": ["a"],
	"rules": [{"entityType": "App", "map": "app", "ignore": ["/tags/x"], "fields": ["size", "relationship.on"]},
		{"entityType": "Host", "map": "*", "open": true, "implied": true}],
	"observations": [
		{"rule": 0, "name": "a", "address": "app.x", "id": "1", "properties": {"size": 2},
			"relationships": {"on": ["h3"]}, "withheld": ["key"]},
		{"rule": 1, "name": "h3", "address": "host.x", "properties": {}}],
	"unmapped": ["other.x"], "nameless": [{"rule": 0, "name": "", "address": "app.y"}],
	"links": [{"from": 0, "to": 1}]},
	{"tag": "bare-tf:x/1", "rules": [{"entityType": "App", "map": "app"}],
	"observations": [{"rule": 0, "name": "n", "address": "app.x", "properties": {}}]},
	{"tag": "bare-tf:live/c.tfstate", "source": "apps", "failure": {"code": "source-failed", "severity": "error",
		"summary": "s", "detail": "d", "path": "/maps/0"}}]}`

// mutations yields copies of a value in which one part is null, odd, out of range, renamed or repeated.
func mutations(val value.Value) iter.Seq[value.Value] {
	oddTexts := []string{"", "\x00", "a.b[\"/*", "Host", strings.Repeat("é", 20_000)}
	return func(yield func(value.Value) bool) {
		all := []value.Value{{}}
		switch val.Shape() {
		case value.TextShape:
			for _, text := range oddTexts {
				all = append(all, value.Text(text))
			}
		case value.ListShape:
			var elements []value.Value
			for _, element := range val.Elements() {
				elements = append(elements, element)
			}
			all = append(all, value.List(), value.List(slices.Concat(elements, elements)...))
			for i := range elements {
				for changed := range mutations(elements[i]) {
					all = append(all, value.List(slices.Replace(slices.Clone(elements), i, i+1, changed)...))
				}
			}
		case value.ObjectShape:
			for key, member := range val.Members() {
				for changed := range mutations(member) {
					all = append(all, val.With(key, changed))
				}
				for i := 0; (key == "size" || key == "on") && i < len(oddTexts); i++ {
					all = append(all, val.With(oddTexts[i], member))
				}
			}
		default:
			all = append(all, value.Int(-1), value.Int(1), value.Int(1<<40))
		}
		slices.Values(all)(yield)
	}
}

// TestOddMappedStatesNeverBreakTheServer relies on the fixture to verify the catalog afterwards.
func TestOddMappedStatesNeverBreakTheServer(t *testing.T) {
	t.Parallel()
	valid := must(value.ParseJSON(everyField))
	for path, body := range map[string]value.Value{
		"/drift-events/scan": valid,
		"/import":            valid.With("readings", value.List(valid.Get("readings").Index(0))),
		"/drift-adopt":       must(value.ParseJSON(`{"all": true, "dryRun": true, ` + everyField[1:])),
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			f := newAppsFixture(t)
			if path != "/drift-adopt" { // which reports the failed state
				f.expect(200, "admin", "POST", placed+path, body.String())
			}
			for odd := range mutations(body) {
				reply := f.serve(f.request("admin", "POST", placed+path, strings.NewReader(odd.String())))
				if reply.Code >= 500 {
					t.Errorf("%d for %.3000s", reply.Code,
						strings.ReplaceAll(odd.String(), strings.Repeat("é", 19_999), ""))
				}
			}
		})
	}
}

func TestMalformedMappedStatesAreRefused(t *testing.T) {
	t.Parallel()
	f := newAppsFixture(t)
	for _, edit := range [][2]string{
		{`"rule": 0`, `"rule": -1`}, {`"to": 1`, `"to": 2`}, {`"bare-tf:x/1"`, `"x/1"`}, {`["h3"]`, `["h3", "h1"]`},
		{`["h3"]`, `"h3"`}, {`{"size": 2}`, `[]`}, {`"source": "apps"`, `"source": "other"`},
		{`"severity": "warning"`, `"severity": "error"`}, {`"severity": "error"`, `"severity": "warning"`},
		{`{"locations"`, `{"name": "apps", "locations"`}, {`"name": "h3"`, `"name": ""`},
	} {
		body := strings.Replace(everyField, edit[0], edit[1], 1)
		f.expect(400, "admin", "POST", placedScan, body)
		f.expect(400, "admin", "POST", placed+"/import", body)
		f.expect(400, "admin", "POST", placed+"/drift-adopt", `{"all": true, `+body[1:])
	}
}
