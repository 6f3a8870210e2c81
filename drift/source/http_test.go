package source

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func withUser(address, user string) string { return strings.Replace(address, "://", "://"+user+"@", 1) }

func redirect(to string) http.HandlerFunc { return respond(http.StatusFound, "", "Location", to) }

func requireUser(name, password string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if gotName, gotPassword, _ := r.BasicAuth(); gotName != name || gotPassword != password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

// anonymous serves the state, and fails the test if any header gives the client away.
func anonymous(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || strings.Contains(fmt.Sprint(r.Header), canary) {
			t.Errorf("another host was sent %v", r.Header)
		}
		whole(w, r)
	}
}

func TestBasicAuth(t *testing.T) {
	server, _ := serve(t, requireUser("me", canary+"/@", whole))
	wrong := &Finder{BasicAuth: url.UserPassword("me", canary)}
	inURL := withUser(server.URL, "me:"+canary+"%2F%40") + "/state?key=" + canary
	wantContent(t, &Finder{BasicAuth: url.UserPassword("me", canary+"/@")}, server.URL)
	wantContent(t, wrong, inURL)
	wantFailure(t, wrong, server.URL, "TF_HTTP_PASSWORD")
	wantLocations(t, wrong, inURL, server.URL+"/state")
}

func TestOnly200IsAState(t *testing.T) {
	for _, status := range []int{202, 204, 206, 304, 400, 403, 404, 423} {
		server, requests := serve(t, respond(status, canary))
		wantFailure(t, &Finder{Retry: fastRetries}, server.URL+"?key="+canary, fmt.Sprint("answered ", status))
		if requests.Load() != 1 {
			t.Errorf("%d was retried", status)
		}
	}
}

func TestRedirects(t *testing.T) {
	finder := &Finder{BasicAuth: url.UserPassword("me", canary), Retry: fastRetries}
	t.Run("on the host", func(t *testing.T) {
		server, _ := serve(t, requireUser("me", canary, inSequence(redirect("/moved"), whole)))
		wantContent(t, finder, server.URL)
	})
	t.Run("to another", func(t *testing.T) {
		other, _ := serve(t, anonymous(t))
		server, _ := serve(t, redirect(other.URL))
		wantContent(t, finder, server.URL+"?key="+canary)
		wantContent(t, finder, withUser(server.URL, "you:"+canary))
	})
	t.Run("away from TLS", func(t *testing.T) {
		plain, requests := serve(t, whole)
		secure := serveTLS(t, redirect(plain.URL+"?key="+canary))
		upgrading, _ := serve(t, redirect(secure.URL))
		for _, start := range []string{secure.URL, upgrading.URL} {
			wantFailure(t, &Finder{Transport: secure.Client().Transport}, start, "without TLS")
		}
		if requests.Load() != 0 {
			t.Error("the redirect was followed")
		}
	})
	t.Run("without end", func(t *testing.T) {
		server, _ := serve(t, redirect("/?key="+canary))
		wantFailure(t, finder, server.URL, "keeps redirecting")
	})
	t.Run("to nonsense", func(t *testing.T) {
		server, _ := serve(t, redirect("/%zz"+canary))
		wantFailure(t, finder, server.URL, "without a valid response")
	})
}

func TestConnectionFailures(t *testing.T) {
	finder, query := &Finder{Retry: fastRetries}, "/?key="+canary
	wantFailure(t, finder, serveTLS(t, whole).URL+query, "certificate")
	plain, _ := serve(t, whole)
	wantFailure(t, finder, strings.Replace(plain.URL, "http", "https", 1)+query, "does not speak TLS")
	plain.Close()
	wantFailure(t, finder, plain.URL+query, "refused")
}

func TestDownloadsAreStreamed(t *testing.T) {
	forEachKind(t, func() http.HandlerFunc { return stalled }, func(t *testing.T, r served) {
		start := make([]byte, 5)
		_ = readWith(t, r.finder, r.location, func(body io.Reader) error {
			_, _ = io.ReadFull(body, start)
			return io.ErrClosedPipe
		})
		if string(start) != content[:5] {
			t.Errorf("got %q before the end of the body", start)
		}
	})
}
