package query

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
)

// The kinds of value that are never equal to each other, as a message names them.
const (
	aText    = "text"
	aNumber  = "a number"
	aBool    = "a bool"
	aList    = "a list"
	anEntity = "an entity"
)

// checkComparison refuses == and != between values of different kinds. HCL converts neither side, so the result
// would be the same for every entity, and a rule with != would never refuse anything.
func (a *analyzer) checkComparison(e *hclsyntax.BinaryOpExpr, operands []shape) {
	left, right := operands[0].kindOfValue(), operands[1].kindOfValue()
	if e.Op != hclsyntax.OpEqual && e.Op != hclsyntax.OpNotEqual || left == "" || right == "" || left == right {
		return
	}
	advice := "Text is written in quotes, and a number or bool without."
	switch {
	case left == aList || right == aList:
		advice = "To look for an element, use contains(LIST, VALUE)."
	case left == anEntity || right == anEntity:
		advice = "Compare one of its fields, as in to.TYPE.name."
	}
	a.fail("It compares %s with %s, and these are never equal. %s", left, right, advice)
}

// kindOfValue returns "" unless the kind is certain.
func (s shape) kindOfValue() string {
	switch {
	case s.isVague || s.field != "":
		return ""
	case len(s.entities) > 0 && s.lists > 0:
		return aList
	case len(s.entities) > 0:
		return anEntity
	}
	return s.kind
}

func kindOfLiteral(literal cty.Value) string {
	switch literal.Type() {
	case cty.Number:
		return aNumber
	case cty.Bool:
		return aBool
	}
	return ""
}

var kindsOfFields = map[string]string{ID: aText, Type: aText, Name: aText, State: aText, Cells: aList, MemberOf: aList}

var kindsOfTypes = map[value.Base]string{
	value.StringType: aText, value.NumberType: aNumber, value.IntegerType: aNumber, value.BoolType: aBool,
	value.ListOf: aList, value.SetOf: aList,
}

// kindOfProperty returns the kind of a property, if all types that may have it agree.
func kindOfProperty(entities []*Reads, name string) (kind string) {
	for _, entity := range entities {
		for _, t := range entity.Types {
			if !t.IsOpen() && t.Properties.Find(name) == nil {
				continue
			}
			own := kindsOfTypes[t.TypeOf(name).Base]
			if own == "" || kind != "" && own != kind {
				return ""
			}
			kind = own
		}
	}
	return kind
}
