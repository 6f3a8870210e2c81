package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/words"
)

// nameChecker checks the names that an expression uses. This is done before evaluation, so that a misspelling
// cannot hide inside try, or in a branch that is not taken.
type nameChecker struct {
	*hcl.EvalContext
	hint       string // ends the message for an unknown name that has no close match
	eachHint   string // says where "each" exists, if that is not in entity and relationship blocks
	incomplete bool   // some variables or locals may be missing from it
}

// check reports whether e can be evaluated. It can be unusable and yet have no problems, if it uses a variable or
// local whose own error has already been reported.
func (v nameChecker) check(e hclsyntax.Expression) (problems kinds.Findings, usable bool) {
	usable = true
	for _, traversal := range hclsyntax.Variables(e) {
		if v.isBroken(traversal) {
			usable = false
		} else if len(problems) < maxExpressionErrors {
			if problem, found := v.checkName(traversal); found {
				problems = append(problems, problem.At(startOf(traversal.SourceRange())))
			}
		}
	}
	_ = hclsyntax.VisitAll(e, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && len(problems) < maxExpressionErrors {
			if _, known := v.Functions[call.Name]; !known {
				problems = append(problems,
					kinds.Errorf(kinds.CodeExpression, "Unknown function", "There is no function %s.%s",
						quoteBrief(call.Name), words.DidYouMean(call.Name, slices.Collect(maps.Keys(v.Functions)))).
						At(startOf(call.NameRange)))
			}
		}
		return nil
	})
	return problems, usable && len(problems) == 0
}

// memberName returns x for var.x or var["x"].
func memberName(traversal hcl.Traversal) (string, bool) {
	if len(traversal) < 2 {
		return "", false
	}
	return expr.StepName(traversal[1])
}

func (v nameChecker) isBroken(traversal hcl.Traversal) bool {
	root := v.Variables[traversal.RootName()]
	name, isMember := memberName(traversal)
	if _, isDeclared := declaredHints[traversal.RootName()]; !isDeclared || !isMember || !root.Type().IsObjectType() {
		return false
	}
	if !root.Type().HasAttribute(name) {
		return v.incomplete
	}
	return !root.GetAttr(name).IsKnown()
}

// declaredHints says, for each root whose members a blueprint declares, how to declare one.
var declaredHints = map[string]string{
	varRoot: " Declare it in a variable block.", localRoot: " Set it in a locals block.",
}

func (v nameChecker) checkName(traversal hcl.Traversal) (problem kinds.Finding, found bool) {
	name := traversal.RootName()
	root, known := v.Variables[name]
	member, isMember := memberName(traversal)
	switch {
	case !known:
		return v.unknownRoot(name, len(traversal) == 1), true
	case !isMember && slices.Contains(sharedRoots, name):
		return kinds.Errorf(kinds.CodeExpression, "Incomplete name",
			"%q cannot be used whole, or with a computed key. Name one value, as in %[1]s.NAME.", name), true
	case isMember && root.Type().IsObjectType() && !root.Type().HasAttribute(member):
		return kinds.Errorf(kinds.CodeExpression, "Unknown name", "%q has no attribute %s.%s", name, quoteBrief(member),
			cmp.Or(words.Choices(member, slices.Sorted(maps.Keys(root.Type().AttributeTypes()))),
				declaredHints[name])), true
	}
	return kinds.Finding{}, false
}

func (v nameChecker) unknownRoot(name string, alone bool) kinds.Finding {
	if kinds.KindOfBlock(name) != 0 && !alone {
		return kinds.Errorf(kinds.CodeExpression, "Address used as a value",
			"An address that starts with %q names an item, and goes only in an argument that takes one. "+
				"It has no value to read: write the name as text, "+
				"or put a value that two items share in a local.", name)
	}
	hint := words.DidYouMean(name, slices.Concat(slices.Collect(maps.Keys(v.Variables)), topLevelNames))
	switch {
	case name == eachRoot:
		hint = cmp.Or(v.eachHint,
			" It exists only in the other arguments of an entity or relationship block that has for_each.")
	case name == "variable":
		hint = ` Did you mean "var"?`
	case name == "path" && !alone:
		hint = " A relative path already starts at the blueprint file's directory."
	case hint == "" || alone || name == "self": // which is no misspelling of "cell"
		hint = v.hint
	}
	return kinds.Errorf(kinds.CodeExpression, "Unknown name", "Nothing here is named %s.%s", quoteBrief(name), hint)
}
