package forge_test

import (
	"fmt"
	"io"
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

const (
	token  = "stand-in-token"
	marker = "<!-- terrantula plan -->"
)

type note struct {
	id           int
	author, body string
}

// fault stands between a request and the API. It may call serve, or not.
type fault func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc)

// standIn serves one pull request, number 7 of acme/infra, as the documentation of GitHub or GitLab describes.
type standIn struct {
	forge, url string
	self       string // an app if it ends in [bot]
	noGraphQL  bool
	waits      []time.Duration

	mutex  sync.Mutex
	notes  []note
	lastID int
	writes int                // that took effect
	faults map[string][]fault // by method; each is used once
}

func forEachForge(t *testing.T, test func(*testing.T, *standIn)) {
	for _, name := range []string{forge.GitHub, forge.GitLab} {
		t.Run(name, func(t *testing.T) { test(t, newStandIn(t, name)) })
	}
}

func newStandIn(t interface{ Cleanup(func()) }, name string) *standIn {
	s := &standIn{forge: name, self: "robot", faults: map[string][]fault{}}
	routes := http.NewServeMux()
	if name == forge.GitHub {
		routes.HandleFunc("GET /api/v3/user", s.user)
		routes.HandleFunc("POST /api/graphql", s.viewer)
		routes.HandleFunc("GET /api/v3/repos/acme/infra/issues/7/comments", s.list)
		routes.HandleFunc("POST /api/v3/repos/acme/infra/issues/7/comments", s.create)
		routes.HandleFunc("PATCH /api/v3/repos/acme/infra/issues/comments/{id}", s.change)
		routes.HandleFunc("DELETE /api/v3/repos/acme/infra/issues/comments/{id}", s.change)
	} else {
		const notes = " /api/v4/projects/acme%2Finfra/merge_requests/7/notes"
		routes.HandleFunc("GET /api/v4/user", s.user)
		routes.HandleFunc("GET"+notes, s.list)
		routes.HandleFunc("POST"+notes, s.create)
		routes.HandleFunc("PUT"+notes+"/{id}", s.change)
		routes.HandleFunc("DELETE"+notes+"/{id}", s.change)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		method := strings.Replace(r.Method, "PUT", "PATCH", 1)
		switch faults := s.faults[method]; {
		case r.Header.Get("Authorization") != "Bearer "+token && r.Header.Get("Private-Token") != token:
			w.WriteHeader(http.StatusUnauthorized)
		case len(faults) > 0:
			s.faults[method] = faults[1:]
			faults[0](w, r, routes.ServeHTTP)
		default:
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	if name == forge.GitHub {
		s.url += "/api/v3"
	}
	return s
}

func (s *standIn) add(author, body string) note {
	s.lastID++
	s.notes = append(s.notes, note{s.lastID, author, body})
	return s.notes[len(s.notes)-1]
}

func (s *standIn) user(w http.ResponseWriter, _ *http.Request) {
	if strings.HasSuffix(s.self, "[bot]") {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	reply(w, http.StatusOK, map[string]string{"login": s.self, "username": s.self})
}

func (s *standIn) viewer(w http.ResponseWriter, r *http.Request) {
	if s.noGraphQL {
		http.NotFound(w, r)
		return
	}
	fmt.Fprintf(w, `{"data": {"viewer": {"login": %q}}}`, s.self)
}

func (s *standIn) list(w http.ResponseWriter, r *http.Request) {
	number, _ := strconv.Atoi(r.FormValue("page"))
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	page := []any{}
	for _, n := range s.notes[min((number-1)*size, len(s.notes)):min(number*size, len(s.notes))] {
		// GitLab drops what the reader may not see after it has cut the page.
		if s.forge == forge.GitHub || n.body != "internal" {
			page = append(page, s.encode(n))
		}
	}
	if more := number*size < len(s.notes); more && s.forge == forge.GitHub {
		w.Header().Set("Link", fmt.Sprintf(`<%s/repositories/1/issues/7/comments?page=%d>; rel="next"`, s.url, number+1))
	} else if more {
		w.Header().Set("X-Next-Page", strconv.Itoa(number+1))
	}
	reply(w, http.StatusOK, page)
}

func (s *standIn) create(w http.ResponseWriter, r *http.Request) {
	s.writes++
	reply(w, http.StatusCreated, s.encode(s.add(s.self, s.decode(r))))
}

func (s *standIn) change(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.notes, func(n note) bool { return strconv.Itoa(n.id) == r.PathValue("id") })
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	s.writes++
	if r.Method == http.MethodDelete {
		s.notes = slices.Delete(s.notes, i, i+1)
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.notes[i].body = s.decode(r)
	reply(w, http.StatusOK, s.encode(s.notes[i]))
}

func (s *standIn) encode(n note) any {
	if s.forge == forge.GitHub {
		return map[string]any{"id": n.id, "body": n.body, "user": map[string]string{"login": n.author}}
	}
	return map[string]any{"id": n.id, "body": n.body, "author": map[string]string{"username": n.author}}
}

func (s *standIn) decode(r *http.Request) string {
	var fields map[string]string
	if err := json.UnmarshalRead(r.Body, &fields); err != nil {
		panic(err)
	}
	if s.forge == forge.GitLab {
		return strings.TrimSpace(strings.ReplaceAll(fields["body"], "\r", ""))
	}
	return fields["body"]
}

func reply(w http.ResponseWriter, status int, value any) {
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, value)
}

// refuse answers with the headers, given as name and value, and a body that echoes the token.
func refuse(status int, message string, headers ...string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		reply(w, status, map[string]string{"message": message + " " + token})
	}
}

func pass(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) { serve(w, r) }

func loseResponse(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
	serve(httptest.NewRecorder(), r)
	w.WriteHeader(http.StatusBadGateway)
}

func hangUp(_ http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
	serve(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func cutResponse(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
	serve(httptest.NewRecorder(), r)
	_, _ = io.WriteString(w, `{"id": "`+token)
}
