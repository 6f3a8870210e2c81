package s3

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/state"
	"terrantula/state/network"
	"terrantula/state/s3/s3test"
	"terrantula/state/storetest"
)

const location = "s3://" + s3test.Bucket + "/team/catalog.db"

var fastRetries = network.RetryPolicy{Attempts: 3, MinWait: time.Microsecond, MaxWait: time.Millisecond}

// open has a client that knows no endpoint or credentials but these.
func open(t *testing.T, server *s3test.Server, location string) *Store {
	client := awss3.New(awss3.Options{
		BaseEndpoint: &server.URL, UsePathStyle: true, Region: "us-east-1",
		Credentials:                credentials.NewStaticCredentialsProvider("canary", "canary", "canary"),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenSupported,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenSupported,
	})
	store, err := New(location, Options{Client: func() (*awss3.Client, error) { return client, nil }, Retry: fastRetries, TempDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// count adds one to the project's revision, so that a write that is lost or repeated shows.
func count(ctx context.Context, store *Store) error {
	return store.Update(ctx, state.DefaultProject, func(tx state.Tx) error {
		project, err := tx.Project()
		if err != nil {
			return err
		} else if project == nil {
			project = &state.Project{Org: state.DefaultProject.Org, Name: state.DefaultProject.Name}
		}
		project.Revision++
		return tx.Write(&state.Batch{Project: project})
	})
}

func mustCount(t *testing.T, store *Store, times int) {
	t.Helper()
	for range times {
		if err := count(t.Context(), store); err != nil {
			t.Error(err)
		}
	}
}

func wantCount(t *testing.T, store *Store, want int) {
	t.Helper()
	projects, err := store.Projects(t.Context())
	got := 0
	if len(projects) > 0 {
		got = int(projects[0].Revision)
	}
	if err != nil || got != want {
		t.Errorf("the count is %d (%v), want %d", got, err, want)
	}
}

func wantFailure(t *testing.T, store *Store, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), store.location) ||
		strings.Contains(err.Error(), "canary") || strings.Contains(err.Error(), store.options.TempDir) {
		t.Errorf("got %v, want %q with the location, and no secret or temporary path", err, want)
	}
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) state.Store { return open(t, s3test.Start(t), location) })
}

func TestCopyIsReusedOnlyWhileCurrent(t *testing.T) {
	server := s3test.Start(t)
	ours, theirs := open(t, server, location), open(t, server, location)
	var downloads atomic.Int32
	server.Inject(http.MethodGet, s3test.Always, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		answer := httptest.NewRecorder()
		if s3.ServeHTTP(answer, r); answer.Code == http.StatusOK {
			downloads.Add(1)
		}
		s3.ServeHTTP(w, r)
	})
	mustCount(t, ours, 2)
	wantCount(t, ours, 2)
	mustCount(t, theirs, 1)
	wantCount(t, ours, 3)
	wantCount(t, ours, 3)
	if downloads.Load() != 2 {
		t.Errorf("%d downloads, want one for each change by the other store", downloads.Load())
	}
	if _, err := server.Backend.DeleteObject(s3test.Bucket, ours.key); err != nil {
		t.Fatal(err)
	}
	wantCount(t, ours, 0)
}

func TestOnlyNoSuchKeyIsAnEmptyCatalog(t *testing.T) {
	server := s3test.Start(t)
	store := open(t, server, "s3://none/catalog.db")
	wantFailure(t, store, count(t.Context(), store), "no such bucket")
	store = open(t, server, location)
	for _, test := range []struct {
		status     int
		code, want string
	}{
		{403, "AccessDenied", "s3:ListBucket"}, {403, "NoSuchKey", "s3:ListBucket"},
		{404, "", "404"}, {304, "", "304"}, {500, "InternalError", "500"}, {200, "", "ETag"},
	} {
		server.Inject(http.MethodGet, s3test.Always, s3test.Refuse(test.status, test.code))
		wantFailure(t, store, count(t.Context(), store), test.want)
	}
	if server.Uploads.Load() != 0 {
		t.Error("it uploaded over a catalog that it could not read")
	}
}

func TestDamagedDownloadIsNeverUsed(t *testing.T) {
	for name, spoil := range map[string]func([]byte) []byte{
		"cut off": func(body []byte) []byte { return body[:len(body)-1] },
		"altered": func(body []byte) []byte { body[len(body)-1]++; return body },
	} {
		t.Run(name, func(t *testing.T) {
			fault := func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
				answer := httptest.NewRecorder()
				s3.ServeHTTP(answer, r)
				maps.Copy(w.Header(), answer.Header())
				_, _ = w.Write(spoil(answer.Body.Bytes()))
			}
			server := s3test.Start(t)
			mustCount(t, open(t, server, location), 1)
			store := open(t, server, location)
			server.Inject(http.MethodGet, s3test.Always, fault)
			wantFailure(t, store, count(t.Context(), store), "cut off or damaged")
			server.Inject(http.MethodGet, 2, fault)
			wantCount(t, store, 1)
		})
	}
}

func TestForeignObjectIsRefused(t *testing.T) {
	server := s3test.Start(t)
	store := open(t, server, location)
	for _, content := range []string{"", strings.Repeat("spreadsheet ", 5000)} {
		if _, err := server.Backend.PutObject(s3test.Bucket, store.key, map[string]string{}, strings.NewReader(content), int64(len(content)), nil); err != nil {
			t.Fatal(err)
		}
		wantFailure(t, store, count(t.Context(), store), "is not a Terrantula catalog")
	}
}

// Each case is run at creation and on a catalog that exists.
func TestUploadIsAppliedOnceOrReported(t *testing.T) {
	type scene struct {
		server    *s3test.Server
		others    func(writes int) func()
		interrupt func()
	}
	const unknown = "it is not known whether"
	for name, test := range map[string]struct {
		fault   func(scene) s3test.Fault
		times   int32
		added   int
		failure string
	}{
		"lost race": {times: 1, added: 2, fault: func(s scene) s3test.Fault {
			return func(w http.ResponseWriter, r *http.Request, s3 http.Handler) { s.others(1)(); s3.ServeHTTP(w, r) }
		}},
		"repeated by a proxy": {times: 1, added: 1, fault: func(scene) s3test.Fault {
			return func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
				body, _ := io.ReadAll(r.Body)
				for _, w := range []http.ResponseWriter{httptest.NewRecorder(), w} {
					r.Body = io.NopCloser(bytes.NewReader(body))
					s3.ServeHTTP(w, r)
				}
			}
		}},
		"arrives late": {times: 2, added: 1, fault: func(scene) s3test.Fault {
			delayed := make(chan *http.Request, 1)
			return func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
				select {
				case first := <-delayed:
					s3.ServeHTTP(httptest.NewRecorder(), first)
					s3.ServeHTTP(w, r)
				default:
					body, _ := io.ReadAll(r.Body)
					first := r.Clone(context.WithoutCancel(r.Context()))
					first.Body = io.NopCloser(bytes.NewReader(body))
					delayed <- first
					w.WriteHeader(http.StatusGatewayTimeout)
				}
			}
		}},
		"look refused": {times: 1, added: 1, failure: unknown, fault: func(s scene) s3test.Fault {
			return s3test.LoseResponse(func() { s.server.Inject(http.MethodHead, 1, s3test.Refuse(403, "")) })
		}},
		"409":                         {func(scene) s3test.Fault { return s3test.Refuse(409, "ConditionalRequestConflict") }, 5, 1, ""},
		"412 for ever":                {func(scene) s3test.Fault { return s3test.Refuse(412, "PreconditionFailed") }, s3test.Always, 0, "although the object has not changed"},
		"409 for ever":                {func(scene) s3test.Fault { return s3test.Refuse(409, "ConditionalRequestConflict") }, s3test.Always, 0, "other writers got in first"},
		"too slow":                    {func(scene) s3test.Fault { return s3test.Refuse(400, "RequestTimeout") }, 2, 1, ""},
		"always too slow":             {func(scene) s3test.Fault { return s3test.Refuse(400, "RequestTimeout") }, s3test.Always, 0, "(RequestTimeout)"},
		"unknown code":                {func(scene) s3test.Fault { return s3test.Refuse(400, "XMinioOddity") }, 1, 0, "400 Bad Request (XMinioOddity)"},
		"no code":                     {func(scene) s3test.Fault { return s3test.Refuse(400, "key=canary") }, 1, 0, "400 Bad Request;"},
		"403":                         {func(scene) s3test.Fault { return s3test.Refuse(403, "AccessDenied") }, 1, 0, "s3:PutObject"},
		"503":                         {func(scene) s3test.Fault { return s3test.Refuse(503, "SlowDown") }, 2, 1, ""},
		"answer lost":                 {func(s scene) s3test.Fault { return s3test.LoseResponse(s.others(0)) }, 1, 1, ""},
		"answer lost, built upon":     {func(s scene) s3test.Fault { return s3test.LoseResponse(s.others(keptTags - 1)) }, 1, keptTags, ""},
		"answer lost, forgotten":      {func(s scene) s3test.Fault { return s3test.LoseResponse(s.others(keptTags)) }, 1, keptTags + 1, unknown},
		"request lost":                {func(s scene) s3test.Fault { return s3test.LoseRequest(s.others(0)) }, 2, 1, ""},
		"request lost, beaten":        {func(s scene) s3test.Fault { return s3test.LoseRequest(s.others(2)) }, 1, 3, ""},
		"every request lost":          {func(s scene) s3test.Fault { return s3test.LoseRequest(s.others(0)) }, s3test.Always, 0, unknown},
		"interrupted once stored":     {func(s scene) s3test.Fault { return s3test.LoseResponse(s.interrupt) }, 1, 1, ""},
		"interrupted while under way": {func(s scene) s3test.Fault { return s3test.LoseRequest(s.interrupt) }, 1, 0, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			for before := range 2 {
				server := s3test.Start(t)
				ours, theirs := open(t, server, location), open(t, server, location)
				mustCount(t, ours, before)
				ctx, cancel := context.WithCancel(t.Context())
				others := func(writes int) func() { return func() { mustCount(t, theirs, writes) } }
				server.Inject(http.MethodPut, test.times, test.fault(scene{server, others, cancel}))
				err := count(ctx, ours)
				cancel()
				if test.failure != "" {
					wantFailure(t, ours, err, test.failure)
				} else if err != nil {
					t.Error(err)
				}
				if errors.Is(err, context.Canceled) || errors.Is(err, state.ErrOutcomeUnknown) != (test.failure == unknown) {
					t.Errorf("%v is the wrong kind of error", err)
				}
				wantCount(t, ours, before+test.added) // which also shows that it dropped a copy that S3 lacks
			}
		})
	}
}

func TestCopyNeverOverwritesInARace(t *testing.T) {
	server := s3test.Start(t)
	original, target, rival := open(t, server, location+".old"), open(t, server, location), open(t, server, location)
	mustCount(t, original, 2)
	server.Inject(http.MethodPut, 1, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		mustCount(t, rival, 1)
		s3.ServeHTTP(w, r)
	})
	wantFailure(t, target, target.CopyFrom(t.Context(), original), "already exists")
	wantCount(t, target, 1)
}

func TestTemporaryFilesArePrivateAndRemoved(t *testing.T) {
	server := s3test.Start(t)
	for range 2 { // created, then downloaded
		store := open(t, server, location)
		mustCount(t, store, 1)
		for path, want := range map[string]fs.FileMode{store.directory: 0o700, store.path(): 0o600} {
			if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != want {
				t.Errorf("%s is %v (%v), want mode %v", path, info, err, want)
			}
		}
		err := store.Close()
		if left, _ := os.ReadDir(store.options.TempDir); err != nil || len(left) > 0 {
			t.Errorf("Close returned %v and left %v", err, left)
		}
		store.options.TempDir = filepath.Join(store.options.TempDir, "none")
		wantFailure(t, store, count(t.Context(), store), "TMPDIR")
	}
}

func FuzzNew(f *testing.F) {
	for _, seed := range []string{location, "s3://", "s3://bucket", "s3://bucket/", "s3:///key", "s3://id:secret@bucket/key", "s3://id:se/cret@bucket/key", "S3://b/a key?"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		store, err := New(text, Options{})
		if err == nil && (store.key == "" || strings.ContainsAny(store.bucket.Name, ":@") || text[len("s3://"):] != store.bucket.Name+"/"+store.key) {
			t.Errorf("%q is read as the key %q in %q", text, store.key, store.bucket.Name)
		}
	})
}
