package document

import (
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

var (
	knownTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!timestamp", "!!binary"}
	tagShapes = map[string]value.Shape{
		"!!int":   value.NumberShape,
		"!!float": value.NumberShape,
		"!!bool":  value.BoolShape,
		"!!null":  value.NullShape,
	}

	// Digits with a leading zero are text, since they are far more often a postcode or an account than a number.
	decimal   = regexp.MustCompile(`^[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$`)
	prefixed  = regexp.MustCompile(`^0(?:x[[:xdigit:]]+|o[0-7]+)$`)
	notFinite = regexp.MustCompile(`^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
)

// scalarValue converts a scalar. It ignores the parser's choice of type, which follows YAML 1.1 and rounds
// numbers.
func scalarValue(n *yaml.Node) (value.Value, *Error) {
	if n.Style == 0 {
		return plainValue(n.Value, positionOf(n))
	}
	shape, isTyped := tagShapes[n.Tag]
	if !isTyped {
		return value.Text(n.Value), nil
	}
	val, problem := plainValue(n.Value, positionOf(n))
	if problem == nil && val.Shape() != shape {
		problem = errorAt(positionOf(n), kinds.CodeSyntax,
			"the tag %s asks for %s, and this is %s", n.Tag, shape, val.Shape())
	}
	return val, problem
}

func plainValue(text string, at Position) (value.Value, *Error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return value.Value{}, nil
	case "true", "True", "TRUE":
		return value.Bool(true), nil
	case "false", "False", "FALSE":
		return value.Bool(false), nil
	}
	switch {
	case strings.IndexByte("0123456789+-.", text[0]) < 0:
		return value.Text(text), nil
	case decimal.MatchString(text):
	case prefixed.MatchString(text):
		if len(text) > value.MaxDigits {
			return value.Value{}, numberTooLarge(at)
		}
		integer, _ := new(big.Int).SetString(text, 0)
		text = integer.String()
	case notFinite.MatchString(text):
		return value.Value{}, errorAt(at, kinds.CodeInvalidField,
			"a number must be finite, not infinity or NaN. If this is text, quote it")
	default:
		return value.Text(text), nil
	}
	number, err := value.Number(text)
	if err != nil {
		return value.Value{}, numberTooLarge(at)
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

// UnquotedScalars returns the keys and values of a YAML text that have no quotes, tag or block indicator. It stops
// at the first document that does not parse.
func UnquotedScalars(text string) []string {
	var scalars []string
	var collect func(*yaml.Node)
	collect = func(n *yaml.Node) {
		if n.Kind == yaml.ScalarNode && n.Style == 0 {
			scalars = append(scalars, n.Value)
		}
		for _, child := range n.Content {
			collect(child)
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return scalars
		}
		collect(&root)
	}
}
