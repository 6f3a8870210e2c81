// Package pgtest runs a real PostgreSQL on loopback, for tests and benchmarks.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const timeout = time.Minute

// Server is a PostgreSQL cluster of its own. Its default collation is not byte order.
type Server struct {
	programs, dir string
	password      string
	port          int
	account       *syscall.SysProcAttr
	databases     atomic.Int64
	settings      []string // more arguments for postgres
	process       *process
}

// Start launches a server that lasts as long as the test.
func Start(t testing.TB) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "pgtest-") //nolint:usetesting // only the test's own user can enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s, err := Launch(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Launch starts a server that takes over dir. PostgreSQL refuses to run as root, so root starts it as the user
// "nobody", who must be able to reach dir.
func Launch(dir string) (s *Server, err error) {
	s = &Server{password: rand.Text()}
	if s.programs, err = findPrograms(); err != nil {
		return nil, err
	}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if s.port, err = freePort(); err != nil {
		return nil, err
	}
	passwordFile := filepath.Join(s.dir, "password")
	err = errors.Join(os.MkdirAll(s.dir, 0o700), os.WriteFile(passwordFile, []byte(s.password), 0o600))
	if err != nil {
		return nil, err
	}
	if s.account, err = unprivileged(s.dir, passwordFile); err != nil {
		return nil, err
	}
	output, err := s.command("initdb", "--pgdata=data", "--username=postgres",
		"--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en", "--no-sync").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("initdb failed in %s, which an unprivileged user must be able to reach: %w\n%s",
			s.dir, err, output)
	}
	if err := s.start(); err != nil {
		return nil, err
	}
	return s, nil
}

// Password returns the password that is in every URL.
func (s *Server) Password() string { return s.password }

// NewDatabase creates an empty database and returns its URL.
func (s *Server) NewDatabase() (string, error) {
	name := fmt.Sprint("catalog", s.databases.Add(1))
	return s.url(name), Exec(s.url("postgres"), "CREATE DATABASE "+name)
}

// Database is NewDatabase for a test.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	url, err := s.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	return url
}

// Exec runs statements on a connection of their own.
func Exec(url, sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

// Dump returns the statements that recreate a database's catalog, without its owners and grants.
func (s *Server) Dump(url string) (string, error) {
	dump := s.command("pg_dump", url, "--schema=terrantula", "--inserts", "--no-owner", "--no-privileges")
	output, err := dump.Output()
	if err != nil {
		return "", fmt.Errorf("pg_dump failed: %w", err)
	}
	return notStatement.ReplaceAllString(string(output), ""), nil
}

// notStatement matches blank lines, comments and psql's own commands.
var notStatement = regexp.MustCompile(`(?m)^(--.*|\\.*)?\n`)

// Restart ends every connection, and returns once the server responds again at the same address.
func (s *Server) Restart() error {
	if err := s.Stop(); err != nil {
		return err
	}
	return s.start()
}

// Stop shuts the server down, if it is running, and leaves its directory.
func (s *Server) Stop() error { return s.process.stop() }

func (s *Server) start() (err error) {
	server := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", fmt.Sprint(s.port),
		"-c", "unix_socket_directories=")
	server.Args = append(server.Args, s.settings...)
	s.process, err = startProcess(server, filepath.Join(s.dir, "log"), s.url("postgres"))
	return err
}

// EnableTLS restarts the server with a certificate and its key, in PEM. It returns the path of the certificate.
func (s *Server) EnableTLS(certificate, key []byte) (string, error) {
	certificatePath, keyPath := filepath.Join(s.dir, "server.crt"), filepath.Join(s.dir, "server.key")
	err := errors.Join(os.WriteFile(certificatePath, certificate, 0o600), os.WriteFile(keyPath, key, 0o600))
	if err != nil {
		return "", err
	}
	if _, err := unprivileged(certificatePath, keyPath); err != nil {
		return "", err
	}
	s.settings = []string{"--ssl=on", "--ssl_cert_file=" + certificatePath, "--ssl_key_file=" + keyPath}
	return certificatePath, s.Restart()
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port, database)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.programs, program), args...)
	command.Dir, command.Env, command.SysProcAttr = s.dir, []string{"LC_ALL=C"}, s.account
	return command
}

// findPrograms returns the directory of initdb and postgres.
func findPrograms() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	return "", errors.New("initdb is neither on PATH nor under /usr/lib/postgresql; install PostgreSQL 15 or later")
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
