// Package query compiles HCL expressions over an entity and its neighbours, for rules and queries. It checks
// them against the schema and says what they read. It knows no catalog: the planner supplies the entities.
package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
)

// Scope is what the names in an expression refer to.
type Scope struct {
	EntityTypes       []*kinds.EntityType
	RelationshipTypes []*kinds.RelationshipType
	Self              string      // the entity's type, or "" if it may have any
	Env               string      // the value of terrantula.env
	Bindings          value.Value // the values of "var" and "local"
	// Shorthand lets "self." and "self.properties." be left out. There are then no bindings.
	Shorthand bool
}

func (s *Scope) typesNamed(name string) []*kinds.EntityType {
	return lists.Filter(s.EntityTypes, func(t *kinds.EntityType) bool { return name == "" || t.Name == name })
}

// Error is a mistake in an expression, in whole sentences.
type Error struct {
	Detail string
	// IsUndeclared is set if the expression names a relationship type that the scope lacks altogether.
	IsUndeclared bool
}

func (e *Error) Error() string { return e.Detail }

func mistake(format string, args ...any) *Error { return &Error{Detail: fmt.Sprintf(format, args...)} }

// Expression is ready to be evaluated for many entities.
type Expression struct {
	Text  string
	Reads *Reads
	// Bindings has those of the scope's bindings that the expression uses.
	Bindings value.Value

	program *expr.Program
	shared  *hcl.EvalContext
	short   []string
}

// Compile parses an expression and checks its names. The error is an *Error.
func (s *Scope) Compile(text string) (*Expression, error) {
	syntax, err := parse(text)
	if err != nil {
		return nil, err
	}
	a := &analyzer{
		scope: s, self: &Reads{Types: s.typesNamed(s.Self)},
		names: map[string]shape{}, elements: map[*hclsyntax.AnonSymbolExpr]shape{},
	}
	a.use(a.visit(syntax))
	if a.err != nil {
		return nil, a.err
	}
	shared := map[string]cty.Value{terrantulaRoot: cty.ObjectVal(map[string]cty.Value{"env": cty.StringVal(s.Env)})}
	evaluator := &expr.Evaluator{Fixed: []string{terrantulaRoot}, NullStops: true}
	for root, bound := range a.bindings.Members() {
		shared[root] = expr.ToCty(bound)
		evaluator.Fixed = append(evaluator.Fixed, root)
	}
	return &Expression{
		Text: text, Reads: a.self, Bindings: a.bindings, short: a.short, program: evaluator.Compile(syntax),
		shared: &hcl.EvalContext{Variables: shared, Functions: expr.Functions()},
	}, nil
}

func parse(text string) (hclsyntax.Expression, error) {
	syntax, err := expr.Parse(text)
	diagnostics, isSyntax := errors.AsType[hcl.Diagnostics](err)
	switch {
	case err == nil:
		return syntax, nil
	case !isSyntax:
		return nil, mistake("%s", words.Sentence(err.Error()))
	case diagnostics[0].Subject != nil && strings.HasPrefix(text[min(diagnostics[0].Subject.Start.Byte, len(text)):], "="):
		return nil, mistake(`A single "=" compares nothing. Write "==".`)
	}
	return nil, describe(diagnostics[0])
}

func describe(diagnostic *hcl.Diagnostic) *Error {
	return mistake("%s", words.Visible(strings.Join(strings.Fields(words.Clip(diagnostic.Detail, 500)), " ")))
}

// Split returns the expressions of a list that is separated by commas, each as it is written.
func Split(text string) ([]string, error) {
	bracketed := "[" + text + "\n]"
	syntax, err := parse(bracketed)
	if err != nil {
		return nil, err
	}
	list, isList := syntax.(*hclsyntax.TupleConsExpr)
	if !isList || len(list.Exprs) == 0 {
		return nil, mistake("Give one or more expressions, separated by commas.")
	}
	var texts []string
	for _, element := range list.Exprs {
		written := string(element.Range().SliceBytes([]byte(bracketed)))
		if slices.Contains(texts, written) {
			return nil, mistake("%s is given twice. Remove one.", words.Visible(words.Clip(written, 80)))
		}
		texts = append(texts, written)
	}
	return texts, nil
}

// ErrNull says that an expression has no result for an entity, because it used a null.
var ErrNull = expr.ErrNull

// Value evaluates the expression for one entity, which must have what Reads lists. The error is ErrNull, the cause of
// ctx, or an *Error.
func (e *Expression) Value(ctx context.Context, self cty.Value) (value.Value, error) {
	scope := e.shared.NewChild()
	scope.Variables = map[string]cty.Value{selfRoot: self}
	for _, name := range e.short {
		if slices.Contains(allFields, name) {
			scope.Variables[name] = attribute(self, name)
		} else {
			scope.Variables[name] = attribute(attribute(self, Properties), value.Normalize(name))
		}
	}
	result, diagnostics := e.program.Value(ctx, scope)
	if ctx.Err() != nil {
		return value.Value{}, context.Cause(ctx)
	}
	for _, diagnostic := range diagnostics {
		if !errors.Is(expr.Cause(diagnostic), ErrNull) {
			return value.Value{}, describe(diagnostic)
		}
	}
	if diagnostics.HasErrors() {
		return value.Value{}, ErrNull
	}
	converted, err := expr.FromCty(result, value.MaxDepth)
	switch {
	case errors.Is(err, expr.ErrUnknown): // what cty makes of some nulls, as in a list that is given to a function
		return value.Value{}, ErrNull
	case err != nil:
		return value.Value{}, mistake("%s", words.Sentence(err.Error()))
	}
	return converted, nil
}

func attribute(object cty.Value, name string) cty.Value {
	if object.Type().IsObjectType() && object.Type().HasAttribute(name) {
		return object.GetAttr(name)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// Outcome is the result of a condition for one entity. Its errors are those of Value.
type Outcome struct {
	Holds bool
	Err   error
}

// Test evaluates the expression as a condition for each entity, on all cores.
func (e *Expression) Test(ctx context.Context, selves []cty.Value) []Outcome {
	const chunk = 64
	outcomes := make([]Outcome, len(selves))
	// Every entity gets an outcome: once ctx has ended, that is its cause.
	lists.InParallel(context.WithoutCancel(ctx), (len(selves)+chunk-1)/chunk, func(n int) {
		for i := n * chunk; i < min((n+1)*chunk, len(selves)); i++ {
			outcomes[i].Holds, outcomes[i].Err = e.holds(ctx, selves[i])
		}
	})
	return outcomes
}

func (e *Expression) holds(ctx context.Context, self cty.Value) (bool, error) {
	result, err := e.Value(ctx, self)
	switch {
	case err != nil:
		return false, err
	case result.IsNull():
		return false, ErrNull
	case result.Shape() != value.BoolShape:
		return false, mistake("A condition must be true or false, and this one gives %s.", value.Brief(result))
	}
	return result.IsTrue(), nil
}
