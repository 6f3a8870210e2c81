package mapping

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/go-hclog"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift/source"
	"terrantula/state/network"
)

func appState(size int) string {
	return fmt.Sprintf(`{"version": 4, "serial": 3, "lineage": "l", "resources": [
		{"mode": "managed", "type": "other", "name": "o", "instances": [{"attributes": {"note": "canary"}}]},
		{"mode": "managed", "type": "app", "name": "a", "instances": [{
			"attributes": {"id": "i", "size": %d, "zone": "z", "password": "canary-password"},
			"sensitive_attributes": [[{"type": "get_attr", "value": "password"}]]}]}]}`, size)
}

// sourceOf has count states. Nothing is dialled, because each test's transport is a function.
func sourceOf(count int) Source {
	var locations []string
	for i := range count {
		locations = append(locations, fmt.Sprintf(`"http://me:canary@127.0.0.1/%d?key=canary"`, i))
	}
	from := Source{DriftSource: kinds.DriftSource{
		State: parse("[" + strings.Join(locations, ",") + "]"),
		Maps:  []kinds.Mapping{{ResourceType: "app", EntityType: "App"}, {ResourceType: "absent", EntityType: "App"}},
	}}
	from.Name = "apps"
	return from
}

func parse(text string) value.Value {
	parsed, err := value.ParseJSON(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func observerOf(transport network.Sender) Observer {
	return Observer{
		Finder: &source.Finder{Transport: transport}, Logger: hclog.NewNullLogger(),
		Declared: map[string][]string{"App": {"password", "size"}},
	}
}

// stateHost gives every address the same state, with an ETag.
type stateHost struct {
	content   string
	status    int
	downloads atomic.Int32
}

func (h *stateHost) send(request *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(h.content))))
	if h.status != 0 {
		w.WriteHeader(h.status)
	}
	http.ServeContent(w, request, "", time.Time{}, strings.NewReader(h.content))
	if w.Code == http.StatusOK {
		h.downloads.Add(1)
	}
	return w.Result(), nil
}

func observed(t *testing.T, o Observer, from Source) string {
	encoded, err := json.Marshal(o.Observe(t.Context(), []Source{from}), json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestCacheNeverChangesTheResult(t *testing.T) {
	host, from := &stateHost{content: appState(1)}, sourceOf(1)
	plain := observerOf(host.send)
	cache := NewCache(1 << 20)
	previous := ""
	for _, step := range []struct {
		name   string
		change func()
	}{
		{"the first scan", func() {}},
		{"the state", func() { host.content = appState(2) }},
		{"the declared properties", func() { plain.Declared["App"] = []string{"password", "size", "zone"} }},
		{"a map", func() { from.Maps[0].Name = `"renamed"` }},
		{"what is ignored", func() { from.Ignore = []string{"zone"} }},
		{"an expression", func() { from.Maps[0].Name, from.Bindings = "var.name", parse(`{"var": {"name": "x"}}`) }},
		{"only a variable", func() { from.Bindings = parse(`{"var": {"name": "y"}}`) }},
		{"the location", func() { from.State = parse(`"http://127.0.0.1/moved"`) }},
		{"the right to read", func() { host.status = http.StatusForbidden }},
	} {
		step.change()
		want := observed(t, plain, from)
		if want == previous || strings.Contains(want, `"failure"`) != (host.status != 0) {
			t.Fatalf("%s: the step does not test what it should: %s", step.name, want)
		}
		previous = want
		cached := plain
		cached.Cache = cache
		for again := range 2 {
			host.downloads.Store(0)
			if got := observed(t, cached, from); got != want {
				t.Errorf("%s: got %s\nwant %s", step.name, got, want)
			}
			if again == 1 && host.downloads.Load() > 0 {
				t.Errorf("%s: an unchanged state was downloaded", step.name)
			}
		}
		for _, entry := range cache.entries {
			if bytes.Contains(entry.content, []byte("canary")) || strings.Contains(entry.version, "canary") {
				t.Errorf("%s: the cache holds a secret: %s %s", step.name, entry.version, entry.content)
			}
		}
	}
}

func TestFullCacheStaysBoundedAndOfUse(t *testing.T) {
	const states, maxBytes = 200, 100_000
	host := &stateHost{content: appState(1)}
	observer := observerOf(host.send)
	want := observed(t, observer, sourceOf(states))
	observer.Cache = NewCache(maxBytes)
	for range 2 {
		host.downloads.Store(0)
		if got := observed(t, observer, sourceOf(states)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	held := 0
	for _, entry := range observer.Cache.entries {
		held += entry.size()
	}
	if downloads := host.downloads.Load(); held > maxBytes || downloads == 0 || downloads == states {
		t.Errorf("the cache holds %d bytes, and %d states were downloaded again", held, downloads)
	}
}

// gauge records the most that were counted at once.
type gauge struct {
	mutex     sync.Mutex
	now, most int
}

func (g *gauge) add(n int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.now += n
	g.most = max(g.most, g.now)
}

// slowTail takes a second to give nothing. It is put far into a large state.
type slowTail struct{ large *gauge }

func (s slowTail) Read([]byte) (int, error) {
	s.large.add(1)
	defer s.large.add(-1)
	time.Sleep(time.Second)
	return 0, io.EOF
}

func TestManySmallStatesButFewLargeOnesAreReadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests, large gauge
		padding := strings.Repeat(" ", 3*smallStateBytes)
		observer := observerOf(func(request *http.Request) (*http.Response, error) {
			requests.add(1)
			defer requests.add(-1)
			time.Sleep(50 * time.Millisecond)
			body := io.Reader(strings.NewReader(appState(1)))
			if strings.HasSuffix(request.URL.Path, "7") {
				rest := strings.NewReader(appState(1)[1:])
				body = io.MultiReader(strings.NewReader("{"+padding), slowTail{&large}, rest)
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
		})
		result := observer.Observe(t.Context(), []Source{sourceOf(100)})
		for i, mapped := range result.States {
			if !strings.HasSuffix(mapped.Tag, fmt.Sprint("/", i)) || len(mapped.Observations) != 1 {
				t.Errorf("state %d is %+v", i, mapped)
			}
		}
		if len(result.States) != 100 || requests.most != network.ConcurrentReads || large.most != concurrentLargeReads {
			t.Errorf("%d states were read, %d at once, and %d large ones at once",
				len(result.States), requests.most, large.most)
		}
	})
}
