package expr

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func listOf(name string, element cty.Type) function.Parameter {
	return function.Parameter{Name: name, Type: cty.List(element)}
}

// truthFunc returns alltrue or anytrue. The result is decisive if any element is. Null counts as false.
func truthFunc(decisive bool) function.Function {
	return define(parameters{listOf("list", cty.Bool)}, nil, func(args []cty.Value) (cty.Value, error) {
		if !args[0].IsWhollyKnown() {
			return cty.UnknownVal(cty.Bool), nil
		}
		for _, element := range args[0].Elements() {
			if element.RawEquals(cty.True) == decisive {
				return cty.BoolVal(decisive), nil
			}
		}
		return cty.BoolVal(!decisive), nil
	})
}

func transposeFunc() function.Function {
	lists := function.Parameter{Name: "values", Type: cty.Map(cty.List(cty.String))}
	return define(parameters{lists}, nil, func(args []cty.Value) (cty.Value, error) {
		if !args[0].IsWhollyKnown() {
			return cty.UnknownVal(lists.Type), nil
		}
		keysOf := map[string][]cty.Value{}
		for key, list := range args[0].Elements() {
			if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
				return cty.NilVal, function.NewArgErrorf(0, "must hold no null")
			}
			for _, element := range list.Elements() {
				keysOf[element.AsString()] = append(keysOf[element.AsString()], key)
			}
		}
		if len(keysOf) == 0 {
			return cty.MapValEmpty(cty.List(cty.String)), nil
		}
		transposed := make(map[string]cty.Value, len(keysOf))
		for element, keys := range keysOf {
			transposed[element] = cty.ListVal(keys)
		}
		return cty.MapVal(transposed), nil
	})
}

func matchKeysFunc() function.Function {
	return define(parameters{
		listOf("values", cty.DynamicPseudoType), listOf("keys", cty.DynamicPseudoType),
		listOf("searchset", cty.DynamicPseudoType),
	}, nil, matchKeys)
}

func matchKeys(args []cty.Value) (cty.Value, error) {
	if !cty.TupleVal(args).IsWhollyKnown() {
		return cty.DynamicVal, nil
	}
	values, count := args[0].AsValueSlice(), args[1].LengthInt()
	if len(values) != count {
		return cty.NilVal, errors.New("there must be as many keys as values")
	}
	both := slices.Concat(args[1].AsValueSlice(), args[2].AsValueSlice())
	if unifyAll(both) != nil {
		return cty.NilVal, errors.New("the keys and the search set must have the same type")
	}
	var matches []cty.Value
	if len(both) > count {
		wanted := cty.NewValueSet(both[count].Type())
		for _, key := range both[count:] {
			wanted.Add(key)
		}
		for i, key := range both[:count] {
			if wanted.Has(key) {
				matches = append(matches, values[i])
			}
		}
	}
	if len(matches) == 0 {
		return cty.ListValEmpty(args[0].Type().ElementType()), nil
	}
	return cty.ListVal(matches), nil
}
