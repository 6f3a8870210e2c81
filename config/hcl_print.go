package config

import (
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// spellHCL writes a value as a literal on one line.
func spellHCL(v value.Value) string {
	var parts []string
	for _, element := range v.Elements() {
		parts = append(parts, spellHCL(element))
	}
	for key, member := range v.Members() {
		parts = append(parts, spellHCLMember(key, member))
	}
	switch {
	case v.Shape() == value.TextShape:
		return spellHCLText(v.Scalar())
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

// spellHCLText hides $ and % in a text that has thousands, which would slow the parser past its limit.
func spellHCLText(text string) string {
	const manySigns = 1000
	if strings.Count(text, "$")+strings.Count(text, "%") < manySigns {
		return words.Quote(text)
	}
	return templateSigns.Replace(templateOpenings.Replace(words.Quote(text)))
}

func spellHCLMember(key string, val value.Value) string {
	return spellHCLKey(key) + " = " + spellHCL(val)
}

// spellHCLKey quotes `for` too, which after a brace would start a loop.
func spellHCLKey(key string) string {
	if words.IsIdentifier(key) && key != "for" {
		return key
	}
	return words.Quote(key)
}
