package views_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"

	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/state"
)

func change(action planner.Action, name, val string) planner.Change {
	wire := func(val string) value.Value {
		return (&kinds.Entity{
			Type: "T", Name: name, Properties: value.Object(value.Member{Key: name, Value: value.Text(val)}),
		}).Wire()
	}
	c := planner.Change{
		Kind: kinds.KindEntity, Name: name, Address: kinds.EntityAddress("T", name), Env: "default", Action: action,
	}
	if action != planner.Create {
		c.Before = wire("old\n" + val)
	}
	if action != planner.Delete {
		c.After = wire(val + "\nnew")
	}
	return c
}

var codeBlock = regexp.MustCompile(`(?s)<pre><code.*?</code></pre>`)

// outsideCode renders Markdown as a forge would, and returns all that is not in a code block.
func outsideCode(t *testing.T, markdown string) string {
	var rendered bytes.Buffer
	if err := goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown),
		&rendered); err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(rendered.String(), "")
}

// Whatever the users' text is, the page around the fences is the same.
func FuzzMarkdownKeepsTextInFences(f *testing.F) {
	for _, seed := range []string{"```", "a\n```\n````\n</details>\n/approve\n@team", "\r```\r",
		strings.Repeat("x ", 60) + "```", "~~~", "\u2028```"} {
		f.Add(seed)
	}
	reports := func(text string) string {
		findings := kinds.Findings{kinds.Warningf("", text, "%s",
			text).At(kinds.Range{File: text + "x", Line: 1}).About(kinds.Named(kinds.KindCell, text))}
		findings[0].Suggestion = text + "\n" + text
		address, cell := kinds.EntityAddress(text, text), kinds.Named(kinds.KindCell, text)
		lines := func(string, int) (string, bool) { return text, true }
		plan := &planner.Plan{Diff: &planner.Diff{}, Findings: findings, Changes: []planner.Change{
			change(planner.Create, text, text), change(planner.Update, text, text), change(planner.Delete, text, text),
		}}
		scan := &drift.Report{
			States: []drift.StateReport{
				{Tag: ":" + text, Source: &text, Withheld: []string{text}},
				{Tag: ":" + text, Source: &text, Error: &text},
			},
			Findings: append(findings,
				kinds.Finding{Code: kinds.CodeRenamed, Severity: kinds.Warning, Suggestion: text}),
			Missing: []kinds.Address{address}, Unwatched: []kinds.Address{address},
			Untracked: []kinds.Address{address},

			Renamed:           []drift.Rename{{From: cell, To: cell}},
			UnmanagedEntities: []drift.UnmanagedEntity{{Address: address, Tag: ":" + text, ResourceAddress: text}},
			VanishedStates:    []string{":" + text},
			SkippedSources:    []drift.SourceStatus{{Name: text, Error: &text}},
			Events: []drift.Event{{
				EntityName: text, FieldPath: text,
				Differences: []state.Difference{{Pointer: value.Pointer(text), ActualValue: value.Text(text)}},
			}, {
				Subject: state.RelationshipSubject, FieldPath: "relationship.x" + text,
				CatalogValue: value.TextList([]string{text}), ActualValue: value.TextList([]string{text, text + "x"}),
			}},
		}
		return views.PlanMarkdown(plan, views.PlanOptions{}, lines, views.Footer{}).Render(0) +
			views.ScanMarkdown(views.Scan{Report: scan, StateArgs: []string{text}}, lines, views.Footer{}).Render(0)
	}
	f.Fuzz(func(t *testing.T, text string) {
		markdown := reports(text)
		if got, want := outsideCode(t, markdown), outsideCode(t, reports("plain")); got != want ||
			regexp.MustCompile(`(?m)^/`).MatchString(markdown) {
			t.Fatalf("%q got out:\n%s", text, markdown)
		}
	})
}

func TestHugePlanFitsWithItsCounts(t *testing.T) {
	plan := &planner.Plan{Diff: &planner.Diff{}}
	for i := range 99_997 {
		plan.Changes = append(plan.Changes, change(planner.Create, fmt.Sprint("new", i), "é"))
	}
	plan.Changes = append(plan.Changes,
		change(planner.Update, "giant", strings.Repeat("x", 70_000)), change(planner.Update, "edited", "v"),
		change(planner.Delete, "doomed", "v"))
	report := views.PlanMarkdown(plan, views.PlanOptions{Env: "default"}, nil,
		views.Footer{Commit: "abc123", Run: "https://ci.example/runs/1"})
	for _, limit := range []int{4000, 65_536, 1_000_000} {
		body := report.Render(limit)
		shown := strings.Count(body, " will be ")
		for _, want := range []string{"99997 to add, 2 to change, 1 to destroy", "- entity.T.doomed",
			"entity.T.edited will be", fmt.Sprintf("_%d of 100000 changes left out", 100_000-shown), "runs/1"} {
			if !strings.Contains(body, want) {
				t.Errorf("within %d bytes, the report lacks %q", limit, want)
			}
		}
		if len(body) > limit || len(body) < limit/2 {
			t.Errorf("the report has %d bytes, for a limit of %d", len(body), limit)
		}
	}
}

func TestTerraformJSONIsValid(t *testing.T) {
	moved, elsewhere := change(planner.Move, "b", "v"), change(planner.Delete, "b", "v")
	moved.Before, elsewhere.Env = moved.Before.With("name", value.Text("a")), "staging"
	var out bytes.Buffer
	if err := views.TerraformJSON(&out, &planner.Plan{Changes: []planner.Change{change(planner.Create, "c", "v"), moved,
		elsewhere}}, "default"); err != nil {
		t.Fatal(err)
	}
	var plan tfjson.Plan
	if err := json.Unmarshal(out.Bytes(), &plan); err != nil || plan.Validate() != nil {
		t.Fatalf("%v: %s", err, &out)
	}
	var got []string
	for _, c := range plan.ResourceChanges {
		got = append(got, fmt.Sprint(c.Change.Actions, c.Address, " ", c.PreviousAddress, c.Change.Before != nil,
			c.Change.After != nil))
	}
	if want := `[create]entity.T.c false true|[update]entity.T.b entity.T.atrue true|[delete]module.env["staging"].entity.T.b true false`; strings.Join(got, "|") != want {
		t.Errorf("got %s", strings.Join(got, "|"))
	}
}
