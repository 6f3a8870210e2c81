package mapping

import (
	"fmt"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"terrantula/config"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/tfstate"
)

// expression is one expression of a map.
type expression struct {
	text   string
	steps  []string // the path to it in the source's declaration
	syntax hclsyntax.Expression

	// What it reads is noted so that nothing else has to be decoded.
	roots         map[string]bool
	self, outputs attributeUse
	usesLocation  bool // state.location or state.matches
}

// attributeUse says how an expression reads an instance's attributes.
type attributeUse struct {
	paths [][]string // each starts with an attribute's name, or is empty for all of them
	all   bool
	// path is set if the whole expression is a path such as self.tags.Region.
	// Most are, and following one directly is much faster than evaluating it with cty.
	path []value.Value
}

func (u *attributeUse) isUsed() bool { return len(u.paths) > 0 }

func (u *attributeUse) add(path []value.Value, isWholeExpression bool) {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = step.Scalar()
	}
	u.paths = append(u.paths, steps)
	u.all = u.all || len(path) == 0
	if isWholeExpression {
		u.path = path
	}
}

// result is the value of an expression.
type result struct {
	value value.Value
	marks *tfstate.Marks
}

// isSensitive reports whether any part of the value is sensitive.
func (r result) isSensitive() bool { return r.marks != nil }

func compileExpression(text string, steps []string) (*expression, error) {
	syntax, err := config.ParseMapping(text)
	if err != nil {
		return nil, &mappingError{steps, fmt.Sprintf("the expression %s is invalid: %s", brief(text), err)}
	}
	e := &expression{text: text, steps: steps, syntax: syntax, roots: map[string]bool{}}
	_, isTraversal := syntax.(*hclsyntax.ScopeTraversalExpr)
	for _, traversal := range syntax.Variables() {
		root, path := traversal.RootName(), pathOf(traversal)
		isWholeExpression := isTraversal && len(path) == len(traversal)-1
		e.roots[root] = true
		switch {
		case root == "self":
			e.self.add(path, isWholeExpression)
		case root == "state" && len(path) == 0:
			e.outputs.add(nil, false)
			e.usesLocation = true
		case root == "state" && path[0].Scalar() == "outputs":
			e.outputs.add(path[1:], isWholeExpression)
		case root == "state":
			e.usesLocation = true
		}
	}
	return e, nil
}

func brief(text string) string { return words.Clip(words.Visible(text), 80) }

// pathOf returns the steps of a traversal after its root, as far as they are plain values.
func pathOf(traversal hcl.Traversal) []value.Value {
	var path []value.Value
	for _, step := range traversal[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			path = append(path, value.Text(step.Name))
		case hcl.TraverseIndex:
			key, err := config.FromCty(step.Key)
			if err != nil {
				return path
			}
			path = append(path, key)
		}
	}
	return path
}

func (e *expression) evaluate(in *instance) (result, error) {
	if r, found := in.follow(e.self.path); found {
		return r, nil
	}
	if r, found := in.state.outputs.follow(e.outputs.path); found {
		return r, nil
	}
	marked, err := e.evaluateMarked(in)
	if err != nil {
		return result{}, err
	}
	unmarked, marks := marked.UnmarkDeepWithPaths()
	if in.Planned().After && !unmarked.IsWhollyKnown() {
		return result{marks: marksAt(marks)}, errUnknown
	}
	converted, err := config.FromCty(unmarked)
	if err != nil {
		return result{}, e.fail(in, "the result is infinite, or too large to keep")
	}
	return result{converted, marksAt(marks)}, nil
}

// evaluateMarked returns the value with its sensitive parts marked.
func (e *expression) evaluateMarked(in *instance) (cty.Value, error) {
	variables, err := in.variablesFor(e)
	if err != nil {
		return cty.NilVal, err
	}
	marked, diagnostics := e.syntax.Value(&hcl.EvalContext{Variables: variables, Functions: functions()})
	if diagnostics.HasErrors() {
		// Only the summary is shown, because HCL's details quote values, even marked ones.
		return cty.NilVal, e.fail(in, diagnostics[0].Summary+"; if only some instances have a value, use try(..., null)")
	}
	return marked, nil
}

func (e *expression) fail(in *instance, reason string) error {
	return &mappingError{e.steps, fmt.Sprintf("the expression %s fails for %s: %s", brief(e.text), in.describe(), reason)}
}

var functions = sync.OnceValue(func() map[string]function.Function {
	all := config.MappingFunctions()
	all["nonsensitive"] = function.New(&function.Spec{
		Params: []function.Parameter{{
			Name: "value", Type: cty.DynamicPseudoType, AllowMarked: true, AllowNull: true, AllowDynamicType: true,
		}},
		Type: func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			unmarked, _ := args[0].UnmarkDeep()
			return unmarked, nil
		},
	})
	return all
})
