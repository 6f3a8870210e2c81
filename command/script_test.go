package command_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"terrantula/command"
	"terrantula/config/value"
	"terrantula/state/bolt"
	"terrantula/state/storetest"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts")

func TestMain(m *testing.M) {
	// Seeded and quick, unless the command line asks for more.
	for name, val := range map[string]string{
		"rapid.seed": "1", "rapid.checks": "30", "rapid.steps": "20", "rapid.nofailfile": "true",
	} {
		if err := flag.Set(name, val); err != nil {
			panic(err)
		}
	}
	testscript.Main(m, map[string]func(){
		"terrantula": func() {
			os.Exit(command.Main())
		},
	})
}

// TestScripts runs the scenarios in fixtures/scripts, whose README lists the extra commands.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(t, "../fixtures/scripts"))
}

func scriptParams(t *testing.T, dir string) testscript.Params {
	fixtures, err := filepath.Abs("../fixtures")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir: dir, UpdateScripts: *update, RequireUniqueNames: true, Condition: isCondition("local"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("TERRANTULA_ACTOR", "tester")
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			env.Setenv("TERRANTULA_ENCRYPTION_KEY", testKey)
			env.Setenv("FIXTURES", fixtures)
			env.Defer(func() { verifyCatalogs(env.T().(testing.TB), env.WorkDir) })
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   scriptExits,
			"json":    scriptJSON,
			"save":    scriptSave,
			"capture": scriptCapture,
			"replace": scriptReplace,
			"fleet":   scriptFleet,
			"saas":    scriptSaas,
		},
	}
}

// verifyCatalogs checks the invariants of every catalog under dir, but for those named damaged*.
func verifyCatalogs(t testing.TB, dir string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, ".db") &&
			!strings.HasPrefix(entry.Name(), "damaged") {
			storetest.Verify(t, bolt.New(path, bolt.Options{}))
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("exit code %d, want %d and no panic", got, want)
	}
}

func scriptJSON(ts *testscript.TestScript, negated bool, args []string) {
	got, err := value.ParseJSON(ts.ReadFile("stdout"))
	ts.Check(err)
	want, err := value.ParseJSON(args[1])
	ts.Check(err)
	if got = pick(got, strings.FieldsFunc(args[0], func(r rune) bool { return r == '.' })); got.Equal(want) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func scriptSave(ts *testscript.TestScript, _ bool, args []string) {
	output, err := value.ParseJSON(ts.ReadFile("stdout"))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(pick(output, strings.Split(args[0], ".")).Scalar()), 0o600))
}

func pick(val value.Value, path []string) value.Value {
	if len(path) == 0 {
		return val
	}
	switch index, err := strconv.Atoi(path[0]); {
	case path[0] == "length":
		return value.Int(val.Len())
	case path[0] == "*":
		var all []value.Value
		for _, element := range val.Elements() {
			all = append(all, pick(element, path[1:]))
		}
		return value.List(all...)
	case err == nil:
		return pick(val.Index(index), path[1:])
	}
	return pick(val.Get(path[0]), path[1:])
}

func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) != 2 {
		ts.Fatalf("stdout has no match with one group for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func scriptReplace(ts *testscript.TestScript, _ bool, args []string) {
	lineBreaks := strings.NewReplacer(`\n`, "\n")
	content, old := ts.ReadFile(args[0]), lineBreaks.Replace(args[1])
	if !strings.Contains(content, old) {
		ts.Fatalf("%s does not contain %q", args[0], old)
	}
	ts.Check(
		os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(content, old, lineBreaks.Replace(args[2]), 1)), 0o600))
}

func scriptFleet(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join(ts.Getenv("FIXTURES"), "fleet"))))
	if !slices.Contains(args, "actions") {
		ts.Check(os.Remove(ts.MkAbs("actions.hcl")))
	}
}

func scriptSaas(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join(ts.Getenv("FIXTURES"), "saas"))))
}
