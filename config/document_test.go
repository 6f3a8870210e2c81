package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// shownFindings loads the working directory, and returns its findings as a user sees them.
func shownFindings(t *testing.T, paths ...string) (*kinds.Request, []string) {
	request := Load(t.Context(), Options{Paths: paths})
	findings := slices.Clone(request.Findings)
	for _, item := range request.Items {
		findings = append(findings, item.Problems...)
	}
	new(Files).Narrow(findings)
	var shown []string
	for _, f := range findings {
		shown = append(shown, fmt.Sprintf("%s %v: %s", f.Severity, f.Range, f.Detail))
	}
	return request, shown
}

func TestShapesDeclareTheSame(t *testing.T) {
	const want = `{"cells":[],"entityType":"T","kind":"Entity","labels":{"a":"b"},"name":"x","properties":{"n":1}}`
	for name, text := range map[string]string{
		"flat.yaml": "kind: Entity\nentityType: T\nname: x\nlabels: {a: b}\nproperties: {n: 1}",
		"wrapped.YML": "apiVersion: terrantula.io/v1\nkind: Entity\nmetadata: {name: x, labels: {a: b}}\nspec: " +
			"{entityType: T, properties: {n: 1}}",
		"list.json":    "[" + want + "]",
		"request.json": `{"force": false, "items": [` + want + "]}",
		"json.yaml":    want,
		"alias.yaml":   "apiVersion: v1\nx: &all [" + want + "]\n---\nitems: *all",
	} {
		inDirectory(t, map[string]string{name: text})
		request, shown := shownFindings(t)
		if len(shown) > 0 || len(request.Items) != 1 || request.Items[0].Item.Wire().String() != want {
			t.Errorf("%s: %v %v", name, request.Items, shown)
		}
	}
}

func TestMistakesAreNeverIgnored(t *testing.T) {
	const wrapped = "apiVersion: terrantula.io/v1\nkind: EntityType\n"
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"name: a\nkind: Entitty", 2, `"Entity"?`},
		{"name: a\nkind: Service", 2, "Choose from"},
		{"name: a\nKind: Cell", 2, `"kind"?`},
		{"name: a\nentityType: T", 1, `"kind": "Entity"`},
		{"kind: Secret", 1, `needs "name"`},
		{"apiVersion: terrantula.io/v1\nmetadata: {name: a}", 1, `needs "kind"`},
		{"kind: Secret\nmetadata: {name: a}", 1, `needs "apiVersion"`},
		{"kind: Secret\nmetadata: {name: a}\napiVersion: terantula.io/v1", 3, `"terrantula.io/v1"?`},
		{wrapped + "metadata: {name: a}\nspec:\n  states: [a]\n  intialState: a", 6, `"initialState"?`},
		{wrapped + "metadata:\n  name: a\n  lables: {}", 5, `"labels"?`},
		{wrapped + "metadata:\n  name: a\n  labels:\n    v: 1.10", 6, "uot"},
		{wrapped + "metadata: {name: a}\nstates: [a]", 4, `inside "spec"`},
		{wrapped + "metadata: {name: a}\nspec:\n  name: b", 5, `outside "spec"`},
		{"kind: Secret\nname: a\nname: b", 3, "line 2"},
		{"- {kind: Secret, name: a}\n- {kind: Secret, name: b, value:hunter2}", 2, "set-value"},
		{"kind: Entity\nentityType: T\nname: a\nid: x", 4, `no field "id"`},
		{"itmes:\n- {kind: Secret, name: a}", 1, `"items"?`},
		{"items:\n  kind: Secret\n  name: a", 1, "must be a list"},
		{"items:\n- {kind: Secret, name: a}\n- 3", 3, "must be an object"},
		{"items: []\nforce: true", 2, "-force"},
		{"items: []\ndryRun: true", 2, "-dry-run"},
		{"deletions:\n- kind: Cell\n  name: a\n  why: b", 4, `"why"`},
		{"items: []\nblueprint:\n  name: a\n  prun: true", 4, `"prune"?`},
		{"kind: DriftSource\nname: a\nstate: s\nmaps:\n- resourceType: r\n  entityType: " +
			"T\n  properties:\n    a: slef.id", 8, "self"},
		{"- {kind: Secret, name: a}\n- {name: b}", 2, "declares nothing"},
		{"- {kind: Secret, name: a}\n- {apiVersion: v1, kind: Cell}", 2, "another tool's"},
		{"kind: Secret\nname: “a”", 2, "Curly"},
		{"name: a\n'“kind”': Secret", 2, `"kind"?`},
		{"kind:Secret\nname:a", 1, "must be an object"},
	} {
		inDirectory(t, map[string]string{"a.yaml": c.text})
		_, shown := shownFindings(t)
		if len(shown) != 1 || !strings.Contains(shown[0], fmt.Sprintf("a.yaml line %d: ", c.line)) ||
			!strings.Contains(shown[0], c.want) {
			t.Errorf("%q: got %q, want line %d and %s", c.text, shown, c.line, c.want)
		}
	}
}

func TestForeignFilesAreIgnored(t *testing.T) {
	for name, text := range map[string]string{
		"package.json":  `{"name": "x", "name": "y", "scripts": {"kind": "z"}}`,
		"empty.json":    "",
		"secret.yaml":   "apiVersion: v1\nkind: Secret\nmetadata: {name: db}",
		"list.yaml":     "apiVersion: v1\nitems:\n- {kind: Secret, name: a}\nkind: List",
		"template.yaml": "Resources: {a: !Ref b, c: .inf}",
		"data.json":     `{"items": [{"name": "a"}, 1]}`,
		"rows.yaml":     "- name: a\n- {link: actions}\n- {kind: call}",
		"long.json":     `{"resources": [` + strings.Repeat(`{"kind": "a", "name": "b"},`, 100_000) + "1]}",
		"deep.json":     strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000),
	} {
		inDirectory(t, map[string]string{name: text, "ours.hcl": `secret "a" {}`})
		if request, shown := shownFindings(t); len(shown) > 0 || len(request.Items) != 1 ||
			!slices.Equal(request.IgnoredFiles, []string{name}) {
			t.Errorf("%s: %q, ignored %q", name, shown, request.IgnoredFiles)
		}
		if request, shown := shownFindings(t, name, "ours.hcl"); !request.Findings.Has(kinds.Error) ||
			!strings.Contains(shown[0], name) {
			t.Errorf("%s, named: %q", name, shown)
		}
	}
}

func TestLargeFiles(t *testing.T) {
	padding := strings.Repeat(" ", maxFileBytes)
	for text, foreign := range map[string]bool{
		`{"version": 4, "terraform_version": "1.9.0", "resources": [{"kind": "a"}]}`: true,
		`[{"name": "a"}]`:                   true,
		`[{"kind": "Secret", "name": "a"}]`: false,
	} {
		inDirectory(t, map[string]string{"a.json": padding[:1000] + text + padding})
		got := readDocuments(t.Context(), input{path: "a.json"})
		if (len(got.ignoredFiles) == 1) != foreign || got.findings.Has(kinds.Error) == foreign {
			t.Errorf("%s: %+v", text, got)
		}
	}
}

// Every line with "hunter2" must be hidden, and every line with "shown" must be shown.
func TestDocumentLinesWithholdSecrets(t *testing.T) {
	for _, c := range [][2]string{
		{"a.yaml", "valeu: |\r\n  hunter2\r\nkind: Secret\r\nname: shown\r\n---\r\nkind: Cell\r\nstates: [shown]\r\n"},
		{"a.yaml", "items:\n- {kind: Cell, name: shown}\n- kind: Secrt\n  valeu: hunter2\n- {kind: Cell, name: shown}"},
		{"a.yaml", "a: [shown]\n---\nkind: Secret\nvaleu: \"hunter2\n---\nb: [shown]"},
		{"a.yaml", "- &s {kind: Secret}\n- <<: *s\n  valeu: hunter2"},
		{"a.yaml", "kind:\n  Secret\nvaleu: hunter2"},
		{"a.yaml", "name: shown\nvalue: hunter2\nstate: https://me:hunter2@host/a\n'token': hunter2"},
		{"a.json", `[{"kind":"Cell"},{"valeu":"hunter2","kind":"Secret"},{"kind":"Cell"}]`},
		{"a.json", "[{\"kind\":\"Secret\",\n\"valeu\":\"hunter2\"},{\"kind\":\"Cell\",\n\"states\":[\"shown\"]}]"},
		{"a.json", "{\"valeu\":\"hunter2\",\n\"kind\":\"Secret\",}"},
		{"a.yaml", "kind: DriftSource\nnotify:\n- url: https://host/hunter2\n---\nkind: Cell\nstates: [shown]"},
		{"a.json", "{\"kind\": \"DriftSource\", \"notify\": [\n{\"url\": \"https://host/hunter2\""},
		{"a.yaml", "name: shown\nnotify: https://host/hunter2"},
		{"a.json", `{"state":"https:\/\/me:hunter2@host"}`},
	} {
		inDirectory(t, map[string]string{c[0]: c[1]})
		var files Files
		for i, line := range strings.Split(strings.ReplaceAll(c[1], "\r", ""), "\n") {
			got, ok := files.Line(c[0], i+1)
			if strings.Contains(line, "hunter2") && (ok || got != "") ||
				strings.Contains(line, "shown") && got != line {
				t.Errorf("line %d of %q: %q, %t", i+1, c[1], got, ok)
			}
		}
	}
}

func TestDocumentWriteBack(t *testing.T) {
	const (
		yaml = "kind: Entity\nentityType: T\nname: é\nproperties:\n"
		json = `{"kind": "Entity", "entityType": "T", "name": "é", "properties": `
	)
	for _, c := range []struct{ name, head, before, value, after string }{
		{"a.yaml", yaml, "  p: 1  # why\r\n", `9007199254740993`, "  p: 9007199254740993  # why\r\n"},
		{"a.yaml", yaml, "  p: old", `"m5.large"`, "  p: m5.large"},
		{"a.yaml", yaml, "  p: old", `"1.10"`, `  p: "1.10"`},
		{"a.yaml", yaml, "  p: old", `"a: b\n"`, `  p: "a: b\n"`},
		{"a.yaml", yaml, "  p: 'it''s'", `"it's new"`, "  p: 'it''s new'"},
		{"a.yaml", yaml, `  {é: "é", p: "a\"b"}`, `"c"`, `  {é: "é", p: "c"}`},
		{"a.yaml", yaml, "  p: [a, b]", `["a","b","c,d"]`, `  p: [a, b, "c,d"]`},
		{"a.yaml", yaml, "  p: { a: 1, b: 2 }", `{"a":1,"c":3}`, "  p: { a: 1, c: 3 }"},
		{
			"a.yaml", yaml, "  p:\n    a: 1 # x\n    b:\n    - 2\n", `{"a":1,"b":[3]}`,
			"  p:\n    a: 1 # x\n    b:\n    - 3\n",
		},
		{"a.yaml", yaml, "  <<: {q: 1}\n  p: 1", `2`, "  <<: {q: 1}\n  p: 2"},
		{
			"a.yaml", "apiVersion: terrantula.io/v1\nkind: Entity\nmetadata: {name: é}\nspec:\n",
			" entityType: T\n properties: {p: 1}", `null`, " entityType: T\n properties: {p: null}",
		},
		{"a.yaml", yaml, "  p:\n    a: 1", `{"a":1,"b":2}`, ""},
		{"a.yaml", yaml, "  p:\n  - a", `["a","b"]`, ""},
		{"a.yaml", yaml, "  p: |\n    a", `"b"`, ""},
		{"a.yaml", yaml, "  p: a\n    b", `"c"`, ""},
		{"a.yaml", yaml, "  p: &x 1\n  q: *x", `2`, ""},
		{"a.yaml", yaml, "  q: &x 1\n  p: *x", `2`, ""},
		{"a.yaml", yaml, "  <<: {p: 1}", `2`, ""},
		{"a.yaml", yaml, "  &all {p: 1}", `2`, ""},
		{
			"a.yaml", "items: &all\n- ",
			"{kind: Entity, entityType: T, name: é, properties: {p: 1}}\n---\n{apiVersion: v1, x: *all}", `2`, "",
		},
		{"a.yaml", json, `{"p": 1}}`, `"a"`, `{"p": "a"}}`},
		{"a.json", "\uFEFF[" + json, `{"p":1.0}}]`, `"a"`, `{"p":"a"}}]`},
		{
			"a.json", json, "{\"p\": {\n  \"a\": 1,\n  \"b\": 2\n}}}", `{"a":1,"c":[3]}`,
			"{\"p\": {\n  \"a\": 1,\n  \"c\": [3]\n}}}",
		},
	} {
		inDirectory(t, map[string]string{c.name: c.head + c.before})
		val, _ := value.ParseJSON(c.value)
		made, findings := WriteBack(t.Context(), Options{}, Load(t.Context(), Options{}),
			[]Edit{NewEdit(kinds.EntityAddress("T", "é"), val, "properties", "p")})
		want, wantMade := c.head+c.after, 1
		if c.after == "" {
			want, wantMade = c.head+c.before, 0
		}
		if got, _ := os.ReadFile(c.name); string(got) != want || len(made) != wantMade || len(findings) != 1-wantMade {
			t.Errorf("%q to %s: got %q, %v", c.before, c.value, got, findings)
		}
	}
}

func BenchmarkDocuments(b *testing.B) {
	const block = "kind: Entity\n  entityType: T\n  name: t%d\n  properties:\n    plan: basic\n    seats: " +
		"5\n    tags: {env: prod}\n"
	for _, c := range [][4]string{
		{"documents.yaml", "", "---\n  " + block, ""},
		{"list.yaml", "", "- " + block, ""},
		{"items.yaml", "items:\n", "- " + block, ""},
		{
			"merged.yaml", "- &base {kind: Entity, entityType: T, name: base}\n",
			"- {<<: *base, name: t%d, properties: {plan: basic}}\n", "",
		},
		{
			"items.json", `{"items":[`,
			`{"kind":"Entity","entityType":"T","name":"t%d","properties":{"plan":"basic","seats":5,"tags":{"env":"prod"}}},`, `{"kind":"Secret","name":"s"}]}`,
		},
	} {
		b.Run(c[0], func(b *testing.B) {
			text := []byte(c[1])
			for i := range 100_000 {
				text = fmt.Appendf(text, c[2], i)
			}
			inDirectory(b, map[string]string{c[0]: string(text) + c[3]})
			b.ReportAllocs()
			for b.Loop() {
				if request := Load(b.Context(), Options{}); len(request.Items) < 100_000 {
					b.Fatal(request.Findings)
				}
			}
		})
	}
}
