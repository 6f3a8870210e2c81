package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const poolerConfig = `[databases]
* = host=127.0.0.1 port=%d

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = %s
default_pool_size = %d
server_round_robin = 1
`

// Pooler is a PgBouncer in front of a Server.
type Pooler struct{ server, port int }

// StartPooler runs PgBouncer until the test ends, with a pool_mode and so many connections to each database. It hands
// those out in turn, so that a client which relies on its session soon fails.
func (s *Server) StartPooler(t testing.TB, mode string, size int) Pooler {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // where Debian puts it, which is only on root's PATH
	}
	port, err := freePort()
	if err != nil {
		t.Fatal(err)
	}
	base := filepath.Join(s.dir, fmt.Sprint("pooler-", port))
	err = errors.Join(
		os.WriteFile(base+".users", fmt.Appendf(nil, "%q %q\n", "postgres", s.password), 0o600),
		os.WriteFile(base+".ini", fmt.Appendf(nil, poolerConfig, s.port, port, base+".users", mode, size), 0o600))
	if err == nil {
		_, err = unprivileged(base+".users", base+".ini")
	}
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(program, base+".ini")
	command.Dir, command.Env, command.SysProcAttr = s.dir, []string{"LC_ALL=C"}, s.account
	pooler := Pooler{s.port, port}
	running, err := startProcess(command, base+".log", pooler.URL(s.url("postgres")))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill() // an interrupt would make it wait for its clients
		<-running.exited
	})
	return pooler
}

// URL turns the URL of one of the server's databases into one that goes through the pooler.
func (p Pooler) URL(direct string) string {
	return strings.Replace(direct, fmt.Sprintf(":%d/", p.server), fmt.Sprintf(":%d/", p.port), 1)
}
