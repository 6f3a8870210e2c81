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
// scalars do not give back every text.
func ExportYAML(out io.Writer, items []value.Value) error {
	buffered := bufio.NewWriter(out)
	var document []byte
	for _, item := range items {
		document = appendYAML(append(document[:0], "---"...), "", withoutEmptyFields(item), "\n")
		_, _ = buffered.Write(document) // Flush reports it
	}
	return buffered.Flush()
}

// leadingKeys say what a thing is, so they come first.
var leadingKeys = []string{"kind", "entityType", "relationshipType", "resourceType", "name", "type", "from", "to"}

// appendYAML writes a value and ends its line. A collection that is not empty starts after lead.
func appendYAML(out []byte, indent string, val value.Value, prefix string) []byte {
	const maxSimpleKey = 1000
	if val.Len() == 0 {
		return append(append(append(out, ' '), exportedScalar(val)...), '\n')
	}
	out = append(out, prefix...)
	margin := ""
	for _, element := range val.Elements() {
		out, margin = appendYAML(append(append(out, margin...), '-'), indent+"  ", element, " "), indent
	}
	keys := val.Keys()
	slices.SortStableFunc(keys, func(a, b string) int { return rankOf(a) - rankOf(b) })
	for _, key := range keys {
		spelled := exportedScalar(value.Text(key))
		if len(spelled) > maxSimpleKey {
			spelled = "? " + spelled + "\n" + indent
		}
		out, margin = appendYAML(append(out, margin+spelled+":"...), indent+"  ", val.Get(key), "\n"+indent+"  "), indent
	}
	return out
}

func rankOf(key string) int {
	if i := slices.Index(leadingKeys, key); i >= 0 {
		return i
	}
	return len(leadingKeys)
}

// exportedScalar leaves text bare only if no version of YAML could take it for anything else.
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
	return strconv.Quote(text) // Go's escapes are all YAML's too
}
