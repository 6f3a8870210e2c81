package document

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"terrantula/config/value"
)

// Style is a way to write values on one line.
type Style struct {
	Format Format
	// Quote is the preferred quote character for YAML text. With 0, text is unquoted where that is safe.
	Quote byte
}

// Value formats a value so that it reads back unchanged, whether or not it is placed inside brackets.
func (s Style) Value(v value.Value) string {
	var parts []string
	for _, element := range v.Elements() {
		parts = append(parts, s.Value(element))
	}
	for key, member := range v.Members() {
		parts = append(parts, s.Member(key, member))
	}
	switch {
	case v.Shape() == value.ListShape:
		return "[" + strings.Join(parts, ", ") + "]"
	case v.Shape() == value.ObjectShape:
		return "{" + strings.Join(parts, ", ") + "}"
	case v.Shape() == value.TextShape && s.Format == YAML:
		return s.yamlText(v.Scalar())
	}
	return v.String()
}

// Member formats a key with its value.
func (s Style) Member(key string, val value.Value) string {
	return Style{Format: s.Format}.Value(value.Text(key)) + ": " + s.Value(val)
}

func (s Style) yamlText(text string) string {
	switch {
	case s.Quote == 0 && isSafeBare(text):
		return text
	case s.Quote == '\'' && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // every Go escape is also valid in YAML
}

var (
	bareText = regexp.MustCompile(`^[\pL\pN_/](?:[ :]?[\pL\pN_./@+=()-])*$`)
	// Tools that follow YAML 1.1 read these as bools, or as numbers in base 60.
	yaml11Scalar = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|[\d_.]+:[\d_.:]+)$`)
)

func isSafeBare(text string) bool {
	return bareText.MatchString(text) && ReadsAsText(text)
}

// ReadsAsText reports whether YAML 1.1 and 1.2 both take a scalar without quotes for text.
func ReadsAsText(text string) bool {
	if yaml11Scalar.MatchString(text) {
		return false
	}
	val, _ := plainValue(text, Position{})
	return val.Shape() == value.TextShape && (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag() == "!!str"
}
