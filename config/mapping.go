package config

import (
	"errors"
	"maps"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/prescan"
)

// MappingFunctions returns the functions that a mapping may call, but for
// nonsensitive. They keep cty's marks. The map is the caller's to add to.
func MappingFunctions() map[string]function.Function { return maps.Clone(expr.Functions()) }

// ParseMapping parses one stored expression of a drift source, and checks its
// size and the names that it uses. Each evaluation of the result has the limits
// of a block, and many may run at once.
func ParseMapping(text string) (hclsyntax.Expression, error) {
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
		return nil, fromDiagnostics(kinds.CodeSyntax, diagnostics, 1)
	}
	if len(source) <= len(text) {
		return nil, errors.New("the expression's brackets or quotes do not match")
	}
	if problems := mappingVocabulary().check(e); len(problems) > 0 {
		return nil, problems
	}
	return expr.Guard(e), nil
}

// mappingVocabulary has only the names: the values are the drift scan's to give.
var mappingVocabulary = sync.OnceValue(func() vocabulary {
	resource := map[string]cty.Value{}
	for _, name := range []string{"address", "module", "type", "name", "key", "source"} {
		resource[name] = cty.DynamicVal
	}
	scope := &hcl.EvalContext{
		Variables: map[string]cty.Value{"self": cty.DynamicVal, "resource": cty.ObjectVal(resource)},
		Functions: MappingFunctions(),
	}
	scope.Functions["nonsensitive"] = function.Function{}
	return vocabulary{scope, ` A mapping reads a resource's attributes from "self", as in self.id, and its address from "resource".`}
})

// mappingSource returns a mapping's expression as text, the same on every platform.
func (t *translator) mappingSource(e hclsyntax.Expression) (kinds.Value, bool) {
	problems := mappingVocabulary().check(e)
	t.problems = append(t.problems, problems...)
	return kinds.Text(strings.ReplaceAll(string(e.Range().SliceBytes(t.source)), "\r\n", "\n")), len(problems) == 0
}
