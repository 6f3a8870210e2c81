package expr

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
)

// sizeEstimator returns an upper bound on the size of a call's result, before the call is made. The arguments are
// known and unmarked, and their total size is argumentBytes.
type sizeEstimator func(args []cty.Value, argumentBytes int) (int, error)

var formatVerb = regexp.MustCompile(`%[-+# 0]*(?:\[\d+\])?(\d*)(?:\.(\d*))?(?:\[\d+\])?(.?)`)

func estimateFormat(args []cty.Value, _ int) (int, error) {
	return formattedSize(args[0].AsString(), args[1:])
}

func estimateFormatList(args []cty.Value, _ int) (int, error) {
	rows := 1
	cells := []cty.Value{}
	for _, arg := range args[1:] {
		if ty := arg.Type(); !arg.IsNull() && (ty.IsListType() || ty.IsSetType() || ty.IsTupleType()) {
			rows = max(rows, arg.LengthInt())
			cells = append(cells, arg.AsValueSlice()...)
		} else {
			cells = append(cells, arg)
		}
	}
	size, err := formattedSize(args[0].AsString(), cells)
	if size > maxBytes {
		return 0, errTooLarge
	}
	return rows * size, err
}

func formattedSize(format string, values []cty.Value) (int, error) {
	largest, hasHugeNumeral := 0, false
	for _, v := range values {
		size, _ := measure(maxBytes, v)
		largest = max(largest, size)
		hasHugeNumeral = hasHugeNumeral || isHugeNumeral(v)
	}
	if strings.Count(format, "%") > maxBytes/max(largest, valueBytes) {
		return 0, errTooLarge
	}
	size := len(format)
	for _, verb := range formatVerb.FindAllStringSubmatch(format, -1) {
		for _, digits := range verb[1:3] {
			width, _ := strconv.Atoi(digits) // 0 if empty, and the largest int if too long
			if width > maxFormatWidth {
				return 0, errFormatWidth
			}
			size += width
		}
		if hasHugeNumeral && strings.ContainsAny(verb[3], "bdoxXeEfgG") {
			return 0, value.ErrNumberLimit
		}
		size += largest
	}
	return size, nil
}

// isHugeNumeral reports whether v is text that would convert to a number past the limit.
func isHugeNumeral(v cty.Value) bool {
	if v.Type() != cty.String || v.IsNull() {
		return false
	}
	_, err := value.Number(v.AsString())
	return errors.Is(err, value.ErrNumberLimit)
}

func estimateNumeral(args []cty.Value, argumentBytes int) (int, error) {
	if isHugeNumeral(args[0]) || argumentBytes > 4*value.MaxDigits {
		return 0, value.ErrNumberLimit
	}
	return 0, nil
}

func estimateJoin(args []cty.Value, argumentBytes int) (int, error) {
	size := argumentBytes
	for _, list := range args[1:] {
		size += list.LengthInt() * len(args[0].AsString())
	}
	return size, nil
}

func estimateIndent(args []cty.Value, argumentBytes int) (int, error) {
	spaces, _ := args[0].AsBigFloat().Int64()
	if spaces < 0 {
		return 0, errors.New("the number of spaces cannot be negative")
	}
	if spaces > maxBytes {
		return 0, errTooLarge
	}
	return argumentBytes + int(spaces)*(1+strings.Count(args[1].AsString(), "\n")), nil
}

func estimateSplit(args []cty.Value, argumentBytes int) (int, error) {
	return argumentBytes + valueBytes*strings.Count(args[1].AsString(), args[0].AsString()), nil
}

func estimateReplace(args []cty.Value, _ int) (int, error) {
	text := args[0].AsString()
	search := args[1].AsString()
	replacement := args[2].AsString()
	pattern, isPattern := cutSlashes(search)
	if !isPattern {
		return len(text) + strings.Count(text, search)*len(replacement), nil
	}
	matches, err := countMatches(pattern, text, len(replacement))
	// Matches do not overlap, so each $1 copies the text once at most.
	return len(text)*(1+strings.Count(replacement, "$")) + matches*len(replacement), err
}

func estimateRegex(args []cty.Value, _ int) (int, error) {
	return (1 + strings.Count(args[0].AsString(), "(")) * len(args[1].AsString()), nil
}

func estimateRegexAll(args []cty.Value, _ int) (int, error) {
	pattern := args[0].AsString()
	text := args[1].AsString()
	groups := 1 + strings.Count(pattern, "(")
	matches, err := countMatches(pattern, text, groups*valueBytes)
	return groups * (len(text) + matches*valueBytes), err
}

// countMatches returns an upper bound on the number of matches in text. It runs the pattern only if the text is
// long enough for the matches to exceed the limit.
func countMatches(pattern, text string, bytesEach int) (int, error) {
	most := maxBytes/max(bytesEach, valueBytes) + 1
	if len(text) < most/2 {
		return len(text) + 1, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return 0, fmt.Errorf("invalid regular expression: %w", err)
	}
	if matches := len(compiled.FindAllStringIndex(text, most)); matches < most {
		return matches, nil
	}
	return 0, errTooLarge
}

func estimateJSONDecode(args []cty.Value, argumentBytes int) (int, error) {
	text := args[0].AsString()
	return argumentBytes + valueBytes*(strings.Count(text, ",")+strings.Count(text, "[")) +
		objectBytes*strings.Count(text, "{"), nil
}

func estimateCSVDecode(args []cty.Value, argumentBytes int) (int, error) {
	text := args[0].AsString()
	rows := max(strings.Count(text, "\n"), strings.Count(text, "\r"))
	cells := max(strings.Count(text, ","), strings.Count(text, ";"), strings.Count(text, "\t"),
		strings.Count(text, "|"))
	return argumentBytes + valueBytes*cells + objectBytes*rows, nil
}

// estimateSetProduct counts in floating point, because the number of combinations may not fit an int.
func estimateSetProduct(args []cty.Value, _ int) (int, error) {
	combinations, bytesEach := 1.0, float64(valueBytes)
	for _, arg := range args {
		if !isSequence(arg.Type()) || arg.LengthInt() == 0 {
			return 0, nil
		}
		size, _ := measure(math.MaxInt, arg)
		combinations *= float64(arg.LengthInt())
		bytesEach += float64(size) / float64(arg.LengthInt())
	}
	return int(min(combinations*bytesEach, math.MaxInt/2)), nil
}

func estimateTranspose(args []cty.Value, argumentBytes int) (int, error) {
	size := argumentBytes
	for key, list := range args[0].Elements() {
		if !list.IsNull() {
			size += list.LengthInt() * (valueBytes + len(key.AsString()))
		}
	}
	return size, nil
}

// estimateYAMLEncode adds the indentation of each value, and of each line that a text may be broken into.
func estimateYAMLEncode(args []cty.Value, argumentBytes int) (int, error) {
	size := argumentBytes
	for path, v := range cty.DeepValues(args[0]) {
		lines := 1
		if v.Type() == cty.String && !v.IsNull() {
			lines += strings.Count(v.AsString(), "\n") + strings.Count(v.AsString(), " ")
		}
		size += 2 * len(path) * lines
	}
	return size, nil
}
