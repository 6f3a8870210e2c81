package config

import (
	"errors"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/prescan"
)

// parseExpression parses a lone expression, once it is known to be within the limits.
func parseExpression(text string) (hclsyntax.Expression, error) {
	if len(text) > kinds.MaxItemBytes {
		return nil, expr.ErrItemTooLarge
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
		return nil, fromDiagnostics(kinds.CodeSyntax, diagnostics, 1, hclDetail)
	}
	if len(source) <= len(text) {
		return nil, errors.New("the expression's brackets or quotes do not match")
	}
	return e, nil
}
