// Package words builds the parts of messages: quoted names, counts, lists and suggestions.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// List joins up to limit things with commas, and ends with "and N more" if there are others.
func List[T any](things []T, limit int) string {
	var shown []string
	for _, thing := range things[:min(limit, len(things))] {
		shown = append(shown, fmt.Sprint(thing))
	}
	if len(things) > limit {
		return strings.Join(shown, ", ") + " and " + strconv.Itoa(len(things)-limit) + " more"
	}
	return strings.Join(shown, ", ")
}

// Count returns "1 entity" or "2 entities".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "ty"); ok {
		noun = stem + "tie"
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Sentence turns an error's text into a sentence.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	if 'a' <= text[0] && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return EndSentence(text)
}

// EndSentence adds a full stop, unless text ends a sentence already.
func EndSentence(text string) string {
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

// SnakeCase turns a wire field into an HCL argument: initialState into initial_state.
func SnakeCase(field string) string {
	var out strings.Builder
	for _, r := range field {
		if unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

// ShortID returns the start of an id, which is what lists show.
func ShortID(id string) string { return id[:min(8, len(id))] }

// Clip shortens text to at most limit characters, the last being an ellipsis.
func Clip(text string, limit int) string {
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	end := 0
	for range limit - 1 {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	return text[:end] + "…"
}
