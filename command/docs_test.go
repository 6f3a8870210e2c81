package command_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"terrantula/fixtures/doctest"
)

// TestDocs follows each page from the top, in a copy of the example fleet.
func TestDocs(t *testing.T) {
	// A dry run tries to read its repository, and the examples' is on GitHub. As their proxy, this keeps them here.
	offline := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(offline.Close)
	for _, page := range append(docPages(), "../README.md") {
		if filepath.Base(page) == "tutorial.md" {
			continue // it needs OpenTofu and a forge, so the test of the release archive follows it
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS("../fixtures/fleet")); err != nil {
				t.Fatal(err)
			}
			reader := doctest.NewReader(t, dir, "TERRANTULA_ENCRYPTION_KEY="+testKey, "HTTPS_PROXY="+offline.URL)
			reader.Follow(readPage(t, page))
			verifyCatalogs(t, dir)
		})
	}
}

func TestDocsNameEveryFindingCode(t *testing.T) {
	t.Parallel()
	var manual string
	for _, page := range docPages() {
		manual += prose(t, page)
	}
	codes := regexp.MustCompile(`Code = "(.*?)"`).FindAllStringSubmatch(readPage(t, "../config/kinds/codes.go"), -1)
	if len(codes) == 0 {
		t.Fatal("found no codes")
	}
	for _, code := range codes {
		if !strings.Contains(manual, "`"+code[1]+"`") {
			t.Errorf("no page names the code %s", code[1])
		}
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
