package kinds

import (
	"iter"
	"strconv"
	"strings"

	"terrantula/config/value"
)

// CutPlaceholder splits text around its first {{ path }}.
func CutPlaceholder(text string) (before, path, after string, found bool) {
	before, rest, opened := strings.Cut(text, "{{")
	path, after, closed := strings.Cut(rest, "}}")
	if !opened || !closed {
		return text, "", "", false
	}
	return before, strings.TrimSpace(path), after, true
}

// LonePlaceholder returns the path if text is one placeholder and nothing else.
func LonePlaceholder(text string) (path string, ok bool) {
	before, path, after, found := CutPlaceholder(text)
	if !found || before != "" || after != "" {
		return "", false
	}
	return path, true
}

// Placeholders yields the path of every placeholder in v, keys included, with a pointer to the text that holds it.
func Placeholders(v value.Value) iter.Seq2[string, string] {
	return func(yield func(path, pointer string) bool) { yieldPlaceholders(v, "", yield) }
}

func yieldPlaceholders(v value.Value, pointer string, yield func(path, pointer string) bool) bool {
	for _, path, rest, found := CutPlaceholder(v.Scalar()); found; _, path, rest, found = CutPlaceholder(rest) {
		if !yield(path, pointer) {
			return false
		}
	}
	for i, element := range v.Elements() {
		if !yieldPlaceholders(element, pointer+value.Pointer(strconv.Itoa(i)), yield) {
			return false
		}
	}
	for key, member := range v.Members() {
		at := pointer + value.Pointer(key)
		if !yieldPlaceholders(value.Verbatim(key), at, yield) || !yieldPlaceholders(member, at, yield) {
			return false
		}
	}
	return true
}
