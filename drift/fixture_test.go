package drift_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"

	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/drift/source"
	"terrantula/planner"
	"terrantula/state"
	"terrantula/state/bolt"
)

// fixture is a catalog in the working directory, which is temporary.
type fixture struct {
	t     *testing.T
	store state.Store
}

func newFixture(t *testing.T) *fixture {
	t.Chdir(t.TempDir())
	store := bolt.New("catalog.db", bolt.Options{NewID: uuid.NewString, Logger: hclog.NewNullLogger()})
	t.Cleanup(func() { store.Close() })
	return &fixture{t, store}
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
	f.must(f.store.Update(f.t.Context(), state.DefaultProject, func(tx state.Tx) error { return change(tx, stamp) }))
}

func (f *fixture) apply(blueprint string) {
	f.t.Helper()
	f.write("main.hcl", blueprint)
	request := config.Load(f.t.Context(), config.Options{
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

func (f *fixture) scan(choice drift.Choice, stdin string) (report *drift.Report) {
	f.t.Helper()
	f.update(func(tx state.Tx, stamp planner.Stamp) error {
		setup, err := drift.LoadSetup(tx, kinds.Default)
		if err != nil {
			return err
		}
		sources, err := setup.Choose(choice)
		if err != nil {
			return err
		}
		finder := &source.Finder{Stdin: strings.NewReader(stdin)}
		observer := mapping.Observer{Finder: finder, Declared: setup.Declared, Logger: hclog.NewNullLogger()}
		report, err = drift.Scan{Env: kinds.Default, Read: observer.Observe(f.t.Context(), sources)}.Apply(tx, stamp)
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
