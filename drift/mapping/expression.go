package mapping

import (
	"fmt"
	"maps"
	"strconv"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"terrantula/config"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/tfstate"
)

// expression is one expression of a mapping.
type expression struct {
	text   string
	steps  []string // where in the source it is declared
	syntax hclsyntax.Expression
	// path is set for a plain walk such as self.tags.Region, which needs no cty.
	path       []value.Value
	attributes []string // those of self that it reads
	wholeSelf  bool
}

type result struct {
	value     value.Value
	sensitive bool
}

func compile(text string, steps []string) (*expression, error) {
	syntax, err := config.ParseMapping(text)
	if err != nil {
		return nil, &mappingError{steps, fmt.Sprintf("the expression %s is invalid: %s", words.Clip(words.Visible(text), 80), err)}
	}
	e := &expression{text: text, steps: steps, syntax: syntax}
	for _, traversal := range syntax.Variables() {
		if traversal.RootName() != "self" {
			continue
		}
		path := pathOf(traversal)
		if len(path) == 0 {
			e.wholeSelf = true
			continue
		}
		e.attributes = append(e.attributes, path[0].Scalar())
		if _, plain := syntax.(*hclsyntax.ScopeTraversalExpr); plain && len(path) == len(traversal)-1 {
			e.path = path
		}
	}
	return e, nil
}

func pathOf(traversal hcl.Traversal) []value.Value {
	var path []value.Value
	for _, step := range traversal[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			path = append(path, value.Text(step.Name))
		case hcl.TraverseIndex:
			key, err := config.FromCty(step.Key)
			if err != nil {
				return path
			}
			path = append(path, key)
		}
	}
	return path
}

func (e *expression) evaluate(s *instance) (result, error) {
	if r, found := s.walk(e.path); found {
		return r, nil
	}
	scope, err := s.scope(e)
	if err != nil {
		return result{}, err
	}
	val, diagnostics := e.syntax.Value(scope)
	if diagnostics.HasErrors() {
		// Only the summary: HCL's details quote values, even marked ones.
		return result{}, e.fail(s, diagnostics[0].Summary+"; if only some instances have a value, use try(..., null)")
	}
	val, marks := val.UnmarkDeep()
	converted, err := config.FromCty(val)
	if err != nil {
		return result{}, e.fail(s, "the result is infinite, or too large to keep")
	}
	return result{converted, len(marks) > 0}, nil
}

func (e *expression) fail(s *instance, reason string) error {
	return &mappingError{e.steps, fmt.Sprintf("the expression %s fails for %s: %s", words.Clip(words.Visible(e.text), 80), s.Address, reason)}
}

// instance is the instance being mapped. It decodes each attribute at most once.
type instance struct {
	*tfstate.Instance
	mapper  *mapper
	decoded map[string]tfstate.Attribute
}

func (s *instance) attribute(name string) (tfstate.Attribute, bool, error) {
	if attribute, ok := s.decoded[name]; ok {
		return attribute, true, nil
	}
	attribute, found, err := s.Attribute(name)
	if found && attribute.Value.Len() > 0 {
		if s.decoded == nil {
			s.decoded = map[string]tfstate.Attribute{}
		}
		s.decoded[name] = attribute
	}
	return attribute, found, err
}

// walk follows a path from self. What it cannot find is left to HCL to word.
func (s *instance) walk(path []value.Value) (_ result, found bool) {
	if len(path) == 0 {
		return result{}, false
	}
	attribute, found, err := s.attribute(path[0].Scalar())
	val, marks := attribute.Value, attribute.Marks
	for _, step := range path[1:] {
		if i, isIndex := step.AsInt(); isIndex && val.Shape() == value.ListShape {
			val, found = val.Index(i), found && i >= 0 && i < val.Len()
		} else if val, found = val.Lookup(step.Scalar()); !found {
			break
		}
		marks = marks.Child(step.Scalar())
	}
	return result{val, marks != nil}, found && err == nil
}

func (s *instance) scope(e *expression) (*hcl.EvalContext, error) {
	names := e.attributes
	if e.wholeSelf {
		names = s.Names()
	}
	self := make(map[string]cty.Value, len(names))
	for _, name := range names {
		attribute, found, err := s.attribute(name)
		if err != nil {
			return nil, err
		}
		if found {
			self[name] = marked(attribute.Value, attribute.Marks)
		}
	}
	variables := maps.Clone(s.mapper.bindings)
	variables["self"] = cty.ObjectVal(self)
	variables["resource"] = cty.ObjectVal(map[string]cty.Value{
		"address": cty.StringVal(s.Address), "module": cty.StringVal(s.Module), "type": cty.StringVal(s.Type),
		"name": cty.StringVal(s.Name), "key": config.ToCty(s.Key), "source": cty.StringVal(s.mapper.source),
	})
	return &hcl.EvalContext{Variables: variables, Functions: functions()}, nil
}

func bindingsOf(bindings value.Value) map[string]cty.Value {
	variables := map[string]cty.Value{}
	for name, val := range bindings.Members() {
		variables[name] = config.ToCty(val)
	}
	return variables
}

type sensitiveMark struct{}

// marked converts a value, marking its sensitive parts so that cty tracks where they go.
func marked(val value.Value, marks *tfstate.Marks) cty.Value {
	switch {
	case marks == nil:
		return config.ToCty(val)
	case marks.Whole || val.Len() == 0:
		return config.ToCty(val).Mark(sensitiveMark{})
	case val.Shape() == value.ListShape:
		elements := make([]cty.Value, val.Len())
		for i, element := range val.Elements() {
			elements[i] = marked(element, marks.Child(strconv.Itoa(i)))
		}
		return cty.TupleVal(elements)
	}
	members := make(map[string]cty.Value, val.Len())
	for key, member := range val.Members() {
		members[key] = marked(member, marks.Child(key))
	}
	return cty.ObjectVal(members)
}

var functions = sync.OnceValue(func() map[string]function.Function {
	all := maps.Clone(config.MappingFunctions())
	all["nonsensitive"] = function.New(&function.Spec{
		Params: []function.Parameter{{Name: "value", Type: cty.DynamicPseudoType, AllowMarked: true, AllowNull: true, AllowDynamicType: true}},
		Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			val, _ := args[0].UnmarkDeep()
			return val, nil
		},
	})
	return all
})
