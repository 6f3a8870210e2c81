package config

import (
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// printHCL writes a value as a literal on one line.
func printHCL(v value.Value) string {
	var parts []string
	for _, element := range v.Elements() {
		parts = append(parts, printHCL(element))
	}
	for key, member := range v.Members() {
		parts = append(parts, printHCLMember(key, member))
	}
	switch {
	case v.Shape() == value.TextShape:
		return printHCLText(v.Scalar())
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

// printHCLText quotes text. If the text has very many $ and % signs it escapes them, because otherwise reading it
// back would exceed the limit in package prescan.
func printHCLText(text string) string {
	const manySigns = 1000
	if strings.Count(text, "$")+strings.Count(text, "%") < manySigns {
		return words.Quote(text)
	}
	return templateSigns.Replace(templateOpenings.Replace(words.Quote(text)))
}

func printHCLMember(key string, val value.Value) string {
	return printHCLKey(key) + " = " + printHCL(val)
}

// printHCLKey formats an object key. It also quotes `for`, which would start a loop after a brace.
func printHCLKey(key string) string {
	if words.IsIdentifier(key) && key != "for" {
		return key
	}
	return words.Quote(key)
}
