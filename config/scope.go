package config

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/words"
)

// The names under which a blueprint's shared values are found.
const (
	varRoot        = "var"
	localRoot      = "local"
	terrantulaRoot = "terrantula"
)

var sharedRoots = []string{varRoot, localRoot, terrantulaRoot}

// scope is what the blocks of a blueprint share. A variable or local that
// failed is unknown, and what uses it fails in silence.
type scope struct {
	evaluator *expr.Evaluator
	data      *dataFiles
	values    map[string]cty.Value // by root
	// incomplete means that a file could not be read, so a name that seems undeclared may not be.
	incomplete bool
	// sensitive has the variable's name for each text that came from outside the blueprint.
	sensitive    map[string]string
	directories map[string]*hcl.EvalContext
}

// newScope settles the variables and then the locals. It is not changed afterwards.
func newScope(ctx context.Context, files []*hclFile, options Options) (*scope, kinds.Findings) {
	evaluator := &expr.Evaluator{Fixed: sharedRoots}
	s := &scope{
		evaluator: evaluator, data: &dataFiles{evaluator: evaluator},
		values:   map[string]cty.Value{terrantulaRoot: cty.ObjectVal(map[string]cty.Value{"env": cty.StringVal(cmp.Or(options.Env, kinds.Default))})},
		sensitive: map[string]string{}, directories: map[string]*hcl.EvalContext{},
	}
	pure := evaluator.Functions()
	variables, locals := newVariables(s), newLocals(s)
	for _, file := range files {
		if directory := filepath.Dir(file.path); s.directories[directory] == nil {
			s.directories[directory] = &hcl.EvalContext{Variables: s.values, Functions: s.data.functions(directory)}
			maps.Copy(s.directories[directory].Functions, pure)
		}
		blocks, complete := file.definitions()
		s.incomplete = s.incomplete || !complete
		for _, block := range blocks {
			if block.Type == "variable" {
				variables.declare(ctx, block)
			} else {
				locals.declare(block)
			}
		}
	}
	variables.resolve(ctx, options)
	locals.resolve(ctx)
	findings := slices.Concat(variables.findings, locals.findings)
	findings.Sort()
	return s, findings
}

// contextFor returns what the expressions in a file can name.
func (s *scope) contextFor(path string) *hcl.EvalContext { return s.directories[filepath.Dir(path)] }

// withVariable returns a scope's names with one more, or one replaced.
func withVariable(base *hcl.EvalContext, root string, value cty.Value) *hcl.EvalContext {
	values := maps.Clone(base.Variables)
	values[root] = value
	return &hcl.EvalContext{Variables: values, Functions: base.Functions}
}

func (s *scope) nameChecker(names *hcl.EvalContext) nameChecker {
	return nameChecker{EvalContext: names, hint: " If text is meant, put it in quotes.", incomplete: s.incomplete}
}

// explain words the errors of an evaluation.
func (s *scope) explain(diagnostics hcl.Diagnostics) kinds.Findings {
	return fromDiagnostics(kinds.CodeExpression, diagnostics, maxExpressionErrors, s.reword)
}

// reword names the file that could not be decoded, and keeps variables' values out of what HCL quotes.
func (s *scope) reword(diagnostic *hcl.Diagnostic) string {
	detail := diagnostic.Detail + otherAttributes(diagnostic)
	if decodeErr, ok := errors.AsType[*expr.DecodeError](expr.Cause(diagnostic)); ok {
		if name, given := s.sensitive[decodeErr.Text]; given {
			return "The value of var." + name + " cannot be decoded."
		}
		if path := s.data.pathOf(decodeErr.Text); path != "" {
			detail = words.EndSentence(words.Quote(path) + " cannot be decoded: " + decodeErr.Error())
		}
	}
	return quotedText.ReplaceAllStringFunc(detail, func(quoted string) string {
		if text, err := strconv.Unquote(quoted); err == nil && s.sensitive[text] != "" {
			return "(from var." + s.sensitive[text] + ")"
		}
		return quoted
	})
}

// otherAttributes says what an object has in place of one that it lacks, as when a sheet's column is "Name" and not "name".
func otherAttributes(diagnostic *hcl.Diagnostic) string {
	const mostCompared = 200
	e, ok := diagnostic.Expression.(*hclsyntax.ScopeTraversalExpr)
	if !ok || diagnostic.Subject == nil {
		return ""
	}
	for i, step := range e.Traversal {
		if missing, ok := step.(hcl.TraverseAttr); ok && missing.SrcRange == *diagnostic.Subject {
			if object, _ := e.Traversal[:i].TraverseAbs(diagnostic.EvalContext); object.Type().IsObjectType() && len(object.Type().AttributeTypes()) <= mostCompared {
				return words.Choices(missing.Name, slices.Sorted(maps.Keys(object.Type().AttributeTypes())))
			}
		}
	}
	return ""
}

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
