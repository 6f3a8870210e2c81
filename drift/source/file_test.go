package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

const lockOfProd = ".prod.tfstate.lock.info"

// inDirectoryWith moves the test to a new directory that holds these states.
func inDirectoryWith(t *testing.T, paths ...string) {
	t.Chdir(t.TempDir())
	for _, path := range paths {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFilePatterns(t *testing.T) {
	inDirectoryWith(t, "b.tfstate", "a.tfstate", ".a.tfstate.lock.info", ".terraform/terraform.tfstate",
		"dev/terraform.tfstate", "dev/deep/terraform.tfstate", "[x]/one", "x/two", `a\b/three`)
	finder := &Finder{}
	wantLocations(t, finder, "*", "a.tfstate", "b.tfstate")
	wantLocations(t, finder, "*/*.tfstate", "dev/terraform.tfstate")
	wantLocations(t, finder, ".terraform/*", ".terraform/terraform.tfstate")
	wantLocations(t, finder, "[x]/*", "[x]/one")
	if runtime.GOOS != "windows" {
		wantLocations(t, finder, `a\b/*`, `a\b/three`)
	}
	wantLocations(t, finder, "./b.tfstate", "./b.tfstate")
	wantContent(t, finder, "b*")
	wantFailure(t, finder, "?.tf*", "no file matches")
	wantFailure(t, finder, "c.tfstate", "no such file")
	wantFailure(t, finder, "dev", "is a directory")
}

func TestLockedFile(t *testing.T) {
	inDirectoryWith(t, "prod.tfstate", lockOfProd)
	if err := os.Symlink("prod.tfstate", "link"); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		finder := &Finder{LockTimeout: time.Minute}
		wantFailure(t, finder, "prod.tfstate", "remove "+lockOfProd)
		wantFailure(t, finder, "link", "remove "+lockOfProd)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		states := wantLocations(t, finder, "prod.tfstate", "prod.tfstate")
		if err := states[0].Read(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}

		time.AfterFunc(59*time.Second, func() { _ = os.Remove(lockOfProd) })
		wantContent(t, finder, "prod.tfstate")
	})
}

func TestFileThatChangesWhileRead(t *testing.T) {
	inDirectoryWith(t, "prod.tfstate")
	synctest.Test(t, func(t *testing.T) {
		finder := &Finder{LockTimeout: time.Second}
		var seen []string
		err := readWith(t, finder, "prod.tfstate", func(r io.Reader) error {
			got, err := io.ReadAll(r)
			seen = append(seen, string(got))
			if len(seen) == 1 {
				return errors.Join(io.ErrUnexpectedEOF, os.WriteFile("prod.tfstate", []byte("new"), 0o600))
			}
			return err
		})
		if err != nil || len(seen) != 2 || seen[1] != "new" {
			t.Errorf("read %q, %v; want a second pass over the new content", seen, err)
		}

		var growing []byte
		err = readWith(t, finder, "prod.tfstate", func(io.Reader) error {
			growing = append(growing, "more"...)
			return os.WriteFile("prod.tfstate", growing, 0o600)
		})
		if err == nil {
			t.Error("a file that never settles was accepted")
		}

		err = readWith(t, finder, "prod.tfstate", func(io.Reader) error { return os.WriteFile(lockOfProd, nil, 0o600) })
		if err == nil {
			t.Error("a file that was locked during the read was accepted")
		}
	})
}

func TestPipeIsReadOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a pipe has no path")
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	go func() {
		_, _ = io.WriteString(writer, content)
		writer.Close()
	}()
	wantContent(t, &Finder{}, fmt.Sprint("/dev/fd/", reader.Fd()))
}
