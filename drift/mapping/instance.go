package mapping

import (
	"maps"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/tfstate"
)

// stateScope is what expressions see as "state".
type stateScope struct {
	location string
	matches  []string
	outputs  *instance // nil unless a map reads outputs
}

// instance is the instance being mapped. It decodes each large attribute at most once,
// because several expressions, or every element of a for_each, may read it.
type instance struct {
	*tfstate.Instance
	mapper *mapper
	state  *stateScope
	each   *element // set while an element of a for_each is mapped

	decoded   map[string]tfstate.Attribute
	converted map[string]cty.Value
}

// describe names the instance in a message.
func (in *instance) describe() string {
	if in.each != nil {
		return "element " + words.Quote(words.Clip(in.each.key, 80)) + " of " + in.Address
	}
	return in.Address
}

func (in *instance) attribute(name string) (_ tfstate.Attribute, found bool, _ error) {
	if attribute, ok := in.decoded[name]; ok {
		return attribute, true, nil
	}
	attribute, found, err := in.Attribute(name)
	if found && attribute.Value.Len() > 0 {
		if in.decoded == nil {
			in.decoded = map[string]tfstate.Attribute{}
		}
		in.decoded[name] = attribute
	}
	return attribute, found, err
}

// follow returns the value at a path. If there is none, the caller evaluates the
// expression with HCL, which then words the error.
func (in *instance) follow(path []value.Value) (_ result, found bool) {
	if len(path) == 0 || in.isUnknown(path) {
		return result{}, false
	}
	attribute, found, err := in.attribute(path[0].Scalar())
	if !found || err != nil {
		return result{}, false
	}
	current, marks := attribute.Value, attribute.Marks
	for _, step := range path[1:] {
		if i, isIndex := step.AsInt(); isIndex && current.Shape() == value.ListShape {
			current, found = current.Index(i), i >= 0 && i < current.Len()
		} else {
			current, found = current.Lookup(step.Scalar())
		}
		if !found {
			return result{}, false
		}
		marks = marks.Child(step.Scalar())
	}
	return result{current, marks}, true
}

// variablesFor returns the variables that an expression reads.
func (in *instance) variablesFor(e *expression) (map[string]cty.Value, error) {
	variables := maps.Clone(in.mapper.bindings)
	self, err := in.object(e.self)
	if err != nil {
		return nil, err
	}
	variables["self"] = self
	if e.roots["resource"] {
		variables["resource"] = cty.ObjectVal(map[string]cty.Value{
			"address": cty.StringVal(in.Address),
			"module":  cty.StringVal(in.Module),
			"type":    cty.StringVal(in.Type),
			"name":    cty.StringVal(in.Name),
			"key":     config.ToCty(in.Key),
			"source":  cty.StringVal(in.mapper.source),
		})
	}
	if e.roots["each"] && in.each != nil {
		variables["each"] = cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(in.each.key), "value": in.each.value})
	}
	if e.roots["state"] {
		outputs, err := in.state.outputs.object(e.outputs)
		if err != nil {
			return nil, err
		}
		variables["state"] = cty.ObjectVal(map[string]cty.Value{
			"location": cty.StringVal(in.state.location),
			"matches":  config.ToCty(value.TextList(in.state.matches)),
			"outputs":  outputs,
		})
	}
	return variables, nil
}

// object returns the attributes that an expression reads, as a cty object.
func (in *instance) object(use attributeUse) (cty.Value, error) {
	if !use.isUsed() {
		return cty.EmptyObjectVal, nil
	}
	var names []string
	if use.all {
		names = in.names()
	} else {
		for _, path := range use.paths {
			names = append(names, path[0])
		}
	}
	members := make(map[string]cty.Value, len(names))
	for _, name := range names {
		if converted, ok := in.converted[name]; ok {
			members[name] = converted
			continue
		}
		attribute, found, err := in.attribute(name)
		if err != nil {
			return cty.NilVal, err
		}
		unknown := in.Planned().Unknown.Child(name)
		if !found && unknown == nil {
			continue
		}
		members[name] = withUnknowns(attribute.Value, attribute.Marks, unknown)
		if attribute.Value.Len() > 0 {
			if in.converted == nil {
				in.converted = map[string]cty.Value{}
			}
			in.converted[name] = members[name]
		}
	}
	return cty.ObjectVal(members), nil
}
