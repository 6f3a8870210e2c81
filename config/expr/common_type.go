package expr

import (
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

var errMixedTypes = errors.New("all elements must have the same type")

// unifyAll converts elements to the type that they have in common.
func unifyAll(elements []cty.Value) error {
	types := make([]cty.Type, len(elements))
	for i, element := range elements {
		types[i] = element.Type()
	}
	common := commonType(types)
	if common == cty.NilType || convertAll(elements, common) != nil || !cty.CanListVal(elements) {
		return errMixedTypes
	}
	return nil
}

// commonType returns the type that all of types convert to, or cty.NilType. It gives cty's answer, but goes through
// the types once, where cty compares every pair. Unlike cty, it lets a null stand beside a collection.
func commonType(types []cty.Type) cty.Type {
	types = slices.DeleteFunc(slices.Clone(types), func(ty cty.Type) bool { return ty == cty.DynamicPseudoType })
	all := func(test func(cty.Type) bool) bool {
		return !slices.ContainsFunc(types, func(ty cty.Type) bool { return !test(ty) })
	}
	switch {
	case len(types) == 0:
		return cty.DynamicPseudoType
	case all(types[0].Equals):
		return types[0]
	case all(func(ty cty.Type) bool { return haveSameAttributes(ty, types[0]) }):
		return commonObject(types)
	case all(func(ty cty.Type) bool { return haveSameLength(ty, types[0]) }):
		return commonTuple(types)
	case all(isKeyed):
		return commonCollection(cty.Map, types)
	case all(cty.Type.IsSetType):
		return commonCollection(cty.Set, types)
	case all(func(ty cty.Type) bool { return ty.IsListType() || ty.IsTupleType() }):
		return commonCollection(cty.List, types)
	case !all(isSequence) && !all(cty.Type.IsPrimitiveType):
		return cty.NilType
	}
	var distinct []cty.Type
	for _, ty := range types {
		if !slices.ContainsFunc(distinct, ty.Equals) {
			distinct = append(distinct, ty)
		}
	}
	common, _ := convert.UnifyUnsafe(distinct)
	return common
}

func isKeyed(ty cty.Type) bool { return ty.IsObjectType() || ty.IsMapType() }

func haveSameAttributes(a, b cty.Type) bool {
	return a.IsObjectType() && b.IsObjectType() &&
		maps.EqualFunc(a.AttributeTypes(), b.AttributeTypes(), func(_, _ cty.Type) bool { return true })
}

func haveSameLength(a, b cty.Type) bool {
	return a.IsTupleType() && b.IsTupleType() && a.Length() == b.Length()
}

func commonPart(types []cty.Type, part func(cty.Type) cty.Type) cty.Type {
	return commonType(mapped(types, part))
}

func commonObject(types []cty.Type) cty.Type {
	attributes := map[string]cty.Type{}
	for name := range types[0].AttributeTypes() {
		attributes[name] = commonPart(types, func(ty cty.Type) cty.Type { return ty.AttributeType(name) })
		if attributes[name] == cty.NilType {
			return cty.NilType
		}
	}
	return cty.Object(attributes)
}

func commonTuple(types []cty.Type) cty.Type {
	elements := make([]cty.Type, types[0].Length())
	for i := range elements {
		elements[i] = commonPart(types, func(ty cty.Type) cty.Type { return ty.TupleElementType(i) })
		if elements[i] == cty.NilType {
			return cty.NilType
		}
	}
	return cty.Tuple(elements)
}

func commonCollection(collectionOf func(cty.Type) cty.Type, types []cty.Type) cty.Type {
	var members []cty.Type
	for _, ty := range types {
		switch {
		case ty.IsObjectType():
			members = slices.AppendSeq(members, maps.Values(ty.AttributeTypes()))
		case ty.IsTupleType():
			members = append(members, ty.TupleElementTypes()...)
		default:
			members = append(members, ty.ElementType())
		}
	}
	member := commonType(members)
	if member == cty.NilType {
		return cty.NilType
	}
	return collectionOf(member)
}
