package command_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terrantula/command"
	"terrantula/config/value"
	"terrantula/config/words"
)

// workspace runs commands in this process against a catalog of its own.
type workspace struct {
	t   rapid.TB
	dir string
	env map[string]string
}

func newWorkspace(outer *testing.T, t *rapid.T) *workspace {
	w := &workspace{t: t, dir: outer.TempDir()}
	t.Cleanup(func() { verifyCatalogs(outer, w.dir) })
	return w
}

func (w *workspace) write(name, content string) string {
	path := filepath.Join(w.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w *workspace) read(name string) string {
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	if err != nil {
		w.t.Fatal(err)
	}
	return string(content)
}

func (w *workspace) try(args ...string) (stdout, stderr string, code int) {
	var out, diagnostics bytes.Buffer
	environment := map[string]string{
		"TERRANTULA_CATALOG": filepath.Join(w.dir, "catalog.db"), "TERRANTULA_ACTOR": "tester",
	}
	maps.Copy(environment, w.env)
	code = command.Run(context.Background(), command.Process{
		Args: args, Stdin: strings.NewReader(""), Stdout: &out, Stderr: &diagnostics, Getenv: func(name string) string {
			return environment[name]
		},
	})
	return out.String(), diagnostics.String(), code
}

func (w *workspace) run(args ...string) string {
	stdout, stderr, code := w.try(args...)
	if code != 0 {
		w.t.Fatalf("terrantula %s: exit code %d\n%s%s", strings.Join(args, " "), code, stdout, stderr)
	}
	return stdout
}

func (w *workspace) json(args ...string) value.Value {
	val, err := value.ParseJSON(w.run(append(args, "-json")...))
	if err != nil {
		w.t.Fatal(err)
	}
	return val
}

var (
	awkwardTexts = []string{
		"a", "b", "Zoë & co", "a.b", `say "hi"`, "${x} %{y}", "no", "0123", "1.10", "null", "for", "2026-01-02",
		"- x: #y",
		`back\slash`, "日本", "<b>", `aws_vpc.main["a"]`, "~", "<<", "$${", "a\u00a0b", "😀",
	}
	awkwardName = rapid.SampledFrom(awkwardTexts)
	awkwardText = rapid.OneOf(awkwardName,
		rapid.SampledFrom([]string{" pad ", "two\nlines\n", "\ttab\r\n", "\x1b[0m\x00", "\n", "\u2028", "\ufeff"}))
)

// randomValue returns HCL for a value of the type.
func randomValue(t *rapid.T, valueType string) string {
	several := func(element string) []string {
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			return randomValue(t, element)
		}), 0, 3).Draw(t, "elements")
	}
	switch valueType {
	case "string":
		return words.Quote(awkwardText.Draw(t, "text"))
	case "number":
		return rapid.SampledFrom([]string{
			"0", "-1", "0.1", "1.50", "9007199254740993", "1e30", "1e-9",
		}).Draw(t, "number")
	case "bool":
		return fmt.Sprint(rapid.Bool().Draw(t, "bool"))
	case "json":
		return "jsonencode(" + randomValue(t, "map(number)") + ")"
	case "set(string)":
		return "[" + strings.Join(several("string"), ", ") + "]"
	case "list(bool)":
		return "[" + strings.Join(several("bool"), ", ") + "]"
	case "map(number)":
		return "{ " + words.Quote(awkwardName.Draw(t, "key")) + " = " + randomValue(t, "number") + " }"
	}
	return "[null, {}, " + randomValue(t, rapid.SampledFrom(propertyTypes).Draw(t, "type")) + "]"
}

var propertyTypes = []string{"string", "number", "bool", "json", "set(string)", "list(bool)", "map(number)", "any"}

// randomBlueprint returns the blocks of a valid blueprint.
func randomBlueprint(t *rapid.T) []string {
	names := func(label string, most int) []string {
		return rapid.SliceOfNDistinct(awkwardName, 1, most, rapid.ID).Draw(t, label)
	}
	var blocks []string
	add := func(format string, args ...any) { blocks = append(blocks, fmt.Sprintf(format, args...)) }
	q := words.Quote
	for _, entityType := range names("types", 2) {
		declarations, types, properties := "", map[string]string{}, names("properties", 4)
		for _, name := range properties {
			types[name] = rapid.SampledFrom(propertyTypes).Draw(t, "type")
			fallback := rapid.SampledFrom([]string{"null", randomValue(t, types[name])}).Draw(t, "default")
			declarations += fmt.Sprintf("property %s {\ntype = %s\ndefault = %s\n}\n", q(name), types[name], fallback)
		}
		edge := q(entityType + " edge")
		add("entity_type %s {\nstates = [\"new\", \"old\"]\n%smetric \"in\" { relationship_type = %s }\nconstraint "+
			"{\nmetric = \"in\"\nmax = 9\n}\n}", q(entityType), declarations, edge)
		add("cell %s {\nentity_type = %s\nparent_cells = [%s]\n}",
			q("a "+entityType), q(entityType), q("z "+entityType))
		add("cell %s { entity_type = %s }", q("z "+entityType), q(entityType))
		add("relationship_type %s {\nfrom = %s\nto = %[2]s\ncardinality = \"many-to-one\"\n}", edge, q(entityType))
		add("secret %s { description = %s }", q(entityType), randomValue(t, "string"))
		add("action %s {\nentity_type = %[1]s\noperation \"transition-entity\" { on_success = \"old\" }\ntrigger "+
			"\"webhook\" {\nurl = \"https://example.com\"\npayload = { my_key = %s }\n}\n}",
			q(entityType), randomValue(t, "any"))
		entities := names("entities", 4)
		for _, name := range entities {
			values := ""
			for _, property := range properties[:rapid.IntRange(0, len(properties)).Draw(t, "given")] {
				values += fmt.Sprintf("%s = %s\n", q(property), randomValue(t, types[property]))
			}
			add("entity %s %s {\ncells = [%s]\nlabels = { %s = %s }\nproperties = {\n%s}\n}",
				q(entityType), q(name), q("a "+entityType), q(
					awkwardName.Draw(t, "label")), randomValue(t, "string"), values)
			if rapid.Bool().Draw(t, "linked") {
				add("relationship %s {\nfrom = entity[%s][%s]\nto = %s\n}",
					edge, q(entityType), q(name), q(rapid.SampledFrom(entities).Draw(t, "to")))
			}
		}
	}
	return blocks
}

func TestOrderChangesNothingAndApplySettles(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		w, blocks := newWorkspace(t, rt), randomBlueprint(rt)
		whole := w.write("whole.hcl", strings.Join(blocks, "\n"))
		files := make([]string, rapid.IntRange(1, 4).Draw(rt, "files"))
		for _, block := range rapid.Permutation(blocks).Draw(rt, "order") {
			files[rapid.IntRange(0, len(files)-1).Draw(rt, "file")] += block + "\n"
		}
		for i, content := range files {
			w.write(fmt.Sprintf("shuffled/%d.hcl", i), content)
		}
		shuffled := filepath.Join(w.dir, "shuffled")

		if one, other := w.run("plan", whole), w.run("plan", shuffled); one != other {
			rt.Fatalf("the plans differ:\n%s\n%s", one, other)
		}
		planned := w.json("plan", whole).Get("changes")
		if applied := w.json("apply", "-auto-approve", shuffled).Get("changes"); !applied.Equal(planned) ||
			applied.Len() != len(blocks) {
			rt.Fatalf("for %d blocks, planned %s\nand applied %s", len(blocks), planned, applied)
		}
		w.run("plan", "-detailed-exitcode", whole)
	})
}

func TestExportPlansNoChange(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorkspace(t, rt)
		w.run("apply", "-auto-approve", w.write("main.hcl", strings.Join(randomBlueprint(rt), "\n")))
		state, _ := randomState(rt)
		w.run("import-terraform", "-auto-approve", "-state", w.write("terraform.tfstate", state))
		for _, format := range []string{"hcl", "yaml", "json"} {
			exported, fresh := w.write("export."+format,
				w.run("export", "-format", format)), filepath.Join(w.dir, format+".db")
			w.run("plan", "-detailed-exitcode", exported)
			w.run("apply", "-auto-approve", exported, "-catalog", fresh)
			if original, copied := w.json("export"), w.json("export", "-catalog", fresh); !original.Equal(copied) {
				rt.Fatalf("through %s,\n%s became\n%s", format, original, copied)
			}
		}
	})
}

func TestExportOfAHugeText(t *testing.T) {
	w, _ := plainWorkspace(t)
	text := value.Text(strings.Repeat("$${a} ${b} %{c} 100%\n", 25_000))
	w.run("apply", "-auto-approve",
		w.write("a.json",
			`[{"kind":"EntityType","name":"T"},{"kind":"Entity","entityType":"T","name":"a","properties":{"p":`+text.String()+`}}]`))
	for _, format := range []string{"hcl", "yaml"} {
		w.run("plan", "-detailed-exitcode", w.write("export."+format, w.run("export", "-format", format)))
	}
}
