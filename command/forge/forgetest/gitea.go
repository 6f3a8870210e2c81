// Package forgetest runs a real Gitea on loopback for tests.
package forgetest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Gitea is a running server with an empty database.
type Gitea struct {
	// URL is the server's address, without /api/v1.
	URL string

	t           testing.TB
	dir, binary string
	account     account
}

// account is the user that the server runs as.
type account struct {
	name       string
	attributes *syscall.SysProcAttr
}

// Nothing here reaches beyond loopback.
const settings = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

// StartGitea starts the gitea on PATH, and stops it when the test ends. Gitea refuses to run
// as root, so root starts it as the user "nobody".
func StartGitea(t testing.TB) *Gitea {
	t.Helper()
	g := &Gitea{t: t}
	var err error
	g.binary, err = exec.LookPath("gitea")
	if err != nil {
		t.Fatalf("%v; see CONTRIBUTING.md", err)
	}
	g.dir, err = os.MkdirTemp("", "gitea") //nolint:usetesting // another user cannot enter the parent of t.TempDir
	g.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(g.dir) })

	port := g.freePort()
	g.URL = fmt.Sprintf("http://127.0.0.1:%d", port)
	config := filepath.Join(g.dir, "app.ini")
	g.check(os.WriteFile(config, fmt.Appendf(nil, settings, port), 0o600))
	g.account, err = unprivileged(g.dir, config)
	g.check(err)
	if g.command(t.Context(), "--version").Run() != nil {
		g.copyBinary()
	}
	g.run("migrate")
	g.serve()
	return g
}

// copyBinary copies the program to where the user "nobody" can run it, since that user cannot enter root's
// home directory.
func (g *Gitea) copyBinary() {
	program, err := os.ReadFile(g.binary)
	g.check(err)
	g.binary = filepath.Join(g.dir, "gitea")
	g.check(os.WriteFile(g.binary, program, 0o755))
}

func (g *Gitea) freePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.check(err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (g *Gitea) serve() {
	var log strings.Builder
	server := g.command(g.t.Context(), "web")
	server.Stdout, server.Stderr = &log, &log
	g.check(server.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = server.Wait()
	}()
	g.t.Cleanup(func() {
		<-exited
		if g.t.Failed() {
			g.t.Logf("Gitea's log:\n%s", &log)
		}
	})

	client := &http.Client{Timeout: 10 * time.Second}
	for deadline := time.After(2 * time.Minute); ; {
		if response, err := client.Get(g.URL + "/api/healthz"); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
		select {
		case <-exited:
			g.t.Fatal("Gitea exited as it started")
		case <-deadline:
			g.t.Fatal("Gitea did not start")
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (g *Gitea) command(ctx context.Context, args ...string) *exec.Cmd {
	common := []string{"--work-path", g.dir, "--config", filepath.Join(g.dir, "app.ini")}
	command := exec.CommandContext(ctx, g.binary, append(common, args...)...)
	command.Dir, command.WaitDelay = g.dir, 5*time.Second
	command.Env = []string{"HOME=" + g.dir, "PATH=" + os.Getenv("PATH"), "USER=" + g.account.name}
	command.SysProcAttr = g.account.attributes
	return command
}

func (g *Gitea) run(args ...string) {
	g.t.Helper()
	if output, err := g.command(g.t.Context(), args...).CombinedOutput(); err != nil {
		g.t.Fatalf("gitea %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

func (g *Gitea) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}
