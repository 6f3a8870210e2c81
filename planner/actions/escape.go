package actions

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
)

// Escaper makes a placeholder's value safe for the text that it is inserted into, or refuses it.
type Escaper func(Insertion) (string, error)

// Insertion is a placeholder's value, and the place in a text where it goes.
type Insertion struct {
	path   string // of the placeholder
	text   string // its value
	before string // the text rendered so far
	alone  bool   // whether the placeholder is the whole text
}

// AsIs does not escape.
func AsIs(v Insertion) (string, error) { return v.text, nil }

// InURL escapes a value as one component of a URL. It is not escaped if it is the whole URL, or if it starts
// the URL and is a secret, the callback token or the callback URL.
func InURL(v Insertion) (string, error) {
	switch {
	case v.alone, v.before == "" && (planner.IsPrivatePath(v.path) || v.path == "run.callbackUrl"):
		return v.text, nil
	case v.text == "." || v.text == "..":
		return "", errors.New("is \".\" or \"..\", which would change the URL's path")
	}
	return strings.ReplaceAll(url.QueryEscape(v.text), "+", "%20"), nil
}

// InLine refuses line breaks and other control characters.
func InLine(v Insertion) (string, error) {
	if strings.ContainsFunc(v.text, unicode.IsControl) {
		return "", errors.New("holds a line break or another control character, which cannot go there")
	}
	return v.text, nil
}

// InPath keeps a value within one step of a path, unless it is the whole path.
func InPath(v Insertion) (string, error) {
	if !v.alone && strings.ContainsAny(v.text, `/\`) || slices.Contains(strings.Split(v.text, "/"), "..") {
		return "", errors.New("would lead to another directory")
	}
	return InLine(v)
}

// InJSONString escapes a value for use between the quotes of a JSON string.
func InJSONString(v Insertion) (string, error) {
	quoted := value.Verbatim(v.text).String()
	return quoted[1 : len(quoted)-1], nil
}

func inHCLString(v Insertion) (string, error) {
	quoted := words.Quote(v.text)
	// A "{" at the start or a "$" or "%" at the end could combine with the adjacent text to open an HCL
	// template.
	inner := quoted[1 : len(quoted)-1]
	if rest, opens := strings.CutPrefix(inner, "{"); opens {
		inner = `\u007b` + rest
	}
	if last := len(inner) - 1; last >= 0 && (inner[last] == '$' || inner[last] == '%') {
		inner = fmt.Sprintf(`%s\u%04x`, inner[:last], inner[last])
	}
	return inner, nil
}

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "<", "&lt;", "\n", " ", "\r", " ", "@", "@<!-- -->")

// InMarkdown keeps a value from adding formatting, links, HTML or mentions.
func InMarkdown(v Insertion) (string, error) { return markdownEscaper.Replace(v.text), nil }

// inYAML escapes within double quotes. Elsewhere YAML has no escapes, so a value must need none.
func inYAML(v Insertion) (string, error) {
	line := v.before[strings.LastIndex(v.before, "\n")+1:]
	if strings.Count(line, `"`)%2 == 1 {
		return InJSONString(v)
	}
	spaced := v.text + " "
	opensSyntax := func(opening string) bool { return strings.HasPrefix(spaced, opening) }
	if strings.ContainsAny(v.text, "#{}[],&*!|>'\"%`") ||
		strings.ContainsFunc(v.text, func(r rune) bool { return !unicode.IsPrint(r) }) ||
		strings.Contains(spaced, ": ") || strings.TrimSpace(v.text) != v.text ||
		slices.ContainsFunc([]string{"- ", "? ", "@", "---", "..."}, opensSyntax) {
		return "", errors.New("would change the YAML around it; put the placeholder in double quotes")
	}
	return v.text, nil
}

// InFile returns the Escaper for a quoted string in the file's language, going by its extension. For an
// unknown extension it returns AsIs.
func InFile(name string) Escaper {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return InJSONString
	case ".tf", ".tfvars", ".tofu", ".hcl":
		return inHCLString
	case ".yaml", ".yml":
		return inYAML
	}
	return AsIs
}
