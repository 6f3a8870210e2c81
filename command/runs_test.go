package command_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRunCommandsFailWhileTheForgeIsDown(t *testing.T) {
	forge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600") // too long to wait for
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer forge.Close()
	w, _ := plainWorkspace(t)
	w.env = map[string]string{"TERRANTULA_ENCRYPTION_KEY": testKey}
	w.run("apply", "-auto-approve", w.write("main.hcl", fmt.Sprintf(`
entity_type "T" {}
entity "T" "a" {}
secret "token" {}
action "Propose" {
  entity_type = "T"
  scope       = "instance"
  operation "transition-entity" {}
  trigger "pull-request" {
    api_url = %q
    repo    = "acme/infra"
    title   = "Propose"
    auth    = { token = "{{ secrets.token }}" }
    files   = [{ path = "a.txt", content = "a" }]
  }
}`, forge.URL)))
	w.run("secrets", "set-value", "token", "-value", "dummy")
	fails := func(status string, args ...string) {
		if stdout, stderr, code := w.try(args...); code != 1 || !strings.Contains(stdout, status) {
			t.Errorf("%s: exit code %d\n%s%s", args, code, stdout, stderr)
		}
	}
	fails("pending", "actions", "run", "Propose", "-entity", "a", "-auto-approve")
	fails("pending", "runs", "sync")
	fails("cancelled", "runs", "cancel", w.json("runs", "list").Index(0).Get("id").Scalar())
}
