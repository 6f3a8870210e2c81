//go:build unix

package command_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"terrantula/config/value"
	"terrantula/state"
)

func plainWorkspace(t *testing.T) (w *workspace, catalog string) {
	w = &workspace{t: t, dir: t.TempDir()}
	t.Cleanup(func() { verifyCatalogs(t, w.dir) })
	return w, filepath.Join(w.dir, "catalog.db")
}

const generationSize = 1500

// writeGeneration writes a blueprint whose entities all hold one number.
func writeGeneration(w *workspace, generation int) string {
	text := "entity_type \"T\" {}\n"
	for i := range generationSize {
		text += fmt.Sprintf("entity \"T\" \"e%d\" { properties = { generation = %d } }\n", i, generation)
	}
	return w.write("main.hcl", text)
}

// generationOf returns the number that every entity holds, or 0 if there is no catalog.
func generationOf(t *testing.T, w *workspace, catalog string) int {
	if _, err := os.Stat(catalog); err != nil {
		return 0
	}
	w.run("catalog", "check")
	var generations []value.Value
	for _, entity := range w.json("entities", "list").Elements() {
		generations = append(generations, entity.Get("properties").Get("generation"))
	}
	if len(generations) != generationSize || len(slices.CompactFunc(generations, value.Value.Equal)) != 1 {
		t.Fatalf("the catalog holds a mix of two applies: %d entities", len(generations))
	}
	generation, _ := generations[0].AsInt()
	return generation
}

// The kills are spread over the time that one apply takes. Wherever one lands, the test holds.
func TestKilledApplyLeavesOldOrNew(t *testing.T) {
	w, catalog := plainWorkspace(t)
	apply := func(generation int) *exec.Cmd {
		return exec.Command("terrantula", "apply", "-auto-approve", "-catalog", catalog, writeGeneration(w, generation))
	}
	began := time.Now()
	if output, err := apply(1).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	took := time.Since(began)
	const steps = 24
	for step := range steps {
		if step < steps/2 { // the first creation too
			_ = os.Remove(catalog)
		}
		old, process := generationOf(t, w, catalog), apply(step+2)
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(took * time.Duration(step%(steps/2)+3) / (steps / 2))
		_ = process.Process.Kill()
		finished := process.Wait() == nil
		if now := generationOf(t, w, catalog); now != step+2 && (finished || now != old) {
			t.Fatalf("generation %d was applied over %d, and the catalog holds %d", step+2, old, now)
		}
	}
}

// applyOnFullDisk limits the size of files to so many blocks, of 512 or 1,024 bytes as the shell counts them.
func applyOnFullDisk(t *testing.T, catalog, blueprint string, blocks int) {
	t.Helper()
	script := fmt.Sprintf(`trap "" XFSZ; ulimit -f %d; exec terrantula apply -auto-approve -catalog "$0" "$1"`, blocks)
	output, err := exec.Command("sh", "-c", script, catalog, blueprint).CombinedOutput()
	if err == nil || !bytes.Contains(output, []byte("disk")) ||
		bytes.Contains(output, []byte("Apply complete")) || bytes.Contains(output, []byte(migrated)) {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestFullDiskLeavesTheOldCatalog(t *testing.T) {
	w, catalog := plainWorkspace(t)
	for generation := range 2 {
		blueprint := writeGeneration(w, generation+1)
		applyOnFullDisk(t, catalog, blueprint, 100)
		if now := generationOf(t, w, catalog); now != generation {
			t.Fatalf("the catalog holds generation %d, not %d", now, generation)
		}
		w.run("apply", "-auto-approve", blueprint)
	}
}

func formatOf(t *testing.T, catalog string) (version string) {
	db, err := bbolt.Open(catalog, 0, &bbolt.Options{ReadOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = db.View(func(tx *bbolt.Tx) error {
		version = string(tx.Bucket([]byte("meta")).Get([]byte("version")))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return version
}

func TestKilledMigrationLeavesFormat1OrFinishes(t *testing.T) {
	const steps = 12
	var took time.Duration
	for step := range steps + 1 { // the first is not killed, and is timed
		catalog := restoreFile(t, format1)
		w := catalog.workspace(t)
		blueprint := writeGeneration(w, 1)
		process := exec.Command("terrantula", "apply", "-auto-approve", "-catalog", catalog.location, blueprint)
		began := time.Now()
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		if step > 0 {
			time.Sleep(took * time.Duration(step+3) / (steps + 3))
			_ = process.Process.Kill()
		}
		finished := process.Wait() == nil
		took = cmp.Or(took, time.Since(began))
		if formatOf(t, catalog.location) == "1" && !finished && step > 0 {
			expectFrozenRecords(t, format1, catalog.store())
			continue
		}
		count := w.json("entities", "list", "-entity-type", "T").Len()
		format := formatOf(t, catalog.location)
		if format != strconv.Itoa(state.FormatVersion) || count != generationSize {
			t.Fatalf("the catalog has format %s and %d of the new entities", format, count)
		}
	}
}

func TestFullDiskLeavesFormat1Whole(t *testing.T) {
	for _, blocks := range []int{100, 600} { // less than the file has, and too little more
		catalog := restoreFile(t, format1)
		applyOnFullDisk(t, catalog.location, writeGeneration(catalog.workspace(t), 1), blocks)
		if format := formatOf(t, catalog.location); format != "1" {
			t.Errorf("the catalog has format %s", format)
		}
		expectFrozenRecords(t, format1, catalog.store())
	}
}

func TestConcurrentAppliesLoseNothing(t *testing.T) {
	w, catalog := plainWorkspace(t)
	var running []*exec.Cmd
	for i := range 8 {
		blueprint := w.write(fmt.Sprintf("%d.hcl", i), fmt.Sprintf("entity_type \"T\" {}\nentity \"T\" \"e%d\" {}", i))
		running = append(running,
			exec.Command("terrantula", "apply", "-auto-approve", "-lock-timeout", "5m", "-catalog", catalog, blueprint))
		if err := running[i].Start(); err != nil {
			t.Fatal(err)
		}
	}
	for _, process := range running {
		if err := process.Wait(); err != nil {
			t.Error(err)
		}
	}
	if entities, revisions := w.json("entities", "list").Len(), w.json("history").Len(); entities != 8 ||
		revisions != 8 {
		t.Errorf("%d entities in %d revisions, want 8 of each", entities, revisions)
	}
}

func TestUnusableCatalogIsRefusedUntouched(t *testing.T) {
	w, catalog := plainWorkspace(t)
	blueprint := writeGeneration(w, 1)
	w.run("apply", "-auto-approve", blueprint)
	whole := w.read("catalog.db")
	newer := w.write("damaged-newer.db", whole)
	db, err := bbolt.Open(newer, 0o600, nil)
	if err == nil {
		err = db.Update(func(tx *bbolt.Tx) error {
			return tx.Bucket([]byte("meta")).Put([]byte("version"), []byte("99"))
		})
	}
	if err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	for cause, content := range map[string]string{
		"newer":                    w.read("damaged-newer.db"),
		"not a Terrantula catalog": strings.Repeat("spreadsheet ", 5000),
		"damaged":                  whole[:8192] + strings.Repeat("\xff", len(whole)-8192),
		"is damaged":               whole[:len(whole)/2],
	} {
		path := w.write(filepath.Base(strings.Replace(catalog, "catalog", "damaged", 1)), content)
		for _, args := range [][]string{
			{"apply", "-auto-approve", blueprint}, {"catalog", "check"}, {"catalog", "compact", "-before", "0"},
		} {
			if _, stderr, code := w.try(append(args, "-catalog", path)...); code != 1 ||
				!strings.Contains(stderr, cause) || w.read("damaged.db") != content {
				t.Errorf("%v on a file that is %s: exit code %d: %s", args, cause, code, stderr)
			}
		}
	}
}
