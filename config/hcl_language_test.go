package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terrantula/config/kinds"
)

// loadCase is a blueprint, and a summary of its items or else of its findings.
type loadCase struct {
	source string
	files  map[string]string
	vars   string // -var and -var-file arguments, one a line
	want   []string
}

func (s loadCase) run(t *testing.T) {
	t.Helper()
	files := map[string]string{"a.hcl": s.source}
	maps.Copy(files, s.files)
	inDirectory(t, files)
	options := Options{Getenv: func(name string) string {
		return map[string]string{"TERRANTULA_VAR_fromenv": "env"}[name]
	}}
	for line := range strings.Lines(s.vars) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			options.Vars = append(options.Vars, VarArg{Name: name, Value: value})
		} else {
			options.Vars = append(options.Vars, VarArg{File: name})
		}
	}
	request := Load(t.Context(), options)
	var got []string
	for _, finding := range allFindings(request) {
		got = append(got,
			fmt.Sprintf("%s %s@%d: %s", finding.Severity, finding.Code, cmp.Or(finding.Range, &kinds.Range{}).Line,
				finding.Detail))
	}
	for _, item := range request.Items {
		if !allFindings(request).Has(kinds.Error) {
			got = append(got, item.Address().String()+" "+item.Item.Wire().String())
		}
	}
	matches := func(got, want string) bool {
		return regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*")).MatchString(got) &&
			!strings.Contains(got, "hunter2")
	}
	if !slices.EqualFunc(got, s.want, matches) {
		t.Errorf("%.300s\ngot  %.600q\nwant %q", s.source, got, s.want)
	}
}

func runLoadCases(t *testing.T, stories []loadCase) {
	for i, s := range stories {
		t.Run(fmt.Sprint(i), s.run)
	}
}

func is(want ...string) []string { return want }

func variableX(body string) string {
	return "variable \"x\" {\n" + body + "\n}\n" + entityWith("var.x")
}

func TestVariables(t *testing.T) {
	const fromEnv = "variable \"fromenv\" { default = \"default\" }\n"
	tfvars := func(text string) map[string]string { return map[string]string{"v.tfvars": text} }
	tfvarsJSON := func(text string) map[string]string { return map[string]string{"v/v.tfvars.json": text} }
	runLoadCases(t, []loadCase{
		{source: variableX("default = 1.10\ndescription = \"d\""), want: is(`"x":1.1}`)},
		{source: variableX(""), vars: "x=[1]", want: is(`"x":"[1]"`)},
		{source: variableX("type = number"), vars: "x=9007199254740993", want: is(`"x":9007199254740993`)},
		{source: variableX("type = set(string)"), vars: `x=["b", 1, "b"]`, want: is(`"x":["1","b"]`)},
		{
			source: variableX("type = object({ a = optional(number, 1 + 1), b = bool })"),
			vars:   `x={ b = "true", c = 0 }`,
			want:   is(`"x":{"a":2,"b":true}`),
		},
		{source: fromEnv + entityWith("var.fromenv"), want: is(`"x":"env"`)},
		{source: fromEnv + entityWith(`var["fromenv"]`), vars: "fromenv=", want: is(`"x":""`)},
		{source: variableX(""), files: tfvars(`x = "file"`), vars: "x=flag\nv.tfvars", want: is(`"x":"file"`)},
		{
			source: variableX(""),
			files:  tfvars("x = 1\nxx = 2"),
			vars:   "v.tfvars\nx=flag",
			want:   is(`warning variable@0: v.tfvars line 2 sets "xx"`, `"x":"flag"`),
		},
		{
			source: variableX("type = map(number)"),
			files:  tfvarsJSON(`{"x": {"a": "1"}}`),
			vars:   "v/v.tfvars.json",
			want:   is(`"x":{"a":1}`),
		},

		{source: variableX(""), want: is("variable@1: …-var x=VALUE…TERRANTULA_VAR_x")},
		{
			source: fromEnv + entityWith("1"),
			vars:   "fromnv=hunter2",
			want:   is(`error variable@0: …Did you mean "fromenv"?`),
		},
		{source: fromEnv + fromEnv + entityWith("1"), want: is("duplicate@2: …a.hcl line 1")},
		{source: fromEnv + entityWith("try(var.fromnv, 1)"), want: is(`expression@2: …Did you mean "fromenv"?`)},
		{source: variableX("defalt = 1"), want: is(`unknown-field@2: …Did you mean "default"?`)},
		{source: variableX("type = text"), want: is("variable@2: …list(T)")},
		{source: variableX("default = local.y"), want: is("variable@2: …constant")},
		{source: variableX("type = bool\ndefault = \"hunter2\""), want: is("variable@3: …a bool is required")},
		{
			source: variableX("type = number"),
			vars:   "x=hunter2",
			want:   is("variable@1: The value from -var…a number is required"),
		},
		{source: variableX("type = number"), vars: "x=1e99999", want: is("limit@1: …exponent")},
		{source: variableX("type = list(string)"), vars: "x=[hunter2]", want: is("variable@1: …not an HCL constant")},
		{
			source: variableX(""),
			files:  tfvars("\nx = hunter2"),
			vars:   "v.tfvars",
			want:   is("variable@0: v.tfvars line 2: "),
		},
		{
			source: variableX(""),
			files:  tfvars(`x = "hunter2\q"`),
			vars:   "v.tfvars",
			want:   is("syntax@0: v.tfvars line 1: "),
		},
		{
			source: variableX(""),
			files:  tfvarsJSON("{\n\"x\": hunter2}"),
			vars:   "v/v.tfvars.json",
			want:   is("syntax@0: v/v.tfvars.json line 2: "),
		},
		{source: variableX(""), vars: "missing.tfvars", want: is("unreadable-file")},
		{
			source: fromEnv + entityWith("tonumber(var.fromenv)"),
			vars:   "fromenv=hunter2",
			want:   is("expression@2: …(from var.fromenv)"),
		},
		{
			source: fromEnv + entityWith("file(var.fromenv)"),
			vars:   "fromenv=hunter2",
			want:   is("expression@2: …(from var.fromenv)"),
		},
	})
}

func TestLocals(t *testing.T) {
	other := func(text string) map[string]string { return map[string]string{"z.hcl": text} }
	doubling := "locals {\nl0 = \"ab\"\n"
	for i := range 40 {
		doubling += fmt.Sprintf("l%d = [local.l%d, local.l%[2]d]\n", i+1, i)
	}
	runLoadCases(t, []loadCase{
		{
			source: entityWith("local.a") + "\nlocals { a = [local.b, local.b] }",
			files:  other("locals { b = terrantula.env }"),
			want:   is(`"x":["default","default"]`),
		},
		{
			source: entityWith("1"),
			files:  other("locals { a = get_env(\"A\") }\ninputs = {}"),
			want:   is("warning passed-over", `"x":1`),
		},
		{
			source: "locals {\na = local.b\nb = [local.c]\nc = local.b\n}\n" + entityWith("local.a"),
			want:   is("cycle@3: …local.b -> local.c -> local.b"),
		},
		{source: "locals { a = try(local.a, 1) }", want: is("cycle@1: …local.a -> local.a")},
		{source: "locals {\na = 1 + true\nb = local.a\n}\nremoved { from = local.b }\nentity \"T\" \"a\" { labels = " +
			"local.b }", want: is("expression@2")},
		{source: "locals { a = 1 }", files: other("locals { a = 2 }"), want: is("duplicate@1: …a.hcl line 1")},
		{source: entityWith("[local.a, var.b]"), vars: "b=1", files: other("locals { a = }"), want: is("syntax@1")},
		{source: entityWith("local.a"), want: is("expression@1: …locals block")},
		{source: entityWith("keys(local)"), want: is("expression@1: …local.NAME")},
		{source: doubling + "}", want: is("limit@…128 MiB")},
	})
}

func repeated(collection, body string) string {
	return "entity \"T\" \"all\" {\nfor_each = " + collection + "\n" + body + "\n}\n"
}

func TestForEach(t *testing.T) {
	const keys = `{ for i in flatten([for a in range(100) : [for b in range(101) : "${a}-${b}"]]) : i => 1 }`
	runLoadCases(t, []loadCase{
		{
			source: "secret \"first\" {}\n" + repeated(`{ b = 1, a = 2 }`, "properties = { n = each.value }") +
				"secret \"last\" {}\n" + repeated(`["c"]`, ""),
			want: is("secret.first", `entity.T.a …"n":2`, `entity.T.b …"n":1`, "secret.last", "entity.T.c"),
		},
		{
			source: repeated(`toset(["a"])`, "name = upper(each.value)\ncells = [cell[each.key]]"),
			want:   is(`entity.T.A {"cells":["a"]`),
		},
		{source: repeated(`[]`, "")},
		{
			source: "relationship \"r\" {\nfor_each = tomap({ a = \"U\", " +
				"b = \"V\" })\nfrom = entity[each.value][each.key]\nto = each.key == \"a\" ? entity.W.x : \"y\"\n}",
			want: is(`relationship.r.a.x …"fromType":"U"…"toType":"W"`, `relationship.r.b.y …"fromType":"V"`),
		},
		{source: repeated(`["a", "b", "a"]`, ""), want: is(`expression@2: …"a" twice`)},
		{source: repeated(`[{ name = "a" }]`, ""), want: is("expression@2: …row.name => row")},
		{source: repeated(`[1]`, ""), want: is("expression@2: …tostring")},
		{source: repeated(`"a"`, ""), want: is("expression@2: …not a string")},
		{source: repeated(`null`, ""), want: is("expression@2: …not null")},
		{source: repeated(`[each.key]`, ""), want: is("expression@2: …other arguments")},
		{source: repeated(`[]`, "state = each.vaule"), want: is(`expression@3: …Did you mean "value"?`)},
		{source: repeated(`["a", "b"]`, "stat = 1"), want: is(`unknown-field@3: …Did you mean "state"?`)},
		{
			source: repeated(`{ a = {}, b = { s = "x" } }`, "state = each.value.s"),
			want:   is(`expression@3: …key is "a".`),
		},
		{
			source: repeated(`{ a = {}, b = {} }`, "state = each.value.s"),
			want:   is(`expression@3: …key is "a". All 2 keys`),
		},
		{source: repeated(`["", "a"]`, ""), want: is(`…key is "".`)},
		{source: repeated(`["a", "b"]`, `state = format("%99999s", each.key)`), want: is("limit@3")},
		{source: "locals { x = nope }\n" + repeated(`["a"]`, "state = local.x"), want: is("expression@1")},
		{source: `secret "s" { for_each = [] }`, want: is("unknown-field@1: …Only entity and relationship")},
		{
			source: "locals { keys = " + keys + " }\n" + strings.Repeat(repeated("local.keys", ""), 100),
			want:   is("limit@0: …1,000,000 items, and there are 1010000"),
		},
	})
}

func TestFilesAsEditorsLeaveThem(t *testing.T) {
	const variable = `variable "v" { default = 1 }` + "\nsecret \"s\" {}"
	runLoadCases(t, []loadCase{
		{source: "# old\rsecret \"s\" {\rvalue = \"hunter2\"\r}\r", want: is("error syntax@1: …carriage return alone")},
		{source: "secret \"a\" {}\r\n# next\rsecret \"b\" {}\n", want: is("error syntax@2: …carriage return alone")},
		{source: "cell\u00a0\"c\" {}", want: is("error syntax@1: …no-break space")},
		{
			source: variable,
			files:  map[string]string{"v.tfvars": "# old\rv = 2\r"},
			vars:   "v.tfvars",
			want:   is("v.tfvars line 1: …carriage return alone"),
		},
		{
			source: variable,
			files:  map[string]string{"in/v.json": "{\n\"v\": \"hunter2\",\n}"},
			vars:   "in/v.json",
			want:   is("v.json line 2: …trailing comma"),
		},
	})
}

func TestDataFiles(t *testing.T) {
	files := map[string]string{
		"t.csv": "\xff\xfea\x00;\x00b\x00\n\x001\x00;\x002\x00", "bad.csv": "a,b\n1\n", "latin.csv": "a\n\xeb",
		".env":           "hunter2",
		"data/eu/a.yaml": "country: no\nracks: 2", "data/b.yaml": "[",
		"a.tfstate": "hunter2", "pulled/a.json": `{"version": 4, "terraform_version": "1.9.0", "lineage": "hunter2"}`,
		"pulled/shown.json": `{"format_version": "1.0", "terraform_version": "1.9.0", "values": "hunter2"}`,
		"pulled/pins.json":  `{"terraform_version": "1.9.0"}`,
	}
	runLoadCases(t, []loadCase{
		{source: entityWith(`csvdecode(file("t.csv"))`), files: files, want: is(`"x":[{"a":"1","b":"2"}]`)},
		{
			source: entityWith(`{ for f in fileset("data", "**/a.yaml") : f => yamldecode(file("data/${f}")) }`),
			files:  files,
			want:   is(`"x":{"eu/a.yaml":{"country":"no","racks":2}}`),
		},
		{source: entityWith(`[csvdecode("a,b"), fileset(".", "*.none")]`), want: is(`"x":[[],[]]`)},
		{
			source: entityWith(`csvdecode(file("bad.csv"))`),
			files:  files,
			want:   is(`expression@1: "bad.csv" cannot be decoded: line 2: the row has 1 cell`),
		},
		{source: entityWith(`[for row in csvdecode("Name\na") : row.name]`), want: is(`Did you mean "Name"?`)},
		{
			source: entityWith(`yamldecode(file("data/b.yaml"))`),
			files:  files,
			want:   is(`"data/b.yaml" cannot be decoded: line 1`),
		},
		{source: entityWith(`file("latin.csv")`), files: files, want: is(`line 2: …"latin.csv", "windows-1252"`)},
		{source: entityWith(`file("latin.csv", "windows-1252")`), files: files, want: is(`"x":"a\në"`)},
		{source: entityWith(`file("latin.csv", "utf-8")`), files: files, want: is(`line 2 is not in the encoding`)},
		{source: entityWith(`file("latin.csv", "ansi")`), files: files, want: is(`"ansi" is not a known encoding`)},
		{source: entityWith(`file("pulled/a.json", "utf-16be")`), files: files, want: is("a Terraform state")},
		{source: entityWith(`csvdecode("a;b", ";")`), want: is(`the decimal mark must be "," or "."`)},
		{source: entityWith(`yamldecode("a: 1\n---\na: 2")`), want: is(`a second document…use a list`)},
		{source: entityWith(`[fileexists("t.csv"), fileexists("no/t.csv")]`), files: files, want: is(`[true,false]`)},
		{source: entityWith(`fileexists("data")`), files: files, want: is("not a regular file")},
		{source: entityWith(`fileexists(".absent")`), want: is("start with a dot")},
		{source: entityWith(`fileexists("../absent")`), want: is("outside the working directory")},
		{source: entityWith(`file(".env")`), files: files, want: is("start with a dot")},
		{
			source: entityWith(`[for name in fileset(".", "*.tfstate") : file(name)]`),
			files:  files,
			want:   is(`"a.tfstate" cannot be read: …holds secrets`),
		},
		{source: entityWith(`file("pulled/a.json")`), files: files, want: is("holds secrets")},
		{source: entityWith(`file("pulled/shown.json")`), files: files, want: is("holds secrets")},
		{
			source: entityWith(`jsondecode(file("pulled/pins.json"))`),
			files:  files,
			want:   is(`"x":{"terraform_version":"1.9.0"}`),
		},
		{source: entityWith(`file("../x")`), want: is("outside the working directory")},
		{source: entityWith(`file("x")`), want: is("no such file")},
	})
}

func TestBindings(t *testing.T) {
	const shared = "\nvariable \"v\" { default = null }\nlocals {\nused = { a = [1] }\nunused = 2\n}"
	written := func(bindings string) string {
		return strings.Replace(mapWith("name = local.used[var.w]"), "\nmap", "\nbindings = "+bindings+"\nmap", 1)
	}
	runLoadCases(t, []loadCase{
		{source: mapWith("name = self.id") + shared, want: is(`drift_source.s {"kind"`)},
		{
			source: mapWith("where = var.v == terrantula.env\nproperties = { p = [for var in local.used.a : var] }") +
				shared,
			want: is(`{"bindings":{"local":{"used":{"a":[1]}},"terrantula":{"env":"default"},"var":{"v":null}},`),
		},
		{
			source: written(`{ var = { w = "a" }, local = { used = 3 } }`) + shared,
			want:   is(`{"bindings":{"local":{"used":3},"var":{"w":"a"}},`),
		},
		{
			source: written(`{ var = { w = local.unused } }`) + shared,
			want:   is(`{"bindings":{"local":{"used":{"a":[1]}},"var":{"w":2}},`),
		},
		{source: written(`{ var = { w = null }, local = { used = 3 } }`), want: is(`"var":{"w":null}`)},
		{source: written(`nope`), want: is("expression@3")},
		{source: mapWith("name = local.usde") + shared, want: is(`expression@5: …Did you mean "used"?`)},
	})
}

func TestMovesPruningAndNamedFiles(t *testing.T) {
	inDirectory(t, map[string]string{
		"a.hcl": "moved {\nfrom = entity.T.a\nto = entity.T[\"b.c\"]\n}\nblueprint \"b\" {\nprune = " +
			"true\nprune_limit = 3\n}",
		"other.hcl": "include {}",
	})
	request := Load(t.Context(), Options{})
	got := fmt.Sprint(request.Moves, request.Blueprint.Prune, request.Blueprint.PruneLimit, request.IgnoredFiles,
		request.FilesNamed)
	if want := `[{entity.T.a entity.T["b.c"] a.hcl line 1}] true 3 [other.hcl] false`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !Load(t.Context(), Options{Paths: []string{"a.hcl"}}).FilesNamed {
		t.Error("a file that is named directly is no excerpt")
	}
}

// BenchmarkForEach makes 100,000 entities from a sheet, with and without looking into the whole of it for each.
func BenchmarkForEach(b *testing.B) {
	const rows = 100_000
	var sheet strings.Builder
	sheet.WriteString("name,plan,region,seats,contact\n")
	for i := range rows {
		fmt.Fprintf(&sheet, "tenant-%d,basic,r%d,%[1]d,ops%[1]d@example.com\n", i, i%40)
	}
	for name, properties := range map[string]string{
		"rows": "each.value",
		"lookups": `{ a = local.rows[each.key].plan, b = lookup(local.rows, each.key, null).seats, ` +
			`c = contains(keys(local.rows), each.key) }`,
	} {
		b.Run(name, func(b *testing.B) {
			inDirectory(b, map[string]string{
				"t.csv": sheet.String(),
				"a.hcl": `locals { rows = { for row in csvdecode(file("t.csv")) : row.name => row } }` + "\n" +
					repeated("local.rows", "properties = "+properties),
			})
			b.ReportAllocs()
			for b.Loop() {
				if request := Load(b.Context(), Options{}); len(request.Items) != rows {
					b.Fatal(request.Findings)
				}
			}
		})
	}
}
