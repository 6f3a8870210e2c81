package config

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/expr"
	"terrantula/config/kinds"
)

// parseExpression parses a lone expression. A syntax error is a kinds.Findings.
func parseExpression(text string) (hclsyntax.Expression, error) {
	e, err := expr.Parse(text)
	if diagnostics, isSyntax := errors.AsType[hcl.Diagnostics](err); isSyntax {
		return nil, fromDiagnostics(kinds.CodeSyntax, diagnostics, 1, hclDetail)
	}
	return e, err
}
