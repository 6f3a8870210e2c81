package source

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// rereader reads one location again and again, each time with the version that it last saw.
type rereader struct {
	t               *testing.T
	finder          *Finder
	location, known string
}

// want checks the content, which is "" if the state was not read.
func (r *rereader) want(content string) {
	r.t.Helper()
	states, err := r.finder.Find(r.t.Context(), r.location)
	if err != nil {
		r.t.Fatal(err)
	}
	var got []byte
	version, err := states[0].ReadIfChanged(r.t.Context(), r.known, func(body io.Reader) (err error) {
		got, err = io.ReadAll(body)
		return err
	})
	if err == nil {
		r.known = version
	}
	isRight := content == "" && errors.Is(err, ErrUnchanged) || content != "" && err == nil
	if string(got) != content || !isRight || strings.Contains(version, canary) {
		r.t.Errorf("%s: read %q, %v at version %q; want %q", r.location, got, err, version, content)
	}
}

func TestUnchangedStateIsNotDownloaded(t *testing.T) {
	var generation, downloads atomic.Int32
	server, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		current := fmt.Sprint(generation.Load())
		switch {
		case r.URL.Path == workspacePath:
			tfcAPI("")(w, r)
		case r.URL.Path == versionPath:
			fmt.Fprintf(w, `{"data": {"id": "sv-%s", "type": "state-versions", `+
				`"attributes": {"hosted-state-download-url": "/hosted"}}}`, current)
		case r.Header.Get("If-None-Match") == `"`+current+`"`, r.FormValue("ifGenerationNotMatch") == current:
			w.WriteHeader(http.StatusNotModified)
		default:
			downloads.Add(1)
			respond(200, "state "+current, "ETag", `"`+current+`"`, "X-Goog-Generation", current)(w, r)
		}
	})
	for location, finder := range map[string]*Finder{
		server.URL + "/a?key=" + canary: {}, "s3://states/a": s3Finder(server.URL),
		"tfc://acme/prod": tfcFinder(t, server),
		"gs://states/a":   cloudFinder(server.URL), "azurerm://acme/states/a": cloudFinder(server.URL),
	} {
		downloads.Store(0)
		reader := rereader{t: t, finder: finder, location: location}
		for _, current := range []int32{1, 2} {
			generation.Store(current)
			reader.want(fmt.Sprint("state ", current))
			reader.want("")
		}
		if downloads.Load() != 2 {
			t.Errorf("%s was downloaded %d times, want 2", location, downloads.Load())
		}
	}
}

func TestETagThatProvesNothingIsNotUsed(t *testing.T) {
	file := func(content string, modified time.Time) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"same"`)
			http.ServeContent(w, r, "", modified, strings.NewReader(content))
		}
	}
	longAgo := time.Now().Add(-time.Hour)
	first, _ := serve(t, file("one", longAgo))
	second, _ := serve(t, file("two", longAgo))
	moving, _ := serve(t, inSequence(redirect(first.URL), redirect(first.URL), redirect(second.URL)))
	reader := rereader{t: t, finder: &Finder{}, location: moving.URL}
	reader.want("one")
	reader.want("")
	reader.want("two")

	notYetOver := time.Now().Add(time.Minute)
	rewritten, _ := serve(t, inSequence(file("one", notYetOver), file("two", notYetOver)))
	reader = rereader{t: t, finder: &Finder{}, location: rewritten.URL}
	reader.want("one")
	reader.want("two")
}

func TestFileWithTheSameSizeAndTimeIsReadIfItDiffers(t *testing.T) {
	t.Chdir(t.TempDir())
	reader := rereader{t: t, finder: &Finder{}, location: "a"}
	for _, content := range []string{"one", "two"} {
		restored := time.Unix(1e9, 0)
		err := errors.Join(os.WriteFile("a", []byte(content), 0o600), os.Chtimes("a", restored, restored))
		if err != nil {
			t.Fatal(err)
		}
		reader.want(content)
		reader.want("")
	}
}
