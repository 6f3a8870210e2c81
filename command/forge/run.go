// Package forge keeps a comment up to date on a pull request at GitHub, GitLab or Gitea,
// and opens the pull requests of Actions at GitHub or Gitea.
package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// The forges, as Overrides and Run name them.
const (
	GitHub = "github"
	GitLab = "gitlab"
	Gitea  = "gitea" // also Forgejo
)

// Overrides replace what the environment says. Zero values override nothing.
type Overrides struct {
	Forge  string
	URL    string // the API root; for GitLab and Gitea, the server's address will do
	Repo   string // OWNER/NAME; for GitLab, a project's path or id
	Number int
}

// Run is what a CI job knows about itself.
type Run struct {
	// OnlyUpdate keeps Comment from creating a comment where there is none.
	OnlyUpdate bool

	Forge     string // empty if none was detected or given
	Number    int    // the pull request; 0 outside one
	Commit    string // the pull request's head, else the job's commit; may be empty
	URL       string // the page of this run; may be empty
	BodyLimit int    // the most bytes that a comment may have

	root  *url.URL
	repo  string
	token func() string // a function, so that no verb of fmt can print it
	sleep sleepFunc
}

// Detect reads the job's environment and its event file. It uses no network, and fails only
// on overrides or variables that make no sense: being outside CI is not an error.
func Detect(getenv func(string) string, overrides Overrides) (*Run, error) {
	run := &Run{Forge: cmp.Or(overrides.Forge, detectForge(getenv)), BodyLimit: providers[GitHub].bodyLimit}
	provider, known := providers[run.Forge]
	switch {
	case overrides.Number < 0:
		return nil, fmt.Errorf("-pr is %d; give the number of a pull request", overrides.Number)
	case run.Forge == "" && overrides != Overrides{}:
		return nil, errors.New(
			"no forge was detected, so -forge-url, -repo and -pr need -forge github, gitlab or gitea")
	case run.Forge == "":
		return run, nil
	case !known:
		return nil, fmt.Errorf("there is no forge %q; use -forge github, gitlab or gitea", run.Forge)
	}

	job, err := provider.readJob(getenv)
	if err != nil && overrides.Number == 0 {
		return nil, err
	}
	run.Number = cmp.Or(overrides.Number, job.number)
	run.repo = cmp.Or(overrides.Repo, job.repo)
	run.Commit = job.commit
	run.URL = job.url
	run.BodyLimit = provider.bodyLimit
	run.token = func() string { return provider.readToken(getenv) }

	if root := cmp.Or(overrides.URL, job.root, provider.publicRoot); root != "" {
		run.root, err = provider.parseRoot(root)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case run.repo != "" && !validRepo(run.Forge, run.repo):
		return nil, fmt.Errorf("%q is not a repository on %s; use -repo OWNER/NAME", run.repo, provider.name)
	case run.Number != 0 && run.repo == "":
		return nil, fmt.Errorf("the environment names no repository on %s; use -repo OWNER/NAME", provider.name)
	case run.Number != 0 && run.root == nil:
		return nil, fmt.Errorf("the environment names no %s server; use -forge-url", provider.name)
	}
	return run, nil
}

func detectForge(getenv func(string) string) string {
	switch {
	case getenv("GITEA_ACTIONS") == "true", getenv("FORGEJO_ACTIONS") == "true":
		// These come first because they set GitHub's variables too.
		return Gitea
	case getenv("GITHUB_ACTIONS") == "true":
		return GitHub
	case getenv("GITLAB_CI") == "true":
		return GitLab
	}
	return ""
}

func validRepo(forge, repo string) bool {
	name := regexp.MustCompile(`^[\w.-]+$`)
	segments := strings.Split(repo, "/")
	for _, segment := range segments {
		if !name.MatchString(segment) || strings.Trim(segment, ".") == "" {
			return false
		}
	}
	return len(segments) == 2 || forge == GitLab
}
