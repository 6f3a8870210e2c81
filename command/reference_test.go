package command

import (
	"os"
	"regexp"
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
		return regexp.MustCompile(`(?m)^\| (?:[^|]*, )?` + regexp.QuoteMeta(start) + `[^-\w].*$`).FindString(string(content))
	}
	for _, d := range definitions() {
		if d.setup == nil {
			continue
		}
		documented := strings.Replace(row("`"+d.name), "those of `plan`", row("`plan"), 1)
		for _, group := range regexp.MustCompile(`(?m)^\| ([a-z ]+) \| (.*)$`).FindAllStringSubmatch(string(content), -1) {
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
