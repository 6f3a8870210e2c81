package confine

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// project makes a working directory with a blueprint directory in it. Each file holds its own path.
func project(t *testing.T) *Roots {
	t.Chdir(t.TempDir())
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for path := range strings.FieldsSeq(`outside.txt work/both.txt work/top.txt work/out.txt work/.env work/.git/config
		work/fleet/both.txt work/data/a.csv work/data/eu/b.csv work/data/eu/c.txt work/data/.d.csv work/data/.old/e.csv
		work/a.tfstate work/a.TFSTATE.backup work/a.tfvars work/terraform.tfvars.json work/a.auto.tfvars.json work/acme.tfvars.json`) {
		must(os.MkdirAll(filepath.Dir(path), 0o700))
		must(os.WriteFile(path, []byte(path), 0o600))
	}
	t.Chdir("work")
	absolute, err := filepath.Abs("top.txt")
	must(err)
	for link, target := range map[string]string{
		"fleet/out.txt": "../../outside.txt", "up": "..", "git": ".git", "env.txt": ".env", "absolute.txt": absolute,
		"data/in.csv": "../top.txt", "data/out.csv": "../../outside.txt", "data/loop": ".",
		"dangling.txt": "../missing.txt",
		"state.json":   "a.tfstate", "linked.tfvars": "top.txt",
	} {
		must(os.Symlink(target, link))
	}
	roots, err := New("fleet", ".")
	must(err)
	return roots
}

func TestOpen(t *testing.T) {
	roots := project(t)
	absolute, _ := filepath.Abs("top.txt")
	for path, want := range map[string]string{
		"both.txt": "work/fleet/both.txt", "top.txt": "work/top.txt", "../both.txt": "work/both.txt",
		"./data/in.csv": "work/top.txt", "absolute.txt": "work/top.txt", absolute: "work/top.txt",
		"acme.tfvars.json": "work/acme.tfvars.json",
	} {
		file, err := roots.Open(path)
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		if got, _ := io.ReadAll(file); file.Close() != nil || string(got) != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	for path, want := range map[string]error{
		"../outside.txt": ErrOutside, "../../missing.txt": ErrOutside, "out.txt": ErrOutside,
		"up/outside.txt": ErrOutside,
		filepath.Join(absolute, "../../outside.txt"): ErrOutside,
		".env": ErrHidden, "env.txt": ErrHidden, ".git/config": ErrHidden, "git/config": ErrHidden,
		"../.env":   ErrHidden,
		"a.tfstate": ErrState, "a.TFSTATE.backup": ErrState, "state.json": ErrState,
		"a.tfvars": ErrVariables, "terraform.tfvars.json": ErrVariables, "a.auto.tfvars.json": ErrVariables,
		"linked.tfvars": ErrVariables,
		"data":          ErrNotFile, "missing.txt": fs.ErrNotExist, "dangling.txt": fs.ErrNotExist,
	} {
		if _, err := roots.Open(path); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
}

func TestGlob(t *testing.T) {
	roots := project(t)
	for _, c := range []struct {
		directory, pattern, want string
		err                      error
	}{
		{directory: "data", pattern: "*.csv", want: "a.csv in.csv"},
		{directory: "data", pattern: "**/*.csv", want: "a.csv eu/b.csv in.csv"},
		{directory: ".", pattern: "./data/*/?.{csv,txt}", want: "data/eu/b.csv data/eu/c.txt"},
		{directory: ".", pattern: "*.txt", want: "both.txt"},
		{directory: ".", pattern: "top.txt", want: "top.txt"},
		{directory: ".", pattern: "**/config"},
		{directory: "missing", pattern: "*"},
		{directory: "up", pattern: "*", err: ErrOutside},
		{directory: ".", pattern: "../../*", err: ErrOutside},
		{directory: "git", pattern: "*", err: ErrHidden},
		{directory: ".", pattern: ".e*", err: ErrHidden},
	} {
		if got, err := roots.Glob(c.directory, c.pattern); strings.Join(got, " ") != c.want || !errors.Is(err, c.err) {
			t.Errorf("%+v: got %v (%v)", c, got, err)
		}
	}
	if _, err := roots.Glob(".", "[a"); err == nil {
		t.Error("an unclosed bracket was accepted")
	}
}
