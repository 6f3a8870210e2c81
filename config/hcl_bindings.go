package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/expr"
	"terrantula/config/value"
)

// ruleNameChecker knows the names that a rule or an Action's "when" may use. The planner checks what follows "self",
// against the schema.
func ruleNameChecker() nameChecker {
	return nameChecker{
		EvalContext: &hcl.EvalContext{Variables: map[string]cty.Value{"self": cty.DynamicVal}, Functions: expr.Functions()},
		hint:        ` The expression reads the entity from "self", as in self.name or self.properties.NAME.`,
	}
}

// bindings holds the variables and locals that an item's maps or rules use. They are stored with the item,
// because those expressions are evaluated without the blueprint.
type bindings struct {
	values value.Value // by root, then by name
	roots  []string    // those whose values are bound
	names  nameChecker
	// mapForEach is the for_each of the map that is being translated, or nil.
	mapForEach *hclsyntax.Attribute
}

// withBindings translates a block that keeps expressions as text, and binds the values that they use under the roots.
func (t *translator) withBindings(
	block *hclsyntax.Block, grammar *blockType, names nameChecker, roots []string,
) wireObject {
	t.bindings = &bindings{names: names, roots: roots}
	t.bindings.names.incomplete = t.scope.incomplete
	if argument := block.Body.Attributes["bindings"]; argument != nil {
		depth := t.enter("bindings")
		if written, ok := t.value(argument.Expr); ok {
			t.bindings.values = written
		} else {
			t.bindings.names.incomplete = true
			t.placeholder(argument.NameRange)
		}
		t.leave(depth)
	}
	for _, root := range sharedRoots {
		members := map[string]cty.Value{}
		maps.Copy(members, t.scope.values[root].AsValueMap())
		for name := range t.bindings.values.Get(root).Members() {
			members[name] = cty.True // only the name matters: it is bound already
		}
		t.bindings.names.EvalContext = withVariable(t.bindings.names.EvalContext, root, cty.ObjectVal(members))
	}
	members := t.body(block, grammar)
	members.set([]string{"bindings"}, t.bindings.values)
	return members
}

// mappingSource returns an expression of a map or rule as text, the same on every platform.
func (t *translator) mappingSource(e hclsyntax.Expression) (value.Value, bool) {
	names := t.bindings.names
	if forEach := t.bindings.mapForEach; forEach != nil && forEach.Expr != e {
		names = names.withEach()
	}
	return t.expressionSource(e, names)
}

func (t *translator) normalizerSource(e hclsyntax.Expression) (value.Value, bool) {
	return t.expressionSource(e, t.bindings.names.forNormalizer())
}

func (t *translator) expressionSource(e hclsyntax.Expression, names nameChecker) (value.Value, bool) {
	problems, usable := names.check(e)
	t.problems = append(t.problems, problems...)
	if usable {
		for _, traversal := range hclsyntax.Variables(e) {
			usable = usable && t.bind(traversal, e)
		}
	}
	return value.Text(strings.ReplaceAll(string(e.Range().SliceBytes(t.source)), "\r\n", "\n")), usable
}

func (t *translator) bind(traversal hcl.Traversal, in hclsyntax.Expression) bool {
	root := traversal.RootName()
	bound := t.bindings.values
	shared, isShared := t.scope.values[root], slices.Contains(t.bindings.roots, root)
	name, _ := memberName(traversal)
	_, already := bound.Get(root).Lookup(name)
	if already || !isShared || !bound.IsNull() && bound.Shape() != value.ObjectShape {
		return true
	}
	if t.envUsedAt == nil && t.scope.usesEnv(&hclsyntax.ScopeTraversalExpr{Traversal: traversal[:2]}) {
		t.envUsedAt = traversal.SourceRange().Ptr()
	}
	val, ok := t.store(shared.GetAttr(name), in)
	members := []value.Member{{Key: name, Value: val}} // With would leave out a null
	for key, member := range bound.Get(root).Members() {
		members = append(members, value.Member{Key: key, Value: member})
	}
	t.bindings.values = bound.With(root, value.Object(members...))
	return ok
}
