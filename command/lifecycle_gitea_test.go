//go:build integration

package command_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"terrantula/command/forge/forgetest"
	"terrantula/config/value"
)

const (
	sharedRoot      = "live/tenants/shared"
	tenantVariables = sharedRoot + "/tenants.auto.tfvars.json"
)

// saasCheckout is a copy of fixtures/saas whose Actions open pull requests on Gitea.
type saasCheckout struct {
	*workspace
	repo *forgetest.Repo
}

func newSaasCheckout(t *testing.T) saasCheckout {
	server := forgetest.StartGitea(t)
	owner := server.CreateUser("acme")
	name := owner.CreateRepo("fleet")
	w, _ := plainWorkspace(t)
	w.env = map[string]string{"TERRANTULA_ENCRYPTION_KEY": testKey}
	if err := os.CopyFS(w.dir, os.DirFS("../fixtures/saas")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(w.dir)
	c := saasCheckout{w, owner.Repo(name)}
	for _, path := range []string{"tenants.csv", tenantVariables} {
		c.repo.Write(path, w.read(path))
	}
	w.write("actions.hcl", strings.Replace(w.read("actions.hcl"),
		`name = "github", api_url = "https://api.github.com", repo = "example/fleet"`,
		fmt.Sprintf(`name = "gitea", api_url = %q, repo = %q`, server.URL, name), 1))
	w.run("apply", "-auto-approve")
	w.run("secrets", "set-value", "forge-token", "-value", owner.Token)
	c.tofu("init")
	c.expectSettled()
	return c
}

func (c saasCheckout) tofu(args ...string) {
	process := exec.Command("tofu", append([]string{"-chdir=" + sharedRoot}, append(args, "-input=false")...)...)
	process.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
	if output, err := process.CombinedOutput(); err != nil {
		c.t.Fatalf("tofu %v: %v\n%s", args, err, output)
	}
}

// merge merges the one pull request of some runs, and updates the checkout.
func (c saasCheckout) merge(runs value.Value) {
	c.t.Helper()
	number, _ := runs.Index(0).Get("metadata").Get("number").AsInt()
	c.expectTally(fmt.Sprint(number, "=", runs.Len()), runs, "metadata", "number")
	c.repo.Merge(number)
	for _, path := range []string{"tenants.csv", tenantVariables} {
		c.write(path, c.repo.Read("main", path))
	}
}

// complete lets OpenTofu do what was merged, and expects the next scan to end the runs.
func (c saasCheckout) complete(runs value.Value) {
	c.t.Helper()
	c.tofu("apply", "-auto-approve")
	c.expectTally(fmt.Sprint("succeeded=", runs.Len()), c.json("drift", "scan").Get("runs"), "status")
	c.expectSettled()
}

func (c saasCheckout) expectSettled() {
	c.t.Helper()
	if plan := c.json("plan"); plan.Get("changes").Len()+plan.Get("findings").Len() > 0 {
		c.t.Fatalf("the plan is not empty: %s", plan)
	}
	if scan := c.run("drift", "scan"); !strings.Contains(scan, "\nNo drift") {
		c.t.Fatalf("the scan says:\n%s", scan)
	}
}

func TestIntegrationTenantLifecycle(t *testing.T) {
	c := newSaasCheckout(t)
	start := func(args ...string) value.Value {
		return c.json(append([]string{"actions", "run", "-auto-approve"}, args...)...)
	}

	// One command drains a cluster, and changes no other byte of either file.
	wantSheet := strings.ReplaceAll(c.read("tenants.csv"), "use1-a", "use1-b")
	wantVariables := strings.ReplaceAll(c.read(tenantVariables), "use1-a", "use1-b")
	moves := start("MoveTenant", "-where", `to.runs_on.name == "use1-a"`, "-param", "region=us-east-1")
	c.expectTally("globex=1 hooli=1", moves, "entityName")
	c.merge(moves)
	if c.read("tenants.csv") != wantSheet || c.read(tenantVariables) != wantVariables {
		t.Fatalf("the merge left:\n%s\n%s", c.read("tenants.csv"), c.read(tenantVariables))
	}
	c.expectTally("running=2", c.json("drift", "scan").Get("runs"), "status")
	c.complete(moves)
	c.expectTally("euw1=2 use1-b=4", c.json("relationships", "list"), "to")

	// Here the blueprint is applied, and the merge is noticed, before Terraform runs.
	upgrades := start("UpgradeTenant", "-where", `versioncmp(release, "2.10") < 0`, "-limit", "3", "-param", "release=2.10")
	c.merge(upgrades)
	c.run("apply", "-auto-approve", "-fail-on", "reverts-action")
	c.expectTally("true=3", c.json("runs", "sync"), "waitsForScan")
	c.run("drift", "scan", "-detailed-exitcode")
	c.complete(upgrades)

	for _, args := range [][]string{
		{"OnboardTenant", "-param", "name=stark", "-param", "residency=eu"}, {"OffboardTenant", "-entity", "wonka"},
	} {
		runs := value.List(start(args...))
		c.merge(runs)
		c.complete(runs)
	}
	c.expectTally("euw1=3 use1-b=3", c.json("relationships", "list"), "to")
}
