//go:build integration

package forge_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestIntegrationDocumentedWorkflowsPassActionlint(t *testing.T) {
	page, err := os.ReadFile("../../docs/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	workflows := regexp.MustCompile("(?s)```yaml\n# \\.github/workflows/(\\S+)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if want := strings.Count(string(page), "\njobs:\n"); want == 0 || len(workflows) != want {
		t.Fatalf("found %d of %d workflows; each starts with its path in a comment", len(workflows), want)
	}
	for _, workflow := range workflows {
		lint := exec.CommandContext(t.Context(), "actionlint", "-stdin-filename", workflow[1], "-")
		lint.Stdin = strings.NewReader(workflow[2])
		if output, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", workflow[1], err, output)
		}
	}
}
