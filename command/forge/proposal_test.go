package forge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"terrantula/command/forge"
	"terrantula/config/edit"
	"terrantula/config/value"
	"terrantula/state/network"
)

// reviewer works on the repository behind Terrantula's back: GitHub's stand-in, or a forgetest.Repo.
type reviewer interface {
	Pulls(branch string) []int
	Ahead(branch string) int
	Read(branch, path string) string
	Has(branch, path string) bool
	Push(from, branch, path string)
	Write(path, content string)
	Merge(number int)
	Describe(number int, body string)
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func propose(access forge.Proposal, branch, run string) *forge.Proposal {
	access.Branch, access.RunID, access.Title, access.Body = branch, run, "Onboard", "Please."
	access.Files = []forge.File{{Path: "README.md", Content: run}, {Path: "tenants/Zoë #1.json", Content: "é " + run}, {Path: "empty"}}
	access.SkipWaits()
	return &access
}

// open checks that the proposal ends as the branch's newest request, with one commit.
func open(t *testing.T, repo reviewer, p *forge.Proposal) int {
	t.Helper()
	request, err := p.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	numbers, commits := repo.Pulls(p.Branch), repo.Ahead(p.Branch)
	if len(numbers) == 0 || request.Number != slices.Max(numbers) || commits != 1 || request.State != forge.PullOpen || request.URL == "" {
		t.Fatalf("got %+v, the requests %v and %d commits", request, numbers, commits)
	}
	for _, file := range p.Files {
		if content := repo.Read(p.Branch, file.Path); content != file.Content {
			t.Fatalf("%s has %q, want %q", file.Path, content, file.Content)
		}
	}
	return request.Number
}

func expectState(t *testing.T, p *forge.Proposal, number int, want forge.PullState) {
	t.Helper()
	byNumber, err1 := p.Find(t.Context(), number)
	byBranch, err2 := p.Find(t.Context(), 0)
	again, err3 := p.Open(t.Context())
	for _, got := range []*forge.PullRequest{byNumber, byBranch, again} {
		if got == nil || got.Number != number || got.State != want {
			t.Fatalf("got %+v, %v; want #%d %s", got, errors.Join(err1, err2, err3), number, want)
		}
	}
}

func expectRefusal(t *testing.T, p *forge.Proposal, parts ...string) {
	t.Helper()
	_, err := p.Open(t.Context())
	expectError(t, err, parts...)
	if forge.IsTransient(err) || strings.Contains(fmt.Sprint(err), token) {
		t.Errorf("transient, or with the token: %v", err)
	}
}

func TestProposalsOnGitHub(t *testing.T) {
	repo, access := startGitHub(t)
	testProposals(t, repo, access)
}

func TestProposalsOnGitLab(t *testing.T) {
	repo, access := startGitLab(t)
	testProposals(t, repo, access)
}

func TestModesOnGitHub(t *testing.T) {
	repo, access := startGitHub(t)
	repo.modes["README.md"] = "100755"
	if open(t, repo, propose(access, "executable", "m1")); repo.modes["README.md"] != "100755" {
		t.Errorf("the mode became %s", repo.modes["README.md"])
	}
	repo.modes["README.md"] = "120000"
	expectRefusal(t, propose(access, "link", "m2"), "a link")
}

// answeringCreate answers in the forge's place when the pull request is to be created.
func answeringCreate(status int, body string) transport {
	return func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodPost && (strings.HasSuffix(r.URL.Path, "/pulls") || strings.HasSuffix(r.URL.Path, "/merge_requests")) {
			return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
		}
		return http.DefaultTransport.RoundTrip(r)
	}
}

func testProposals(t *testing.T, repo reviewer, access forge.Proposal) {
	t.Run("runs share a branch's name", func(t *testing.T) {
		repo.Push("main", "main", "bystander")
		first, second := propose(access, "onboard/a#ë", "r1"), propose(access, "onboard/a#ë", "r2")
		closed := open(t, repo, first)
		expectState(t, first, closed, forge.PullOpen)
		expectRefusal(t, second, fmt.Sprintf("#%d is open", closed))
		for range 2 {
			if err := first.Close(t.Context(), closed); err != nil {
				t.Fatal(err)
			}
		}
		if request, err := second.Find(t.Context(), 0); request != nil || err != nil {
			t.Fatalf("got %+v, %v for a run that opened nothing", request, err)
		}
		merged := open(t, repo, second)
		if merged == closed {
			t.Fatal("an earlier run's request was taken over")
		}
		expectState(t, first, closed, forge.PullClosed)
		repo.Merge(merged)
		expectState(t, second, merged, forge.PullMerged)
		if err := second.Close(t.Context(), merged); !errors.Is(err, forge.ErrMerged) {
			t.Errorf("got %v, want ErrMerged", err)
		}
		if repo.Read("main", "bystander") != "bystander" {
			t.Error("another file was lost")
		}
	})

	t.Run("a crash after any request", func(t *testing.T) {
		for last, crashed := 1, true; crashed; last++ {
			p, sent := propose(access, fmt.Sprint("crash-", last), fmt.Sprint("c", last)), 0
			ctx, crash := context.WithCancel(t.Context())
			p.Transport = transport(func(r *http.Request) (*http.Response, error) {
				response, err := http.DefaultTransport.RoundTrip(r)
				if sent++; sent != last || err != nil {
					return response, err
				}
				crash()
				return nil, errors.Join(ctx.Err(), response.Body.Close())
			})
			_, err := p.Open(ctx)
			crash()
			crashed = err != nil
			if crashed != (sent == last) || crashed != forge.IsTransient(err) {
				t.Fatalf("after request %d of %d: %v", last, sent, err)
			}
			p.Transport = nil
			if open(t, repo, p); len(repo.Pulls(p.Branch)) != 1 {
				t.Fatalf("after request %d, there is more than one pull request", last)
			}
		}
	})

	t.Run("every write loses its first answer", func(t *testing.T) {
		p, lost := propose(access, "lossy", "l1"), map[string]bool{}
		p.Transport = transport(func(r *http.Request) (*http.Response, error) {
			response, err := http.DefaultTransport.RoundTrip(r)
			if err != nil || r.Method == http.MethodGet || r.Method == http.MethodHead || lost[r.URL.Path] {
				return response, err
			}
			lost[r.URL.Path] = true
			return nil, errors.Join(io.ErrUnexpectedEOF, response.Body.Close())
		})
		if err := p.Close(t.Context(), open(t, repo, p)); err != nil {
			t.Fatal(err)
		}
	})

	t.Run("others' commits stay", func(t *testing.T) {
		repo.Push("main", "theirs", "their-work")
		expectRefusal(t, propose(access, "theirs", "o1"), "not Terrantula's")
		amended := propose(access, "amended", "o2")
		if err := amended.Close(t.Context(), open(t, repo, amended)); err != nil {
			t.Fatal(err)
		}
		repo.Push("amended", "amended", "their-work")
		expectRefusal(t, propose(access, "amended", "o3"), "not Terrantula's")
		if repo.Ahead("theirs") != 1 || repo.Ahead("amended") != 2 {
			t.Error("a branch was changed")
		}
	})

	t.Run("a refused request leaves no branch", func(t *testing.T) {
		for body, want := range map[string]string{
			"": "set auth.token to a token with",
			`{"message": "GitHub Actions is not permitted to create or approve pull requests."}`: "Allow GitHub Actions to create",
		} {
			failed := propose(access, "refused", "b1")
			failed.Transport = answeringCreate(http.StatusForbidden, body)
			if expectRefusal(t, failed, "cannot open the pull request", want); repo.Has("refused", "README.md") {
				t.Error("the branch is left")
			}
		}
	})

	t.Run("a run between its commit and its request keeps the branch", func(t *testing.T) {
		slow, other := propose(access, "raced", "s1"), propose(access, "raced", "s2")
		slow.Transport = answeringCreate(http.StatusBadGateway, "")
		if _, err := slow.Open(t.Context()); !forge.IsTransient(err) {
			t.Fatal(err)
		}
		expectRefusal(t, other, "run s1 has just made it")
		if err := other.Withdraw(t.Context()); err != nil || repo.Read("raced", "README.md") != "s1" {
			t.Fatalf("another run changed the branch: %v", err)
		}
		if err := slow.Withdraw(t.Context()); err != nil {
			t.Fatal(err)
		}
		open(t, repo, other)
	})

	t.Run("edits apply in turn to the base as it is", func(t *testing.T) {
		repo.Write("fleet/t.csv", "name,cluster\r\na,1\r\nb,1\r\n")
		repo.Write("old.tf", "old")
		p := propose(access, "edits", "e1")
		p.Files = []forge.File{
			{Path: "fleet/t.csv", Edits: []edit.Operation{{Verb: edit.Set, Pointer: "/a/cluster", Value: value.Int(2)}}},
			{Path: "old.tf", Delete: true},
			{Path: "fleet/t.csv", Edits: []edit.Operation{{Verb: edit.Remove, Pointer: "/b"}}},
		}
		if changes, err := p.Preview(t.Context()); err != nil || len(changes) != 2 || changes[0].After != "name,cluster\r\na,2\r\n" {
			t.Fatalf("got %+v, %v", changes, err)
		}
		repo.Write("fleet/t.csv", "name,cluster\r\na,1\r\n")
		expectRefusal(t, p, "fleet/t.csv", `cannot remove "/b"`)
		repo.Write("fleet/t.csv", "CANARY,CANARY\n")
		if _, err := p.Open(t.Context()); err == nil || strings.Contains(err.Error(), "CANARY") || repo.Has("edits", "README.md") {
			t.Fatalf("a broken file gave %v", err)
		}
		repo.Write("fleet/t.csv", "name,cluster\r\na,1\r\nb,1\r\nc,1\r\n")
		if _, err := p.Open(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := repo.Read("edits", "fleet/t.csv"); got != "name,cluster\r\na,2\r\nc,1\r\n" || repo.Has("edits", "old.tf") {
			t.Errorf("got %q, or the deleted file", got)
		}
		p = propose(access, "absent", "e2")
		p.Files = []forge.File{{Path: "no/such.json", Delete: true}}
		expectRefusal(t, p, "no/such.json", "no such file")
	})

	t.Run("a rewritten body", func(t *testing.T) {
		p := propose(access, "rewritten", "w1")
		number := open(t, repo, p)
		repo.Describe(number, "A summary by a bot.")
		expectState(t, p, number, forge.PullOpen)
	})

	t.Run("wrong fields", func(t *testing.T) {
		expectRefusal(t, propose(access, "main", "f1"), "it is the base")
		for want, change := range map[string]func(*forge.Proposal){
			"set base":         func(p *forge.Proposal) { p.Base = "absent" },
			"api_url and repo": func(p *forge.Proposal) { p.Repo = "acme/absent" },
			"set auth.token":   func(p *forge.Proposal) { p.Token = token + "-revoked" },
		} {
			p := propose(access, "wrong", "f2")
			change(p)
			expectRefusal(t, p, want)
		}
	})
}

func TestProposalRetriesAreBounded(t *testing.T) {
	for _, c := range []struct {
		status, requests int
		transient        bool
	}{{503, 5, true}, {429, 5, true}, {200, 5, true}, {422, 2, false}, {403, 1, false}} {
		p, requests := propose(forge.Proposal{Forge: forge.GitHub, APIURL: "http://127.0.0.1", Repo: "acme/infra", Token: token}, "b", "r"), 0
		p.Transport = transport(func(r *http.Request) (*http.Response, error) {
			requests++
			answer := httptest.NewRecorder()
			refuse(c.status, "no")(answer, r, nil)
			return answer.Result(), nil
		})
		_, err := p.Find(t.Context(), 1)
		if err == nil || requests != c.requests || forge.IsTransient(err) != c.transient || strings.Contains(err.Error(), token) {
			t.Errorf("%d: got %v after %d requests", c.status, err, requests)
		}
	}
}

func TestAHostThatIsNotAllowedIsFinal(t *testing.T) {
	denied := &network.NotAllowedError{Name: "127.0.0.1"}
	for _, name := range []string{forge.GitHub, forge.Gitea} {
		p := propose(forge.Proposal{Forge: name, APIURL: "http://127.0.0.1", Repo: "acme/infra", Token: token}, "b", "r")
		p.Transport = transport(func(*http.Request) (*http.Response, error) { return nil, denied })
		expectRefusal(t, p, denied.Error())
	}
}

func TestCheck(t *testing.T) {
	refused := func(want string, change func(*forge.Proposal)) {
		t.Helper()
		p := propose(forge.Proposal{Forge: forge.GitHub, Repo: "acme/infra", Token: token}, "onboard/a.b@c", "")
		if err := p.Check(); err != nil {
			t.Fatal(err)
		}
		change(p)
		expectError(t, p.Check(), want)
	}
	refused("set forge", func(p *forge.Proposal) { p.Forge = "other" })
	refused("set api_url", func(p *forge.Proposal) { p.Forge = forge.Gitea })
	refused("api_url must", func(p *forge.Proposal) { p.APIURL = "http://user:password@127.0.0.1" })
	refused("set repo", func(p *forge.Proposal) { p.Repo = "acme/.." })
	refused("set auth.token", func(p *forge.Proposal) { p.Token = "" })
	refused("line break", func(p *forge.Proposal) { p.Token += "\n" })
	refused("are both", func(p *forge.Proposal) { p.Base = p.Branch })
	refused("files is empty", func(p *forge.Proposal) { p.Files = nil })
	refused("twice", func(p *forge.Proposal) { p.Files[1].Path = "README.md" })
	refused("twice", func(p *forge.Proposal) { p.Files[2] = forge.File{Path: "README.md", Delete: true} })
	refused("cannot be edited", func(p *forge.Proposal) { p.Files[0].Edits = make([]edit.Operation, 1) })
	refused("as the directory", func(p *forge.Proposal) { p.Files[2].Path = "tenants" })
	for _, name := range []string{"", "a b", "a..b", "a/", "/a", "a//b", "a/.b", "a.lock/b", "a.", "a@{1}", "@", "HEAD", "-a", "a:b", "a\n", `a\b`, "a[", "refs/heads/a"} {
		refused("not a valid branch name", func(p *forge.Proposal) { p.Branch = name })
	}
	for _, path := range []string{"", "/a", "a/", "../a", "a/./b", "a/.GIT/config", `a\b`} {
		refused("has the path", func(p *forge.Proposal) { p.Files[0].Path = path })
	}
}
