package config

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
)

const (
	forEachArgument = "for_each"
	eachRoot        = "each"
	// instancesPerBatch is how many items a goroutine builds at a time.
	instancesPerBatch = 256
)

// forEachBlock is a block with for_each. Its items are built only after the items of all blocks have been counted
// and found to be within the limit.
type forEachBlock struct {
	block      *hclsyntax.Block
	source     []byte
	scope      *scope
	collection cty.Value
	position   int // the index at which its items go among the other items

	// These cache the work that is the same for every key.
	programs sync.Map // hclsyntax.Expression to *preparation
	results  sync.Map // resultsKey to hclsyntax.Expression
}

// compiledExpression is an expression whose names have been checked.
type compiledExpression struct {
	program  *expr.Program // nil if it cannot be evaluated
	problems kinds.Findings
}

type instance struct {
	key   string
	value cty.Value
}

// declareForEach checks a block with for_each and queues it for expansion. The body is first translated once with
// no key, so that a mistake in it is reported only once, and even if the collection is empty.
func (t *translator) declareForEach(block *hclsyntax.Block, out *contents) {
	r := &forEachBlock{block: block, source: t.source, scope: t.scope, position: len(out.items)}
	e := block.Body.Attributes[forEachArgument].Expr
	collection, ok := t.evaluateRaw(e)
	if ok {
		if err := t.checkCollection(collection); err != nil {
			t.fail(e.Range(),
				kinds.Errorf(codeOf(err, kinds.CodeExpression), "Invalid for_each", "%s", words.Sentence(err.Error())))
		}
	}
	checker := translator{ctx: t.ctx, source: t.source, scope: t.scope, texts: t.texts, forEach: r}
	checker.body(block, topLevel[block.Type])
	out.report(slices.Concat(t.problems, checker.problems)...)
	if ok && len(t.problems)+len(checker.problems) == 0 && !r.usesBroken() {
		r.collection = collection
		out.forEachBlocks = append(out.forEachBlocks, r)
	}
}

// usesBroken reports whether the block uses a variable or local whose error has already been reported.
func (r *forEachBlock) usesBroken() bool {
	for _, prepared := range r.programs.Range {
		if prepared.(*compiledExpression).program == nil {
			return true
		}
	}
	return false
}

func (t *translator) checkCollection(collection cty.Value) error {
	const wanted = "the value must be a map, or a set or list of text"
	switch ty := collection.Type(); {
	case !collection.IsKnown():
		return expr.ErrUnknown
	case collection.IsNull():
		return errors.New(wanted + ", not null. For no items, give it {}")
	case !collection.CanIterateElements():
		return fmt.Errorf("%s, not a %s. Put a single name in brackets", wanted, ty.FriendlyName())
	case ty.IsObjectType() || ty.IsMapType():
		return t.scope.evaluator.Keep(collection)
	}
	seen := map[string]bool{}
	for _, element := range collection.Elements() {
		switch {
		case element.IsNull() || !element.IsKnown():
			return errors.New(wanted + ", and this one holds null. Remove the nulls, for example with compact")
		case element.Type().IsPrimitiveType() && element.Type() != cty.String:
			return fmt.Errorf("%s, and this one holds a %s. Convert each with tostring", wanted,
				element.Type().FriendlyName())
		case element.Type() != cty.String:
			return errors.New(wanted + ". Give each element a key, as in { for row in local.rows : row.name => row }")
		case seen[element.AsString()]:
			where := ""
			if row, found := t.scope.evaluator.Sheets.RowIn(element); found {
				where = row.Sentence()
			}
			return fmt.Errorf("the list holds %s twice. Remove one, or use toset if repeats are expected.%s",
				quoteBrief(element.AsString()), where)
		}
		seen[element.AsString()] = true
	}
	return t.scope.evaluator.Keep(collection)
}

func (r *forEachBlock) instances() []instance {
	instances := make([]instance, 0, r.collection.LengthInt())
	ty := r.collection.Type()
	for key, val := range r.collection.Elements() {
		if !ty.IsObjectType() && !ty.IsMapType() {
			key = val
		}
		instances = append(instances, instance{key.AsString(), val})
	}
	return instances
}

func (i instance) each() cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(i.key), "value": i.value})
}

// prepare checks and compiles an expression on first use, and caches the result.
func (r *forEachBlock) prepare(e hclsyntax.Expression) *compiledExpression {
	prepared, known := r.programs.Load(e)
	if !known {
		names := withVariable(r.scope.contextFor(r.block.TypeRange.Filename), eachRoot,
			instance{value: cty.DynamicVal}.each())
		problems, usable := r.scope.nameChecker(names).check(e)
		fresh := &compiledExpression{problems: problems}
		if usable {
			fresh.program = r.scope.evaluator.Compile(e)
		}
		prepared, _ = r.programs.LoadOrStore(e, fresh)
	}
	return prepared.(*compiledExpression)
}

// expand builds the items, on all cores. If a limit is exceeded, or all items have the same error, it returns that
// finding instead of the items.
func (r *forEachBlock) expand(ctx context.Context) ([]kinds.Declaration, kinds.Findings) {
	ctx, cancel := expr.WithTimeLimit(ctx)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	instances := r.instances()
	items := make([]kinds.Declaration, len(instances))
	err := expr.Await(ctx, func() {
		lists.InParallel(ctx, (len(items)+instancesPerBatch-1)/instancesPerBatch, func(batch int) {
			texts := textCaches.Get().(*textCache)
			defer textCaches.Put(texts)
			end := min(len(items), (batch+1)*instancesPerBatch)
			for i := batch * instancesPerBatch; i < end && ctx.Err() == nil; i++ {
				items[i] = r.item(ctx, instances[i], texts)
				if slices.ContainsFunc(items[i].Problems, isLimit) {
					stop(items[i].Problems)
				}
			}
		})
	})
	if findings, ok := errors.AsType[kinds.Findings](err); ok {
		return nil, findings
	} else if err != nil {
		return nil, kinds.Findings{kinds.Errorf(kinds.CodeLimit, "Block exceeds a limit",
			"%s Do less for each item, or split the for_each.",
			words.Sentence(err.Error())).At(startOf(r.block.TypeRange))}
	}
	if shared, ok := sharedProblem(items); ok {
		shared.Detail += fmt.Sprintf(" All %d keys have an error here.", len(items))
		return nil, kinds.Findings{shared}
	}
	return items, nil
}

func (r *forEachBlock) item(ctx context.Context, of instance, texts *textCache) kinds.Declaration {
	names := r.scope.contextFor(r.block.TypeRange.Filename).NewChild()
	names.Variables = map[string]cty.Value{eachRoot: of.each()}
	t := translator{ctx: ctx, source: r.source, scope: r.scope, texts: texts, forEach: r, names: names}
	kind := kinds.KindOfBlock(r.block.Type)
	members := t.body(r.block, topLevel[r.block.Type])
	if kind == kinds.KindEntity && members.index("name") < 0 {
		members.set([]string{"name"}, value.Text(of.key))
	}
	item := t.item(kind, members, startOf(r.block.TypeRange))
	for i := range item.Problems {
		item.Problems[i].Detail += " The for_each key is " + quoteBrief(of.key) + "."
	}
	return item
}

// sharedProblem returns the first item's problem if every other has one at the same place.
func sharedProblem(items []kinds.Declaration) (kinds.Finding, bool) {
	if len(items) < 2 || len(items[0].Problems) == 0 {
		return kinds.Finding{}, false
	}
	first := items[0].Problems[0]
	isAlike := func(f kinds.Finding) bool {
		return f.Summary == first.Summary && f.Path == first.Path && *f.Range == *first.Range
	}
	return first, !slices.ContainsFunc(items, func(item kinds.Declaration) bool {
		return !slices.ContainsFunc(item.Problems, isAlike)
	})
}

// evaluateFor evaluates e for the translator's current key. In declareForEach's checking pass there is no key, so
// e is only checked.
func (r *forEachBlock) evaluateFor(
	t *translator, e hclsyntax.Expression,
) (val cty.Value, diagnostics hcl.Diagnostics, ok bool) {
	prepared := r.prepare(e)
	t.problems = append(t.problems, prepared.problems...)
	if prepared.program == nil || t.names == nil {
		return cty.NilVal, nil, false
	}
	val, diagnostics = prepared.program.Value(t.ctx, t.names)
	return val, diagnostics, true
}

// expand builds the items of all for_each blocks, and inserts them among the other items in file order.
func (c *contents) expand(ctx context.Context) {
	if len(c.forEachBlocks) == 0 {
		return
	}
	all := make([]kinds.Declaration, 0, c.count())
	next := 0
	for _, r := range c.forEachBlocks {
		items, findings := r.expand(ctx)
		all = append(all, c.items[next:r.position]...)
		all = append(all, items...)
		next = r.position
		c.report(findings...)
		if slices.ContainsFunc(findings, isLimit) {
			break // each remaining block might take just as long to reach the limit
		}
	}
	c.items = append(all, c.items[next:]...)
	c.forEachBlocks = nil
	c.expanded = true
}

// count returns how many items there will be.
func (c *contents) count() int {
	count := len(c.items)
	for _, r := range c.forEachBlocks {
		count += r.collection.LengthInt()
	}
	return count
}
