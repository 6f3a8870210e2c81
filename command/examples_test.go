package command_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terrantula/command"
	"terrantula/config/value"
)

const waitingAction = `action "Wait" {
  entity_type = "Tenant"
  scope       = "instance"
  operation "transition-entity" {}
  trigger "webhook" {
    url     = "%s"
    payload = { back = "{{ run.callbackUrl }}" }
  }
}`

// exampleInvocation is a line's terrantula command, less any pipe or redirection.
var exampleInvocation = regexp.MustCompile(`terrantula ([^|<>]*)`)

// exampleWord is one argument, which may be in single quotes.
var exampleWord = regexp.MustCompile(`'[^']*'|\S+`)

// TestEveryExample runs each line of each help's example with -json, in a copy of the
// example fleet that has drift, a saved plan, a token and a run under way.
func TestEveryExample(t *testing.T) {
	t.Parallel()
	fleet, ids := busyFleet(t)
	flags, examples := command.Commands()
	for name, example := range examples {
		if !slices.Contains(flags[name], "json") { // it serves until it is stopped
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			group, _, _ := strings.Cut(name, " ")
			for line := range strings.Lines(strings.ReplaceAll(example, "3f9c2a1e", ids[group])) {
				dir := t.TempDir()
				if err := os.CopyFS(dir, os.DirFS(fleet)); err != nil {
					t.Fatal(err)
				}
				args := exampleWord.FindAllString(exampleInvocation.FindStringSubmatch(line)[1], -1)
				for i := range args {
					args[i] = strings.Trim(args[i], "'")
				}
				if slices.Contains(args, "-format") {
					args = append(args, "-format", "json")
				}
				result := jsonIn(t, dir, args...)
				if name == "drift preview" { // here before and after are values of properties
					result = result.With("changes", value.List())
				}
				checkJSONConventions(t, "", result)
			}
			if refused, _ := commandIn(fleet,
				append(strings.Fields(name),
					"-no-such-flag", "-json")...).Output(); !strings.HasPrefix(string(refused), "{\n  \"error\": ") {
				t.Errorf("a usage error prints %q", refused)
			}
		})
	}
}

// busyFleet also returns an id for each group of commands that takes one.
func busyFleet(t *testing.T) (dir string, ids map[string]string) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	dir = t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../fixtures/fleet")); err != nil {
		t.Fatal(err)
	}
	w := &workspace{t: t, dir: dir}
	w.write("wait.hcl", fmt.Sprintf(waitingAction+"\n", receiver.URL))
	// Examples are answered with yes, so no Action may name a real forge.
	w.write("actions.hcl",
		strings.ReplaceAll(w.read("actions.hcl"),
			`trigger "pull-request" {`, fmt.Sprintf("trigger \"pull-request\" {\n    api_url = %q\n", receiver.URL)))
	jsonIn(t, dir, "apply")
	jsonIn(t, dir, "apply", "-env", "prod")
	jsonIn(t, dir, "secrets", "set-value", "forge-token")
	ids = map[string]string{
		"drift":  jsonIn(t, dir, "drift", "scan").Get("events").Index(0).Get("id").Scalar(),
		"runs":   jsonIn(t, dir, "actions", "run", "Wait", "-entity", "wonka").Get("id").Scalar(),
		"tokens": jsonIn(t, dir, "tokens", "create", "-name", "old", "-role", "viewer").Get("id").Scalar(),
	}
	jsonIn(t, dir, "plan", "-out", "fleet.plan")
	return dir, ids
}

// commandIn answers yes, or gives a state or plan to a command that reads one from standard input.
func commandIn(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("terrantula", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader("yes\n")
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "TERRANTULA_ENCRYPTION_KEY=" + testKey, "TERRANTULA_PUBLIC_URL=http://127.0.0.1:1",
		"AWS_EC2_METADATA_DISABLED=true",
	}
	if slices.Contains(args, "-") {
		input := "infra/prod.tfstate"
		if slices.Contains(args, "preview") {
			input = "infra/plan.json"
		}
		content, _ := os.ReadFile(filepath.Join(dir, input)) // without it the command fails
		cmd.Stdin = strings.NewReader(string(content))
	}
	return cmd
}

func jsonIn(t *testing.T, dir string, args ...string) value.Value {
	t.Helper()
	output, err := commandIn(dir, append(args, "-json")...).Output()
	val, invalid := value.ParseJSON(string(output))
	if err != nil || invalid != nil {
		t.Fatalf("terrantula %s: %v, %v\n%s", strings.Join(args, " "), err, invalid, output)
	}
	return val
}

var (
	jsonKey  = regexp.MustCompile(`^[a-z]+([A-Z][a-z]+)*$`)
	jsonTime = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?Z$`)
	// usersKeys hold what a user has named.
	usersKeys = []string{
		"properties", "labels", "metrics", "parameters", "recommendations", "catalogValue", "actualValue", "value",
		"where", "content",
	}
)

func checkJSONConventions(t *testing.T, key string, val value.Value) {
	isTime := strings.HasSuffix(key, "At") || key == "time" || key == "deadline" || key == "snoozedUntil"
	switch {
	case val.IsNull() && (key == "" || strings.HasSuffix(key, "s")):
		t.Errorf("%q is null, which no list or result is", key)
	case isTime && !val.IsNull() && (!jsonTime.MatchString(val.Scalar()) || strings.HasPrefix(val.Scalar(), "0001")):
		t.Errorf("%q is %s, not a time in UTC", key, val)
	case slices.Contains(usersKeys, key):
		return
	}
	for name, member := range val.Members() {
		if !jsonKey.MatchString(name) {
			t.Errorf("the key %q is not in camel case", name)
		}
		checkJSONConventions(t, name, member)
	}
	for _, element := range val.Elements() {
		checkJSONConventions(t, key, element)
	}
}
