package expr

import (
	"errors"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
	"terrantula/config/prescan"
)

// Parse parses a lone expression, once it is known to be within the limits. A syntax error is an hcl.Diagnostics.
func Parse(text string) (hclsyntax.Expression, error) {
	if len(text) > kinds.MaxItemBytes {
		return nil, ErrItemTooLarge
	}
	if !utf8.ValidString(text) {
		return nil, errors.New("the expression is not valid UTF-8")
	}
	source, exceeded := prescan.Expression([]byte(text + "\n")) // a heredoc ends with a line break
	if exceeded != nil {
		return nil, exceeded.Err
	}
	e, diagnostics := hclsyntax.ParseExpression(source, "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	if len(source) <= len(text) {
		return nil, errors.New("the expression's brackets or quotes do not match")
	}
	return e, nil
}
