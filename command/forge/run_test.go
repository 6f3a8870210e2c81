package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// detect takes variables as NAME=VALUE, the later winning. EVENT is the content of the event file.
func detect(t *testing.T, variables string, overrides Overrides) (*Run, error) {
	environment := map[string]string{}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		environment[name] = value
	}
	if event, ok := environment["EVENT"]; ok {
		environment["GITHUB_EVENT_PATH"] = filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(environment["GITHUB_EVENT_PATH"], []byte(event), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Detect(func(name string) string { return environment[name] }, overrides)
}

const (
	inActions = `GITHUB_ACTIONS=true GITHUB_API_URL=https://hub.test/api/v3 GITHUB_SERVER_URL=https://hub.test
		GITHUB_REPOSITORY=acme/infra GITHUB_RUN_ID=9 GITHUB_SHA=merge GITHUB_TOKEN=hub-secret `
	inGitLab = `GITLAB_CI=true CI_API_V4_URL=https://lab.test/api/v4 CI_PROJECT_ID=2 CI_COMMIT_SHA=own
		CI_JOB_URL=https://lab.test/j/9 GITLAB_TOKEN=lab-secret `
	pullRequest = ` EVENT={"pull_request":{"number":7,"head":{"sha":"head"}}} `
	hubRun      = " https://hub.test/acme/infra/actions/runs/9 "
)

func TestDetect(t *testing.T) {
	for name, test := range map[string]struct {
		variables string
		overrides Overrides
		want      string
	}{
		"a pull request":    {inActions + pullRequest, Overrides{}, "github https://hub.test/api/v3 acme/infra#7 head" + hubRun + "hub-secret"},
		"a push":            {inActions + `EVENT={"pull_request":null}`, Overrides{}, "github https://hub.test/api/v3 acme/infra#0 merge" + hubRun + "hub-secret"},
		"an issue":          {inActions + `EVENT={"number":3,"issue":{"number":3,"pull_request":null}}`, Overrides{}, "github https://hub.test/api/v3 acme/infra#0 merge" + hubRun + "hub-secret"},
		"a comment":         {inActions + `EVENT={"issue":{"number":3,"pull_request":{"url":""}}}`, Overrides{}, "github https://hub.test/api/v3 acme/infra#3 merge" + hubRun + "hub-secret"},
		"-pr for bad JSON":  {inActions + "EVENT={", Overrides{Number: 4}, "github https://hub.test/api/v3 acme/infra#4 merge" + hubRun + "hub-secret"},
		"Gitea":             {inActions + pullRequest + "GITEA_ACTIONS=true GITHUB_API_URL=https://tea.test/api/v1", Overrides{}, "gitea https://tea.test/api/v1 acme/infra#7 head  hub-secret"},
		"Forgejo":           {inActions + "FORGEJO_ACTIONS=true GITEA_TOKEN=tea-secret", Overrides{URL: "http://tea.test/sub/"}, "gitea http://tea.test/sub/api/v1 acme/infra#0 merge  tea-secret"},
		"a branch":          {inGitLab, Overrides{}, "gitlab https://lab.test/api/v4 2#0 own https://lab.test/j/9 lab-secret"},
		"a fork's request":  {inGitLab + "CI_MERGE_REQUEST_PROJECT_ID=1 CI_MERGE_REQUEST_IID=7 CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=head", Overrides{}, "gitlab https://lab.test/api/v4 1#7 head https://lab.test/j/9 lab-secret"},
		"another forge":     {inActions + pullRequest, Overrides{"gitlab", "https://lab.test", "a/b/c", 5}, "gitlab https://lab.test/api/v4 a/b/c#5   "},
		"the public GitHub": {"", Overrides{"github", "", "a/b", 5}, "github https://api.github.com a/b#5   "},
	} {
		t.Run(name, func(t *testing.T) {
			run, err := detect(t, test.variables, test.overrides)
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprintf("%s %s %s#%d %s %s %s", run.Forge, run.root, run.repo, run.Number, run.Commit, run.URL, run.token()); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if printed := fmt.Sprintf("%v %+v %#v", run, run, run); strings.Contains(printed, "secret") {
				t.Errorf("the token is printed: %s", printed)
			}
		})
	}
}

func TestDetectOutsideCI(t *testing.T) {
	run, err := detect(t, "", Overrides{})
	if err != nil || run.Forge != "" || run.Number != 0 {
		t.Fatalf("got %+v, %v", run, err)
	}
	if _, err := run.Comment(t.Context(), nil, "<!-- m -->", "<!-- m -->"); err == nil {
		t.Error("commented on nothing")
	}
}

func TestDetectRefuses(t *testing.T) {
	for _, test := range []struct {
		variables string
		overrides Overrides
		want      string
	}{
		{"", Overrides{Forge: "svn"}, `no forge "svn"`},
		{"", Overrides{Number: 1}, "need -forge"},
		{"", Overrides{Forge: GitHub, Number: 1}, "use -repo"},
		{"", Overrides{Forge: Gitea, Repo: "a/b", Number: 1}, "use -forge-url"},
		{inActions, Overrides{Number: -1}, "-pr is -1"},
		{inActions, Overrides{Repo: "infra"}, "not a repository"},
		{inActions, Overrides{Repo: "../infra"}, "not a repository"},
		{inActions, Overrides{URL: "hub.test"}, "http or https"},
		{inActions, Overrides{URL: "https://me:secret@hub.test"}, "without credentials"},
		{inActions, Overrides{URL: "https://hub.test?token=secret"}, "or a query"},
		{inActions + "EVENT=[", Overrides{}, "not an event"},
		{inActions + "GITHUB_EVENT_PATH=missing.json", Overrides{}, "missing.json"},
		{inGitLab + "CI_MERGE_REQUEST_IID=x", Overrides{}, "CI_MERGE_REQUEST_IID"},
	} {
		_, err := detect(t, test.variables, test.overrides)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v, want %q and no secret", test.overrides, err, test.want)
		}
	}
}

func FuzzParseEvent(f *testing.F) {
	f.Add([]byte(`{"pull_request":{"number":-7,"head":{"sha":"a"}}}`))
	f.Add([]byte(`{"issue":{"number":3,"pull_request":{}}}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		if number, _, ok := parseEvent(content); number < 0 || !ok && number != 0 {
			t.Errorf("got %d, %t", number, ok)
		}
	})
}
