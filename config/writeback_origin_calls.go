package config

import (
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/confine"
	"terrantula/config/edit"
	"terrantula/config/lists"
)

var decodedFormats = map[string]edit.Format{"csvdecode": edit.CSV, "yamldecode": edit.YAML, "jsondecode": edit.JSON}

// tracedValue is a value with its origin.
type tracedValue struct {
	value  cty.Value
	origin *origin
}

func (t *tracer) arguments(call *hclsyntax.FunctionCallExpr, names *boundNames) []tracedValue {
	var all []tracedValue
	for i, e := range call.Args {
		given := tracedValue{t.evaluate(e, names), t.trace(e, names)}
		if call.ExpandFinal && i == len(call.Args)-1 {
			return append(all, given.elements()...)
		}
		all = append(all, given)
	}
	return all
}

func (v tracedValue) elements() []tracedValue {
	origins := elementOrigins(v.value, v.origin)
	if len(origins) == 0 {
		return nil
	}
	elements := make([]tracedValue, len(origins))
	for i, element := range v.value.AsValueSlice() {
		elements[i] = tracedValue{element, origins[i]}
	}
	return elements
}

func (v tracedValue) hasKey(key string) bool {
	if v.value.Type().IsObjectType() {
		return !v.value.IsNull() && v.value.Type().HasAttribute(key)
	}
	return isCollection(v.value) && v.value.Type().IsMapType() && v.value.HasIndex(cty.StringVal(key)).True()
}

// flattened returns the origins of the elements of nested lists.
func (v tracedValue) flattened() (origins []*origin) {
	if ty := v.value.Type(); !ty.IsListType() && !ty.IsTupleType() && !ty.IsSetType() {
		return []*origin{v.origin}
	}
	for _, element := range v.elements() {
		origins = append(origins, element.flattened()...)
	}
	return origins
}

func (t *tracer) traceCall(call *hclsyntax.FunctionCallExpr, names *boundNames) *origin {
	if len(call.Args) == 0 {
		return nil
	}
	switch first := call.Args[0]; call.Name {
	case "file":
		return t.traceFile(call, names)
	case "csvdecode", "yamldecode", "jsondecode":
		text := t.trace(first, names)
		if text == nil || text.source == nil || text.source.Format != "" {
			return nil
		}
		source := *text.source
		source.Format = decodedFormats[call.Name]
		if len(call.Args) > 1 {
			source.DecimalMark = t.text(call.Args[1], names)
		}
		return &origin{source: &source}
	case "tostring", "tonumber", "tobool", "tolist", "tomap", "trimspace", "chomp":
		return t.trace(first, names)
	case "coalesce", "coalescelist":
		return t.traceFirst(names, call.Args...)
	case "try":
		succeeds := func(e hclsyntax.Expression) bool { return !t.evaluate(e, names).IsNull() }
		return t.traceFirst(names, append(lists.Filter(call.Args, succeeds), first)...)
	case "one":
		return t.trace(first, names).at("0")
	case "lookup", "element":
		if len(call.Args) > 1 {
			return t.trace(first, names).at(t.text(call.Args[1], names))
		}
	case "flatten":
		return originOfList(tracedValue{t.evaluate(first, names), t.trace(first, names)}.flattened())
	case "concat", "values":
		var elements []*origin
		for _, given := range t.arguments(call, names) {
			elements = append(elements, elementOrigins(given.value, given.origin)...)
		}
		return originOfList(elements)
	case "merge":
		objects := t.arguments(call, names)
		return &origin{part: func(key string) *origin {
			for _, object := range slices.Backward(objects) {
				if object.hasKey(key) {
					return object.origin.at(key)
				}
			}
			return nil
		}}
	}
	return nil
}

// traceFile returns the origin of a file's text. Its source has no format until it is decoded.
func (t *tracer) traceFile(call *hclsyntax.FunctionCallExpr, names *boundNames) *origin {
	roots, err := confine.New(filepath.Dir(call.NameRange.Filename), ".")
	if err != nil {
		return nil
	}
	file, err := roots.Open(t.text(call.Args[0], names))
	if err != nil {
		return nil
	}
	defer file.Close()
	source := &dataSource{path: filepath.Clean(file.Name())}
	if len(call.Args) > 1 {
		source.encoding = t.text(call.Args[1], names)
	}
	return &origin{source: source}
}
