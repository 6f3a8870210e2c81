package config

import (
	"context"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"terrantula/config/edit"
	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
)

// Values do not record where they came from, since every load would pay for that. Write-back finds it out by
// following an item's expression backwards, through whatever only selects or regroups values: locals, indexes, loops,
// conditions and functions such as merge. Keys and conditions on the way are evaluated as usual. The trail ends at a
// call that decodes a file, or else at something that computes a value, which has no origin. A wrong answer does no
// harm, because every edit is checked by loading the blueprint again.

// maxTraceDepth keeps a very long chain of locals from overflowing the stack.
const maxTraceDepth = 10_000

// dataSource is a data file, and how the blueprint reads it.
type dataSource struct {
	path     string // absolute, with links resolved
	encoding string // as named in the call of file
	edit.Options
}

// origin says where a value comes from. It is nil if no part of the value is from a data file.
type origin struct {
	// If source is set, the whole value is what the file has at the pointer.
	source  *dataSource
	pointer string
	// Otherwise the blueprint has put it together, and part gives the origin of a member or element.
	part func(step string) *origin
}

func (o *origin) at(step string) *origin {
	switch {
	case o == nil:
		return nil
	case o.source != nil:
		return &origin{source: o.source, pointer: o.pointer + value.Pointer(step)}
	}
	return o.part(step)
}

func originOfObject(members map[string]*origin) *origin {
	return &origin{part: func(key string) *origin { return members[key] }}
}

func originOfList(elements []*origin) *origin {
	return &origin{part: func(step string) *origin {
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(elements) {
			return elements[i]
		}
		return nil
	}}
}

// boundNames are the names that an expression can use.
type boundNames struct {
	values *hcl.EvalContext
	// The innermost name that for_each or a loop has bound, if any.
	name   string
	origin *origin
	outer  *boundNames
}

func (b *boundNames) with(name string, val cty.Value, from *origin) *boundNames {
	values := b.values.NewChild()
	values.Variables = map[string]cty.Value{name: val}
	return &boundNames{values, name, from, b}
}

// tracer finds the origins of the values in one blueprint.
type tracer struct {
	ctx    context.Context
	scope  *scope
	files  map[string]*hclFile
	locals map[string]hclsyntax.Expression
	depth  int

	// These keep the work for many items of one block from being repeated.
	blocks    map[kinds.Range]*tracedBlock
	programs  map[hclsyntax.Expression]*expr.Program
	varies    map[hclsyntax.Expression]bool // it uses each, or a loop's variable
	constants map[hclsyntax.Expression]*origin
}

// tracedBlock is a parsed block with, for each of its items, the value of each and its origin.
type tracedBlock struct {
	*hclsyntax.Block
	instances []instance
	origins   []*origin
}

func newTracer(ctx context.Context, options Options) *tracer {
	t := &tracer{
		ctx: ctx, files: map[string]*hclFile{}, locals: map[string]hclsyntax.Expression{},
		blocks: map[kinds.Range]*tracedBlock{}, programs: map[hclsyntax.Expression]*expr.Program{},
		varies: map[hclsyntax.Expression]bool{}, constants: map[hclsyntax.Expression]*origin{},
	}
	inputs, _ := findInputs(options.Paths) // the caller has loaded the blueprint, and reported its findings
	var files []*hclFile
	for _, in := range inputs {
		if formatOf(in.path) != "" {
			continue
		}
		file := openHCL(in)
		files, t.files[in.path] = append(files, file), file
		blocks, _ := file.definitions()
		for _, block := range blocks {
			for name, attribute := range block.Body.Attributes {
				if block.Type == "locals" {
					t.locals[value.Normalize(name)] = attribute.Expr
				}
			}
		}
	}
	t.scope, _ = newScope(ctx, files, options)
	return t
}

// originOf returns the origin of the value that a target declares now.
func (t *tracer) originOf(of target) *origin {
	block := t.block(of.item)
	if block == nil {
		return nil
	}
	names := t.sharedNames(block.TypeRange)
	if of.instance < len(block.instances) {
		each := originOfObject(map[string]*origin{"value": block.origins[of.instance]})
		names = names.with(eachRoot, block.instances[of.instance].each(), each)
	}
	steps := of.steps()
	written := new(locator).locate(block.Block, steps[:1]).value
	if written == nil {
		return nil
	}
	found := t.trace(written, names)
	for _, step := range steps[1:] {
		found = found.at(step)
	}
	return found
}

func (t *tracer) sharedNames(at hcl.Range) *boundNames {
	return &boundNames{values: t.scope.contextFor(at.Filename)}
}

func (t *tracer) block(at kinds.Range) *tracedBlock {
	if known, seen := t.blocks[at]; seen || t.files[at.File] == nil {
		return known
	}
	parsed := t.files[at.File].blockAt(at)
	if parsed == nil {
		return nil
	}
	block := &tracedBlock{Block: parsed}
	t.blocks[at] = block
	if forEach := parsed.Body.Attributes[forEachArgument]; forEach != nil {
		names := t.sharedNames(parsed.TypeRange)
		collection, from := t.evaluate(forEach.Expr, names), t.trace(forEach.Expr, names)
		if block.origins = elementOrigins(collection, from); len(block.origins) > 0 {
			block.instances = (&forEachBlock{collection: collection}).instances()
		}
	}
	return block
}

// evaluate returns null for an expression that fails.
func (t *tracer) evaluate(e hclsyntax.Expression, names *boundNames) cty.Value {
	if t.programs[e] == nil {
		t.programs[e] = t.scope.evaluator.Compile(e)
	}
	val, diagnostics := t.programs[e].Value(t.ctx, names.values)
	if diagnostics.HasErrors() || !val.IsKnown() {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return val
}

func (t *tracer) text(e hclsyntax.Expression, names *boundNames) string {
	return stepFor(t.evaluate(e, names))
}

func (t *tracer) isTrue(e hclsyntax.Expression, names *boundNames) bool {
	return t.text(e, names) == "true"
}

// stepFor returns a key or an index as text.
func stepFor(key cty.Value) string {
	text, err := convert.Convert(key, cty.String)
	if err != nil || text.IsNull() || !text.IsKnown() {
		return ""
	}
	return text.AsString()
}

func isCollection(val cty.Value) bool {
	return val.IsKnown() && !val.IsNull() && val.CanIterateElements()
}

// elementOrigins returns the origins of a collection's members or elements, in their order.
func elementOrigins(collection cty.Value, from *origin) []*origin {
	if !isCollection(collection) {
		return nil
	}
	origins := make([]*origin, 0, collection.LengthInt())
	for key := range collection.Elements() {
		origins = append(origins, from.at(stepFor(key)))
	}
	return origins
}

func (t *tracer) trace(e hclsyntax.Expression, names *boundNames) *origin {
	if known, seen := t.constants[e]; seen || t.depth == maxTraceDepth || t.ctx.Err() != nil {
		return known
	}
	varies, seen := t.varies[e]
	if !seen {
		varies = slices.ContainsFunc(hclsyntax.Variables(e), func(name hcl.Traversal) bool {
			return !slices.Contains(sharedRoots, name.RootName())
		})
		t.varies[e] = varies
	}
	t.depth++
	found := t.traceSyntax(e, names)
	t.depth--
	if !varies {
		t.constants[e] = found
	}
	return found
}

func (t *tracer) traceSyntax(e hclsyntax.Expression, names *boundNames) *origin {
	if address := asAddress(e); address.kind() == kinds.KindEntity && len(address.steps) > 0 &&
		names.find(address.root) == nil {
		return t.trace(address.steps[len(address.steps)-1], names)
	}
	switch e := e.(type) {
	case *hclsyntax.ParenthesesExpr:
		return t.trace(e.Expression, names)
	case *hclsyntax.TemplateWrapExpr:
		return t.trace(e.Wrapped, names)
	case *hclsyntax.ScopeTraversalExpr:
		return t.traceName(e.Traversal, names)
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(t.trace(e.Source, names), e.Traversal)
	case *hclsyntax.IndexExpr:
		return t.trace(e.Collection, names).at(t.text(e.Key, names))
	case *hclsyntax.ConditionalExpr:
		// The other branch counts too: in `row.x == "" ? null : row.x`, an empty cell is where a value belongs.
		if t.isTrue(e.Condition, names) {
			return t.traceFirst(names, e.TrueResult, e.FalseResult)
		}
		return t.traceFirst(names, e.FalseResult, e.TrueResult)
	case *hclsyntax.TupleConsExpr:
		elements := make([]*origin, len(e.Exprs))
		for i, element := range e.Exprs {
			elements[i] = t.trace(element, names)
		}
		return originOfList(elements)
	case *hclsyntax.ObjectConsExpr:
		return &origin{part: func(key string) *origin {
			for _, item := range slices.Backward(e.Items) {
				if t.text(item.KeyExpr, names) == key {
					return t.trace(item.ValueExpr, names)
				}
			}
			return nil
		}}
	case *hclsyntax.ForExpr:
		return t.traceLoop(e, names)
	case *hclsyntax.SplatExpr:
		source := t.trace(e.Source, names)
		return &origin{part: func(index string) *origin { return traceSplat(e.Each, source.at(index)) }}
	case *hclsyntax.FunctionCallExpr:
		return t.traceCall(e, names)
	}
	return nil
}

// traceSplat follows the steps after a [*] from one element.
func traceSplat(each hclsyntax.Expression, element *origin) *origin {
	switch each := each.(type) {
	case *hclsyntax.AnonSymbolExpr:
		return element
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(traceSplat(each.Source, element), each.Traversal)
	}
	return nil
}

func (b *boundNames) find(name string) *boundNames {
	for b != nil && b.name != name {
		b = b.outer
	}
	return b
}

func (t *tracer) traceName(traversal hcl.Traversal, names *boundNames) *origin {
	if bound := names.find(traversal.RootName()); bound != nil {
		return traverse(bound.origin, traversal[1:])
	}
	name, _ := memberName(traversal)
	local := t.locals[name]
	if traversal.RootName() != localRoot || local == nil {
		return nil
	}
	return traverse(t.trace(local, t.sharedNames(local.Range())), traversal[2:])
}

func traverse(from *origin, traversal hcl.Traversal) *origin {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			from = from.at(value.Normalize(step.Name))
		case hcl.TraverseIndex:
			from = from.at(stepFor(step.Key))
		default:
			return nil
		}
	}
	return from
}

// traceFirst returns the origin of the first expression that has one.
func (t *tracer) traceFirst(names *boundNames, choices ...hclsyntax.Expression) *origin {
	for _, choice := range choices {
		if found := t.trace(choice, names); found != nil {
			return found
		}
	}
	return nil
}

func (t *tracer) traceLoop(e *hclsyntax.ForExpr, names *boundNames) *origin {
	collection, from := t.evaluate(e.CollExpr, names), t.trace(e.CollExpr, names)
	if !isCollection(collection) {
		return nil
	}
	byKey := map[string][]*origin{} // a loop that makes a list has all under ""
	for key, element := range collection.Elements() {
		inner := names.with(e.ValVar, element, from.at(stepFor(key)))
		if e.KeyVar != "" {
			inner = inner.with(e.KeyVar, key, nil)
		}
		if e.CondExpr != nil && !t.isTrue(e.CondExpr, inner) {
			continue
		}
		resultKey := ""
		if e.KeyExpr != nil {
			resultKey = t.text(e.KeyExpr, inner)
		}
		byKey[resultKey] = append(byKey[resultKey], t.trace(e.ValExpr, inner))
	}
	if e.KeyExpr == nil {
		return originOfList(byKey[""])
	}
	return &origin{part: func(key string) *origin {
		if e.Group {
			return originOfList(byKey[key])
		}
		return originOfList(byKey[key]).at("0")
	}}
}
