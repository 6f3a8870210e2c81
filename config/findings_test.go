package config

import (
	"strings"
	"testing"

	"terrantula/config/kinds"
)

func TestNarrow(t *testing.T) {
	const file = "testdata/every_field.hcl"
	starts := map[string]*kinds.Range{}
	for _, item := range Load(t.Context(), Options{Paths: []string{file}}).Items {
		if item.Address().Name != "Move" { // the cases are about the other Action
			starts[item.Address().Kind.Block()] = &item.Range
		}
	}
	lines := strings.Split(readFile(t, file), "\n")
	var files Files
	for _, c := range [][3]string{
		{"entity", "/properties/nodes", "nodes = 3"},
		{"entity", "/properties/absent", "properties "},
		{"entity", "/cells/0", "cell.prod"},
		{"entity", "/entityType", `entity "Cluster"`},
		{"entity_type", "/properties/2/enum/1", `"premium"]`},
		{"entity_type", "/properties/nodes", `property "nodes"`},
		{"entity_type", "/properties/9", `entity_type "Cluster"`},
		{"entity_type", "/metrics/0/source/filter/relationshipType", "relationship_type ="},
		{"entity_type", "/metrics/2/source/query_text", "query_text"},
		{"cell", "/membership/derivedFrom/equals", "equals"},
		{"action", "/associatedWith/entityType", "entity_type ="},
		{"action", "/operation/createRelationship/to", "to  "},
		{"action", "/recommendations/0/my_key", "my_key  = true"},
		{"action", "/trigger/retry/initialDelayMs", "initial_delay_ms"},
		{"relationship", "/fromType", "from"},
		{"drift_source", "/state/1", `"legacy/`},
		{"drift_source", "/maps/0/properties/source", "source = state"},
		{"drift_source", "/maps/0/forEach", "for_each"},
		{"drift_source", "/maps/0/relationships/0/relationshipType", `relationship "runs_on"`},
		{"drift_source", "/maps/0/relationships/0/to", "to = state"},
	} {
		before := *starts[c[0]]
		findings := kinds.Findings{{Range: starts[c[0]], Path: c[1]}}
		files.Narrow(findings)
		if at := findings[0].Range; !strings.HasPrefix(lines[at.Line-1][at.Column-1:], c[2]) {
			t.Errorf("%s %s: narrowed to %+v, want %q", c[0], c[1], at, c[2])
		}
		if *starts[c[0]] != before {
			t.Fatal("the shared range was changed")
		}
	}
}

func TestNarrowLeavesWhatItCannotFind(t *testing.T) {
	inDirectory(t, map[string]string{"a.hcl": "\nentity \"T\" \"a\" {\nstate = 1\n}\n?"})
	for _, at := range []kinds.Range{
		{File: "gone.hcl", Line: 2, Column: 1}, {File: "a.hcl", Line: 1, Column: 1},
		{File: "a.hcl", Line: 99, Column: 1},
	} {
		findings := kinds.Findings{kinds.Finding{Path: "/state"}.At(at), {Path: "/state"}}
		new(Files).Narrow(findings)
		if *findings[0].Range != at {
			t.Errorf("%v moved to %v", at, findings[0].Range)
		}
	}
}

// Every line with "hunter2" must be hidden, and every line with "shown" must be shown.
func TestLineWithholdsSecrets(t *testing.T) {
	for _, source := range []string{
		"secret \"shown\" {\r\n value = <<E\r\nhunter2\r\nE\r\n}\r\ncell \"shown\" {}\r\n",
		"secret \"a\" { value = \"hunter2\" }\nsecret \"shown\" {}",
		"secrets \"a\" {\n valeu = \"hunter2\"\n}",
		"secret \"a\" {}\nvalue = \"hunter2\"",
		"cell \"shown\" {\nsecret \"a\" {\n value = \"hunter2\"\n}",
		"cell \"shown\" { ] }\nsecret \"a\" {\n value = \"hunter2\"\n}",
		"cell \"shown\" {}\nsecret \"a\" {\n value = 1e9999 # hunter2\n}",
		"secret \"a\" {\n value = 1e9999 # hunter2\n}",
		"secret \"a\" {\n value = \"one\nhunter2\"\n}",
		"state = \"https://me:hunter2@host/a\"\nurl = \"https://host/?key=hunter2\nurl = \"https://host/shown\"",
		"drift_source \"a\" {\n state = \"shown\"\n notify \"shown\" {\n url = \"https://host/hunter2\"\n}\n}",
		"drift_source \"a\" {\n notify \"b\" { headers = { Key = \"hunter2\" } }\n}\ncell \"shown\" {}",
		"drift_source \"a\" {\n notify = \"https://host/hunter2\"\n}",
		"auth = { token = \"hunter2\" }\nauth = { token = \"{{ secrets.shown }}\" }",
	} {
		inDirectory(t, map[string]string{"a.hcl": source})
		var files Files
		for i, line := range strings.Split(strings.ReplaceAll(source, "\r", ""), "\n") {
			got, ok := files.Line("a.hcl", i+1)
			if strings.Contains(line, "hunter2") && (ok || got != "") ||
				strings.Contains(line, "shown") && got != line {
				t.Errorf("line %d of %q: %q, %t", i+1, source, got, ok)
			}
		}
		if _, ok := files.Line("a.hcl", 99); ok {
			t.Error("there is no line 99")
		}
	}
}

func BenchmarkNarrow(b *testing.B) {
	inDirectory(b, map[string]string{"a.hcl": tenants(0, 10_000)})
	items := Load(b.Context(), Options{}).Items
	for b.Loop() {
		findings := make(kinds.Findings, len(items))
		for i, item := range items {
			findings[i] = kinds.Finding{Path: "/properties/tags/env"}.At(item.Range)
		}
		new(Files).Narrow(findings)
	}
}
