package document

import (
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"terrantula/config/kinds"
)

var (
	knownTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!timestamp", "!!binary"}
	tagShapes = map[string]kinds.Shape{"!!int": kinds.NumberShape, "!!float": kinds.NumberShape, "!!bool": kinds.BoolShape, "!!null": kinds.NullShape}

	// A leading zero makes text: it is a postcode or an account far more often than a number.
	decimal   = regexp.MustCompile(`^[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$`)
	prefixed  = regexp.MustCompile(`^0(?:x[[:xdigit:]]+|o[0-7]+)$`)
	notFinite = regexp.MustCompile(`^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
)

// scalarValue ignores the parser's own guess at a type, which follows YAML 1.1 and rounds numbers.
func scalarValue(n *yaml.Node) (kinds.Value, *Error) {
	if n.Style == 0 {
		return plainValue(n.Value, positionOf(n))
	}
	shape, isTyped := tagShapes[n.Tag]
	if !isTyped {
		return kinds.Text(n.Value), nil
	}
	value, problem := plainValue(n.Value, positionOf(n))
	if problem == nil && value.Shape() != shape {
		problem = errorAt(positionOf(n), kinds.CodeSyntax, "the tag %s asks for %s, and this is %s", n.Tag, shape, value.Shape())
	}
	return value, problem
}

func plainValue(text string, at Position) (kinds.Value, *Error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return kinds.Value{}, nil
	case "true", "True", "TRUE":
		return kinds.Bool(true), nil
	case "false", "False", "FALSE":
		return kinds.Bool(false), nil
	}
	switch {
	case strings.IndexByte("0123456789+-.", text[0]) < 0:
		return kinds.Text(text), nil
	case decimal.MatchString(text):
	case prefixed.MatchString(text):
		if len(text) > kinds.MaxDigits {
			return kinds.Value{}, numberTooLarge(at)
		}
		integer, _ := new(big.Int).SetString(text, 0)
		text = integer.String()
	case notFinite.MatchString(text):
		return kinds.Value{}, errorAt(at, kinds.CodeInvalidField, "a number must be finite, not infinity or NaN. If this is text, quote it")
	default:
		return kinds.Text(text), nil
	}
	number, err := kinds.Number(text)
	if err != nil {
		return kinds.Value{}, numberTooLarge(at)
	}
	return number, nil
}

func isInCurlyQuotes(n *yaml.Node) bool {
	first, _ := utf8.DecodeRuneInString(n.Value)
	if n.Style != 0 || first < utf8.RuneSelf {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(n.Value)
	return strings.ContainsRune(curlyQuotes, first) && strings.ContainsRune(curlyQuotes, last)
}
