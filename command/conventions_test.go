package command

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Commands gives the tests outside the package every command's flags and example.
func Commands() (flags map[string][]string, examples map[string]string) {
	flags, examples = map[string][]string{}, map[string]string{}
	for _, d := range definitions() {
		if d.setup != nil {
			f, _ := d.flags()
			flags[d.name], examples[d.name] = f.order, d.example
		}
	}
	return flags, examples
}

func TestFlagsKeepTheConventions(t *testing.T) {
	// -state is a Terraform state everywhere else.
	exceptions := []string{"entities list -state", "history -entity"}
	flagName, placeholderName := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`), regexp.MustCompile(`^[A-Z]+([=/][A-Z]+)?$`)
	placeholders := map[string]string{}
	for _, d := range definitions() {
		if d.setup == nil {
			continue
		}
		f, _ := d.flags()
		if f.set.Lookup("json") == nil && f.set.Lookup("listen") == nil {
			t.Errorf("%s serves nothing, so it has a result, and needs -json", d.name)
		}
		f.set.VisitAll(func(given *flag.Flag) {
			name := d.name + " -" + given.Name
			placeholder, usage := flag.UnquoteUsage(given)
			if !flagName.MatchString(given.Name) || !strings.HasSuffix(usage, ".") ||
				!isToggle(given) && !placeholderName.MatchString(placeholder) {
				t.Errorf("%s %s: %q breaks the style of the others", name, placeholder, usage)
			}
			if slices.Contains(exceptions, name) {
				return
			}
			if other, seen := placeholders[given.Name]; seen && other != placeholder {
				t.Errorf("%s takes %q, but %q on another command", name, placeholder, other)
			}
			placeholders[given.Name] = placeholder
		})
	}
}
