package config

import (
	"maps"
	"strconv"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/words"
)

// MappingFunctions returns the functions that a mapping may call, except nonsensitive. They preserve cty's marks.
// The caller owns the map, and may add to it.
func MappingFunctions() map[string]function.Function { return maps.Clone(expr.Functions()) }

// ParseMapping parses one stored expression of a drift source, and checks its
// size and the names that it uses. Each evaluation of the result has the limits
// of a block, and many may run at once.
func ParseMapping(text string) (hclsyntax.Expression, error) {
	return parseMapping(text, mappingNameChecker().withEach())
}

// ParseNormalizer is ParseMapping for an expression in a map's "normalize".
func ParseNormalizer(text string) (hclsyntax.Expression, error) {
	return parseMapping(text, mappingNameChecker().forNormalizer())
}

func parseMapping(text string, names nameChecker) (hclsyntax.Expression, error) {
	e, err := parseExpression(text)
	if err != nil {
		return nil, err
	}
	if problems, _ := names.check(e); len(problems) > 0 {
		return nil, problems
	}
	return expr.Guard(e), nil
}

// mappingNameChecker knows the names that a mapping may use. Their values are supplied later, by the drift scan.
var mappingNameChecker = sync.OnceValue(func() nameChecker {
	names := &hcl.EvalContext{
		Variables: map[string]cty.Value{
			"self":     cty.DynamicVal,
			"resource": objectWith("address", "module", "type", "name", "key", "source"),
			"state":    objectWith("location", "matches", "outputs"),
		},
		Functions: MappingFunctions(),
	}
	for _, root := range sharedRoots {
		names.Variables[root] = cty.DynamicVal
	}
	names.Functions["nonsensitive"] = function.Function{}
	return nameChecker{
		EvalContext: names,
		hint: ` A mapping reads a resource's attributes from "self", as in self.id, ` +
			`and its address from "resource".`,
		eachHint: " It exists only in the other arguments of a map that has for_each.",
	}
})

// objectWith returns an object of which only the names of the attributes are known.
func objectWith(names ...string) cty.Value {
	attributes := map[string]cty.Value{}
	for _, name := range names {
		attributes[name] = cty.DynamicVal
	}
	return cty.ObjectVal(attributes)
}

// withEach returns a checker that also knows each.key and each.value.
func (v nameChecker) withEach() nameChecker {
	v.EvalContext = withVariable(v.EvalContext, eachRoot, objectWith("key", "value"))
	return v
}

// forNormalizer returns a checker that knows "value" in place of the resource, which the catalog's side does not have.
func (v nameChecker) forNormalizer() nameChecker {
	names := &hcl.EvalContext{Variables: map[string]cty.Value{"value": cty.DynamicVal}, Functions: expr.Functions()}
	for _, root := range sharedRoots {
		for scope := v.EvalContext; scope != nil; scope = scope.Parent() {
			if shared, isDefined := scope.Variables[root]; isDefined {
				names.Variables[root] = shared
				break
			}
		}
	}
	v.EvalContext, v.eachHint = names, ""
	v.hint = ` An expression in "normalize" reads the property's value as "value".`
	return v
}

// CheckMappings validates the drift source expressions of a request that was not loaded from files, and adds any
// errors to the items' Problems.
func CheckMappings(request *kinds.Request) {
	for i := range request.Items {
		declaration := &request.Items[i]
		if source, ok := declaration.Item.(*kinds.DriftSource); ok && !declaration.Problems.Has(kinds.Error) {
			for _, problem := range checkMappings(source) {
				declaration.Problems = append(declaration.Problems,
					problem.At(declaration.Range).About(source.Address()))
			}
		}
	}
}

// checkMappings parses and validates each expression of a drift source.
func checkMappings(source *kinds.DriftSource) (problems kinds.Findings) {
	for i, mapping := range source.Maps {
		names := mappingNameChecker()
		check := func(text string, steps ...string) {
			if _, err := parseMapping(text, names); err != nil {
				problems = append(problems, kinds.Errorf(kinds.CodeExpression, "Invalid mapping expression",
					`%s A mapping is an HCL expression, so literal text needs quotes of its own.`,
					words.Sentence(err.Error())).In(steps...).In("maps", strconv.Itoa(i)))
			}
		}
		if mapping.ForEach != "" {
			check(mapping.ForEach, "forEach")
			names = names.withEach()
		}
		if mapping.Where != "" {
			check(mapping.Where, "where")
		}
		if mapping.Name != "" {
			check(mapping.Name, "name")
		}
		for property, text := range mapping.Properties.Members() {
			check(text.Scalar(), "properties", property)
		}
		for j, relationship := range mapping.Relationships {
			if relationship.To != "" {
				check(relationship.To, "relationships", strconv.Itoa(j), "to")
			}
		}
		names = mappingNameChecker().forNormalizer()
		for property, text := range mapping.Normalize.Members() {
			check(text.Scalar(), "normalize", property)
		}
	}
	return problems
}
