package kinds

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"terrantula/config/value"
)

// Default is the organisation, project and environment when none is named.
const Default = "default"

// CheckName returns an error if name is not a valid name for an item.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("a name cannot be empty")
	case len(name) > MaxNameBytes:
		return fmt.Errorf("the limit for a name is %d bytes, and this one has %d", MaxNameBytes, len(name))
	case !utf8.ValidString(name):
		return errors.New("a name must be valid UTF-8")
	case strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("a name cannot hold control characters such as a line break")
	case strings.TrimSpace(name) != name:
		return errors.New("a name cannot start or end with white space")
	}
	return nil
}

// IsScopeName reports whether name can name an organisation, project or environment.
func IsScopeName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-"
	return name != "" && len(name) <= 31 && name[0] != '-' && strings.Trim(name, allowed) == ""
}

// CheckScopeName is like IsScopeName, but returns an error that states the rule.
func CheckScopeName(name string) error {
	if !IsScopeName(name) {
		return fmt.Errorf("%s is not a valid name: use 1 to 31 lower-case letters, digits and dashes, "+
			"and start with a letter or digit",
			value.Brief(value.Text(name)))
	}
	return nil
}
