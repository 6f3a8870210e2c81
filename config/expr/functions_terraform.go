package expr

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// This file has the functions that cty lacks, or that behave differently in cty than in Terraform.

type parameters = []function.Parameter

func define(
	params parameters, rest *function.Parameter, call func(args []cty.Value) (cty.Value, error),
) function.Function {
	return function.New(&function.Spec{
		Params: params, VarParam: rest, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

func text(name string) function.Parameter { return function.Parameter{Name: name, Type: cty.String} }

func anything(name string) function.Parameter {
	return function.Parameter{Name: name, Type: cty.DynamicPseudoType, AllowDynamicType: true}
}

// marked lets a parameter receive a value with its marks, so that one sensitive member does not make the others
// sensitive.
func marked(p function.Parameter) function.Parameter {
	p.AllowMarked = true
	return p
}

func nullable(p function.Parameter) function.Parameter {
	p.AllowNull = true
	return p
}

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsTupleType() || ty.IsSetType() }

func textTest(name string, test func(s, part string) bool) function.Function {
	return define(parameters{text("str"), text(name)}, nil, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	})
}

func lengthFunc() function.Function {
	return define(parameters{marked(anything("value"))}, nil, func(args []cty.Value) (cty.Value, error) {
		switch value, marks := args[0].Unmark(); {
		case value.Type() == cty.String:
			return stdlib.Strlen(args[0])
		case value.Type().IsSetType(): // its unknown elements may turn out to be equal
			return value.Length().WithMarks(marks), nil
		case value.CanIterateElements():
			return cty.NumberIntVal(int64(value.LengthInt())).WithMarks(marks), nil
		}
		return cty.NilVal, function.NewArgErrorf(0, "must be text, a list, a set, a map or an object")
	})
}

func lookupFunc() function.Function {
	return define(parameters{marked(anything("map")), text("key")}, new(nullable(marked(anything("default")))), lookup)
}

func lookup(args []cty.Value) (cty.Value, error) {
	collection, marks := args[0].Unmark()
	switch ty, key := collection.Type(), args[1]; {
	case len(args) > 3:
		return cty.NilVal, errors.New("it takes two or three arguments")
	case !ty.IsObjectType() && !ty.IsMapType():
		return cty.NilVal, function.NewArgErrorf(0, "must be a map or an object")
	case ty.IsObjectType() && ty.HasAttribute(key.AsString()):
		return args[0].GetAttr(key.AsString()), nil
	case ty.IsMapType() && collection.HasIndex(key).True():
		return args[0].Index(key), nil
	case len(args) == 2:
		return cty.NilVal, function.NewArgErrorf(1, "there is no such key, and no default is given")
	case ty.IsMapType():
		fallback, err := convert.Convert(args[2], ty.ElementType())
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(2, "must have the type of the map's elements")
		}
		return fallback.WithMarks(marks), nil
	}
	return args[2].WithMarks(marks), nil
}

// coalesceFunc skips empty text as well as null.
func coalesceFunc() function.Function {
	return define(nil, new(nullable(anything("values"))), func(args []cty.Value) (cty.Value, error) {
		var types []cty.Type
		for _, arg := range args {
			if arg.Type() != cty.DynamicPseudoType {
				types = append(types, arg.Type())
			}
		}
		common, _ := convert.UnifyUnsafe(types)
		if common == cty.NilType && len(types) > 0 {
			return cty.NilVal, errors.New("all arguments must have the same type")
		}
		for _, arg := range args {
			if !arg.IsNull() && !arg.RawEquals(cty.StringVal("")) {
				return convert.Convert(arg, common)
			}
		}
		return cty.NilVal, errors.New("every argument is null or empty text")
	})
}

var errNotInList = errors.New("the list does not hold that value")

func indexFunc() function.Function {
	return define(parameters{anything("list"), anything("value")}, nil, func(args []cty.Value) (cty.Value, error) {
		if ty := args[0].Type(); !ty.IsListType() && !ty.IsTupleType() {
			return cty.NilVal, function.NewArgErrorf(0, "must be a list")
		}
		for i, element := range args[0].Elements() {
			if element.Equals(args[1]).RawEquals(cty.True) {
				return i, nil
			}
		}
		return cty.NilVal, errNotInList
	})
}

func oneFunc() function.Function {
	return define(parameters{marked(anything("list"))}, nil, func(args []cty.Value) (cty.Value, error) {
		list, marks := args[0].Unmark()
		if !isSequence(list.Type()) || list.LengthInt() > 1 {
			return cty.NilVal, function.NewArgErrorf(0, "must be a list or set of one element at most")
		}
		if list.LengthInt() == 0 {
			return cty.NullVal(cty.DynamicPseudoType).WithMarks(marks), nil
		}
		return list.AsValueSlice()[0].WithMarks(marks), nil
	})
}

func sumFunc() function.Function {
	add := decimalOperations[hclsyntax.OpAdd].Impl
	return define(parameters{anything("list")}, nil, func(args []cty.Value) (cty.Value, error) {
		if !isSequence(args[0].Type()) || args[0].LengthInt() == 0 {
			return cty.NilVal, function.NewArgErrorf(0, "must be a list or set of one number or more")
		}
		total := cty.Zero
		for _, element := range args[0].Elements() {
			number, err := convert.Convert(element, cty.Number)
			if err != nil || number.IsNull() {
				return cty.NilVal, function.NewArgErrorf(0, "must hold only numbers")
			}
			if total, err = add.Call([]cty.Value{total, number}); err != nil {
				return cty.NilVal, err
			}
		}
		return total, nil
	})
}

// replaceFunc treats a search string between slashes as a regular expression.
func replaceFunc() function.Function {
	return define(parameters{text("str"), text("search"), text("replacement")}, nil,
		func(args []cty.Value) (cty.Value, error) {
			if pattern, ok := cutSlashes(args[1].AsString()); ok {
				return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
			}
			return stdlib.Replace(args[0], args[1], args[2])
		})
}

func cutSlashes(search string) (string, bool) {
	rest, opens := strings.CutPrefix(search, "/")
	pattern, closes := strings.CutSuffix(rest, "/")
	return pattern, opens && closes
}

// distinctFunc takes linear time for a list of strings. cty's version compares every pair.
func distinctFunc() function.Function {
	return define(stdlib.DistinctFunc.Params(), nil, func(args []cty.Value) (cty.Value, error) {
		list := args[0]
		if list.Type().ElementType() != cty.String || list.LengthInt() == 0 || !list.IsWhollyKnown() {
			return stdlib.Distinct(list)
		}
		var firsts []cty.Value
		seen := map[cty.Value]bool{}
		for _, element := range list.Elements() {
			if !seen[element] {
				seen[element] = true
				firsts = append(firsts, element)
			}
		}
		return cty.ListVal(firsts), nil
	})
}
