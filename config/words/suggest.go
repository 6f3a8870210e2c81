package words

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Closest returns the candidate that word most likely misspells, or "".
func Closest(word string, candidates []string) string {
	best := ""
	bestDistance := min(3, len(word)/2+1)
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

// DidYouMean returns ` Did you mean "x"?` for appending to a message, or "" if no candidate is close.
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
