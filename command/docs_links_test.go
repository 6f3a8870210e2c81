package command_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terrantula/fixtures/doctest"
)

var (
	docLink       = regexp.MustCompile(`\]\(([^):]*)\)`) // without a scheme
	docHeading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// prose gives a page without its fences.
func prose(t *testing.T, page string) string {
	t.Helper()
	return doctest.Fence.ReplaceAllString(readPage(t, page), "")
}

func docPages() []string {
	pages, _ := filepath.Glob("../docs/*.md")
	return pages
}

func TestDocLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	top, _ := filepath.Glob("../*.md")
	fixtures, _ := filepath.Glob("../fixtures/*/README.md")
	for _, page := range slices.Concat(docPages(), top, fixtures) {
		for _, link := range docLink.FindAllStringSubmatch(prose(t, page), -1) {
			path, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s: no heading for %s", page, link[1])
			}
		}
	}
}

func anchors(text string) (found []string) {
	for _, heading := range docHeading.FindAllStringSubmatch(text, -1) {
		found = append(found,
			strings.ReplaceAll(notInAnAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return found
}

func TestReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	_, table, _ := strings.Cut(prose(t, "../README.md"), "## Docs")
	for _, page := range docPages() {
		if !strings.Contains(table, "(docs/"+filepath.Base(page)+")") {
			t.Errorf("the table of docs lacks %s", page)
		}
	}
}

func TestArchitectureNamesEveryPackage(t *testing.T) {
	t.Parallel()
	page := prose(t, "../docs/architecture.md")
	for _, pattern := range []string{"../*/*.go", "../*/*/*.go", "../*/*/*/*.go"} {
		files, _ := filepath.Glob(pattern)
		for i, file := range files {
			files[i] = filepath.ToSlash(filepath.Dir(file))[len("../"):]
		}
		for _, dir := range slices.Compact(files) {
			isForTests := strings.HasSuffix(dir, "test") || strings.HasPrefix(dir, "fixtures/")
			if !isForTests && !strings.Contains(page, "`"+dir+"`") {
				t.Errorf("the table of packages lacks %s", dir)
			}
		}
	}
}
