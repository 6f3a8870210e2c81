//go:build integration

package server

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestIntegrationPromtoolAcceptsTheMetrics(t *testing.T) {
	f := newFixture(t)
	for _, path := range []string{project + "/metrics", "/metrics"} {
		check := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
		check.Stdin = strings.NewReader(f.wantMetrics("viewer", path, "# TYPE terrantula_drift_events_open gauge"))
		if output, err := check.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", path, err, output)
		}
	}
}

func TestIntegrationDocumentedAlertsFire(t *testing.T) {
	docs := string(must(os.ReadFile("../../docs/metrics.md")))
	rules := regexp.MustCompile("(?s)```yaml\n(# terrantula.rules.yml.*?)```").FindStringSubmatch(docs)[1]
	cases := string(must(os.ReadFile("testdata/alerts.yml")))
	page := newFixture(t).wantMetrics("none", "/metrics")
	for _, name := range regexp.MustCompile(`terrantula_\w+`).FindAllString(rules, -1) {
		if !strings.Contains(page, "\n"+name+" ") || !strings.Contains(cases, name) {
			t.Errorf("a rule uses %s, which the server or testdata/alerts.yml lacks", name)
		}
	}
	check := exec.CommandContext(t.Context(), "promtool", "test", "rules", "alerts.yml")
	check.Dir = t.TempDir()
	for name, content := range map[string]string{"terrantula.rules.yml": rules, "alerts.yml": cases} {
		if err := os.WriteFile(filepath.Join(check.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := check.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
