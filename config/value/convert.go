package value

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/words"
)

// Author says who wrote a value, which decides how far it may be converted.
type Author bool

// The authors.
const (
	// Declared values were typed by a person. A number never becomes text,
	// because 1.10 would become "1.1".
	Declared Author = false
	// Observed values were written by a program, so a number or bool can safely become text.
	Observed Author = true
)

// ConversionError says which part of a value does not fit its type.
type ConversionError struct {
	Steps  []string
	Reason string
}

func (e *ConversionError) Error() string {
	if len(e.Steps) == 0 {
		return e.Reason
	}
	return "at " + words.Visible(Pointer(e.Steps...)) + ", " + e.Reason
}

func mismatch(format string, args ...any) *ConversionError {
	return &ConversionError{Reason: fmt.Sprintf(format, args...)}
}

// Convert returns v in the canonical form of the type: sets are sorted, and the
// null members of maps and objects are gone. Empty text is null unless text is wanted.
func (t Type) Convert(v Value, author Author) (Value, *ConversionError) {
	if v.IsNull() || t.Base == AnyType {
		return v, nil
	}
	if t.Base != StringType && v.Shape() == TextShape && v.scalar == "" {
		return Value{}, nil
	}
	switch t.Base {
	case StringType:
		return toText(v, author)
	case NumberType, IntegerType:
		return toNumber(v, t.Base == IntegerType, author)
	case BoolType:
		return toBool(v)
	case JSONType:
		return toJSONText(v, author)
	default:
		return t.convertMembers(v, author)
	}
}

func toText(v Value, author Author) (Value, *ConversionError) {
	switch {
	case v.Shape() == TextShape:
		return v, nil
	case v.Shape() >= ListShape:
		return v, mismatch("text is required, not %s", v.Shape())
	case author == Declared:
		return v, mismatch("text is required, not %s; put it in quotes, so that it is kept exactly as written",
			v.Shape())
	}
	return Text(v.scalar), nil
}

func toNumber(v Value, whole bool, author Author) (Value, *ConversionError) {
	if author == Observed && v.Shape() == TextShape {
		v.form = textForm // a planned value must convert as it will once it is stored
	}
	number := v
	if v.Shape() == TextShape {
		var err error
		number, err = v.notation().number(strings.TrimSpace(v.scalar))
		if errors.Is(err, errNotNumber) {
			return v, mismatch(
				"a number is required, not %s; write digits with a decimal point and no separators or units", Brief(v))
		} else if err != nil {
			return v, mismatch("%s", err)
		}
	}
	if number.Shape() != NumberShape {
		return v, mismatch("a number is required, not %s", v.Shape())
	}
	if whole && strings.Contains(number.scalar, ".") {
		return v, mismatch("a whole number is required, not %s", Brief(v))
	}
	if whole && hasDroppedDigits(v, number) {
		return v, mismatch("the spreadsheet has dropped digits of %s. Format the column as text, "+
			"and enter the number again", Brief(v))
	}
	return number, nil
}

func toBool(v Value) (Value, *ConversionError) {
	if v.Shape() == BoolShape {
		return v, nil
	}
	if v.Shape() == TextShape {
		switch strings.ToLower(strings.TrimSpace(v.scalar)) {
		case "true", "yes", "on", "1":
			return Bool(true), nil
		case "false", "no", "off", "0":
			return Bool(false), nil
		}
	}
	return v, mismatch("true or false is required, not %s", Brief(v))
}

func toJSONText(v Value, author Author) (Value, *ConversionError) {
	if v.Shape() >= ListShape {
		return Text(v.String()), nil
	}
	text, failure := toText(v, author)
	if failure != nil {
		return v, failure
	}
	if _, err := ParseJSON(text.scalar); err != nil {
		return v, mismatch("text that holds a JSON document is required: %s",
			strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	return text, nil
}

func (t Type) convertMembers(v Value, author Author) (Value, *ConversionError) {
	shape := ListShape
	if t.Base >= MapOf {
		shape = ObjectShape
	}
	if v.Shape() != shape {
		return v, mismatch("%s is required, not %s", shape, v.Shape())
	}
	members := make([]Member, 0, len(v.members()))
	for i, member := range v.members() {
		value, failure := t.convertMember(member, author)
		if failure != nil {
			step := member.Key
			if shape == ListShape {
				step = strconv.Itoa(i)
			}
			failure.Steps = slices.Insert(failure.Steps, 0, step)
			return v, failure
		}
		if !value.IsNull() || t.Base == ListOf {
			members = append(members, Member{member.Key, value})
		}
	}
	if t.Base == SetOf {
		slices.SortFunc(members, func(a, b Member) int { return Compare(a.Value, b.Value) })
		members = slices.CompactFunc(members, func(a, b Member) bool { return a.Value.Equal(b.Value) })
	}
	// Returning the original lets the copy be freed, which halves the memory of a large plan.
	if converted := collection(shape, members); !converted.Equal(v) {
		return converted, nil
	}
	return v, nil
}

func (t Type) convertMember(member Member, author Author) (Value, *ConversionError) {
	if _, known := t.attribute(member.Key); t.Base == ObjectOf && !known && !member.Value.IsNull() {
		names := make([]string, len(t.attributes))
		for i, a := range t.attributes {
			names[i] = a.name
		}
		return Value{}, mismatch("the type has no attribute %s.%s", words.Quote(member.Key),
			words.Choices(member.Key, names))
	}
	return t.Child(member.Key).Convert(member.Value, author)
}

// Same reports whether two converted values mean the same. It differs from
// Equal only for json, where layout and key order do not count.
func (t Type) Same(a, b Value) bool {
	if a.Equal(b) {
		return true
	}
	if t.Base == JSONType && a.Shape() == TextShape && b.Shape() == TextShape {
		x, errA := ParseJSON(a.scalar)
		y, errB := ParseJSON(b.scalar)
		return errA == nil && errB == nil && x.Equal(y)
	}
	return t.Base >= ListOf && a.Shape() == b.Shape() && a.Shape() >= ListShape &&
		slices.EqualFunc(a.members(), b.members(), func(x, y Member) bool {
			return x.Key == y.Key && t.Child(x.Key).Same(x.Value, y.Value)
		})
}
