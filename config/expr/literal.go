package expr

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
)

// LiteralText returns the text of a string that has no template in it.
func LiteralText(e hclsyntax.Expression) (string, bool) {
	if template, ok := e.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		e = template.Parts[0]
	}
	if literal, ok := e.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
		return literal.Val.AsString(), true
	}
	return "", false
}

// LiteralKey returns an object's key if it is a bare word or plain quoted text.
func LiteralKey(e hclsyntax.Expression) (string, bool) {
	key, ok := e.(*hclsyntax.ObjectConsKeyExpr)
	if !ok || key.ForceNonLiteral {
		return "", false
	}
	if text, ok := LiteralText(key.Wrapped); ok {
		return text, true
	}
	word := hcl.ExprAsKeyword(key.Wrapped)
	return value.Normalize(word), word != ""
}
