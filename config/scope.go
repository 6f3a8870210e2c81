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

// scope holds the values that the blocks of a blueprint share. A variable or local that failed has an unknown
// value, and expressions that use it fail without a further error.
type scope struct {
	evaluator *expr.Evaluator
	data      *dataFiles
	values    map[string]cty.Value // by root
	// incomplete means that a file could not be read, so a name that seems undeclared may not be.
	incomplete bool
	// sensitive maps each string that was supplied from outside the blueprint to the name of its variable. Error
	// messages show the name instead of the string.
	sensitive   map[string]string
	directories map[string]*hcl.EvalContext
	envUses     map[string]envUse // by local
}

// newScope resolves the variables and then the locals. The scope is not changed afterwards.
func newScope(ctx context.Context, files []*hclFile, options Options) (*scope, kinds.Findings) {
	evaluator := &expr.Evaluator{Fixed: sharedRoots}
	data := &dataFiles{evaluator: evaluator, unsaved: options.unsavedData}
	evaluator.Sheets = &expr.Sheets{PathOf: data.pathOf}
	s := &scope{
		evaluator: evaluator, data: data, envUses: map[string]envUse{},
		values: map[string]cty.Value{
			terrantulaRoot: cty.ObjectVal(map[string]cty.Value{
				"env": cty.StringVal(cmp.Or(options.Env, kinds.Default)),
			}),
		},
		sensitive: map[string]string{}, directories: map[string]*hcl.EvalContext{},
	}
	pure := evaluator.Functions()
	variables := newVariables(s)
	locals := newLocals(s)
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

// contextFor returns the names and functions that are available to the expressions in a file.
func (s *scope) contextFor(path string) *hcl.EvalContext { return s.directories[filepath.Dir(path)] }

// withVariable returns a copy of base in which root has the given value.
func withVariable(base *hcl.EvalContext, root string, value cty.Value) *hcl.EvalContext {
	values := maps.Clone(base.Variables)
	values[root] = value
	return &hcl.EvalContext{Variables: values, Functions: base.Functions}
}

func (s *scope) nameChecker(names *hcl.EvalContext) nameChecker {
	return nameChecker{EvalContext: names, hint: " If text is meant, put it in quotes.", incomplete: s.incomplete}
}

// explain turns the errors of an evaluation into findings.
func (s *scope) explain(diagnostics hcl.Diagnostics) kinds.Findings {
	return fromDiagnostics(kinds.CodeExpression, diagnostics, maxExpressionErrors, s.reword)
}

// reword returns the detail for a diagnostic. It names the file that could not be decoded, and removes the values
// of variables from the text that HCL quotes.
func (s *scope) reword(diagnostic *hcl.Diagnostic) string {
	detail := diagnostic.Detail + otherAttributes(diagnostic) + s.rowInLoop(diagnostic)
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

// otherAttributes suggests an object's attributes when an expression uses one that it lacks, as when a CSV column
// is "Name" and not "name".
func otherAttributes(diagnostic *hcl.Diagnostic) string {
	const mostCompared = 200
	e, ok := diagnostic.Expression.(*hclsyntax.ScopeTraversalExpr)
	if !ok || diagnostic.Subject == nil {
		return ""
	}
	for i, step := range e.Traversal {
		if missing, ok := step.(hcl.TraverseAttr); ok && missing.SrcRange == *diagnostic.Subject {
			object, _ := e.Traversal[:i].TraverseAbs(diagnostic.EvalContext)
			if object.Type().IsObjectType() && len(object.Type().AttributeTypes()) <= mostCompared {
				return words.Choices(missing.Name, slices.Sorted(maps.Keys(object.Type().AttributeTypes())))
			}
		}
	}
	return ""
}

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
