package config

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/value"
)

// ExportYAML writes items, given in their wire form, as one flat document each.
// The YAML library's encoder is not used: it rounds large numbers, and its block
// scalars do not preserve every string.
func ExportYAML(out io.Writer, items []value.Value) error {
	buffered := bufio.NewWriter(out)
	var document []byte
	for _, item := range items {
		document = appendYAML(append(document[:0], "---"...), "", withoutEmptyFields(item), "\n")
		_, _ = buffered.Write(document) // Flush reports it
	}
	return buffered.Flush()
}

// leadingKeys identify an object, so they are written first.
var leadingKeys = []string{"kind", "entityType", "relationshipType", "resourceType", "name", "type", "from", "to"}

// appendYAML appends a value and a line break. If the value is a non-empty collection, prefix is written before
// it.
func appendYAML(out []byte, indent string, val value.Value, prefix string) []byte {
	const maxSimpleKey = 1000
	if val.Len() == 0 {
		return append(append(append(out, ' '), exportedScalar(val)...), '\n')
	}
	out = append(out, prefix...)
	margin := ""
	for _, element := range val.Elements() {
		out = append(append(out, margin...), '-')
		out = appendYAML(out, indent+"  ", element, " ")
		margin = indent
	}
	keys := val.Keys()
	slices.SortStableFunc(keys, func(a, b string) int { return rankOf(a) - rankOf(b) })
	for _, key := range keys {
		spelled := exportedScalar(value.Text(key))
		if len(spelled) > maxSimpleKey {
			spelled = "? " + spelled + "\n" + indent
		}
		out = append(out, margin+spelled+":"...)
		out = appendYAML(out, indent+"  ", val.Get(key), "\n"+indent+"  ")
		margin = indent
	}
	return out
}

func rankOf(key string) int {
	if i := slices.Index(leadingKeys, key); i >= 0 {
		return i
	}
	return len(leadingKeys)
}

// exportedScalar formats a scalar. Text is left unquoted only if every version of YAML reads it as text.
func exportedScalar(val value.Value) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	text := val.Scalar()
	switch {
	case val.Shape() != value.TextShape:
		return val.String()
	case text == "" || !strings.Contains(letters, text[:1]) || strings.HasSuffix(text, " "):
	case slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(text)):
	case strings.Trim(text, letters+"0123456789 _-./@()") == "":
		return text
	}
	return strconv.Quote(text) // every Go escape is also valid in YAML
}
