package server

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"terrantula/config"
	"terrantula/state"
)

// wantMetrics checks that a page has each line. A pattern that starts with ! must start no line.
func (f *fixture) wantMetrics(token, path string, lines ...string) string {
	f.t.Helper()
	f.metrics.totals.until = time.Time{} // on a busy machine, any reading may count as slow
	reply := f.serve(f.request(token, http.MethodGet, path, nil))
	page := reply.Body.String()
	for _, line := range lines {
		start, isAbsent := strings.CutPrefix(line, "!")
		if isAbsent && regexp.MustCompile("(?m)^"+start).MatchString(page) ||
			!isAbsent && !strings.Contains(page, "\n"+line+"\n") {
			own := regexp.MustCompile(`(?m)^terrantula_[^h].*`).FindAllString(page, -1)
			f.t.Errorf("%s gave %d; want %s in:\n%s", path, reply.Code, line, strings.Join(own, "\n"))
		}
	}
	return page
}

const limitedBlueprint = `
entity_type "Host" {
  metric "guests" { relationship_type = "on" }
  constraint {
    metric = "guests"
    max    = 4
  }
}
entity_type "Guest" {
  property "size" { type = number }
}
relationship_type "on" {
  from = "Guest"
  to   = "Host"
}
cell "tight" {
  entity_type = "Host"
  constraint {
    metric    = "guests"
    aggregate = "sum"
    max       = 2
  }
}
cell "loose" { entity_type = "Host" }
entity "Host" "a" { cells = ["tight", "loose"] }
entity "Host" "alone" {}
entity "Guest" "kept" { properties = { size = 1 } }
entity "Guest" "gone" { properties = { size = 1 } }
relationship "on" {
  from = "kept"
  to   = "a"
}
drift_source "one" {
  state = "guests.tfstate"
  map "guest" { entity_type = "Guest" }
}
drift_source "two" {
  state = "guests.tfstate"
  map "guest" { entity_type = "Guest" }
}
drift_source "lost" {
  state      = "lost.tfstate"
  scanned_by = "client"
}`

func TestMetricsFollowTheCatalog(t *testing.T) {
	f := newFixture(t)
	write := func(name, content string) string {
		path := filepath.Join(f.root, "default", name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	f.Catalog.Now = func() time.Time { return time.Unix(2e9, 0) }
	catalog := f.systemBackend(state.DefaultProject, "elsewhere")
	plan := must(catalog.Apply(t.Context(),
		config.Load(t.Context(), config.Options{Paths: []string{write("limited.hcl", limitedBlueprint)}})))
	if plan.HasErrors() {
		t.Fatal(plan.Findings)
	}
	scan := func(size string, names ...string) {
		for i, name := range names {
			names[i] = `{"mode": "managed", "type": "guest", "name": "` + name + `", "instances": ` +
				`[{"attributes": {"size": ` + size + `}}]}`
		}
		write("guests.tfstate", `{"version": 4, "resources": [`+strings.Join(names, ",")+`]}`)
		must(f.scanNow(t.Context(), catalog, false))
	}
	scan("1", "kept", "gone")
	scan("2", "kept", "new")

	f.Server = New(f.Config) // as after a restart
	f.wantMetrics("elsewhere", project+"/metrics",
		`terrantula_drift_events_open{env="elsewhere"} 1`,
		`terrantula_entities_missing{env="elsewhere"} 1`,
		`terrantula_entities_unmanaged{env="elsewhere",source="one"} 1`,
		`terrantula_entities_unmanaged{env="elsewhere",source="two"} 1`,
		`terrantula_drift_sources_failing{env="elsewhere",source="one"} 0`,
		`terrantula_drift_last_success_timestamp_seconds{env="elsewhere",source="one"} 2e+09`,
		`terrantula_drift_last_success_timestamp_seconds{env="elsewhere",source="lost"} 0`,
		`terrantula_capacity_ratio_max{cell="tight",env="elsewhere"} 0.5`,
		`terrantula_capacity_ratio_max{cell="loose",env="elsewhere"} 0.25`,
		`terrantula_capacity_ratio_max{cell="",env="elsewhere"} 0`,
		`!.*staging`)
	inFleet := f.get(staging + "/drift-events/count").Get("count").String()
	f.wantMetrics("viewer", project+"/metrics", `terrantula_drift_events_open{env="staging"} `+inFleet)
	f.wantMetrics("none", "/metrics", "terrantula_catalog_up 1", "terrantula_drift_events_open 5",
		"terrantula_entities_missing 1", "terrantula_entities_unmanaged 1", "terrantula_drift_sources_failing 0",
		"terrantula_drift_last_success_timestamp_seconds 0", `!.*(elsewhere|staging|tight)`,
		`terrantula_drift_scans_total{result="failed"} 0`, `terrantula_drift_events_total{change="closed"} 0`,
		`terrantula_http_requests_total{method="POST",route="/{org}/{project}/apply",status="503"} 0`,
		`terrantula_http_requests_total{method="POST",route="/ui/sign-in",status="403"} 0`)

	f.expect(http.StatusOK, "admin", http.MethodPost, project+"/envs/elsewhere/apply", `{"items": [
		{"kind": "Entity", "entityType": "Guest", "name": "new"},
		{"kind": "Relationship", "relationshipType": "on", "from": "new", "to": "a"}]}`)
	f.wantMetrics("elsewhere", project+"/metrics", `terrantula_capacity_ratio_max{cell="tight",env="elsewhere"} 1`,
		`terrantula_entities_unmanaged{env="elsewhere",source="one"} 0`)
	write("guests.tfstate", "")
	must(f.scanNow(t.Context(), catalog, false))
	f.wantMetrics("none", "/metrics", "terrantula_drift_sources_failing 2", "terrantula_capacity_ratio_max 1")
}

func TestOnlySlowTotalsAreUsedAgain(t *testing.T) {
	now, cost, readings := time.Now(), time.Duration(0), 0
	cache := totalsCache{
		now: func() time.Time { return now },
		read: func(context.Context) (prometheus.Gatherer, error) {
			now = now.Add(cost)
			readings++
			return prometheus.NewRegistry(), nil
		},
	}
	for i, step := range []struct {
		wait, cost time.Duration
		readings   int
	}{
		{0, time.Millisecond, 1}, {0, 200 * time.Millisecond, 2}, {19 * time.Second, 0, 2},
		{time.Second, 10 * time.Second, 3}, {59 * time.Second, 0, 3}, {time.Second, 0, 4},
	} {
		now, cost = now.Add(step.wait), step.cost
		if must(cache.get(t.Context())) == nil || readings != step.readings {
			t.Errorf("step %d: %d readings, want %d", i, readings, step.readings)
		}
	}
}

func TestDocsListEveryMetric(t *testing.T) {
	docs := string(must(os.ReadFile("../../docs/metrics.md")))
	page := newFixture(t).wantMetrics("none", "/metrics")
	for _, match := range regexp.MustCompile(`# TYPE (terrantula_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(docs, "| `"+match[1]+"` |") {
			t.Errorf("docs/metrics.md has no row for %s", match[1])
		}
	}
}
