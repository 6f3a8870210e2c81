package forge_test

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"terrantula/command/forge"
)

type object = map[string]any

// gitHub serves the git data and the pull requests of acme/infra, as GitHub's documentation describes.
type gitHub struct {
	mutex    sync.Mutex
	trees    map[string]map[string]string
	commits  map[string]gitCommit
	branches map[string]string
	modes    map[string]string // by path, as last written; any other file has 100644
	pulls    []*gitHubPull
}

type gitCommit struct{ message, tree, parent string }

type gitHubPull struct {
	number              int
	branch, body, state string
	merged              bool
}

// gitHubInput has the fields of every request's body.
type gitHubInput struct {
	BaseTree                             string `json:"base_tree"`
	Tree                                 any
	Parents                              []string
	Message, Ref, SHA, Head, Body, State string
	Force                                bool
}

func newGitHub() *gitHub {
	return &gitHub{
		trees:    map[string]map[string]string{"t": {"README.md": "# infra"}},
		commits:  map[string]gitCommit{"c": {message: "Start", tree: "t"}},
		branches: map[string]string{"main": "c"},
		modes:    map[string]string{},
	}
}

func startGitHub(t *testing.T) (*gitHub, forge.Proposal) {
	g, routes := newGitHub(), http.NewServeMux()
	routes.HandleFunc("GET /repos/acme/infra/git/blobs/{id}", serveBlob)
	for route, handle := range map[string]func(*http.Request, gitHubInput) (int, any){
		"GET ":                           func(*http.Request, gitHubInput) (int, any) { return 200, object{"default_branch": "main"} },
		"GET /git/ref/heads/{id...}":     g.getRef,
		"POST /git/refs":                 g.createRef,
		"PATCH /git/refs/heads/{id...}":  g.updateRef,
		"GET /git/commits/{id}":          g.getCommit,
		"POST /git/commits":              g.createCommit,
		"POST /git/trees":                g.createTree,
		"GET /git/trees/{id}":            g.getTree,
		"DELETE /git/refs/heads/{id...}": g.deleteRef,
		"GET /pulls":                     g.listPulls,
		"POST /pulls":                    g.createPull,
		"GET /pulls/{id}":                g.editPull,
		"PATCH /pulls/{id}":              g.editPull,
	} {
		routes.HandleFunc(strings.Replace(route, " ", " /repos/acme/infra", 1), func(w http.ResponseWriter, r *http.Request) {
			g.mutex.Lock()
			defer g.mutex.Unlock()
			var input gitHubInput
			switch {
			case r.Header.Get("Authorization") != "Bearer "+token:
				reply(w, http.StatusUnauthorized, object{"message": r.Header.Get("Authorization")})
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
	return g, forge.Proposal{Forge: forge.GitHub, APIURL: server.URL, Repo: "acme/infra", Token: token}
}

func (g *gitHub) getRef(r *http.Request, _ gitHubInput) (int, any) {
	if id := g.branches[r.PathValue("id")]; id != "" {
		return 200, object{"object": object{"sha": id}}
	}
	return 404, nil
}

func (g *gitHub) createRef(_ *http.Request, in gitHubInput) (int, any) {
	branch, ok := strings.CutPrefix(in.Ref, "refs/heads/")
	if !ok || g.branches[branch] != "" {
		return 422, nil
	}
	g.branches[branch] = in.SHA
	return 201, object{}
}

func (g *gitHub) updateRef(r *http.Request, in gitHubInput) (int, any) {
	if old := g.branches[r.PathValue("id")]; old == "" || !in.Force && g.commits[in.SHA].parent != old {
		return 422, nil
	}
	g.branches[r.PathValue("id")] = in.SHA
	return 200, object{}
}

func (g *gitHub) getCommit(r *http.Request, _ gitHubInput) (int, any) {
	c := g.commits[r.PathValue("id")]
	return 200, object{"sha": r.PathValue("id"), "message": strings.TrimSpace(c.message), "tree": object{"sha": c.tree}, "committer": object{"date": time.Now()}}
}

func (g *gitHub) createCommit(_ *http.Request, in gitHubInput) (int, any) {
	return 201, object{"sha": g.commit(gitCommit{in.Message, in.Tree.(string), in.Parents[0]})}
}

func (g *gitHub) commit(c gitCommit) string {
	id := fmt.Sprint("c", len(g.commits))
	g.commits[id] = c
	return id
}

func (g *gitHub) createTree(_ *http.Request, in gitHubInput) (int, any) {
	id, files := fmt.Sprint("t", len(g.trees)), map[string]string{}
	maps.Copy(files, g.trees[in.BaseTree])
	for _, entry := range in.Tree.([]any) {
		path := entry.(object)["path"].(string)
		if content, isGiven := entry.(object)["content"].(string); isGiven {
			files[path] = content
		} else {
			delete(files, path)
		}
		g.modes[path], _ = entry.(object)["mode"].(string)
	}
	g.trees[id] = files
	return 201, object{"sha": id}
}

// A blob's id is its content, and a directory's is that of its root with its path.
func blobID(content string) string { return fmt.Sprintf("b%x", content) }

func serveBlob(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(w, hex.NewDecoder(strings.NewReader(r.PathValue("id")[1:])))
}

func (g *gitHub) getTree(r *http.Request, _ gitHubInput) (int, any) {
	root, encoded, _ := strings.Cut(r.PathValue("id"), "-")
	directory, _ := hex.DecodeString(encoded)
	var entries []object
	for path, content := range g.trees[root] {
		rest, isInside := strings.CutPrefix(path, string(directory))
		if name, _, isDeeper := strings.Cut(rest, "/"); isInside && isDeeper {
			entries = append(entries, object{"path": name, "type": "tree", "mode": "040000", "sha": fmt.Sprintf("%s-%x", root, string(directory)+name+"/")})
		} else if isInside {
			entries = append(entries, object{"path": name, "type": "blob", "mode": cmp.Or(g.modes[path], "100644"), "sha": blobID(content)})
		}
	}
	return 200, object{"sha": r.PathValue("id"), "tree": entries}
}

func (g *gitHub) deleteRef(r *http.Request, _ gitHubInput) (int, any) {
	delete(g.branches, r.PathValue("id"))
	return 200, nil
}

func (g *gitHub) listPulls(r *http.Request, _ gitHubInput) (int, any) {
	var listed []object
	for _, p := range slices.Backward(g.pulls) {
		if r.FormValue("head") == "acme:"+p.branch && (p.state == "open" || r.FormValue("state") == "all") {
			listed = append(listed, p.encode())
		}
	}
	return 200, listed
}

func (g *gitHub) createPull(_ *http.Request, in gitHubInput) (int, any) {
	if g.branches[in.Head] == "" || slices.ContainsFunc(g.pulls, func(p *gitHubPull) bool { return p.branch == in.Head && p.state == "open" }) {
		return 422, nil
	}
	p := &gitHubPull{number: len(g.pulls) + 1, branch: in.Head, body: in.Body, state: "open"}
	g.pulls = append(g.pulls, p)
	return 201, p.encode()
}

func (g *gitHub) editPull(r *http.Request, in gitHubInput) (int, any) {
	number, _ := strconv.Atoi(r.PathValue("id"))
	if number < 1 || number > len(g.pulls) {
		return 404, nil
	}
	if in.State != "" {
		g.pulls[number-1].state = in.State
	}
	return 200, g.pulls[number-1].encode()
}

func (p *gitHubPull) encode() object {
	repo := object{"id": 1}
	encoded := object{
		"number": p.number, "html_url": fmt.Sprint("https://github.test/acme/infra/pull/", p.number), "state": p.state, "body": p.body,
		"head": object{"ref": p.branch, "repo": repo}, "base": object{"ref": "main", "repo": repo}, "merged_at": nil,
	}
	if p.merged {
		encoded["merged_at"] = "2026-01-02T03:04:05Z"
	}
	return encoded
}

// lock is for the methods of reviewer, which do not come through the server.
func (g *gitHub) lock() (unlock func()) {
	g.mutex.Lock()
	return g.mutex.Unlock
}

func (g *gitHub) Pulls(branch string) (numbers []int) {
	defer g.lock()()
	for _, p := range g.pulls {
		if p.branch == branch {
			numbers = append(numbers, p.number)
		}
	}
	return numbers
}

func (g *gitHub) Ahead(branch string) (count int) {
	defer g.lock()()
	for id := g.branches[branch]; id != "" && id != g.branches["main"]; id = g.commits[id].parent {
		count++
	}
	return count
}

func (g *gitHub) Read(branch, path string) string {
	defer g.lock()()
	return g.trees[g.commits[g.branches[branch]].tree][path]
}

func (g *gitHub) Has(branch, path string) bool {
	defer g.lock()()
	_, exists := g.trees[g.commits[g.branches[branch]].tree][path]
	return exists
}

func (g *gitHub) Push(from, branch, path string) { g.write(from, branch, path, path) }

func (g *gitHub) Write(path, content string) { g.write("main", "main", path, content) }

func (g *gitHub) write(from, branch, path, content string) {
	defer g.lock()()
	_, tree := g.createTree(nil, gitHubInput{BaseTree: g.commits[g.branches[from]].tree, Tree: []any{object{"path": path, "content": content}}})
	g.branches[branch] = g.commit(gitCommit{"Add " + path, tree.(object)["sha"].(string), g.branches[from]})
}

func (g *gitHub) Merge(number int) {
	defer g.lock()()
	p := g.pulls[number-1]
	p.state, p.merged, g.branches["main"] = "closed", true, g.branches[p.branch]
	delete(g.branches, p.branch)
}

func (g *gitHub) Describe(number int, body string) {
	defer g.lock()()
	g.pulls[number-1].body = body
}
