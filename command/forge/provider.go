package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// provider holds everything that differs between forges.
type provider struct {
	name       string
	publicRoot string // the default API root
	apiPath    string // what follows the server's address in an API root, if that is fixed
	bodyLimit  int

	tokenVariables          []string // in order of preference
	authHeader, tokenPrefix string
	permission              string // what a token needs in order to comment
	proposePermission       string // what a token needs in order to open a pull request

	readJob        func(getenv func(string) string) (job, error)
	openThread     func(ctx context.Context, client *http.Client, run *Run) (thread, error)
	openRepository func(ctx context.Context, client *http.Client, root *url.URL, repo string) (repository, error)
}

var providers = map[string]provider{
	GitHub: {
		name:              "GitHub",
		publicRoot:        "https://api.github.com",
		bodyLimit:         65_536,
		tokenVariables:    []string{"GITHUB_TOKEN"},
		authHeader:        "Authorization",
		tokenPrefix:       "Bearer ",
		permission:        `the permission "pull-requests: write"`,
		readJob:           readGitHubJob,
		openThread:        openGitHubThread,
		proposePermission: `the permissions "contents: write" and "pull-requests: write"`,
		openRepository:    openGitHubRepository,
	},
	GitLab: {
		name:              "GitLab",
		publicRoot:        "https://gitlab.com",
		apiPath:           "/api/v4",
		bodyLimit:         1_000_000,
		tokenVariables:    []string{"GITLAB_TOKEN"},
		authHeader:        "Private-Token",
		permission:        `the scope "api" and the role Reporter (CI_JOB_TOKEN cannot write notes)`,
		readJob:           readGitLabJob,
		openThread:        openGitLabThread,
		proposePermission: `the scope "api" and the role Developer`,
		openRepository:    openGitLabRepository,
	},
	Gitea: {
		name:              "Gitea",
		apiPath:           "/api/v1",
		bodyLimit:         65_536,
		tokenVariables:    []string{"GITEA_TOKEN", "GITHUB_TOKEN"},
		authHeader:        "Authorization",
		tokenPrefix:       "token ",
		permission:        `the scopes "write:issue" and "read:user"`,
		readJob:           readActionsJob,
		openThread:        openGiteaThread,
		proposePermission: `the scope "write:repository", of a user who may push`,
		openRepository:    openGiteaRepository,
	},
}

func (p provider) readToken(getenv func(string) string) string {
	for _, name := range p.tokenVariables {
		if token := strings.TrimSpace(getenv(name)); token != "" {
			return token
		}
	}
	return ""
}

// tokenAdvice says which variable to set, and which permissions its token needs.
func (p provider) tokenAdvice() string {
	return fmt.Sprintf("set %s to a token with %s", p.tokenVariables[0], p.permission)
}

// parseRoot returns the API root, without a final slash. Its error does not quote the address,
// which may hold a password.
func (p provider) parseRoot(address string) (*url.URL, error) {
	root, err := url.Parse(strings.TrimSuffix(strings.TrimRight(address, "/"), p.apiPath) + p.apiPath)
	if err != nil || root.Scheme != "https" && root.Scheme != "http" || root.Hostname() == "" ||
		root.User != nil || strings.ContainsAny(address, "?#") {
		return nil, fmt.Errorf("the address of %s must be an http or https URL "+
			"without credentials or a query; set it with -forge-url", p.name)
	}
	return root, nil
}
