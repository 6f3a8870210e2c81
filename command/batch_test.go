package command_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/bolt"
)

// drainBlueprint has nine apps on one host, and three empty hosts of four places each. It takes a placement
// policy, and the rest of the Action.
const drainBlueprint = `
entity_type "Host" {
  property "room" { type = integer }
  metric "load" { relationship_type = "on" }
}
entity_type "App" { states = ["active", "moving"] }
relationship_type "on" {
  from        = "App"
  to          = "Host"
  cardinality = "many-to-one"
  property "size" {
    type    = integer
    default = 1
  }
  constraint {
    property = "size"
    leq      = "{{ to.properties.room }}"
  }
}
cell "hosts" {
  entity_type      = "Host"
  placement_policy = %q
}
entity "Host" "all" {
  for_each   = { old = 9, h1 = 4, h2 = 4, h3 = 4 }
  cells      = [cell.hosts]
  properties = { room = each.value }
}
locals { apps = [for i in range(9) : "a${i}"] }
entity "App" "all" { for_each = local.apps }
relationship "on" {
  for_each = local.apps
  from     = entity.App[each.key]
  to       = entity.Host.old
}
drift_source "apps" {
  state = "none.tfstate"
  map "app" {
    entity_type = "App"
    name        = self.name
    relationship "on" { to = self.host }
  }
}
secret "token" {}
action "Move" {
  entity_type = "App"
  recommendation "host" { cell = cell.hosts }
  operation "move-relationship" {
    relationship_type = "on"
    to                = "{{ recommendations.host.name }}"
    on_trigger        = "moving"
    on_success        = "active"
  }
  %s
}`

const observedNoop = `complete_when = "observed"
  trigger "noop" {}`

var drain = []string{"actions", "run", "Move", "-where", `to.on.name == "old"`, "-auto-approve"}

func drainWorkspace(t *testing.T, policy, trigger string) *workspace {
	w, catalog := plainWorkspace(t)
	w.env = map[string]string{"TERRANTULA_CATALOG": catalog, "TERRANTULA_ENCRYPTION_KEY": testKey}
	w.run("apply", "-auto-approve", w.write("main.hcl", fmt.Sprintf(drainBlueprint, policy, trigger)))
	return w
}

// tally counts the elements of a list by the text at a path.
func tally(list value.Value, steps ...string) string {
	counts := map[string]int{}
	for _, element := range list.Elements() {
		for _, step := range steps {
			element = element.Get(step)
		}
		counts[element.Scalar()]++
	}
	var parts []string
	for _, text := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(text, "=", counts[text]))
	}
	return strings.Join(parts, " ")
}

func (w *workspace) expectTally(want string, list value.Value, steps ...string) {
	w.t.Helper()
	if got := tally(list, steps...); got != want {
		w.t.Fatalf("%v: got %s, want %s", steps, got, want)
	}
}

func TestEveryPolicyCountsTheEarlierRunsOfABatch(t *testing.T) {
	for _, policy := range []string{"least-loaded", "round-robin"} {
		w := drainWorkspace(t, policy, observedNoop)
		w.run(append(drain, "-limit", "4")...) // these stay unfinished, and count too
		w.run(drain...)
		w.expectTally("h1=3 h2=3 h3=3", w.json("runs", "list"), "recommendations", "host", "name")
	}
	w := drainWorkspace(t, "random", `trigger "noop" {}`)
	w.run("entities", "delete", "Host", "h3", "-auto-approve")
	w.refused("the one on entity.App.a8 cannot start", drain...)
	w.expectTally("h1=4 h2=4", w.json(append(drain, "-limit", "8")...), "recommendations", "host", "name")
}

func TestEachWebhookOfABatchEndsByItself(t *testing.T) {
	r := newReceiver(t, http.StatusOK, http.StatusBadRequest, http.StatusBadRequest)
	w := drainWorkspace(t, "least-loaded", fmt.Sprintf(`trigger "webhook" {
    url     = %q
    payload = { name = "{{ entity.name }}" }
  }`, r.URL))
	w.refused("answered 400", drain...)
	w.expectTally("a0=1 a1=1 a2=1 a3=1 a4=1 a5=1 a6=1 a7=1 a8=1", value.List(r.bodies...), "name")
	w.expectTally("failed=2 succeeded=7", w.json("runs", "list"), "status")
	w.expectTally("active=9", w.json("entities", "list", "-entity-type", "App"), "state")

	// The two that failed have stayed, and their places are free for another try.
	w.expectTally("succeeded=2", w.json(drain...), "status")
	w.expectTally("h1=3 h2=3 h3=3", w.json("relationships", "list"), "to")
}

// testBatchesIn starts batches at the same time in an empty catalog, and follows their runs to the end.
func testBatchesIn(t *testing.T, catalog restored) {
	r := newReceiver(t, http.StatusBadRequest)
	w := catalog.workspace(t)
	w.run("apply", "-auto-approve", w.write("main.hcl", fmt.Sprintf(drainBlueprint, "least-loaded",
		fmt.Sprintf(`complete_when = "observed"
  trigger "webhook" {
    url     = %q
    payload = { run = "{{ run.id }}" }
  }`, r.URL))))
	w.run("entities", "delete", "Host", "h3", "-auto-approve")
	w.refused("the one on entity.App.a8 cannot start", drain...)
	w.expectTally("", w.json("runs", "list"), "status")
	w.refused("answered 400", append(drain, "-limit", "3")...)

	// Six places are left, so two of these fit.
	codes := make([]int, 4)
	var batches sync.WaitGroup
	for i := range codes {
		batches.Go(func() { _, _, codes[i] = w.try(append(drain, "-limit", "3")...) })
	}
	batches.Wait()
	if slices.Sort(codes); !slices.Equal(codes, []int{0, 0, 1, 1}) {
		t.Fatalf("the exit codes are %v", codes)
	}
	runs := w.json("runs", "list")
	w.expectTally("failed=1 running=8", runs, "status")
	w.expectTally(tally(runs, "id"), value.List(r.bodies...), "run")

	var running []value.Value
	for _, run := range w.json("runs", "sync").Elements() {
		running = append(running, run)
	}
	w.expectScanToEnd(running)
	w.expectTally("h1=4 h2=4 old=1", w.json("relationships", "list"), "to")
	w.run("catalog", "check")
}

func TestBatchesInS3(t *testing.T) {
	newS3Workspace(t)
	testBatchesIn(t, restored{location: s3Catalog, env: awsVariables()})
}

func TestTimeoutCoversTheWaitForAScan(t *testing.T) {
	w := drainWorkspace(t, "least-loaded", observedNoop)
	w.run(drain...)
	w.expectTally("true=9", w.json("runs", "sync"), "waitsForScan")
	store := bolt.New(w.env["TERRANTULA_CATALOG"], bolt.Options{})
	err := store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
		runs, err := tx.UnfinishedRuns()
		for _, run := range runs {
			run.Deadline = run.CreatedAt
		}
		return cmp.Or(err, tx.Write(&state.Batch{Runs: state.Writes[state.Run]{Put: runs}}))
	})
	if err := cmp.Or(err, store.Close()); err != nil {
		t.Fatal(err)
	}
	runs := w.json("runs", "sync")
	w.expectTally("failed=9", runs, "status")
	if reason := runs.Index(0).Get("error").Scalar(); !strings.Contains(reason, "no scan saw the result") {
		t.Errorf("the reason is %q", reason)
	}
	w.expectTally("old=9", w.json("relationships", "list"), "to")
	w.expectTally("running=9", w.json(drain...), "status")
}

// In any order of batches, cancellations and scans, no host is promised more than its room, and so every run whose
// result is seen succeeds.
func TestMovesNeverOverbook(outer *testing.T) {
	room := map[string]int{"old": 9, "h1": 4, "h2": 4, "h3": 4}
	hosts := rapid.SampledFrom(slices.Sorted(maps.Keys(room)))
	rapid.Check(outer, func(t *rapid.T) {
		w := newWorkspace(outer, t)
		policy := rapid.SampledFrom([]string{"least-loaded", "round-robin", "random"}).Draw(t, "policy")
		w.run("apply", "-auto-approve", w.write("main.hcl", fmt.Sprintf(drainBlueprint, policy, observedNoop)))
		var unfinished []value.Value
		for range rapid.IntRange(2, 6).Draw(t, "steps") {
			switch step := rapid.IntRange(0, 3).Draw(t, "step"); {
			case step < 2 || len(unfinished) == 0:
				stdout, stderr, code := w.try("actions", "run", "Move", "-auto-approve", "-json",
					"-where", "to.on.name != "+strconv.Quote(hosts.Draw(t, "host")),
					"-limit", strconv.Itoa(rapid.IntRange(1, 9).Draw(t, "limit")))
				if code != 0 && !strings.Contains(stderr, "there is no place") {
					t.Fatalf("exit code %d: %s", code, stderr)
				}
				started, _ := value.ParseJSON(stdout) // a refusal has no runs
				for _, run := range started.Elements() {
					unfinished = append(unfinished, run)
				}
			case step == 2:
				w.run("runs", "cancel", unfinished[0].Get("id").Scalar())
				unfinished = unfinished[1:]
			default:
				w.expectScanToEnd(unfinished[len(unfinished)/2:])
				unfinished = unfinished[:len(unfinished)/2]
			}
			held := map[string]int{}
			for _, edge := range w.json("relationships", "list").Elements() {
				held[edge.Get("to").Scalar()]++
			}
			for _, run := range unfinished {
				held[hostOf(run)]++
			}
			for host, count := range held {
				if count > room[host] {
					t.Fatalf("%s holds %d", host, count)
				}
			}
		}
	})
}

func hostOf(run value.Value) string {
	return run.Get("recommendations").Get("host").Get("name").Scalar()
}

// expectScanToEnd scans a state with the results of some moves.
func (w *workspace) expectScanToEnd(runs []value.Value) {
	var instances []string
	for i, run := range runs {
		instances = append(instances, fmt.Sprintf(`{"index_key": %d, "attributes": {"name": %s, "host": %q}}`,
			i, run.Get("entityName"), hostOf(run)))
	}
	path := w.write("apps.tfstate", `{"version": 4, "lineage": "apps", "serial": 1, "resources": [
		{"mode": "managed", "type": "app", "name": "all", "instances": [`+strings.Join(instances, ",")+`]}]}`)
	w.run("drift", "scan", "-state", path)
	for _, run := range runs {
		if after := w.json("runs", "show", run.Get("id").Scalar()); after.Get("status").Scalar() != "succeeded" {
			w.t.Fatalf("got %s", after)
		}
	}
}
