//go:build integration

package command_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terrantula/command/forge/forgetest"
	"terrantula/config/value"
	"terrantula/state/postgres/pgtest"
)

const previewedRoot = `
variable "tenants" { type = any }
variable "epoch" {}
variable "password" {
  default   = "CANARY-of-a-variable"
  sensitive = true
}
resource "terraform_data" "seed" { triggers_replace = var.epoch }
module "tenant" {
  source   = "./tenant"
  for_each = var.tenants
  spec     = each.value
  plan     = each.value.plan == "computed" ? terraform_data.seed.id : each.value.plan
  password = var.password
}
data "terraform_remote_state" "platform" {
  backend = "local"
  config  = { path = "platform.tfstate" }
}
output "plans" { value = { for name, tenant in module.tenant : name => tenant.plan } }
`

const previewedModule = `
variable "spec" {}
variable "plan" {}
variable "password" {}
resource "terraform_data" "namespace" {
  input            = { plan = var.plan, cluster = var.spec.cluster, note = var.password }
  triggers_replace = var.spec.generation
}
resource "terraform_data" "database" {
  count = var.spec.size == "" ? 0 : 1
  input = var.spec.size
}
output "plan" { value = var.plan }
`

const previewedBlueprint = `
entity_type "Tenant" {}
entity_type "Cluster" {}
entity "Cluster" "all" { for_each = toset(["eu", "us"]) }
relationship_type "runs_on" {
  from        = entity_type.Tenant
  to          = entity_type.Cluster
  cardinality = "many-to-one"
}
drift_source "tenants" {
  state = %q
  map "terraform_data" {
    entity_type = entity_type.Tenant
    where       = resource.name == "namespace"
    properties  = { plan = self.input.plan, note = self.input.note }
    relationship "runs_on" { to = self.input.cluster }
  }
  map "terraform_data" {
    entity_type = entity_type.Tenant
    where       = resource.name == "database"
    properties  = { size = self.input }
  }
  map "output" {
    entity_type = entity_type.Tenant
    for_each    = self.plans
    properties  = { published = each.value }
  }
  map "data.terraform_remote_state" {
    entity_type = entity_type.Cluster
    name        = "eu"
    properties  = { version = self.outputs.version }
  }
}`

// previewedFleet is a Terraform configuration that changes at random, and a catalog that follows it now and then.
type previewedFleet struct {
	*workspace
	test    *testing.T
	random  *rand.Rand
	tenants map[string]map[string]any
	names   int
	epoch   int
	// isBehind says that the last plan had -target, so that changes are left over, replacements too.
	isBehind bool
}

func newPreviewedFleet(t *testing.T, seed uint64) *previewedFleet {
	f := &previewedFleet{
		workspace: &workspace{t: t, dir: t.TempDir()}, test: t, random: rand.New(rand.NewPCG(seed, 0)),
		tenants: map[string]map[string]any{},
	}
	f.write("tf/main.tf", previewedRoot)
	f.write("tf/tenant/main.tf", previewedModule)
	for range 5 {
		f.addTenant()
	}
	f.setPlatform()
	f.tofu("init")
	f.plan()
	f.tofu("apply", "tf.plan")
	blueprint := fmt.Sprintf(previewedBlueprint, filepath.Join(f.dir, "tf", "terraform.tfstate"))
	f.run("apply", "-auto-approve", f.write("main.hcl", blueprint))
	f.run("import-terraform", "-auto-approve")
	return f
}

func (f *previewedFleet) tofu(args ...string) string {
	process := exec.CommandContext(f.test.Context(), "tofu", args...)
	var stderr strings.Builder
	process.Dir, process.Stderr = filepath.Join(f.dir, "tf"), &stderr
	process.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.dir, "CHECKPOINT_DISABLE=1"}
	output, err := process.Output()
	if err != nil {
		f.t.Fatalf("tofu %v: %v\n%s", args, err, stderr.String())
	}
	return string(output)
}

// plan returns the path of a new plan's JSON.
func (f *previewedFleet) plan(args ...string) string {
	variables, err := json.Marshal(map[string]any{"tenants": f.tenants, "epoch": f.epoch})
	if err != nil {
		f.t.Fatal(err)
	}
	f.write("tf/terraform.tfvars.json", string(variables))
	f.tofu(append([]string{"plan", "-out", "tf.plan"}, args...)...)
	return f.write("plan.json", f.tofu("show", "-json", "tf.plan"))
}

func (f *previewedFleet) pick(choices ...string) string { return choices[f.random.IntN(len(choices))] }

func (f *previewedFleet) newName() string {
	f.names++
	return fmt.Sprint("t", f.names)
}

func (f *previewedFleet) addTenant() {
	f.tenants[f.newName()] = map[string]any{"plan": "basic", "cluster": "eu", "size": "small", "generation": 0}
}

func (f *previewedFleet) setPlatform() {
	f.write("tf/platform.tfstate", `{"version": 4, "serial": 1, "lineage": "platform", "resources": [],
		"outputs": {"version": {"type": "string", "value": "`+f.pick("1.30", "1.31", "1.32")+`"}}}`)
}

// change edits the configuration, and returns the arguments for its plan.
func (f *previewedFleet) change() []string {
	names, moves := slices.Sorted(maps.Keys(f.tenants)), ""
	// With -target, OpenTofu 1.11 plans to destroy a removed module instance that its apply then keeps.
	mayTarget := true
	for _, name := range names {
		switch tenant := f.tenants[name]; f.random.IntN(12) {
		case 0, 1, 2:
			tenant["plan"] = f.pick("basic", "premium", "computed")
		case 3, 4:
			tenant["cluster"] = f.pick("eu", "us")
		case 5, 6:
			tenant["size"] = f.pick("", "small", "large")
		case 7:
			tenant["generation"] = f.random.IntN(1000)
		case 8:
			delete(f.tenants, name)
			f.addTenant()
			mayTarget = false
		case 9:
			if strings.Contains(f.read("tf/terraform.tfstate"), `[\"`+name+`\"]`) && !f.isBehind {
				to := f.newName()
				f.tenants[to] = tenant
				delete(f.tenants, name)
				moves += fmt.Sprintf("moved {\n from = module.tenant[%q]\n to = module.tenant[%q]\n}\n", name, to)
			}
		}
	}
	f.write("tf/moved.tf", moves)
	f.epoch += f.random.IntN(2)
	f.setPlatform()
	f.isBehind = mayTarget && moves == "" && f.random.IntN(2) == 0
	if f.isBehind {
		return []string{"-target", fmt.Sprintf("module.tenant[%q]", f.pick(names...))}
	}
	return nil
}

// fieldsOf returns a member of each event or change, by "ADDRESS FIELD".
func fieldsOf(list value.Value, member string) map[string]value.Value {
	fields := map[string]value.Value{}
	for _, one := range list.Elements() {
		address := one.Get("address").Scalar()
		if name := one.Get("entityName").Scalar(); name != "" {
			address = "entity." + one.Get("entityTypeName").Scalar() + "." + name
		}
		fields[address+" "+one.Get("fieldPath").Scalar()] = one.Get(member)
	}
	return fields
}

// added returns the elements, or one member of each, that only the second list has.
func added(before, after value.Value, path ...string) (texts []string) {
	was, is := pick(before, append([]string{"*"}, path...)), pick(after, append([]string{"*"}, path...))
	for _, text := range is.Texts() {
		if !slices.Contains(was.Texts(), text) {
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	return texts
}

func TestIntegrationPreviewSaysWhatAScanFindsAfterTheApply(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(3) {
		f := newPreviewedFleet(t, seed)
		for step := range 8 {
			before, args := f.json("drift", "scan"), f.change()
			preview := f.json("drift", "preview", f.plan(args...))
			f.tofu("apply", "tf.plan")
			after := f.json("drift", "scan")
			for _, mistake := range previewMistakes(preview, before, after, seen) {
				t.Fatalf("seed %d, step %d, %v: %s\npreview: %s", seed, step, args, mistake, preview)
			}
			seen["target"] = seen["target"] || args != nil
			if step%3 == 2 {
				f.run("import-terraform", "-replace", "-auto-approve")
			}
		}
	}
	for _, outcome := range strings.Fields("opens changes resolves unknown created destroyed renamed target") {
		if !seen[outcome] {
			t.Errorf("no plan had %q", outcome)
		}
	}
}

// previewMistakes compares a preview with the scans before and after the apply, and notes which outcomes it has.
func previewMistakes(preview, before, after value.Value, seen map[string]bool) (mistakes []string) {
	if strings.Contains(preview.String(), "CANARY") {
		mistakes = append(mistakes, "it has a secret")
	}
	from, to := added(value.List(), preview.Get("renamed"), "from"), added(value.List(), preview.Get("renamed"), "to")
	gone := slices.Sorted(slices.Values(append(preview.Get("destroyed").Texts(), from...)))
	for name, pair := range map[string][2][]string{
		"destroyed": {gone, added(before.Get("missing"), after.Get("missing"))},
		"renamed":   {from, added(before.Get("renamed"), after.Get("renamed"), "from")},
		"created": {
			slices.Sorted(slices.Values(append(preview.Get("created").Texts(), to...))),
			added(before.Get("unmanagedEntities"), after.Get("unmanagedEntities"), "address"),
		},
	} {
		seen[name] = seen[name] || preview.Get(name).Len() > 0
		if name == "renamed" { // a scan still pairs an entity that was renamed before with its newest name
			pair[1] = slices.DeleteFunc(pair[1], func(address string) bool { return !slices.Contains(gone, address) })
		}
		if !slices.Equal(pair[0], pair[1]) {
			mistakes = append(mistakes, fmt.Sprintf("%s is %v, and the scan found %v", name, pair[0], pair[1]))
		}
	}
	was, is := fieldsOf(before.Get("events"), "actualValue"), fieldsOf(after.Get("events"), "actualValue")
	effects, values := fieldsOf(preview.Get("changes"), "effect"), fieldsOf(preview.Get("changes"), "after")
	for _, fields := range []map[string]value.Value{was, is, effects} {
		for key := range fields {
			old, didDiffer := was[key]
			actual, differs := is[key]
			address, _, _ := strings.Cut(key, " ")
			got, want := effects[key].Scalar(), ""
			seen[got] = true
			switch {
			case got == "unknown" || slices.Contains(gone, address) || slices.Contains(to, address):
				continue
			case differs && !didDiffer:
				want = "opens"
			case differs && !old.Equal(actual):
				want = "changes"
			case didDiffer && !differs:
				want = "resolves"
			}
			if got != want || want != "" && differs && !values[key].Equal(actual) {
				mistakes = append(mistakes,
					fmt.Sprintf("%s: %q to %s, and the scan found %q to %s", key, got, values[key], want, actual))
			}
		}
	}
	return mistakes
}

func TestIntegrationPreviewCommentsOnGitea(t *testing.T) {
	server := forgetest.StartGitea(t)
	author, robot := server.CreateUser("acme"), server.CreateUser("robot")
	repo := author.CreateRepo("infra")
	number := author.OpenPullRequest(repo, "tenants", "main.tf", previewedRoot)
	f := newPreviewedFleet(t, 1)
	f.env = map[string]string{"GITEA_TOKEN": robot.Token}
	comment := func(want ...string) {
		t.Helper()
		f.run("drift", "preview", f.plan(), "-comment-if-changed",
			"-forge", "gitea", "-forge-url", server.URL, "-repo", repo, "-pr", fmt.Sprint(number))
		var verdicts []string
		for _, posted := range robot.Comments(repo, number) {
			verdicts = append(verdicts, strings.Split(posted.Body, "\n")[1]) // after the hidden marker
			if strings.Contains(posted.Body, "CANARY") {
				t.Errorf("the comment has a secret:\n%s", posted.Body)
			}
		}
		if !slices.Equal(verdicts, want) {
			t.Fatalf("the comments start with %q, want %q", verdicts, want)
		}
	}
	comment()
	f.tenants["t1"]["cluster"] = "us"
	comment("### This Terraform plan opens drift in 1 field.")
	f.tenants["t1"]["cluster"] = "eu"
	comment("### This Terraform plan causes no drift.")
}

func TestIntegrationPreviewNeedsOnlySelectInPostgres(t *testing.T) {
	url := pgtest.Start(t).Database(t)
	w := &workspace{t: t, dir: t.TempDir(), env: map[string]string{"TERRANTULA_CATALOG": url}}
	w.run("apply", "-auto-approve", "../fixtures/fleet")
	err := pgtest.Exec(url, `CREATE ROLE reader LOGIN PASSWORD 'dummy';
		GRANT USAGE ON SCHEMA terrantula TO reader;
		GRANT SELECT ON ALL TABLES IN SCHEMA terrantula TO reader`)
	if err != nil {
		t.Fatal(err)
	}
	_, address, _ := strings.Cut(url, "@")
	w.env["TERRANTULA_CATALOG"] = "postgres://reader:dummy@" + address
	adopted := w.write("usw2.hcl", `entity "Cluster" "usw2" { properties = { region = "us-west-2" } }`)
	if created := w.json("drift", "preview", examplePlan).Get("created"); created.Len() != 1 {
		t.Errorf("created is %s, want usw2", created)
	}
	if created := w.json("drift", "preview", examplePlan, "-file", adopted).Get("created"); created.Len() != 0 {
		t.Errorf("with the blueprint, created is %s", created)
	}
}
