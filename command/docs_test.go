package command_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	docFence = regexp.MustCompile("(?ms)^(?:<!-- file: (\\S+) -->\n)?```(\\w+)\n(.*?)^```$")
	docID    = regexp.MustCompile(`\b[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})?\b`)
	docTime  = regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::[\d.]+Z)?`)
)

// TestDocs follows each page from the top, in a copy of the example fleet. A fence
// after <!-- file: NAME --> is saved, and a console fence is run and must print
// what it shows. Ids and times may differ, and a line of ... stands for any lines.
func TestDocs(t *testing.T) {
	// A dry run tries to read its repository, and the examples' is on GitHub. As their proxy, this keeps them here.
	offline := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(offline.Close)
	for _, page := range append(docPages(), "../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			reader := &docReader{t: t, dir: t.TempDir(), ids: map[string]string{}, proxy: offline.URL}
			if err := os.CopyFS(reader.dir, os.DirFS("../fixtures/fleet")); err != nil {
				t.Fatal(err)
			}
			for _, fence := range docFence.FindAllStringSubmatch(string(content), -1) {
				reader.follow(fence[1], fence[2], fence[3])
			}
			verifyCatalogs(t, reader.dir)
		})
	}
}

type docReader struct {
	t          *testing.T
	dir, proxy string
	ids        map[string]string // the page's, to the ones that were really given
}

func (r *docReader) follow(file, language, body string) {
	if file != "" {
		path := filepath.Join(r.dir, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(body), 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
	if language == "console" {
		for _, step := range strings.Split("\n"+body, "\n$ ")[1:] {
			line, want, _ := strings.Cut(step, "\n")
			r.run(line, strings.TrimSpace(want))
		}
	}
}

func (r *docReader) run(line, want string) {
	shell := exec.Command("sh", "-c", docID.ReplaceAllStringFunc(line, func(id string) string { return r.ids[id] }))
	shell.Dir = r.dir
	shell.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "TERRANTULA_ACTOR=ci", "TERRANTULA_ENCRYPTION_KEY=" + testKey,
		"AWS_EC2_METADATA_DISABLED=true", "HTTPS_PROXY=" + r.proxy,
	}
	output, err := shell.CombinedOutput()
	if err != nil && !strings.Contains(want, "Error:") {
		r.t.Fatalf("$ %s\n%s%v", line, output, err)
	}
	pattern := regexp.QuoteMeta(docTime.ReplaceAllString(want, "TIME") + "\n")
	pattern = regexp.MustCompile(`(?m)^ *\\\.\\\.\\\.\n`).ReplaceAllLiteralString(pattern, `(?:.*\n)*?`)
	pattern = docID.ReplaceAllLiteralString(pattern, `([0-9a-f-]+)`)
	match := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(
		docTime.ReplaceAllString(strings.TrimSpace(string(output)), "TIME") + "\n")
	if match == nil {
		r.t.Fatalf("$ %s\n%s\nbut the page shows:\n%s", line, output, want)
	}
	for i, id := range docID.FindAllString(want, -1) {
		r.ids[id] = match[i+1]
	}
}
