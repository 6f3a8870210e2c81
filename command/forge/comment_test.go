package forge_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"terrantula/command/forge"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func newRun(t rapid.TB, overrides forge.Overrides, token string) *forge.Run {
	run, err := forge.Detect(func(name string) string {
		if name == strings.ToUpper(overrides.Forge)+"_TOKEN" {
			return token
		}
		return ""
	}, overrides)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func (s *standIn) run(t rapid.TB, token string) *forge.Run {
	run := newRun(t, forge.Overrides{Forge: s.forge, URL: s.url, Repo: "acme/infra", Number: 7}, token)
	run.RecordWaits(&s.waits)
	return run
}

func (s *standIn) try(t rapid.TB, text string) (forge.Outcome, error) {
	outcome, err := s.run(t, token).Comment(context.Background(), nil, marker, marker+text)
	if err != nil && strings.Contains(err.Error(), token) {
		t.Errorf("the error has the token: %v", err)
	}
	s.mutex.Lock() // waits for a handler that has hung up
	defer s.mutex.Unlock()
	return outcome, err
}

func (s *standIn) post(t rapid.TB, text string, want forge.Outcome) {
	t.Helper()
	if outcome, err := s.try(t, text); outcome != want || err != nil {
		t.Fatalf("got %q, %v; want %q", outcome, err, want)
	}
}

func (s *standIn) expect(t rapid.TB, want ...note) {
	t.Helper()
	if !slices.Equal(s.notes, want) {
		t.Fatalf("the comments are\n%v, want\n%v", s.notes, want)
	}
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func TestOneCommentIsKeptUpToDate(t *testing.T) {
	forEachForge(t, func(t *testing.T, s *standIn) {
		s.add("someone", marker+"a copy")
		s.add(s.self, "> "+marker)
		s.add(s.self, "<!-- terrantula drift -->")
		for range 230 {
			s.add("someone", "internal")
		}
		others := slices.Clone(s.notes)
		s.post(t, "one\r\ntwo\n", forge.Created)
		s.post(t, "one\r\ntwo\n", forge.Unchanged)
		s.post(t, "three", forge.Updated)
		s.expect(t, append(others, note{234, s.self, marker + "three"})...)
		if s.writes != 2 {
			t.Errorf("%d writes, want 2", s.writes)
		}
	})
}

func TestAppsKnowTheirOwnComment(t *testing.T) {
	for _, self := range []string{"github-actions[bot]", "fleet[bot]"} {
		for _, noGraphQL := range []bool{false, true} {
			t.Run(fmt.Sprint(self, noGraphQL), func(t *testing.T) {
				s := newStandIn(t, forge.GitHub)
				s.self, s.noGraphQL = self, noGraphQL
				other := s.add("other[bot]", marker)
				s.post(t, "one", forge.Created)
				if outcome, err := s.try(t, "two"); err != nil || !noGraphQL && outcome != forge.Updated {
					t.Fatal(outcome, err)
				}
				s.expect(t, other, note{2, self, marker + "two"})
			})
		}
	}
}

func TestARaceLeavesTheOldest(t *testing.T) {
	forEachForge(t, func(t *testing.T, s *standIn) {
		s.faults["POST"] = []fault{func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			s.add(s.self, marker+"another job's")
			serve(w, r)
		}}
		s.post(t, "ours", forge.Created)
		s.expect(t, note{1, s.self, marker + "ours"})
	})
}

func TestACommentDeletedMeanwhileIsCreated(t *testing.T) {
	forEachForge(t, func(t *testing.T, s *standIn) {
		s.add(s.self, marker)
		s.faults["PATCH"] = []fault{func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			s.notes = nil
			serve(w, r)
		}}
		s.post(t, "new", forge.Created)
		s.expect(t, note{2, s.self, marker + "new"})
	})
}

func TestALostCreateIsNotRepeated(t *testing.T) {
	for _, lose := range []fault{loseResponse, hangUp, cutResponse} {
		forEachForge(t, func(t *testing.T, s *standIn) {
			s.faults["POST"] = []fault{lose}
			s.post(t, "once", forge.Created)
			if s.writes != 1 {
				t.Errorf("%d writes, want 1", s.writes)
			}
		})
	}
}

func TestFaultsNeverLeaveTwoComments(t *testing.T) {
	faults := []fault{pass, loseResponse, hangUp, cutResponse, refuse(500, ""), refuse(429, "")}
	rapid.Check(t, func(t *rapid.T) {
		s := newStandIn(t, rapid.SampledFrom([]string{forge.GitHub, forge.GitLab}).Draw(t, "forge"))
		want := []note{s.add("someone", marker), {2, s.self, marker + "new"}}
		for range rapid.IntRange(0, 3).Draw(t, "ours") {
			s.add(s.self, marker+rapid.SampledFrom([]string{"old", "new"}).Draw(t, "body"))
		}
		for range rapid.IntRange(0, 4).Draw(t, "faults") {
			method := rapid.SampledFrom([]string{"GET", "POST", "PATCH", "DELETE"}).Draw(t, "method")
			s.faults[method] = append(s.faults[method], faults[rapid.IntRange(0, len(faults)-1).Draw(t, "fault")])
		}
		if _, err := s.try(t, "new"); err != nil {
			t.Fatal(err)
		}
		s.expect(t, want...)
	})
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	const date = "Thu, 01 Jan 1970 00:01:00 GMT"
	for want, limit := range map[time.Duration]fault{
		3 * time.Second:  refuse(429, "", "Retry-After", "3"),
		4 * time.Second:  refuse(403, "", "Retry-After", "4"),
		5 * time.Second:  refuse(503, "", "Date", date, "Retry-After", "Thu, 01 Jan 1970 00:01:05 GMT"),
		20 * time.Second: refuse(403, "", "Date", date, "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", "80"),
		time.Minute:      refuse(403, "You have exceeded a secondary rate limit."),
	} {
		forEachForge(t, func(t *testing.T, s *standIn) {
			s.faults["POST"] = []fault{limit}
			s.post(t, "", forge.Created)
			if !slices.Equal(s.waits, []time.Duration{want}) {
				t.Errorf("waited %v, want %v", s.waits, want)
			}
		})
	}
}

func TestFailures(t *testing.T) {
	for name, test := range map[string]struct {
		method    string
		faults    []fault
		want      string
		waits     int
		forbidden bool
	}{
		"a fork":         {"POST", []fault{refuse(403, "", "X-Ratelimit-Remaining", "9", "X-Ratelimit-Reset", "80")}, "fork", 0, true},
		"a bad token":    {"GET", []fault{refuse(401, "")}, "_TOKEN to a token with", 0, false},
		"no such thing":  {"GET", []fault{refuse(404, "")}, "-repo and -pr", 0, false},
		"an outage":      {"POST", slices.Repeat([]fault{refuse(503, "")}, 9), "503 Service Unavailable, on the last of 5", 4, false},
		"a long limit":   {"POST", []fault{refuse(403, "", "Retry-After", "3600")}, "asks to wait 1h", 0, false},
		"endless pages":  {"GET", []fault{refuseToAdvance}, "never end", 0, false},
		"a moved create": {"POST", []fault{refuse(301, "", "Location", "/moved")}, "redirects a write", 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			forEachForge(t, func(t *testing.T, s *standIn) {
				s.faults[test.method] = test.faults
				_, err := s.try(t, "")
				expectError(t, err, test.want, "acme/infra#7 on Git")
				if errors.Is(err, forge.ErrForbidden) != test.forbidden || len(s.waits) != test.waits {
					t.Errorf("got %v after waiting %v", err, s.waits)
				}
				s.expect(t)
			})
		})
	}
}

func refuseToAdvance(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
	w.Header().Set("Link", `</?page=1>; rel="next"`)
	w.Header().Set("X-Next-Page", "1")
	reply(w, http.StatusOK, []any{})
}

func TestTheTokenStaysWithItsServer(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") }))
	defer elsewhere.Close()
	forEachForge(t, func(t *testing.T, s *standIn) {
		s.faults["GET"] = []fault{refuse(307, "", "Location", elsewhere.URL)}
		_, err := s.try(t, "")
		expectError(t, err, "another server")

		s.faults["GET"] = []fault{func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
			w.Header().Set("Link", "<"+elsewhere.URL+`/?page=2>; rel="next"`)
			reply(w, http.StatusOK, []any{})
		}}
		s.post(t, "", forge.Created)
	})
}

func TestWhatCannotBePostedIsNotSent(t *testing.T) {
	forEachForge(t, func(t *testing.T, s *standIn) {
		if _, err := s.run(t, "").Comment(t.Context(), nil, marker, marker); !errors.Is(err, forge.ErrNoToken) {
			t.Errorf("got %v, want ErrNoToken", err)
		}
		_, err := s.run(t, "a\nb").Comment(t.Context(), nil, marker, marker)
		expectError(t, err, "line break")
		_, err = s.run(t, token).Comment(t.Context(), nil, marker, "unmarked")
		expectError(t, err, "marker")
		_, err = s.try(t, strings.Repeat("x", s.run(t, token).BodyLimit))
		expectError(t, err, "bytes")
		s.expect(t)
	})
}

// silence is a server that never answers.
type silence struct{}

func (silence) RoundTrip(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestUnresponsiveServerTimesOut(t *testing.T) {
	for _, name := range []string{forge.GitHub, forge.GitLab, forge.Gitea} {
		synctest.Test(t, func(t *testing.T) {
			run := newRun(t, forge.Overrides{Forge: name, URL: "http://127.0.0.1", Repo: "a/b", Number: 1}, token)
			_, err := run.Comment(t.Context(), silence{}, marker, marker)
			expectError(t, err, "did not answer in time")

			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			if _, err := run.Comment(ctx, silence{}, marker, marker); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want a cancellation", err)
			}
		})
	}
}
