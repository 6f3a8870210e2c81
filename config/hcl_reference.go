package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// writtenAddress is an address as it is written: each step may be an expression.
type writtenAddress struct {
	root  string
	steps []hclsyntax.Expression
}

func (a writtenAddress) kind() kinds.Kind { return kinds.KindOfBlock(a.root) }

// asAddress reads a chain of attributes and indexes from a bare name. For
// anything else the root is "".
func asAddress(e hclsyntax.Expression) (address writtenAddress) {
	var traversal hcl.Traversal
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		address.root = e.Traversal.RootName()
		traversal = e.Traversal[1:]
	case *hclsyntax.RelativeTraversalExpr:
		address = asAddress(e.Source)
		traversal = e.Traversal
	case *hclsyntax.IndexExpr:
		address = asAddress(e.Collection)
		address.steps = append(address.steps, e.Key)
	}
	for _, step := range traversal {
		literal := &hclsyntax.LiteralValueExpr{Val: cty.NullVal(cty.DynamicPseudoType), SrcRange: step.SourceRange()}
		switch step := step.(type) {
		case hcl.TraverseAttr:
			literal.Val = cty.StringVal(step.Name)
		case hcl.TraverseIndex:
			literal.Val = step.Key
		}
		address.steps = append(address.steps, literal)
	}
	return address
}

// replaceResults returns a copy of e in which replace has been applied to every subexpression that can become the
// result, or an element of the result. Those are the only places where an address is allowed.
func replaceResults(
	e hclsyntax.Expression, loopNames []string, replace func(hclsyntax.Expression, writtenAddress) hclsyntax.Expression,
) hclsyntax.Expression {
	each := func(parts []hclsyntax.Expression) []hclsyntax.Expression {
		parts = slices.Clone(parts)
		for i, part := range parts {
			parts[i] = replaceResults(part, loopNames, replace)
		}
		return parts
	}
	switch e := e.(type) {
	case *hclsyntax.ParenthesesExpr:
		return replaceResults(e.Expression, loopNames, replace)
	case *hclsyntax.ConditionalExpr:
		choice := *e
		choice.TrueResult = replaceResults(e.TrueResult, loopNames, replace)
		choice.FalseResult = replaceResults(e.FalseResult, loopNames, replace)
		return &choice
	case *hclsyntax.TupleConsExpr:
		list := *e
		list.Exprs = each(e.Exprs)
		return &list
	case *hclsyntax.ForExpr:
		loop := *e
		loop.ValExpr = replaceResults(e.ValExpr, slices.Concat(loopNames, []string{e.KeyVar, e.ValVar}), replace)
		return &loop
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "concat" {
			call := *e
			call.Args = each(e.Args)
			return &call
		}
	}
	address := asAddress(e)
	if slices.Contains(loopNames, address.root) {
		address = writtenAddress{}
	}
	return replace(e, address)
}

// resultsKey says which step of its addresses an expression is evaluated for.
type resultsKey struct {
	written hclsyntax.Expression
	step    string
}

// results calls replaceResults. Under for_each it caches the copy, so that all keys share one compiled expression.
func (t *translator) results(
	key resultsKey, replace func(hclsyntax.Expression, writtenAddress) hclsyntax.Expression,
) hclsyntax.Expression {
	if t.forEach == nil {
		return replaceResults(key.written, nil, replace)
	}
	replaced, known := t.forEach.results.Load(key)
	if !known {
		replaced, _ = t.forEach.results.LoadOrStore(key, replaceResults(key.written, nil, replace))
	}
	return replaced.(hclsyntax.Expression)
}

// namesIn evaluates a reference or a list of references. Each address evaluates to the name of its item.
func (t *translator) namesIn(e hclsyntax.Expression, want kinds.Kind) (value.Value, bool) {
	allOK := true
	val, ok := t.value(t.results(resultsKey{e, "name"},
		func(part hclsyntax.Expression, address writtenAddress) hclsyntax.Expression {
			switch {
			case address.kind() == 0:
				return part
			case t.checkAddress(part, address, want):
				return address.steps[len(address.steps)-1]
			}
			allOK = false
			return nullAt(part)
		}))
	return val, ok && allOK
}

// entity evaluates a relationship's end. The type is null if only a name is given.
func (t *translator) entity(e hclsyntax.Expression) (name, entityType value.Value, ok bool) {
	types := t.results(resultsKey{e, "type"},
		func(part hclsyntax.Expression, address writtenAddress) hclsyntax.Expression {
			if address.kind() == kinds.KindEntity && len(address.steps) > 0 {
				return address.steps[0]
			}
			return nullAt(part)
		})
	name, ok = t.namesIn(e, kinds.KindEntity)
	if ok && name.Shape() == value.TextShape {
		entityType, ok = t.value(types)
	}
	return name, entityType, ok
}

// address evaluates an address of any kind to its text. With allowPart it may go on to a type's property or state.
func (t *translator) address(e hclsyntax.Expression, allowPart bool) (value.Value, bool) {
	written := asAddress(e)
	if written.kind() == 0 {
		return t.value(e)
	}
	isPart := allowPart && written.kind().HasParts() && len(written.steps) > 1
	if !isPart && !t.checkAddress(e, written, written.kind()) {
		return value.Value{}, false
	}
	steps := make([]string, len(written.steps))
	for i, step := range written.steps {
		val, ok := t.value(step)
		if ok && val.Shape() != value.TextShape {
			t.fail(step.Range(), kinds.Errorf(kinds.CodeInvalidField, "Invalid address",
				"A step of an address must be text, not %s.", val.Shape()))
		}
		if !ok || val.Shape() != value.TextShape {
			return value.Value{}, false
		}
		steps[i] = val.Scalar()
	}
	address, ok := kinds.MoveAddressOf(written.kind(), steps)
	if !ok {
		t.fail(e.Range(), kinds.Errorf(kinds.CodeInvalidReference, "Invalid address",
			"The parts of a type that can be moved are %[1]s.TYPE.property.NAME and %[1]s.TYPE.state.NAME.",
			written.root))
		return value.Value{}, false
	}
	return value.Text(address.String()), true
}

func (t *translator) checkAddress(e hclsyntax.Expression, address writtenAddress, want kinds.Kind) bool {
	switch {
	case address.kind() != want:
		t.fail(e.Range(), kinds.Errorf(kinds.CodeInvalidReference, "Address of the wrong kind",
			"This argument takes an address like %s, not one that starts with %q.", addressPattern(want), address.root))
	case len(address.steps) > want.Steps():
		t.fail(e.Range(), kinds.Errorf(kinds.CodeInvalidReference, "Invalid address",
			`The address ends at %s. It names an item, and has no values to read: `+
				`put a value that two items share in a local. `+
				`A name with a dot goes in brackets, as in ["a.b"].`, addressPattern(want)))
	case len(address.steps) < want.Steps():
		t.fail(e.Range(), kinds.Errorf(kinds.CodeInvalidReference, "Invalid address",
			"The address is too short. Write it as %s.", addressPattern(want)))
	default:
		return true
	}
	return false
}

func addressPattern(kind kinds.Kind) string {
	steps := [...]string{1: "NAME", 2: "TYPE.NAME", 3: "TYPE.FROM.TO"}
	return kind.Block() + "." + steps[kind.Steps()]
}

func nullAt(e hclsyntax.Expression) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: cty.NullVal(cty.DynamicPseudoType), SrcRange: e.Range()}
}
