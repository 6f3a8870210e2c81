package command_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"terrantula/command"
	"terrantula/config/value"
	"terrantula/state/s3/s3test"
)

const s3Catalog = "s3://" + s3test.Bucket + "/catalog.db"

// s3Workspace runs commands in this process against a catalog in a fake S3.
type s3Workspace struct {
	*s3test.Server
	t     *testing.T
	files *workspace
}

func newS3Workspace(t *testing.T) *s3Workspace {
	w := &s3Workspace{s3test.Start(t), t, &workspace{t: t, dir: t.TempDir()}}
	temporary := t.TempDir()
	for _, variable := range os.Environ() { // the AWS SDK reads some itself
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, val := range map[string]string{
		"AWS_ENDPOINT_URL":            w.URL,
		"AWS_ACCESS_KEY_ID":           "dummy",
		"AWS_SECRET_ACCESS_KEY":       "canary",
		"AWS_SESSION_TOKEN":           "canary",
		"AWS_CONFIG_FILE":             filepath.Join(temporary, "none"),
		"AWS_SHARED_CREDENTIALS_FILE": filepath.Join(temporary, "none"),
		"AWS_EC2_METADATA_DISABLED":   "true", "TMPDIR": temporary,
	} {
		t.Setenv(name, val)
	}
	t.Cleanup(func() {
		w.Heal()
		w.want(0, "sound", "catalog", "check")
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("temporary files were left: %v", left)
		}
	})
	return w
}

// want checks a command's exit code and part of its output, and returns its standard output.
func (w *s3Workspace) want(code int, part string, args ...string) string {
	w.t.Helper()
	var out, diagnostics bytes.Buffer
	got := command.Run(context.Background(), command.Process{
		Args: args, Stdin: strings.NewReader(""), Stdout: &out, Stderr: &diagnostics, Getenv: func(name string) string {
			if strings.HasPrefix(name, "AWS_") {
				return os.Getenv(name)
			}
			return map[string]string{"TERRANTULA_CATALOG": s3Catalog, "TERRANTULA_LOG": "trace"}[name]
		},
	})
	if all := out.String() + diagnostics.String(); got != code || !strings.Contains(all, part) ||
		strings.Contains(all, "canary") || strings.Contains(all, os.Getenv("TMPDIR")) {
		w.t.Errorf("terrantula %s: exit code %d, want %d and %q, with no secret or temporary path:\n%s",
			strings.Join(args, " "), got, code, part, all)
	}
	return out.String()
}

func (w *s3Workspace) blueprint(entity int) string {
	return w.files.write(fmt.Sprintf("%d.hcl", entity),
		fmt.Sprintf("entity_type \"T\" {}\nentity \"T\" \"e%d\" {}", entity))
}

func (w *s3Workspace) apply(blueprint string) {
	w.t.Helper()
	w.want(0, "", "apply", "-auto-approve", blueprint)
}

func (w *s3Workspace) wantRevisions(want int) {
	w.t.Helper()
	if history, err := value.ParseJSON(w.want(0, "", "history", "-json")); err != nil || history.Len() != want {
		w.t.Errorf("%d revisions (%v), want %d", history.Len(), err, want)
	}
}

func (w *s3Workspace) object() []byte {
	object, err := w.Backend.GetObject(s3test.Bucket, "catalog.db", nil)
	if err != nil {
		w.t.Fatal(err)
	}
	content, _ := io.ReadAll(object.Contents) // from memory
	return content
}

func TestS3ConcurrentAppliesLoseNothing(t *testing.T) {
	const writers = 8
	w := newS3Workspace(t)
	for round := range 2 { // the first creates the catalog
		// No upload passes until all have begun, so all but one lose the first race.
		var begun, applies sync.WaitGroup
		begun.Add(writers)
		w.Inject(http.MethodPut, writers, func(answer http.ResponseWriter, r *http.Request, s3 http.Handler) {
			begun.Done()
			begun.Wait()
			s3.ServeHTTP(answer, r)
		})
		for i := range writers {
			blueprint := w.blueprint(round*writers + i)
			applies.Go(func() { w.apply(blueprint) })
		}
		applies.Wait()
	}
	w.wantRevisions(2 * writers)
	for i := range 2 * writers {
		w.want(0, "", "plan", "-detailed-exitcode", w.blueprint(i))
	}
}

func TestS3MoveOfATypeAndItsRollback(t *testing.T) {
	w := newS3Workspace(t)
	w.apply(w.blueprint(1))
	w.apply(w.files.write("moves.yaml", "moves: [{from: entity_type.T, to: entity_type.U}]"))
	w.want(0, "e1", "entities", "get", "U", "e1")
	w.want(0, "entity_type.U -> entity_type.T (1 entity in default)", "rollback", "1", "-auto-approve")
	w.want(0, "", "plan", "-detailed-exitcode", w.blueprint(1))
	w.wantRevisions(3)
}

func TestS3ForbiddenIsNotEmpty(t *testing.T) {
	w := newS3Workspace(t)
	w.apply(w.blueprint(1))
	w.Inject(http.MethodGet, s3test.Always, s3test.Refuse(http.StatusForbidden, "AccessDenied"))
	w.want(1, "cannot read the catalog "+s3Catalog, "plan", w.blueprint(2))
	w.want(1, "s3:ListBucket", "apply", "-auto-approve", w.blueprint(2))
	if w.Uploads.Load() != 1 {
		t.Errorf("%d uploads, want only the first", w.Uploads.Load())
	}
}

func TestS3ReadAccessIsEnoughUnlessSomethingChanges(t *testing.T) {
	w := newS3Workspace(t)
	w.want(2, "", "plan", "-detailed-exitcode", w.blueprint(1))
	w.apply(w.blueprint(1))
	w.Inject(http.MethodPut, s3test.Always, s3test.Refuse(http.StatusForbidden, "AccessDenied"))
	w.want(2, "e2", "plan", "-detailed-exitcode", w.blueprint(2))
	w.apply(w.blueprint(1))
	w.want(0, "sound", "catalog", "check")
	if w.Uploads.Load() != 1 {
		t.Errorf("%d uploads, want only the first", w.Uploads.Load())
	}
	w.want(1, "s3:PutObject", "apply", "-auto-approve", w.blueprint(2))
	w.wantRevisions(1)
}

func TestS3LostResponse(t *testing.T) {
	w := newS3Workspace(t)
	other := w.blueprint(2)
	w.Inject(http.MethodPut, 1, s3test.LoseResponse(func() { w.apply(other) }))
	w.want(0, "2 added", "apply", "-auto-approve", w.blueprint(1))
	w.wantRevisions(2)

	w.Inject(http.MethodPut, 1, s3test.LoseResponse(func() {
		w.Inject(http.MethodHead, 1, s3test.Refuse(http.StatusForbidden, ""))
	}))
	w.want(1, "not known whether the change was saved", "apply", "-auto-approve", w.blueprint(3))
	w.wantRevisions(3)
}

func TestS3CopyKeepsIdentityAndNeverOverwrites(t *testing.T) {
	w := newS3Workspace(t)
	original, back, plan := filepath.Join(w.files.dir,
		"catalog.db"), filepath.Join(w.files.dir, "back.db"), filepath.Join(w.files.dir, "saved.plan")
	w.want(1, "there is no catalog at "+s3Catalog, "catalog", "copy", back)
	w.files.run("apply", "-auto-approve", w.blueprint(1))
	w.files.run("plan", "-out", plan, w.blueprint(2))

	w.want(0, "Copied 1 project", "catalog", "copy", s3Catalog, "-catalog", original)
	w.want(0, "Copied 1 project", "catalog", "copy", s3Catalog+".twin")
	w.want(0, "Copied 1 project", "catalog", "copy", back)
	for _, copied := range []string{s3Catalog, s3Catalog + ".twin", back} {
		w.want(0, "1 added", "apply", plan, "-catalog", copied) // a saved plan fits only its own catalog
		w.want(1, copied+" already exists", "catalog", "copy", copied, "-catalog", original)
		w.want(1, copied+" already exists", "catalog", "copy", copied)
		w.want(0, "e2", "entities", "list", "-catalog", copied)
	}
	w.want(1, "s3://BUCKET/KEY", "catalog", "copy", "s3://id:canary@catalogs/other.db")
}

func TestS3CompactShrinksTheObject(t *testing.T) {
	w := newS3Workspace(t)
	var texts []string
	for seed := range byte(4) {
		noise := make([]byte, 50_000) // history is compressed
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(noise)
		text := hex.EncodeToString(noise)
		texts = append(texts, text)
		w.apply(w.files.write("main.hcl", fmt.Sprintf("entity_type \"T\" {}\nentity \"T\" \"e\" { properties = { "+
			"text = %q } }", text)))
	}
	before := w.object()
	w.want(0, "Dropped 4 revisions", "catalog", "compact", "-before", "0")
	if after := w.object(); len(after) > len(before)/2 || bytes.Contains(after, []byte(texts[2][:100])) {
		t.Errorf("the object went from %d to %d bytes, or still holds what was dropped", len(before), len(after))
	}
}
