package command_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// serverProcess is a real `terrantula serve`.
type serverProcess struct {
	*exec.Cmd
	url string
}

// startServer returns once the server listens. It is stopped by stop, or killed when the test ends.
func startServer(t testing.TB, env []string, args ...string) *serverProcess {
	s := &serverProcess{
		Cmd: exec.Command("terrantula", append([]string{"serve", "-listen", "127.0.0.1:0"}, args...)...),
	}
	s.Env = append([]string{"PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true"}, env...)
	log, err := s.StderrPipe()
	if err != nil || s.Start() != nil {
		t.Fatal("cannot start the server", err)
	}
	t.Cleanup(func() { _, _ = s.Process.Kill(), s.Wait() })
	var said string
	for lines := bufio.NewScanner(log); s.url == "" && lines.Scan(); said += lines.Text() {
		s.url = regexp.MustCompile(`https?://127[\d.:]+`).FindString(lines.Text())
	}
	if s.url == "" {
		t.Fatalf("the server ended: %s", said)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s
}

func (s *serverProcess) stop(t testing.TB) {
	if err := s.Process.Signal(syscall.SIGTERM); err != nil || s.Wait() != nil {
		t.Errorf("the server did not stop cleanly: %v, %v", err, s.ProcessState)
	}
}

// TestScriptsAgainstAServer runs the same scenarios remotely, so that the two cannot diverge.
func TestScriptsAgainstAServer(t *testing.T) {
	params := scriptParams(t, "../fixtures/scripts")
	local := params.Setup
	params.UpdateScripts, params.Condition = false, isCondition("remote")
	params.Setup = func(env *testscript.Env) error {
		err := local(env)
		t := env.T().(testing.TB)
		w := &workspace{t: t, dir: filepath.Join(env.WorkDir, ".server")}
		token := strings.TrimSpace(w.run("tokens", "create", "-name", "tester", "-role", "admin"))
		server := startServer(t, []string{"TERRANTULA_ENCRYPTION_KEY=" + testKey},
			"-catalog", filepath.Join(w.dir, "catalog.db"), "-state-root", w.dir)
		env.Defer(func() { server.stop(t) })
		env.Setenv("TERRANTULA_BASE_URL", server.url)
		env.Setenv("TERRANTULA_TOKEN", token)
		return err
	}
	testscript.Run(t, params)
}

func isCondition(holds string) func(string) (bool, error) {
	return func(condition string) (bool, error) { return condition == holds, nil }
}

func TestServeAFile(t *testing.T) {
	w, catalog := plainWorkspace(t)
	const state = `{"version": 4, "resources": [{"mode": "managed", "type": "vm", "name": "a", ` +
		`"instances": [{"attributes": {"size": 1}}]}]}`
	path := w.write("x.tfstate", state)
	w.run("import-terraform", "-state", path, "-auto-approve")
	token, doomed := w.json("tokens", "create", "-name", "ci", "-role", "admin"), w.json("tokens",
		"create", "-name", "old", "-role", "viewer", "-expires", "1d")
	w.write("x.tfstate", strings.Replace(state, "1", "2", 1))
	server := startServer(t, []string{"TERRANTULA_OSS_TFSTATE_PATH=" + path}, "-catalog", catalog)
	w.refused("server at "+server.url, "entities", "list", "-lock-timeout", "0")

	w.env = map[string]string{"TERRANTULA_CATALOG": server.url}
	w.refused("set TERRANTULA_TOKEN", "entities", "list")
	w.env["TERRANTULA_TOKEN"] = token.Get("token").Scalar()
	for w.run("drift", "count") != "1\n" { // the scan at the start finds it
		time.Sleep(20 * time.Millisecond)
	}
	w.refused("whole catalog", "catalog", "compact", "-before", "0")
	w.run("tokens", "revoke", doomed.Get("id").Scalar()[:8])
	if listed := w.run("tokens", "list", "-json"); strings.Contains(listed+w.read("catalog.db"),
		w.env["TERRANTULA_TOKEN"]) || strings.Contains(listed, "old") {
		t.Errorf("a token was kept: %s", listed)
	}
	w.env["TERRANTULA_TOKEN"] = doomed.Get("token").Scalar()
	w.refused("revoked", "entities", "list")
	server.stop(t)
	w.refused("no answer from the server", "entities", "list")
}

func TestWatchScansUntilInterrupted(t *testing.T) {
	w, catalog := plainWorkspace(t)
	w.run("apply",
		"-auto-approve", "../fixtures/fleet", w.write("name.hcl", `blueprint "fleet" { drift_interval_seconds = 1 }`))
	watcher := exec.Command("terrantula", "-chdir=../fixtures/fleet", "drift", "scan", "-watch", "-catalog", catalog)
	output, err := watcher.StdoutPipe()
	if err != nil || watcher.Start() != nil {
		t.Fatal("cannot start the watcher", err)
	}
	again := false
	for lines := bufio.NewScanner(output); !again && lines.Scan(); {
		again = strings.HasPrefix(lines.Text(), "Drift: 2 open (0 new)")
	}
	if _ = watcher.Process.Signal(os.Interrupt); watcher.Wait() != nil || !again {
		t.Errorf("scanned again: %t; %v", again, watcher.ProcessState)
	}
}
