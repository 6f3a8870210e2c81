// Package words builds the parts of messages: quoted names, counts, lists and suggestions.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// Closest returns the candidate that word most likely misspells, or "".
func Closest(word string, candidates []string) string {
	best, bestDistance := "", min(3, len(word)/2+1)
	for _, candidate := range candidates {
		if gap := len(candidate) - len(word); gap >= bestDistance || -gap >= bestDistance || candidate == word {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if distance < bestDistance || distance == bestDistance && best != "" && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// DidYouMean returns ` Did you mean "x"?` to end a detail with, or "".
func DidYouMean(word string, candidates []string) string {
	if closest := Closest(word, candidates); closest != "" {
		return " Did you mean " + Quote(closest) + "?"
	}
	return ""
}

// Choices is DidYouMean, but lists the candidates if none is close.
func Choices(word string, candidates []string) string {
	if suggestion := DidYouMean(word, candidates); suggestion != "" || len(candidates) == 0 {
		return suggestion
	}
	quoted := make([]string, len(candidates))
	for i, candidate := range candidates {
		quoted[i] = Quote(candidate)
	}
	return " Choose from " + List(quoted, 12) + "."
}

// List lists up to limit things and counts the rest.
func List[T any](things []T, limit int) string {
	var words []string
	for _, thing := range things[:min(limit, len(things))] {
		words = append(words, fmt.Sprint(thing))
	}
	if len(things) > limit {
		return strings.Join(words, ", ") + " and " + strconv.Itoa(len(things)-limit) + " more"
	}
	return strings.Join(words, ", ")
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
