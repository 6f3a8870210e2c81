package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
)

// vocabulary is what an expression may name. It is checked before evaluation,
// so that try, or a branch that is not taken, cannot hide a misspelling.
type vocabulary struct {
	*hcl.EvalContext
	hint string // for a name that is close to none
}

func blueprintVocabulary(scope *hcl.EvalContext) vocabulary {
	return vocabulary{scope, " If text is meant, put it in quotes."}
}

func (v vocabulary) check(e hclsyntax.Expression) kinds.Findings {
	var problems kinds.Findings
	for _, traversal := range hclsyntax.Variables(e) {
		if problem, found := v.checkName(traversal); found && len(problems) < maxExpressionErrors {
			problems = append(problems, problem.At(startOf(traversal.SourceRange())))
		}
	}
	_ = hclsyntax.VisitAll(e, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && len(problems) < maxExpressionErrors {
			if _, known := v.Functions[call.Name]; !known {
				problems = append(problems, kinds.Errorf(kinds.CodeExpression, "Unknown function", "There is no function %s.%s",
					brief(call.Name), kinds.DidYouMean(call.Name, slices.Collect(maps.Keys(v.Functions)))).At(startOf(call.NameRange)))
			}
		}
		return nil
	})
	return problems
}

func (v vocabulary) checkName(traversal hcl.Traversal) (problem kinds.Finding, found bool) {
	name := traversal.RootName()
	root, known := v.Variables[name]
	switch {
	case !known && kinds.KindOfBlock(name) != 0 && len(traversal) > 1:
		return kinds.Errorf(kinds.CodeExpression, "Address used as a value",
			"An address that starts with %q names an item, and goes only in an argument that takes one. It has no value to read: "+
				"write the name as text, or put a value that two items share in a local.", name), true
	case !known:
		hint := kinds.DidYouMean(name, slices.Concat(slices.Collect(maps.Keys(v.Variables)), topLevelNames))
		if hint == "" || len(traversal) == 1 {
			hint = v.hint
		}
		return kinds.Errorf(kinds.CodeExpression, "Unknown name", "Nothing here is named %s.%s", brief(name), hint), true
	case len(traversal) > 1 && root.Type().IsObjectType():
		if step, ok := traversal[1].(hcl.TraverseAttr); ok && !root.Type().HasAttribute(step.Name) {
			return kinds.Errorf(kinds.CodeExpression, "Unknown name", "%q has no attribute %s.%s", name, brief(step.Name),
				kinds.Choices(step.Name, slices.Sorted(maps.Keys(root.Type().AttributeTypes())))), true
		}
	}
	return kinds.Finding{}, false
}
