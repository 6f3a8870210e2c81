package expr

import (
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// Print writes a value as a literal on one line.
func Print(v value.Value) string {
	var parts []string
	for _, element := range v.Elements() {
		parts = append(parts, Print(element))
	}
	for key, member := range v.Members() {
		parts = append(parts, PrintMember(key, member))
	}
	switch {
	case v.Shape() == value.TextShape:
		return printText(v.Scalar())
	case len(parts) == 0:
		return v.String()
	case v.Shape() == value.ListShape:
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

var (
	templateOpenings = strings.NewReplacer("$${", `\u0024{`, "%%{", `\u0025{`)
	templateSigns    = strings.NewReplacer("$", `\u0024`, "%", `\u0025`)
)

// printText quotes text. If the text has very many $ and % signs it escapes them, because otherwise reading it
// back would exceed the limit in package prescan.
func printText(text string) string {
	const manySigns = 1000
	if strings.Count(text, "$")+strings.Count(text, "%") < manySigns {
		return words.Quote(text)
	}
	return templateSigns.Replace(templateOpenings.Replace(words.Quote(text)))
}

// PrintMember writes a key with its value.
func PrintMember(key string, val value.Value) string {
	return PrintKey(key) + " = " + Print(val)
}

// PrintKey formats an object key. It also quotes `for`, which would start a loop after a brace.
func PrintKey(key string) string {
	if words.IsIdentifier(key) && key != "for" {
		return key
	}
	return words.Quote(key)
}
