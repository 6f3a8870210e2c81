package command_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/s3/s3test"
)

const format1 frozen = "../fixtures/formats/1"

const migrated = "Migrated the catalog"

// testMigration checks that only a write changes a catalog's format, that it says so once, and that it loses nothing.
func testMigration(t *testing.T, f frozen, catalog restored) {
	w, before := catalog.workspace(t), catalog.content()
	wantNotice := func(want string, wantCode int, args ...string) {
		t.Helper()
		_, stderr, code := w.try(args...)
		if code != wantCode || !strings.Contains(stderr, want) || want == "" && strings.Contains(stderr, migrated) {
			t.Errorf("%v: exit code %d, want %d and the notice %q:\n%s", args, code, wantCode, want, stderr)
		}
	}
	terraform := w.write("empty.tfstate", `{"version": 4, "resources": []}`)
	unchanged := w.write("same.hcl", `entity "Tenant" "acme" { labels = { stage = "trial" } }`)
	for _, args := range [][]string{
		{"plan", f.path("next.hcl")}, {"entities", "list"}, {"history"}, {"catalog", "check"},
		{"drift", "list"}, {"drift", "status"}, {"drift", "sources"},
		{"drift", "scan", "-dry-run", "-state", terraform},
		{"apply", "-auto-approve", "-env", "staging", unchanged},
	} {
		wantNotice("", 0, args...)
	}
	wantNotice("", 1, "apply", "-auto-approve", w.write("refused.hcl", `entity "Unknown" "a" {}`))
	if catalog.content() != before {
		t.Fatal("commands that write nothing changed the catalog")
	}

	var notice string
	if f.version() != strconv.Itoa(state.FormatVersion) {
		notice = fmt.Sprintf("%s %s from format %s to %d.",
			migrated, kinds.PublicLocation(catalog.location), f.version(), state.FormatVersion)
	}
	wantNotice(notice, 0, "tokens", "create", "-name", "brief", "-role", "viewer")
	for _, token := range w.json("tokens", "list").Elements() {
		if token.Get("name").Scalar() == "brief" {
			wantNotice("", 0, "tokens", "revoke", token.Get("id").Scalar())
		}
	}
	expectFrozenRecords(t, f, catalog.store())
	w.run("catalog", "check")
}

func TestMigrationInS3CountsOnlyOnceItIsUploaded(t *testing.T) {
	s3 := newS3Workspace(t)
	catalog := s3.restore(format1)
	w, before := catalog.workspace(t), catalog.content()
	s3.Inject(http.MethodPut, s3test.Always, s3test.Refuse(http.StatusForbidden, "AccessDenied"))
	_, stderr, code := w.try("apply", "-auto-approve", s3.blueprint(1))
	if code != 1 || strings.Contains(stderr, migrated) || catalog.content() != before {
		t.Fatalf("a refused upload gave exit code %d, or changed the object:\n%s", code, stderr)
	}

	rival := s3.blueprint(2)
	s3.Inject(http.MethodPut, 1, func(response http.ResponseWriter, r *http.Request, next http.Handler) {
		s3.want(0, migrated, "apply", "-auto-approve", rival)
		next.ServeHTTP(response, r)
	})
	_, stderr, code = w.try("apply", "-auto-approve", s3.blueprint(1))
	if code != 0 || strings.Contains(stderr, migrated) {
		t.Errorf("the write that lost the race gave exit code %d:\n%s", code, stderr)
	}
	w.run("entities", "get", "T", "e1")
	w.run("entities", "get", "T", "e2")
}

// The server's first scan records that its source cannot be read, which is a write.
func TestServerLogsAMigration(t *testing.T) {
	w := restoreFile(t, format1).workspace(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server := exec.CommandContext(ctx, "terrantula", "serve", "-listen", "127.0.0.1:0", "-state-root", w.dir)
	server.Env = variables(w.env)
	log, err := server.StderrPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("cannot start the server", err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		t.Log(lines.Text())
		if strings.Contains(lines.Text(), `"@message":"migrated the catalog`) {
			return
		}
	}
	t.Error("the server did not log the migration")
}

func TestCompactionDropsOldDeletionsAndKeepsWhatScansRecorded(t *testing.T) {
	catalog := restoreFile(t, format1)
	old, recent := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2003, 1, 1, 0, 0, 0, 0, time.UTC)
	const env = kinds.Default
	var batch state.Batch
	batch.SourceHealth.Put = []*state.SourceHealth{{Env: env, Source: "prod", Latest: state.Attempt{At: old}}}
	batch.Unmanaged.Put = []*state.Unmanaged{{Env: env, Source: "prod"}}
	for name, at := range map[string]time.Time{"former": old, "recent": recent} {
		batch.DeletedEntities.Put = append(batch.DeletedEntities.Put,
			&state.DeletedEntity{Env: env, Type: "Tenant", Name: name, DeletedAt: at})
	}
	batch.Notifications.Put = []*state.Notification{{ID: "waiting", Env: env, Source: "prod", CreatedAt: old}}
	write := func(tx state.Tx) error { return tx.Write(&batch) }
	if err := catalog.store().Update(t.Context(), state.DefaultProject, write); err != nil {
		t.Fatal(err)
	}
	catalog.workspace(t).run("catalog", "compact", "-before", "2002-01-01")
	kept := strings.Join(recordLines(t, catalog.store()), "")
	for _, label := range []string{" SourceHealth {", " Unmanaged {", " DeletedEntities {", " Notifications {"} {
		if count := strings.Count(kept, label); count != 1 {
			t.Errorf("%d records of%s} were kept, want 1", count, label)
		}
	}
	if strings.Contains(kept, `"former"`) {
		t.Error(`a record of "former" was kept`)
	}
}
