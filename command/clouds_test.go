//go:build integration

package command_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// startEmulator runs a program on a free port of loopback, and returns its address once it listens.
// PORT in an argument stands for that port.
func startEmulator(t *testing.T, env []string, program string, args ...string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	host := listener.Addr().String()
	listener.Close()
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "PORT", strings.TrimPrefix(host, "127.0.0.1:"))
	}
	var log bytes.Buffer
	process := exec.CommandContext(t.Context(), program, args...)
	process.Dir, process.Stdout, process.Stderr = t.TempDir(), &log, &log
	process.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	if err := process.Start(); err != nil {
		t.Fatalf("%v; see CONTRIBUTING.md", err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = process.Wait() // ProcessState has the outcome
	}()
	t.Cleanup(func() { <-ended })
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); {
		select {
		case <-ended:
			t.Fatalf("%s ended: %v\n%s", program, process.ProcessState, &log)
		case <-time.After(100 * time.Millisecond):
		}
		if connection, err := net.Dial("tcp", host); err == nil {
			connection.Close()
			return "http://" + host
		}
	}
	t.Fatalf("%s did not start", program)
	return ""
}

func upload(t *testing.T, method, address, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("X-Ms-Blob-Type", "BlockBlob")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode/100 != 2 {
		t.Fatalf("%s %s: %s\n%s", method, address, response.Status, answer)
	}
}

// cloudUser runs programs in one directory, with only the given variables.
type cloudUser struct {
	*workspace
	env []string
}

func newCloudUser(t *testing.T, env ...string) cloudUser {
	dir := t.TempDir()
	env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+dir, "CHECKPOINT_DISABLE=1",
		"TERRANTULA_ACTOR=tester", "TERRANTULA_CATALOG="+dir+"/catalog.db")
	return cloudUser{&workspace{t: t, dir: dir}, env}
}

func (u cloudUser) with(env ...string) cloudUser {
	u.env = append(u.env[:len(u.env):len(u.env)], env...)
	return u
}

func (u cloudUser) want(code int, part, program string, args ...string) string {
	u.t.Helper()
	process := exec.Command(program, args...)
	process.Dir, process.Env = u.dir, u.env
	output, err := process.CombinedOutput()
	if process.ProcessState.ExitCode() != code || !bytes.Contains(output, []byte(part)) {
		u.t.Fatalf("%s %v: %v, want exit code %d and %q:\n%s", program, args, err, code, part, output)
	}
	return string(output)
}

func (u cloudUser) importFrom(pattern string, entities ...string) {
	u.t.Helper()
	u.write("main.hcl", `entity_type "App" {
  property "size" { type = "string" }
}
drift_source "apps" {
  state = "`+pattern+`"
  map "output" {
    entity_type = entity_type.App
    name        = self.name
    properties  = { size = self.size }
  }
}`)
	u.want(0, "", "terrantula", "apply", "-auto-approve", "main.hcl")
	u.want(0, "", "terrantula", "import-terraform", "-auto-approve")
	for _, name := range entities {
		u.want(0, "small", "terrantula", "entities", "get", "App", name)
	}
	u.want(0, "", "terrantula", "drift", "scan", "-detailed-exitcode")
}

func TestIntegrationStatesInGCS(t *testing.T) {
	t.Parallel()
	address := startEmulator(t, nil, "fake-gcs-server", "-scheme", "http", "-host", "127.0.0.1", "-port", "PORT",
		"-public-host", "127.0.0.1:PORT", "-external-url", "http://127.0.0.1:PORT", "-backend", "memory")
	upload(t, http.MethodPost, address+"/storage/v1/b", `{"name": "states"}`)
	metadata := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the stand-in for the metadata server was asked for %s", r.URL)
	}))
	defer metadata.Close()
	user := newCloudUser(t, "GOOGLE_OAUTH_ACCESS_TOKEN=dummy", "GCE_METADATA_HOST="+metadata.Listener.Addr().String())

	tofu := user.with("GOOGLE_STORAGE_CUSTOM_ENDPOINT=" + address + "/storage/v1/")
	tofu.write("main.tf", `terraform {
  backend "gcs" {
    bucket = "states"
    prefix = "live/my app"
  }
}
variable "size" { default = "small" }
output "size" { value = var.size }
output "name" { value = terraform.workspace }`)
	tofu.want(0, "", "tofu", "init")
	tofu.want(0, "", "tofu", "apply", "-auto-approve")
	tofu.want(0, "", "tofu", "workspace", "new", "prod")
	tofu.want(0, "", "tofu", "apply", "-auto-approve")

	user = user.with("STORAGE_EMULATOR_HOST=" + address)
	user.importFrom("gs://states/live/**/*.tfstate", "default", "prod")
	tofu.want(0, "", "tofu", "apply", "-auto-approve", "-var", "size=large")
	tofu.want(2, "large", "terrantula", "drift", "scan", "-detailed-exitcode")
	user.want(2, "large", "terrantula", "drift", "scan", "-detailed-exitcode", "-state", "gs://states/live/my app/p*")
	user.want(1, "PREFIX/default.tfstate", "terrantula", "drift", "scan", "-state", "gs://states/none")
}

// accountSAS follows https://learn.microsoft.com/rest/api/storageservices/create-account-sas.
func accountSAS(account string, key []byte, permissions string) string {
	const version, expiry = "2019-12-12", "2999-01-01T00:00:00Z"
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s\n%s\nb\nsco\n\n%s\n\n\n%s\n", account, permissions, expiry, version)
	return url.Values{
		"sv": {version}, "ss": {"b"}, "srt": {"sco"}, "sp": {permissions}, "se": {expiry},
		"sig": {base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}.Encode()
}

// OpenTofu's azurerm backend cannot be pointed at Azurite, so the test writes the blobs.
func TestIntegrationStatesInAzure(t *testing.T) {
	t.Parallel()
	key := []byte("a dummy key")
	encodedKey := base64.StdEncoding.EncodeToString(key)
	address := startEmulator(t, []string{"AZURITE_ACCOUNTS=acme:" + encodedKey}, "azurite-blob",
		"--blobHost", "127.0.0.1", "--blobPort", "PORT", "--inMemoryPersistence", "--disableTelemetry", "--silent")
	writer := accountSAS("acme", key, "rwlc")
	write := func(blob, name, size string) {
		upload(t, http.MethodPut, address+"/acme/states/"+(&url.URL{Path: blob}).EscapedPath()+"?"+writer,
			fmt.Sprintf(`{"version": 4, "lineage": %q, "resources": [], "outputs": {
				"name": {"type": "string", "value": %[1]q}, "size": {"type": "string", "value": %q}}}`, name, size))
	}
	upload(t, http.MethodPut, address+"/acme/states?restype=container&"+writer, "")
	write("live/my äpp+1.tfstate", "default", "small")
	write("live/my äpp+1.tfstateenv:prod", "prod", "small")

	var downloads atomic.Int32
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix(address, "http://")
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusOK && strings.Contains(response.Request.URL.Path, ".tfstate") {
				downloads.Add(1)
			}
			return nil
		},
	})
	defer proxy.Close()
	user := newCloudUser(t, "AZURE_STORAGE_BLOB_ENDPOINT="+proxy.URL+"/acme", "ARM_ACCESS_KEY="+encodedKey)
	user.importFrom("azurerm://acme/states/live/my äpp+1.tfstate*", "default", "prod")

	token := user.want(0, "", "sh", "-c", "terrantula tokens create -name ci -role admin 2>/dev/null")
	server := startServer(t, user.env, "-allow-host", "azurerm://acme")
	scanOnServer := func(want string) {
		t.Helper()
		scan := server.url + "/default/default/envs/default/drift-events/scan"
		request, _ := http.NewRequest(http.MethodPost, scan, nil)
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		report, _ := io.ReadAll(response.Body)
		if !bytes.Contains(report, []byte(want)) || bytes.Contains(report, []byte("source-failed")) {
			t.Errorf("the scan gave %s, want %q", report, want)
		}
	}
	scanOnServer("env:prod")
	downloads.Store(0)
	write("live/my äpp+1.tfstateenv:prod", "prod", "large")
	scanOnServer("large")
	server.stop(t)
	if downloads.Load() != 1 {
		t.Errorf("the server downloaded %d states after one changed", downloads.Load())
	}

	scan := []string{"drift", "scan", "-detailed-exitcode"}
	keyless := user.with("ARM_ACCESS_KEY=")
	keyless.with("ARM_SAS_TOKEN=?"+accountSAS("acme", key, "rl")).want(2, "large", "terrantula", scan...)
	keyless.with("ARM_SAS_TOKEN="+accountSAS("acme", key, "r")).want(1, "403", "terrantula", scan...)
	user.with("ARM_ACCESS_KEY=d3Jvbmc=").want(1, "403", "terrantula", scan...)
	user.want(1, "KEYenv:WORKSPACE", "terrantula", "drift", "scan", "-state", "azurerm://acme/states/none")
	user.want(1, "container", "terrantula", "drift", "scan", "-state", "azurerm://acme/none/*")
}
