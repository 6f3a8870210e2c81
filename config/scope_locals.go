package config

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// local is one argument of a locals block.
type local struct {
	*hclsyntax.Attribute
	dependencies []*local
	visited      int // how many of the dependencies have been visited
	onStack      bool
	value        cty.Value // NilVal until it is resolved, and unknown if that failed
}

func (l *local) isResolved() bool { return l.value.Type() != cty.NilType }

// locals gathers a blueprint's locals, and evaluates each after those that it uses.
type locals struct {
	scope    *scope
	inOrder  []*local
	byName   map[string]*local
	findings kinds.Findings
	// pastLimit stops the evaluation of the remaining locals, each of which might take as long to reach the same
	// limit.
	pastLimit bool
}

func newLocals(s *scope) *locals { return &locals{scope: s, byName: map[string]*local{}} }

func (ls *locals) report(findings ...kinds.Finding) { ls.findings = append(ls.findings, findings...) }

func (ls *locals) declare(block *hclsyntax.Block) {
	if len(block.Labels) > 0 {
		ls.report(wrongLabels(block, localsBlock).At(startOf(block.TypeRange)))
	}
	for _, nested := range block.Body.Blocks {
		ls.scope.incomplete = true
		ls.report(kinds.Errorf(kinds.CodeUnknownBlock, "Unknown block",
			"A locals block holds no blocks. Write it with an equals sign: %s = { ... }.",
			words.Clip(nested.Type, 80)).At(startOf(nested.TypeRange)))
	}
	for _, argument := range inSourceOrder(block.Body.Attributes) {
		name := value.Normalize(argument.Name)
		if earlier := ls.byName[name]; earlier != nil {
			ls.report(kinds.Errorf(kinds.CodeDuplicate, "Duplicate local",
				"The local %s is already set on %s. Remove or rename one.",
				quoteBrief(name), startOf(earlier.NameRange)).At(startOf(argument.NameRange)))
			continue
		}
		ls.byName[name] = &local{Attribute: argument}
		ls.inOrder = append(ls.inOrder, ls.byName[name])
	}
}

func (ls *locals) resolve(ctx context.Context) {
	values := make(map[string]cty.Value, len(ls.byName))
	for name := range ls.byName {
		values[name] = cty.True // only the names matter yet
	}
	ls.scope.values[localRoot] = cty.ObjectVal(values)
	for _, l := range ls.inOrder {
		ls.findDependencies(l)
	}
	for _, l := range ls.inOrder {
		ls.resolveFrom(ctx, l)
	}
	for name, l := range ls.byName {
		values[name] = l.value
	}
	ls.scope.values[localRoot] = cty.ObjectVal(values)
}

func (ls *locals) findDependencies(l *local) {
	problems, usable := ls.scope.nameChecker(ls.scope.contextFor(l.NameRange.Filename)).check(l.Expr)
	ls.report(problems...)
	if !usable {
		l.value = cty.DynamicVal
		return
	}
	for _, traversal := range hclsyntax.Variables(l.Expr) {
		if name, _ := memberName(traversal); traversal.RootName() == localRoot {
			l.dependencies = append(l.dependencies, ls.byName[name])
		}
	}
}

// resolveFrom evaluates a local after its dependencies, depth first. It uses an explicit stack instead of
// recursion, because a chain of locals may be as long as the file.
func (ls *locals) resolveFrom(ctx context.Context, start *local) {
	for path := []*local{start}; len(path) > 0; {
		l := path[len(path)-1]
		l.onStack = !l.isResolved() && l.visited < len(l.dependencies)
		if !l.onStack {
			path = path[:len(path)-1]
			if !l.isResolved() {
				l.value = ls.evaluate(ctx, l)
				ls.scope.envUses[value.Normalize(l.Name)] = ls.scope.envUseOf(l.Expr)
			}
			continue
		}
		next := l.dependencies[l.visited]
		l.visited++
		if next.isResolved() {
			continue
		}
		if next.onStack {
			ls.breakCycle(path[slices.Index(path, next):])
		} else {
			path = append(path, next)
		}
	}
}

// breakCycle reports a cycle, and marks its locals as failed so that the search can continue.
func (ls *locals) breakCycle(cycle []*local) {
	const shown = 20
	var names []string
	for i, l := range cycle {
		l.value = cty.DynamicVal
		if i < shown {
			names = append(names, "local."+l.Name)
		} else if i == shown {
			names = append(names, "...")
		}
	}
	ls.report(kinds.Errorf(kinds.CodeCycle, "Cycle in locals",
		"A local cannot depend on itself: %s -> %s. Remove one of these references.",
		strings.Join(names, " -> "), names[0]).At(startOf(cycle[0].NameRange)))
}

func (ls *locals) evaluate(ctx context.Context, l *local) cty.Value {
	used := make(map[string]cty.Value, len(l.dependencies))
	for _, other := range l.dependencies {
		if !other.value.IsKnown() {
			return cty.DynamicVal
		}
		used[other.Name] = other.value
	}
	if ls.pastLimit {
		return cty.DynamicVal
	}
	ctx, cancel := expr.WithTimeLimit(ctx)
	defer cancel()
	val, diagnostics := ls.scope.evaluator.Evaluate(ctx, l.Expr,
		withVariable(ls.scope.contextFor(l.NameRange.Filename), localRoot, cty.ObjectVal(used)))
	if diagnostics.HasErrors() {
		ls.fail(ls.scope.explain(diagnostics)...)
		return cty.DynamicVal
	}
	err := ls.scope.evaluator.Keep(val)
	if err == nil && !val.IsKnown() {
		err = expr.ErrUnknown
	}
	if err != nil {
		ls.fail(kinds.Errorf(codeOf(err, kinds.CodeExpression), "Invalid local", "%s",
			words.Sentence(err.Error())).At(startOf(l.NameRange)))
		return cty.DynamicVal
	}
	return val
}

func (ls *locals) fail(findings ...kinds.Finding) {
	ls.report(findings...)
	ls.pastLimit = ls.pastLimit || slices.ContainsFunc(findings, isLimit)
}
