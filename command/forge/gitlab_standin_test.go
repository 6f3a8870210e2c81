package forge_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"terrantula/command/forge"
)

// gitLab serves the repository of GitHub's stand-in as GitLab's documentation describes.
type gitLab struct{ *gitHub }

type gitLabInput struct {
	Branch, StartSHA, CommitMessage, SourceBranch, Description, StateEvent string
	Force                                                                  bool
	Actions                                                                []struct{ Action, FilePath, Content string }
}

func startGitLab(t *testing.T) (gitLab, forge.Proposal) {
	g, routes := gitLab{newGitHub()}, http.NewServeMux()
	const root = " /api/v4/projects/{project}"
	routes.HandleFunc("GET"+root+"/repository/blobs/{id}/raw", serveBlob)
	routes.HandleFunc("HEAD"+root+"/repository/files/{id}", func(w http.ResponseWriter, r *http.Request) {
		defer g.lock()()
		content, exists := g.trees[g.commits[r.FormValue("ref")].tree][r.PathValue("id")]
		w.Header().Set("X-Gitlab-Blob-Id", blobID(content))
		if !exists {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	for route, handle := range map[string]func(*http.Request, gitLabInput) (int, any){
		"GET ":                             func(*http.Request, gitLabInput) (int, any) { return 200, object{"default_branch": "main"} },
		"GET /repository/branches/{id}":    g.getBranch,
		"DELETE /repository/branches/{id}": func(r *http.Request, _ gitLabInput) (int, any) { return g.deleteRef(r, gitHubInput{}) },
		"POST /repository/commits":         g.commitActions,
		"GET /merge_requests":              g.listRequests,
		"POST /merge_requests": func(r *http.Request, in gitLabInput) (int, any) {
			return asMergeRequest(g.createPull(r, gitHubInput{Head: in.SourceBranch, Body: in.Description}))
		},
		"GET /merge_requests/{id}": g.editRequest,
		"PUT /merge_requests/{id}": g.editRequest,
	} {
		routes.HandleFunc(strings.Replace(route, " ", root, 1), func(w http.ResponseWriter, r *http.Request) {
			defer g.lock()()
			var input gitLabInput
			switch {
			case r.Header.Get("Private-Token") != token:
				w.WriteHeader(http.StatusUnauthorized)
			case r.PathValue("project") != "acme/group/infra":
				w.WriteHeader(http.StatusNotFound)
			case r.ContentLength != 0 && json.UnmarshalRead(r.Body, &input, json.MatchCaseInsensitiveNames(true)) != nil:
				w.WriteHeader(http.StatusBadRequest)
			default:
				status, answer := handle(r, input)
				reply(w, status, answer)
			}
		})
	}
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return g, forge.Proposal{Forge: forge.GitLab, APIURL: server.URL, Repo: "acme/group/infra", Token: token}
}

func (g gitLab) getBranch(r *http.Request, _ gitLabInput) (int, any) {
	if id := g.branches[r.PathValue("id")]; id != "" {
		return 200, object{"commit": object{"id": id, "message": g.commits[id].message, "committed_date": time.Now()}}
	}
	return 404, nil
}

func (g gitLab) commitActions(_ *http.Request, in gitLabInput) (int, any) {
	files := maps.Clone(g.trees[g.commits[in.StartSHA].tree])
	if files == nil || g.branches[in.Branch] != "" && !in.Force {
		return 400, nil
	}
	for _, action := range in.Actions {
		content, err := base64.StdEncoding.DecodeString(action.Content)
		if _, exists := files[action.FilePath]; err != nil || exists == (action.Action == "create") {
			return 400, nil
		}
		files[action.FilePath] = string(content)
		if action.Action == "delete" {
			delete(files, action.FilePath)
		}
	}
	tree := fmt.Sprint("t", len(g.trees))
	g.trees[tree] = files
	g.branches[in.Branch] = g.commit(gitCommit{in.CommitMessage, tree, in.StartSHA})
	return 201, object{"id": g.branches[in.Branch]}
}

func (g gitLab) listRequests(r *http.Request, _ gitLabInput) (int, any) {
	var listed []any
	for _, p := range slices.Backward(g.pulls) {
		if _, request := asMergeRequest(200, p.encode()); r.FormValue("source_branch") == p.branch {
			listed = append(listed, request)
		}
	}
	return 200, listed
}

func (g gitLab) editRequest(r *http.Request, in gitLabInput) (int, any) {
	return asMergeRequest(g.editPull(r, gitHubInput{State: map[string]string{"close": "closed"}[in.StateEvent]}))
}

func asMergeRequest(status int, answer any) (int, any) {
	p, ok := answer.(object)
	if !ok {
		return status, nil
	}
	state := strings.Replace(p["state"].(string), "open", "opened", 1)
	if p["merged_at"] != nil {
		state = "merged"
	}
	return status, object{
		"iid": p["number"], "web_url": p["html_url"], "state": state, "description": p["body"],
		"source_branch": p["head"].(object)["ref"], "source_project_id": 1, "target_project_id": 1,
	}
}
