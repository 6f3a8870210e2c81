package command

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The reference names each command's flags in its row, itself or through a group.
func TestReferenceListsEveryCommandAndFlag(t *testing.T) {
	content, err := os.ReadFile("../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	row := func(start string) string {
		return regexp.MustCompile(
			`(?m)^\| (?:[^|]*, )?` + regexp.QuoteMeta(start) + `[^-\w].*$`).FindString(string(content))
	}
	for _, d := range definitions() {
		if d.setup == nil {
			continue
		}
		documented := strings.Replace(row("`"+d.name), "those of `plan`", row("`plan"), 1)
		for _, group := range regexp.MustCompile(
			`(?m)^\| ([a-z ]+) \| (.*)$`).FindAllStringSubmatch(string(content), -1) {
			documented = strings.ReplaceAll(documented, " "+group[1], " "+group[2])
		}
		if documented == "" || d.example == "" {
			t.Errorf("%s has no row or no example", d.name)
		}
		f, _ := d.flags()
		for _, name := range f.order {
			if !f.shared[name] && !regexp.MustCompile("`-"+name+"[ `]").MatchString(documented) {
				t.Errorf("the row of %s lacks -%s", d.name, name)
			}
		}
	}
}

// Examples that need a bucket, a database or a forge cannot be followed as the others are.
func TestExamplesThatAreNotRunStillParse(t *testing.T) {
	fence := regexp.MustCompile("(?ms)^```(?:sh|yaml)\n(.*?)^```$")
	example := regexp.MustCompile(`(?m)(?:^ *|[|:] )terrantula ([^|$\n]*)`)
	argument := regexp.MustCompile(`'[^']*'|\S+`)
	pages, _ := filepath.Glob("../docs/*.md")
	var lines []string
	for _, page := range pages {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range example.FindAllStringSubmatch(strings.Join(fence.FindAllString(string(content), -1),
			"\n"), -1) {
			lines = append(lines, strings.TrimSpace(match[1]))
		}
	}
	if len(lines) < 20 {
		t.Fatalf("found only %q", lines)
	}
	for _, line := range lines {
		i := slices.IndexFunc(definitions(), func(d definition) bool {
			return d.setup != nil && strings.HasPrefix(line+" ", d.name+" ")
		})
		if i < 0 {
			t.Errorf("terrantula %s: there is no such command", line)
			continue
		}
		d := definitions()[i]
		f, _ := d.flags()
		args, _, _ := strings.Cut(strings.TrimPrefix(line, d.name), " > ")
		if _, err := f.parse(argument.FindAllString(args, -1), d); err != nil {
			t.Errorf("terrantula %s: %v", line, err)
		}
	}
}
