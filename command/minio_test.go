//go:build integration

package command_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"terrantula/state/storetest"
)

// minio is a real MinIO that speaks only TLS and has the bucket "fleet".
type minio struct {
	*workspace
	env []string // for its clients
}

func startMinIO(t *testing.T) *minio {
	m := &minio{workspace: &workspace{t: t, dir: t.TempDir()}}
	certificate, key := storetest.Certificate(t)
	authority := m.write("certs/public.crt", string(certificate))
	m.write("certs/private.key", string(key))
	if err := os.MkdirAll(filepath.Join(m.dir, "data/fleet"), 0o700); err != nil { // a directory is a bucket
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	m.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + m.dir, "CHECKPOINT_DISABLE=1", "TERRANTULA_ACTOR=tester",
		"AWS_ENDPOINT_URL=https://" + address, "AWS_CA_BUNDLE=" + authority, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy-secret", "AWS_EC2_METADATA_DISABLED=true",
	}
	log := &strings.Builder{}
	server := exec.CommandContext(t.Context(), "minio", "server", "--address", address, "--certs-dir", "certs", "data")
	server.Dir, server.Stdout, server.Stderr = m.dir, log, log
	server.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + m.dir, "MINIO_UPDATE=off", "MINIO_BROWSER=off",
		"MINIO_ROOT_USER=dummy", "MINIO_ROOT_PASSWORD=dummy-secret",
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Wait() // it is killed when the test ends
		if t.Failed() {
			t.Log(log)
		}
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		output, _ := m.exec("terrantula", "history", "-catalog", "s3://fleet/none.db")
		if strings.Contains(output, "there is no catalog") {
			return m
		} else if time.Now().After(deadline) {
			t.Fatalf("MinIO did not start: %s", output)
		}
	}
}

func (m *minio) exec(program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Dir, command.Env = m.dir, m.env
	output, err := command.CombinedOutput()
	return string(output), err
}

// want runs a command that must succeed and print part.
func (m *minio) want(t *testing.T, part, program string, args ...string) {
	t.Helper()
	if output, err := m.exec(program, args...); err != nil || !strings.Contains(output, part) {
		t.Errorf("%s %s: %v; want %q in:\n%.3000s", program, strings.Join(args, " "), err, part, output)
	}
}

func TestIntegrationMinIO(t *testing.T) {
	t.Parallel()
	m := startMinIO(t)

	t.Run("a catalog over 16 MiB", func(t *testing.T) {
		const catalog = "-catalog=s3://fleet/large.db"
		items := []string{`{"kind": "EntityType", "name": "T"}`}
		noise, random := make([]byte, 50_000), rand.NewChaCha8([32]byte{})
		for i := range 130 {
			_, _ = random.Read(noise)
			items = append(items, fmt.Sprintf(`{"kind": "Entity", "entityType": "T", "name": "e%d", `+
				`"properties": {"text": "%s"}}`, i, hex.EncodeToString(noise)))
		}
		blueprint := m.write("large.yaml", strings.Join(items, "\n---\n"))
		m.want(t, "131 added", "terrantula", "apply", "-auto-approve", "-summary", blueprint, catalog)
		blueprint = m.write("more.hcl", `entity "T" "more" {}`)
		m.want(t, "1 added", "terrantula", "apply", "-auto-approve", blueprint, catalog)
		m.want(t, "Copied", "terrantula", "catalog", "copy", "large.db", catalog)
		if info, err := os.Stat(filepath.Join(m.dir, "large.db")); err != nil || info.Size() <= 16<<20 {
			t.Fatalf("the catalog is not large enough for this test: %v, %v", info, err)
		}
		m.want(t, "Copied", "terrantula", "catalog", "copy", "s3://fleet/copied.db", "-catalog=large.db")
		m.want(t, "sound", "terrantula", "catalog", "check", "-catalog=s3://fleet/copied.db")
	})

	t.Run("ten writers at once", func(t *testing.T) {
		const catalog, writers = "-catalog=s3://fleet/busy.db", 10
		for round := range 2 { // the first creates the catalog
			inParallel(writers, func(i int) {
				name := fmt.Sprint("e", round*writers+i)
				blueprint := m.write(name+".hcl", "entity_type \"T\" {}\nentity \"T\" \""+name+"\" {}")
				m.want(t, "Apply complete", "terrantula", "apply", "-auto-approve", blueprint, catalog)
			})
		}
		listed, err := m.exec("terrantula", "entities", "list", "-json", catalog)
		if got := strings.Count(listed, `"name": "e`); err != nil || got != 2*writers {
			t.Errorf("%d of %d writes were kept (%v):\n%s", got, 2*writers, err, listed)
		}
	})

	t.Run("states that OpenTofu wrote", func(t *testing.T) {
		m.write("tofu/main.tf", tofuOnMinIO)
		tofu := func(args ...string) { m.want(t, "", "tofu", append([]string{"-chdir=tofu"}, args...)...) }
		tofu("init")
		tofu("apply", "-auto-approve", "-var=size=1")
		tofu("workspace", "new", "blue")
		tofu("apply", "-auto-approve", "-var=size=2")
		const catalog = "-catalog=s3://fleet/scanned.db"
		m.want(t, "", "terrantula", "apply", "-auto-approve", m.write("scanned.hcl", scanOfMinIO), catalog)
		m.want(t, "", "terrantula", "drift", "scan", "-detailed-exitcode", "-fail-on", "unmanaged", catalog)
		m.want(t, `"states": 2`, "terrantula", "drift", "sources", "-json", catalog)
		tofu("apply", "-auto-approve", "-var=size=3")
		m.want(t, `"actualValue": 3`, "terrantula", "drift", "scan", "-json", catalog)
	})
}

const tofuOnMinIO = `
terraform {
  backend "s3" {
    bucket                      = "fleet"
    key                         = "app.tfstate"
    use_path_style              = true
    use_lockfile                = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
  }
}
variable "size" { type = number }
resource "terraform_data" "app" { input = { name = terraform.workspace, size = var.size } }
`

const scanOfMinIO = `
entity_type "App" {
  property "size" { type = number }
}
entity "App" "default" { properties = { size = 1 } }
entity "App" "blue" { properties = { size = 2 } }
drift_source "apps" {
  state = "s3://fleet/**/app.tfstate"
  map "terraform_data" {
    entity_type = "App"
    name        = self.input.name
    properties  = { size = self.input.size }
  }
}
`
