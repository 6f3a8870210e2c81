//go:build integration

package command_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"terrantula/fixtures/doctest"
)

// TestSDKIntegration uses the SDK as its users do: packed, installed in a new project,
// compiled strictly and run against a server. It needs node and npm on PATH.
func TestSDKIntegration(t *testing.T) {
	project, example := sdkProject(t)

	t.Run("docs", func(t *testing.T) {
		if got := (sdkDirectory{
			t, project, serveDriftedFleet(t).variables(),
		}).run("node", "example.js"); got != example {
			t.Errorf("the example printed\n%s\nbut the page shows\n%s", got, example)
		}
	})
	t.Run("every method", func(t *testing.T) {
		server := serveDriftedFleet(t)
		sdkDirectory{
			t, project, append(server.variables(), "PROXY_URL="+server.behindProxy(t)),
		}.run("node", "consumer.js")
	})
}

// sdkProject returns a compiled project that depends on the SDK, and what the docs' example should print.
func sdkProject(t *testing.T) (path, exampleOutput string) {
	sdk := sdkDirectory{t: t, path: t.TempDir()}
	for _, name := range []string{"package.json", "package-lock.json", "tsconfig.json"} {
		sdk.write(name, sdk.read(filepath.Join("server/sdk", name)))
	}
	if err := os.CopyFS(filepath.Join(sdk.path, "src"), os.DirFS("server/sdk/src")); err != nil {
		t.Fatal(err)
	}
	sdk.run("npm", "ci", "--no-audit", "--no-fund")
	tarball := strings.TrimSpace(sdk.run("npm", "pack", "--silent"))

	page, fences := sdk.read("../docs/sdk.md"), map[string]string{}
	for _, fence := range doctest.Fence.FindAllStringSubmatch(page, -1) {
		fences[fence[2]] += fence[3]
	}
	if !strings.Contains(page, tarball) {
		t.Errorf("the page does not name the tarball, %s", tarball)
	}

	packed := strings.TrimSuffix(strings.TrimPrefix(tarball, "terrantula-sdk-"), ".tgz")
	if !strings.Contains(sdk.read("server/sdk/src/connection.ts"), "const version = '"+packed+"'") {
		t.Errorf("the SDK does not send its version, %s", packed)
	}

	project := sdkDirectory{t: t, path: t.TempDir()}
	project.write("package.json", `{"private": true, "type": "module"}`)
	project.write("consumer.ts", sdk.read("server/sdk/test/consumer.ts"))
	project.write("example.ts", fences["ts"]+"declare const process: { env: Record<string, string | undefined> }\n")
	project.run("npm", "install", "--offline", "--no-audit", "--no-fund", filepath.Join(sdk.path, tarball))
	project.run("node", filepath.Join(sdk.path,
		"node_modules/typescript/bin/tsc"), "--strict", "--exactOptionalPropertyTypes",
		"--noUncheckedIndexedAccess", "--module", "nodenext", "--target", "es2022", "consumer.ts", "example.ts")
	return project.path, fences["text"]
}

// sdkDirectory is a place to write files and run programs.
type sdkDirectory struct {
	t         *testing.T
	path      string
	variables []string
}

// read takes a path from the test's own directory.
func (d sdkDirectory) read(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		d.t.Fatal(err)
	}
	return string(content)
}

func (d sdkDirectory) write(name, content string) {
	if err := os.WriteFile(filepath.Join(d.path, name), []byte(content), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d sdkDirectory) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	process := exec.CommandContext(ctx, program, args...)
	process.Dir, process.Env = d.path, d.variables
	if program != "terrantula" { // npm needs the user's configuration
		process.Env = append(os.Environ(), d.variables...)
	}
	return process
}

func (d sdkDirectory) run(program string, args ...string) string {
	d.t.Helper()
	var stderr bytes.Buffer
	process := d.command(d.t.Context(), program, args...)
	process.Stderr = &stderr
	stdout, err := process.Output()
	if err != nil {
		d.t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

type sdkServer struct{ address, token string }

func (s sdkServer) variables() []string {
	return []string{"TERRANTULA_BASE_URL=" + s.address, "TERRANTULA_TOKEN=" + s.token}
}

// serveDriftedFleet serves the example fleet, with an open event on each of its three clusters.
func serveDriftedFleet(t *testing.T) sdkServer {
	root := t.TempDir()
	fleet := sdkDirectory{t, filepath.Join(root, "default", "default"), []string{"AWS_EC2_METADATA_DISABLED=true"}}
	if err := os.CopyFS(fleet.path, os.DirFS("../fixtures/fleet")); err != nil {
		t.Fatal(err)
	}
	fleet.run("terrantula", "apply", "-auto-approve")
	fleet.write("infra/prod.tfstate",
		`{"version": 4, "lineage": "sdk", "serial": 1, "resources": [`+strings.Join([]string{
			driftedCluster("use1", "us-east-1", "cc-100"), driftedCluster("euw1", "eu-west-1", "cc-200"),
			driftedCluster("apse2", "ap-southeast-2", "cc-300"),
		}, ",")+"]}")
	created := fleet.run("terrantula", "tokens", "create", "-name", "sdk", "-role", "admin", "-json")
	server := sdkServer{token: regexp.MustCompile(`terr_[^"]+`).FindString(created)}

	process := fleet.command(t.Context(), "terrantula", "serve", "-listen", "127.0.0.1:0", "-state-root", root)
	process.Cancel, process.WaitDelay = func() error { return process.Process.Signal(os.Interrupt) }, time.Minute
	log, err := process.StderrPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = process.Wait() // it reports the interrupt
		verifyCatalogs(t, root)
	})
	// The first scan must be over: it moves the events that it refreshes within a list.
	var logged string
	for lines := bufio.NewScanner(log); !strings.Contains(logged, `"scanned"`); logged += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("the server ended before it had scanned:\n%s", logged)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	server.address = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(logged)
	return server
}

func driftedCluster(name, region, costCenter string) string {
	return `{"mode": "managed", "type": "aws_eks_cluster", "name": "` + name + `", "instances": [{"attributes": {
		"name": "` + name + `", "arn": "arn:aws:eks:` + region + `", "version": "1.99", "enabled_cluster_log_types": ["api", "audit"],
		"tags": {"Owner": "platform", "CostCenter": "` + costCenter + `"}}}]}`
}

// behindProxy returns a proxy that has the server under /prefix, and pages of its own under /page/STATUS.
func (s sdkServer) behindProxy(t *testing.T) string {
	target, err := url.Parse(s.address)
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/prefix/", http.StripPrefix("/prefix", httputil.NewSingleHostReverseProxy(target)))
	mux.HandleFunc("/page/{status}/", func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.PathValue("status"))
		w.Header().Set("Location", "/sign-in")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<h1>Proxy</h1>")
	})
	proxy := httptest.NewServer(mux)
	t.Cleanup(proxy.Close)
	return proxy.URL
}
