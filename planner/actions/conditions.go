package actions

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

func checkConditions(action *kinds.Action, s scope) error {
	for _, condition := range action.Conditions {
		path := strings.Trim(condition.Field, "{} ")
		actual, _ := lookup(s.values, path)
		wanted, err := s.render(condition.Value)
		if err != nil {
			return kinds.Refuse(kinds.Invalid, "the condition on %s: %s", words.Visible(path), err)
		}
		if !conditionHolds(condition.Operator, actual, wanted) {
			return kinds.Refuse(kinds.Invalid, "%s cannot run: it needs %s %s %s, and that is %s",
				action.Address(), words.Visible(path), condition.Operator, value.Brief(wanted), value.Brief(actual))
		}
	}
	return nil
}

func conditionHolds(operator string, actual, wanted value.Value) bool {
	switch operator {
	case "exists":
		return actual.IsNull() == wanted.Equal(value.Bool(false))
	case "eq":
		return looselyEqual(actual, wanted)
	case "neq":
		return !looselyEqual(actual, wanted)
	case "in":
		for _, choice := range wanted.Elements() {
			if looselyEqual(actual, choice) {
				return true
			}
		}
		return false
	}
	x, errX := value.Number(actual.Scalar())
	y, errY := value.Number(wanted.Scalar())
	orders := map[string][]int{"gt": {1}, "gte": {0, 1}, "lt": {-1}, "lte": {-1, 0}}
	return errX == nil && errY == nil && slices.Contains(orders[operator], value.Compare(x, y))
}

// looselyEqual lets text stand for the number or bool that it spells, as it does on a command line.
func looselyEqual(a, b value.Value) bool {
	return a.Equal(b) || a.Scalar() != "" && a.Scalar() == b.Scalar()
}
