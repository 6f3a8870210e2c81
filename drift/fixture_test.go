package drift_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"
	"pgregory.net/rapid"

	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/drift/source"
	"terrantula/planner"
	"terrantula/state"
	"terrantula/state/bolt"
)

func TestMain(m *testing.M) {
	// Seeded and quick, unless the command line asks for more.
	for name, val := range map[string]string{
		"rapid.seed": "1", "rapid.checks": "60", "rapid.steps": "15", "rapid.nofailfile": "true",
	} {
		if err := flag.Set(name, val); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// fixture is a catalog in the working directory, which is temporary.
type fixture struct {
	t     rapid.TB
	ctx   context.Context
	store state.Store
}

func newFixture(t *testing.T) *fixture {
	t.Chdir(t.TempDir())
	store := bolt.New("catalog.db", bolt.Options{NewID: uuid.NewString, Logger: hclog.NewNullLogger()})
	t.Cleanup(func() { store.Close() })
	return &fixture{t, t.Context(), store}
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) write(path, content string) {
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.must(os.WriteFile(path, []byte(content), 0o644))
}

func (f *fixture) update(change func(state.Tx, planner.Stamp) error) {
	f.t.Helper()
	stamp := planner.Stamp{Now: time.Now().UTC().Truncate(time.Microsecond), Actor: "test", NewID: uuid.NewString}
	f.must(f.store.Update(f.ctx, state.DefaultProject, func(tx state.Tx) error { return change(tx, stamp) }))
}

func (f *fixture) apply(blueprint string) {
	f.t.Helper()
	f.write("main.hcl", blueprint)
	request := config.Load(f.ctx, config.Options{
		Paths: []string{"main.hcl"}, Env: kinds.Default, Getenv: func(string) string { return "" },
	})
	f.update(func(tx state.Tx, stamp planner.Stamp) error {
		input := planner.Input{Request: request, Project: state.DefaultProject, Env: kinds.Default}
		plan, err := planner.Apply(tx, input, stamp)
		if err == nil && plan.HasErrors() {
			return plan.Findings
		}
		return err
	})
}

func (f *fixture) read(reader state.Reader, choice drift.Choice, stdin string) *mapping.Result {
	f.t.Helper()
	setup, err := drift.LoadSetup(reader, kinds.Default)
	f.must(err)
	sources, err := setup.Choose(choice)
	f.must(err)
	finder := &source.Finder{Stdin: strings.NewReader(stdin)}
	observer := mapping.Observer{Finder: finder, Declared: setup.Declared, Logger: hclog.NewNullLogger()}
	return observer.Observe(f.ctx, sources)
}

func (f *fixture) scan(choice drift.Choice, stdin string) (report *drift.Report) {
	f.t.Helper()
	f.update(func(tx state.Tx, stamp planner.Stamp) (err error) {
		report, err = drift.Scan{Env: kinds.Default, Read: f.read(tx, choice, stdin)}.Apply(tx, stamp)
		return err
	})
	return report
}

// stateOf returns a raw state. Each resource is written as "TYPE.NAME ATTRIBUTES", the last in JSON.
func stateOf(lineage string, resources ...string) string {
	entries := make([]string, len(resources))
	for i, resource := range resources {
		address, attributes, _ := strings.Cut(resource, " ")
		resourceType, name, _ := strings.Cut(address, ".")
		entries[i] = fmt.Sprintf(`{"mode": "managed", "type": %q, "name": %q, "instances": [{"attributes": %s}]}`,
			resourceType, name, attributes)
	}
	return fmt.Sprintf(`{"version": 4, "lineage": %q, "resources": [%s]}`, lineage, strings.Join(entries, ","))
}

// withOutputs adds root outputs, in JSON, to the end of a raw state.
func withOutputs(rawState, outputs string) string {
	return strings.TrimSuffix(rawState, "}") + `, "outputs": ` + outputs + "}"
}
