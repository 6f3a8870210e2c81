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
	// dataGrowth is how many bytes the memory limit grows by for each byte of a data file. It is enough to decode
	// the file and regroup its rows.
	dataGrowth = 16
	// keptExpressions is the limit for all retained values, as a multiple of the limit for one expression.
	keptExpressions = 4
)

var (
	errTooSlow     = errors.New("the limit for evaluating one block is 30 s")
	errTooMuchKept = errors.New(
		"the limit for all the values of a blueprint is 512 MiB, plus 64 times the size of its data files")
)

// Evaluator evaluates the expressions of one blueprint. Its memory limit grows with the data files that are read,
// so that a large spreadsheet fits but a few lines of HCL cannot fill the memory. The zero value is ready to use,
// and is safe for concurrent use.
type Evaluator struct {
	// Fixed lists the names that have the same value in every evaluation of an expression.
	Fixed []string
	// NullStops makes any use of null but a comparison end the evaluation with ErrNull, and a missing key null.
	NullStops bool
	// Sheets, if it is set, records what csvdecode reads.
	Sheets *Sheets

	dataBytes, keptBytes atomic.Int64
}

// AddDataBytes raises the memory limit to allow for decoding a data file of the given size.
func (v *Evaluator) AddDataBytes(fileBytes int) { v.dataBytes.Add(int64(fileBytes)) }

// limit is the size of the values that one expression, or one call, may hold.
func (v *Evaluator) limit() int { return maxBytes + dataGrowth*int(v.dataBytes.Load()) }

// Keep counts a value that outlives its expression toward the memory limit. It returns an error if a limit is
// exceeded.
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

// Await runs work in a goroutine and waits for it. If ctx ends first, Await returns the cause at once. A function
// call cannot be interrupted, so after an error work may still be running.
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
func (v *Evaluator) Evaluate(
	ctx context.Context, e hclsyntax.Expression, scope *hcl.EvalContext,
) (cty.Value, hcl.Diagnostics) {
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

// Value evaluates the program. It notices that ctx has ended only between function calls; see Await.
func (p *Program) Value(ctx context.Context, scope *hcl.EvalContext) (val cty.Value, diagnostics hcl.Diagnostics) {
	defer func() {
		if cause := recover(); cause != nil { // cty panics at values that it does not expect
			val = cty.DynamicVal
			diagnostics = failure(p.root, fmt.Errorf("the expression cannot be evaluated: %v", cause))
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

// Guard wraps e so that each evaluation of it has its own limits on time and memory. The result is safe for
// concurrent use.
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
	return hcl.Diagnostics{{
		Severity: hcl.DiagError,
		Summary:  summary,
		Detail:   words.Sentence(err.Error()),
		Subject:  e.Range().Ptr(),
		Extra:    err,
	}}
}
