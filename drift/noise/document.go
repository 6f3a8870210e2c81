package noise

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"terrantula/config/value"
)

// SameDocument reports whether two texts differ only in layout and key order. Both must hold a JSON object or array, or
// both a YAML mapping on several lines. AWS policies in JSON are compared as by SamePolicy.
func SameDocument(a, b string) bool {
	first, firstIsJSON := parseJSON(a)
	second, secondIsJSON := parseJSON(b)
	if firstIsJSON || secondIsJSON {
		return firstIsJSON && secondIsJSON && canonicalPolicies(first).Equal(canonicalPolicies(second))
	}
	first, firstIsYAML := parseYAML(a)
	if !firstIsYAML {
		return false
	}
	second, secondIsYAML := parseYAML(b)
	return secondIsYAML && first.Equal(second)
}

func parseJSON(text string) (value.Value, bool) {
	parsed, err := value.ParseJSON(text)
	return parsed, err == nil && (parsed.Shape() == value.ObjectShape || parsed.Shape() == value.ListShape)
}

// parseYAML returns a form of the documents in a text that is equal only if layout and key order alone differ.
//
// Comments count, because the text may be a script, or start with a line such as "#cloud-config". Values are not
// resolved, because readers disagree on what "no" or "1.30" means without quotes.
func parseYAML(text string) (value.Value, bool) {
	if !strings.Contains(strings.TrimSpace(text), "\n") {
		return value.Value{}, false
	}
	var form yamlForm
	var documents []value.Value
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil || len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
			return value.Value{}, false
		}
		documents = append(documents, form.of(&document))
	}
	slices.Sort(form.comments)
	firstLine, _, _ := strings.Cut(text, "\n")
	if !strings.HasPrefix(firstLine, "#") {
		firstLine = ""
	}
	whole := value.List(
		value.Text(strings.TrimSpace(firstLine)), value.TextList(form.comments), value.List(documents...))
	return whole, len(documents) > 0 && !form.hasRepeatedKey
}

type yamlForm struct {
	comments       []string
	hasRepeatedKey bool // then the order of the keys decides which value counts
}

func (f *yamlForm) of(node *yaml.Node) value.Value {
	for line := range strings.Lines(node.HeadComment + "\n" + node.LineComment + "\n" + node.FootComment) {
		if line = strings.TrimSpace(line); line != "" {
			f.comments = append(f.comments, line)
		}
	}
	children := make([]value.Value, len(node.Content))
	for i, child := range node.Content {
		children[i] = f.of(child)
	}
	if node.Kind == yaml.MappingNode {
		children = f.sortedPairs(children)
	}
	tag := node.Tag
	if node.Kind == yaml.ScalarNode && node.Style == 0 && !isPlainText(node.Value) {
		tag = "unquoted"
	}
	return value.List(value.Int(int(node.Kind)), value.Text(tag), value.Text(node.Anchor), value.Text(node.Value),
		value.List(children...))
}

func (f *yamlForm) sortedPairs(keysAndValues []value.Value) []value.Value {
	var pairs []value.Value
	for pair := range slices.Chunk(keysAndValues, 2) {
		pairs = append(pairs, value.List(pair...))
	}
	slices.SortFunc(pairs, value.Compare)
	for i := 1; i < len(pairs); i++ {
		f.hasRepeatedKey = f.hasRepeatedKey || pairs[i].Index(0).Equal(pairs[i-1].Index(0))
	}
	return pairs
}

// isPlainText reports whether every reader takes an unquoted value for text. The library quotes all others, also those
// that only YAML 1.1 takes for a bool or a number.
func isPlainText(text string) bool {
	var node yaml.Node
	return node.Encode(text) == nil && node.Style&yaml.DoubleQuotedStyle == 0
}
