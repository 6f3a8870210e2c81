package actions

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"terrantula/config/value"
	"terrantula/planner"
)

// Escaper makes a placeholder's value safe for the text that it is inserted into, or refuses it.
type Escaper func(Insertion) (string, error)

// Insertion is a placeholder's value, and the place in a text where it goes.
type Insertion struct {
	path   string // of the placeholder
	text   string // its value
	before string // the text rendered so far
	after  string // the rest of the template
	isText bool   // whether the value is text, and not a number, say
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

// InPointer keeps a value within one step of a JSON pointer.
func InPointer(v Insertion) (string, error) { return value.Pointer(v.text)[1:], nil }

// InJSONString escapes a value for use between the quotes of a JSON string.
func InJSONString(v Insertion) (string, error) {
	quoted := value.Verbatim(v.text).String()
	return quoted[1 : len(quoted)-1], nil
}

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "<", "&lt;", "\n", " ", "\r", " ", "@", "@<!-- -->")

// InMarkdown keeps a value from adding formatting, links, HTML or mentions, and from starting a line with a slash,
// which GitLab would run as a quick action such as /merge.
func InMarkdown(v Insertion) (string, error) {
	text := markdownEscaper.Replace(v.text)
	if line := v.before[strings.LastIndex(v.before, "\n")+1:]; strings.TrimSpace(line) == "" &&
		strings.HasPrefix(strings.TrimSpace(text), "/") {
		return strings.Replace(text, "/", `\/`, 1), nil
	}
	return text, nil
}
