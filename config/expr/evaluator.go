package expr

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
	"terrantula/config/words"
)

const (
	timeLimit = 30 * time.Second
	// dataGrowth is the room that a byte of data gets: enough to decode a file and regroup its rows.
	dataGrowth = 16
	// keptExpressions is how many of the largest expressions' values may be kept at once.
	keptExpressions = 4
)

var (
	errTooSlow     = errors.New("the limit for evaluating one block is 30 s")
	errTooMuchKept = errors.New("the limit for all the values of a blueprint is 512 MiB, plus 64 times the size of its data files")
)

// Evaluator evaluates the expressions of one blueprint. Their room grows with
// the data that is read, so that a large spreadsheet fits and yet a few lines
// cannot fill the memory. The zero value is ready, for many goroutines at once.
type Evaluator struct {
	// Fixed lists the names that have the same value in every evaluation of an expression.
	Fixed []string

	dataBytes, keptBytes atomic.Int64
}

// AddDataBytes makes room for what can be decoded from a data file.
func (v *Evaluator) AddDataBytes(fileBytes int) { v.dataBytes.Add(int64(fileBytes)) }

// limit is the size of the values that one expression, or one call, may hold.
func (v *Evaluator) limit() int { return maxBytes + dataGrowth*int(v.dataBytes.Load()) }

// Keep accounts for a value that outlives its expression, or says which limit it exceeds.
func (v *Evaluator) Keep(val cty.Value) error {
	size, err := measure(v.limit(), val)
	if err != nil {
		return err
	}
	return v.keep(size)
}

// KeepItem is Keep for an item's wire form.
func (v *Evaluator) KeepItem(wire value.Value) error { return v.keep(measureValue(wire)) }

func (v *Evaluator) keep(size int) error {
	if v.keptBytes.Add(int64(size)) > keptExpressions*int64(v.limit()) {
		return errTooMuchKept
	}
	return nil
}

// WithTimeLimit returns a context that ends when one block's time is up.
func WithTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeLimit, errTooSlow)
}

// Await runs work, and returns early with the cause if ctx ends. A call cannot be
// interrupted, only left behind, so after an error work may still be running.
func Await(ctx context.Context, work func()) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Evaluate returns the value of e, within the limit on memory and until ctx ends.
func (v *Evaluator) Evaluate(ctx context.Context, e hclsyntax.Expression, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	program := v.compile(e, false)
	if !program.metered {
		return program.Value(ctx, scope)
	}
	var val cty.Value
	var diagnostics hcl.Diagnostics
	if err := Await(ctx, func() { val, diagnostics = program.Value(ctx, scope) }); err != nil {
		return cty.DynamicVal, failure(e, err)
	}
	return val, diagnostics
}

// Program is an expression that is ready to be evaluated many times, and by many goroutines at once.
type Program struct {
	evaluator *Evaluator
	root      hclsyntax.Expression
	metered   bool // it builds values, and so needs a budget
}

// Compile prepares e. The parts that use only the fixed names will be evaluated once.
func (v *Evaluator) Compile(e hclsyntax.Expression) *Program { return v.compile(e, true) }

func (v *Evaluator) compile(e hclsyntax.Expression, repeated bool) *Program {
	program := &Program{evaluator: v}
	program.root = compiler{program: program, fixed: v.Fixed, repeated: repeated}.rewrite(e)
	return program
}

// Value evaluates the program. It notices the end of ctx only between calls: see Await.
func (p *Program) Value(ctx context.Context, scope *hcl.EvalContext) (val cty.Value, diagnostics hcl.Diagnostics) {
	defer func() {
		if cause := recover(); cause != nil { // cty panics at values that it does not expect
			val, diagnostics = cty.DynamicVal, failure(p.root, fmt.Errorf("the expression cannot be evaluated: %v", cause))
		}
	}()
	if !p.metered {
		return p.root.Value(scope)
	}
	usage := &budget{ctx: ctx, evaluator: p.evaluator}
	val, diagnostics = p.root.Value(usage.attach(scope))
	if diagnostic, ok := errors.AsType[*hcl.Diagnostic](usage.exceeded); ok {
		return cty.DynamicVal, hcl.Diagnostics{diagnostic}
	} else if usage.exceeded != nil {
		return cty.DynamicVal, failure(p.root, usage.exceeded)
	}
	return val, diagnostics
}

// Guard returns e such that each evaluation of it has limits of its own. The
// result may be evaluated by many goroutines at once.
func Guard(e hclsyntax.Expression) hclsyntax.Expression {
	program := new(Evaluator).Compile(e)
	if !program.metered {
		return e
	}
	return &guarded{wrapNode(e), program}
}

type guarded struct {
	hclsyntax.ParenthesesExpr
	program *Program
}

func (g *guarded) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ctx, cancel := WithTimeLimit(context.Background())
	defer cancel()
	return g.program.Value(ctx, scope)
}

// Cause returns the error behind a diagnostic, or nil.
func Cause(diagnostic *hcl.Diagnostic) error {
	if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diagnostic); ok {
		return call.FunctionCallError()
	}
	err, _ := diagnostic.Extra.(error)
	return err
}

func failure(e hclsyntax.Expression, err error) hcl.Diagnostics {
	summary := "Invalid expression"
	if IsLimit(err) {
		summary = "Expression exceeds a limit"
	}
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: words.Sentence(err.Error()), Subject: e.Range().Ptr(), Extra: err}}
}
