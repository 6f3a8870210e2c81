package command_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terrantula/config/value"
)

// randomJSON returns a document as a provider might write it, not in our canonical form.
func randomJSON(t *rapid.T, depth int) string {
	switch rapid.IntRange(0, min(depth+2, 4)).Draw(t, "shape") {
	case 0:
		return value.Text(awkwardText.Draw(t, "text")).String()
	case 1, 2:
		return rapid.SampledFrom([]string{
			"null", `""`, "[]", "{}", "false", "0", "1.0", "-2e3", "9007199254740993", `"Zoe\u0308"`, `"id-0"`,
			`"id-1"`, `"{\"a\": 1}"`,
		}).Draw(t, "scalar")
	case 3:
		return "[" + randomJSON(t, depth-1) + "," + randomJSON(t, depth-1) + "]"
	}
	return randomObject(t, depth-1)
}

func randomObject(t *rapid.T, depth int, members ...string) string {
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(append([]string{"password", "role_name"},
		awkwardTexts...)), 0, 4, rapid.ID).Draw(t, "keys") {
		members = append(members, value.Text(key).String()+":"+randomJSON(t, depth))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func randomState(t *rapid.T) (content string, instances int) {
	var resources []string
	for i := range rapid.IntRange(1, 4).Draw(t, "resources") {
		var written []string
		for _, key := range rapid.SliceOfNDistinct(awkwardText, 1, 3, rapid.ID).Draw(t, "keys") {
			attributes := randomObject(t, 2, fmt.Sprintf(`"id":"id-%d"`, instances))
			written = append(written,
				fmt.Sprintf(`{"index_key":%s,"dependencies":["t0.r0"],"attributes":%s}`, value.Text(key), attributes))
			instances++
		}
		resources = append(resources,
			fmt.Sprintf(`{"mode":"managed","type":"t%d","name":"r%d","instances":[%s]}`,
				i%2, i, strings.Join(written, ",")))
	}
	return `{"version":4,"lineage":"l","resources":[` + strings.Join(resources, ",") + "]}", instances
}

func TestImportThenScanFindsNothing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorkspace(t, rt)
		for range 2 { // the second state replaces the first
			content, instances := randomState(rt)
			path := w.write("terraform.tfstate", content)
			w.run("import-terraform", "-state", path, "-replace", "-auto-approve")
			if changes := w.json("import-terraform", "-state", path, "-dry-run").Get("changes"); changes.Len() > 0 {
				rt.Fatalf("importing again changes %s", changes)
			}
			report := w.json("drift", "scan", "-state", path, "-detailed-exitcode")
			if observed := report.Get("sources").Index(0).Get("observed"); !observed.Equal(value.Int(instances)) ||
				w.json("entities", "list").Len() != instances {
				rt.Fatalf("observed %s of %d instances", observed, instances)
			}
		}
	})
}

func TestWriteBackSettlesAnyValue(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorkspace(t, rt)
		const untouched = "\ufeff# kept\r\nentity_type \"T\" {}\r\n"
		blueprint := w.write("main.hcl",
			untouched+"entity \"T\" \"r\" {\r\n  properties = {\r\n    p = {\r\n      a = 1 # note\r\n      b = "+
				"[2]\r\n    }\r\n  }\r\n}\r\n")
		w.run("apply", "-auto-approve", blueprint)
		for range 3 {
			val := strings.ReplaceAll(randomObject(rt, 2), "password", "a")
			if _, err := value.ParseJSON(val); err != nil {
				continue // the renamed key met its namesake
			}
			path := w.write("terraform.tfstate",
				`{"version":4,"resources":[{"mode":"managed","type":"t","name":"r","instances":[{"attributes":{"p":`+val+`}}]}]}`)
			w.run("drift", "scan", "-state", path, "-map", "t=T")
			w.run("drift", "accept", "-all", "-write", "-file", blueprint)
			w.run("plan", "-detailed-exitcode", blueprint)
		}
		if text := w.read("main.hcl"); !strings.HasPrefix(text, untouched) ||
			strings.Count(text, "\n") != strings.Count(text, "\r\n") {
			rt.Fatalf("more than the literal changed:\n%q", text)
		}
	})
}
