// Package expr evaluates HCL expressions within limits on time and memory. It
// has the functions that they may call, and converts between cty and value.Value.
package expr

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// ErrItemTooLarge is returned for a value that is too large for an item.
var ErrItemTooLarge = errors.New("the limit for one item is 1 MiB")

// ErrUnknown is returned when cty produces an unknown value without an error.
var ErrUnknown = errors.New("the value cannot be computed; a function may have been given null")

// IsLimit reports whether err is about a limit, not about a mistake.
func IsLimit(err error) bool {
	for _, limit := range []error{
		ErrItemTooLarge, errTooLarge, errTooMuchKept, errTooSlow, errFormatWidth, value.ErrTooDeep,
		value.ErrNumberLimit,
	} {
		if errors.Is(err, limit) {
			return true
		}
	}
	return false
}

// ToCty converts v, lists to tuples and objects to objects.
func ToCty(v value.Value) cty.Value {
	switch v.Shape() {
	case value.BoolShape:
		return cty.BoolVal(v.IsTrue())
	case value.NumberShape:
		return numberToCty(v)
	case value.TextShape:
		return cty.StringVal(v.Scalar())
	case value.ListShape:
		elements := make([]cty.Value, v.Len())
		for i, element := range v.Elements() {
			elements[i] = ToCty(element)
		}
		return cty.TupleVal(elements)
	case value.ObjectShape:
		attributes := make(map[string]cty.Value, v.Len())
		for key, member := range v.Members() {
			attributes[key] = ToCty(member)
		}
		return cty.ObjectVal(attributes)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// FromCty converts a known, unmarked value that nests at most depth levels.
func FromCty(v cty.Value, depth int) (value.Value, error) {
	c := converter{bytesLeft: kinds.MaxItemBytes}
	return c.convert(v, depth)
}

// converter converts a cty value and counts its size on the way. cty values share their parts, so one that is
// small in memory can be huge when written out.
type converter struct{ bytesLeft int }

func (c *converter) convert(v cty.Value, depthLeft int) (val value.Value, err error) {
	switch ty := v.Type(); {
	case v.IsMarked():
		err = errors.New("the value is sensitive")
	case !v.IsKnown():
		err = ErrUnknown
	case v.IsNull():
	case ty == cty.String:
		val = value.Text(v.AsString())
	case ty == cty.Bool:
		val = value.Bool(v.True())
	case ty == cty.Number:
		val, err = numberFromCty(v.AsBigFloat())
	case !v.CanIterateElements():
		err = errors.New("a value of type " + ty.FriendlyName() + " cannot be stored")
	case depthLeft <= 0:
		err = value.ErrTooDeep
	case ty.IsObjectType() || ty.IsMapType():
		val, err = c.object(v, depthLeft-1)
	default:
		val, err = c.list(v, depthLeft-1)
	}
	c.bytesLeft -= len(val.Scalar()) + len(`""`)
	if c.bytesLeft < 0 {
		return value.Value{}, ErrItemTooLarge
	}
	return val, err
}

func (c *converter) object(v cty.Value, depthLeft int) (value.Value, error) {
	members := make([]value.Member, 0, v.LengthInt())
	for key, element := range v.Elements() {
		c.bytesLeft -= len(key.AsString())
		val, err := c.convert(element, depthLeft)
		if err != nil {
			return value.Value{}, err
		}
		members = append(members, value.Member{Key: key.AsString(), Value: val})
	}
	return value.Object(members...), nil
}

func (c *converter) list(v cty.Value, depthLeft int) (value.Value, error) {
	elements := make([]value.Value, 0, v.LengthInt())
	for _, element := range v.Elements() {
		val, err := c.convert(element, depthLeft)
		if err != nil {
			return value.Value{}, err
		}
		elements = append(elements, val)
	}
	return value.List(elements...), nil
}
