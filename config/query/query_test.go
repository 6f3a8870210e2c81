package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
)

func testScope() *Scope {
	model := func(names ...string) (m kinds.Model) {
		for _, name := range names {
			m.Properties = append(m.Properties, kinds.Property{Name: name})
		}
		return m
	}
	return &Scope{
		EntityTypes: []*kinds.EntityType{
			{Meta: kinds.Meta{Name: "Cluster"}, Model: model("region"), Metrics: []kinds.Metric{{Name: "load"}}},
			{Meta: kinds.Meta{Name: "Tenant"}, Model: model("name", "owner", "plan", "seats")},
		},
		RelationshipTypes: []*kinds.RelationshipType{
			{Meta: kinds.Meta{Name: "runs_on"}, From: "Tenant", To: "Cluster", Cardinality: kinds.ManyToOne},
		},
		Self: "Tenant", Env: "prod", Shorthand: true,
	}
}

func describeReads(r *Reads) string {
	parts := slices.Concat(r.Fields, r.Properties, r.Metrics)
	if len(r.Fields) == len(ownFields) {
		parts = []string{"all"}
	}
	for _, edge := range r.Edges {
		parts = append(parts, fmt.Sprintf("%s(%s)", edge.Type.Name, describeReads(&edge.Reads)))
	}
	return strings.Join(parts, " ")
}

func TestReads(t *testing.T) {
	for text, want := range map[string]string{
		`plan == "x" && self.properties["seats"] > 1`:                    "plan seats",
		`to.runs_on != null`:                                             "runs_on()",
		`length(to.runs_on.from.runs_on)`:                                "runs_on(runs_on())",
		`to.runs_on.from.runs_on[*].properties.plan`:                     "runs_on(runs_on(plan))",
		`[for name in to.runs_on.from.runs_on : name.state]`:             "runs_on(runs_on(state))",
		`one([for t in to.runs_on.from.runs_on : t if t.id == id]).name`: "id runs_on(runs_on(id name))",
		`properties[name]`:                                               "name properties",
		`{ plan = to.runs_on.metrics.load }`:                             "runs_on(load)",
		`jsonencode(to.runs_on)`:                                         "runs_on(all)",
		`{ a = self }.a.to.runs_on.name`:                                 "all runs_on(all)",
		`terrantula.env`:                                                 "",
	} {
		e, err := testScope().Compile(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := describeReads(e.Reads); got != want {
			t.Errorf("%s reads %q, want %q", text, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		`paln == "x"`:                       `Did you mean "plan"?`,
		`plan == premium`:                   "Text needs quotes.",
		`plan = "x"`:                        `Write "==".`,
		`self.nmae`:                         `Did you mean "name"?`,
		`self.plan`:                         "write properties.plan",
		`try(to.runs_on.properties.regoin)`: `Did you mean "region"?`,
		`to.runs_on.metrics.laod`:           `Did you mean "load"?`,
		`to.run_on.name`:                    `Did you mean "runs_on"?`,
		`from.runs_on`:                      "write to.runs_on",
		`keys(to)`:                          "Name one relationship type",
		`to.runs_on.from.runs_on.name`:      "LIST[*].name",
		`[for t in to.runs_on.from.runs_on : t.properties.saets]`:          `Did you mean "seats"?`,
		`to.runs_on.from.runs_on[0].to.runs_on.from.runs_on[0].to.runs_on`: "at most 4 edges",
		`file("/etc/passwd")`: `no function "file"`,
		`fileexists("x")`:     `no function "fileexists"`,
		`terrantula.project`:  "terrantula.env",
	} {
		if _, err := testScope().Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestComparisonsThatAreNeverEqual(t *testing.T) {
	scope := testScope()
	tenant := scope.EntityTypes[1]
	tenant.Properties.Find("plan").Type.Base = value.StringType
	tenant.Properties.Find("seats").Type.Base = value.IntegerType
	for text, want := range map[string]string{
		`plan != 2.4`:                     "text with a number",
		`"4" == (seats)`:                  "text with a number",
		`name == true`:                    "text with a bool",
		`plan == to.runs_on.metrics.load`: "text with a number",
		`to.runs_on != "use1"`:            "an entity with text",
		`cells == "prod"`:                 "a list with text",
		`[for t in to.runs_on.from.runs_on : t.properties.seats == "1"]`: "a number with text",

		`plan == "x" && seats != 4 && owner == 1 && owner == "x" && plan != null && seats > "4"`: "",
		`cells[0] == "a" && cells == ["a"] && plan[*] == cells && cells[*] == cells`:             "",
		`[for c in cells : c == "a"] == [true] && to.runs_on == to.runs_on`:                      "",
		`try(seats, "x") == "x" && (true ? seats : "x") == "x" && tostring(seats) == "4"`:        "",
	} {
		_, err := scope.Compile(text)
		if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

const acme = `{"name": "acme", "labels": {}, "to": {"runs_on": null},
	"properties": {"name": "Acme", "owner": null, "plan": "basic", "seats": 5}}`

func evaluate(ctx context.Context, t testing.TB, text string) (value.Value, error) {
	self, err := value.ParseJSON(acme)
	if err != nil {
		t.Fatal(err)
	}
	e, err := testScope().Compile(text)
	if err != nil {
		return value.Value{}, err
	}
	return e.Value(ctx, expr.ToCty(self))
}

func TestNulls(t *testing.T) {
	const usedNull, fails = "used a null", "fails"
	for text, want := range map[string]string{
		`[name, properties.name]`:             `["acme","Acme"]`,
		`owner == null && labels.team != "x"`: "true",
		`owner`:                               "null",
		`seats > 1 || owner > 1`:              "true",
		`seats < 1 && owner > 1`:              "false",
		`seats > 1 ? plan : upper(owner)`:     `"basic"`,
		`coalesce(owner, "none")`:             `"none"`,
		`try(to.runs_on.name, "none")`:        `"none"`,
		`can(upper(owner))`:                   "false",
		`lookup(labels, "team", null)`:        "null",
		`seats + 0.1 + 0.2`:                   "5.3",
		`owner > 1 || true`:                   usedNull,
		`!(owner > 1)`:                        usedNull,
		`!owner`:                              usedNull,
		`owner || true`:                       usedNull,
		`owner ? 1 : 2`:                       usedNull,
		`to.runs_on.name == "x"`:              usedNull,
		`to.runs_on.name != "x"`:              usedNull,
		`!startswith(owner, "a")`:             usedNull,
		`!contains(["a"], owner)`:             usedNull,
		`length(owner)`:                       usedNull,
		`sum([seats, owner])`:                 usedNull,
		`join(",", [plan, owner])`:            usedNull,
		`format("%s", owner)`:                 usedNull,
		`"a${owner}"`:                         usedNull,
		`labels[owner]`:                       usedNull,
		`[for x in owner : x]`:                usedNull,
		`[for x in [1] : x if owner]`:         usedNull,
		`plan > 1`:                            fails,
		`plan && true`:                        fails,
		`tonumber(plan)`:                      fails,
		`[owner > 1, tonumber(plan)]`:         fails,
		`[seats][1]`:                          fails,
	} {
		result, err := evaluate(t.Context(), t, text)
		got := result.String()
		if errors.Is(err, ErrNull) {
			got = usedNull
		} else if err != nil {
			got = fails
		}
		if got != want {
			t.Errorf("%s: got %s (%v), want %s", text, got, err, want)
		}
	}
}

func TestAnEvaluationEndsWithItsContext(t *testing.T) {
	tooSlow := errors.New("too slow")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, tooSlow)
	defer cancel()
	const endless = `[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : a if a + b + c < seats - 9]]]`
	if _, err := evaluate(ctx, t, endless); !errors.Is(err, tooSlow) {
		t.Errorf("got %v", err)
	}
}

func TestSplit(t *testing.T) {
	got, err := Split(`name, join(",", [a, b]),(c) ,`)
	if want := []string{"name", `join(",", [a, b])`, "(c)"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, text := range []string{" ", "a, a", "a][0", "a b", "for x in y : x"} {
		if got, err := Split(text); err == nil {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{`plan == "x"`, `[for t in to.runs_on.from.runs_on : t.name]`, `"${owner}" = 1`, `self[*]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = Split(text)
		_, err := evaluate(ctx, t, text)
		if _, isMistake := errors.AsType[*Error](err); err != nil && !isMistake && !errors.Is(err, ErrNull) && ctx.Err() == nil {
			t.Errorf("%q: %v", text, err)
		}
	})
}
