package command_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"terrantula/config/kinds"
	"terrantula/state"
)

// storedRecord is a record under the name of its field in state.Batch.
type storedRecord struct {
	project state.ProjectKey
	field   string
	value   any
}

// recorder takes a copy of a project. It uses reflection on state.Batch, so it picks up a new field automatically.
type recorder struct {
	state.Reader
	project state.ProjectKey
	records []storedRecord
	oldest  uint64
}

func (r *recorder) Write(batch *state.Batch) error {
	if batch.Revision != nil {
		r.oldest = batch.Revision.Number
	}
	for field, value := range reflect.ValueOf(*batch).Fields() {
		if value.Kind() == reflect.Struct {
			value = value.FieldByName("Put")
		}
		if value.Kind() == reflect.Slice {
			for _, record := range value.Seq2() {
				r.records = append(r.records, storedRecord{r.project, field.Name, record.Interface()})
			}
		} else if !value.IsZero() {
			r.records = append(r.records, storedRecord{r.project, field.Name, value.Interface()})
		}
	}
	return nil
}

func readEverything(t *testing.T, store state.Store) (records []storedRecord) {
	projects, err := store.Projects(t.Context())
	for i := 0; err == nil && i < len(projects); i++ {
		err = store.View(t.Context(), projects[i].Key(), func(from state.Reader) error {
			to := &recorder{Reader: state.Empty, project: projects[i].Key()}
			to.records = []storedRecord{{to.project, "CatalogID", from.CatalogID()}}
			err := state.CopyProject(from, to)
			if to.oldest > 1 { // all that a compaction leaves to see
				err = errors.Join(err, to.Write(&state.Batch{DropRevisionsBefore: to.oldest}))
			}
			records = append(records, to.records...)
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// frozenLabels gives the label in records.txt of each field of state.Batch that has another name there.
var frozenLabels = map[string]string{"LastSeen": "Sightings", "DropRevisionsBefore": "ForgetRevisionsBefore"}

// recordLines returns the lines of a store's records.txt.
func recordLines(t *testing.T, store state.Store) (lines []string) {
	for _, record := range readEverything(t, store) {
		text, err := json.Marshal(record.value, state.Encoding)
		if err != nil {
			t.Fatal(err)
		}
		label, renamed := frozenLabels[record.field]
		if !renamed {
			label = record.field
		}
		lines = append(lines, fmt.Sprintf("%s %s %s\n", record.project, label, text))
		if stored, ok := record.value.(*state.Definition); ok {
			if loaded, err := kinds.LoadDefinition(stored.Spec); err != nil || !loaded.Wire().Equal(stored.Spec) {
				t.Errorf("%s does not load as it was stored (%v)", stored.Address, err)
			}
		}
	}
	return lines
}

func expectFrozenRecords(t *testing.T, f frozen, store state.Store) {
	t.Helper()
	if diff := cmp.Diff(slices.Collect(strings.Lines(f.read(t, "records.txt"))), recordLines(t, store)); diff != "" {
		t.Errorf("(-stored +read):\n%s", diff)
	}
}

// TestFrozenCatalogsHoldAllThatIsStored fails once the catalog can store something that no frozen one has.
func TestFrozenCatalogsHoldAllThatIsStored(t *testing.T) {
	held := map[string]bool{}
	for field := range reflect.TypeFor[state.Batch]().Fields() {
		held["Batch."+field.Name] = false
	}
	for _, kind := range append(kinds.ItemKinds(), kinds.KindBlueprint.String()) {
		held["kind "+kind] = false
	}
	for _, f := range frozenFormats(t) {
		for _, record := range readEverything(t, restoreFile(t, f).store()) {
			held["Batch."+record.field] = true
			noteFields(reflect.ValueOf(record.value), held)
			switch record := record.value.(type) {
			case *state.Edit:
				held["kind "+record.Address.Kind.String()] = true
			case *state.Definition:
				held["kind "+record.Address.Kind.String()] = true
				loaded, _ := kinds.LoadDefinition(record.Spec) // recordLines reports a failure
				noteFields(reflect.ValueOf(loaded), held)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(held)) {
		if !held[name] {
			t.Errorf("no catalog in fixtures/formats holds %s; its README says how to add one", name)
		}
	}
}

// noteFields notes each stored field of the structs in v, and whether any has a value for it.
func noteFields(v reflect.Value, held map[string]bool) {
	switch v.Kind() {
	case reflect.Pointer:
		noteFields(v.Elem(), held)
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			noteFields(element, held)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if name := v.Type().String() + "." + field.Name; field.IsExported() && field.Tag.Get("json") != "-" {
				held[name] = held[name] || !value.IsZero()
				noteFields(value, held)
			}
		}
	}
}
