package actions

import (
	"fmt"
	"slices"
	"strings"

	"terrantula/config/kinds"
)

// acceptParameters holds given parameters to their declarations, and reports all that is wrong at once.
func acceptParameters(action *kinds.Action, given kinds.Value) (kinds.Value, error) {
	var problems []string
	for name := range given.Members() {
		if action.Parameters.Find(name) == nil {
			problems = append(problems, fmt.Sprintf("There is no parameter %s.%s", kinds.Brief(kinds.Text(name)), kinds.Choices(name, action.Parameters.Names())))
		}
	}
	accepted := kinds.Object()
	for _, parameter := range action.Parameters {
		value := given.Get(parameter.Name)
		// On a command line, a list or an object can only come as JSON text.
		if parsed, err := kinds.ParseJSON(value.Scalar()); err == nil && parameter.Type.Base >= kinds.ListOf {
			value = parsed
		}
		value, failure := parameter.Accept(value, kinds.Declared)
		if value.IsNull() {
			value = parameter.Default
		}
		if failure != nil {
			problems = append(problems, fmt.Sprintf("Parameter %s: %s", kinds.Quote(parameter.Name), kinds.EndSentence(failure.Error())))
		} else if value.IsNull() && parameter.Required {
			problems = append(problems, fmt.Sprintf("Parameter %s is required.", kinds.Quote(parameter.Name)))
		}
		accepted = accepted.With(parameter.Name, value)
	}
	if len(problems) > 0 {
		return accepted, kinds.Refuse(kinds.Invalid, "%s cannot run. %s", action.Address(), strings.Join(problems, " "))
	}
	return accepted, nil
}

func checkConditions(action *kinds.Action, s scope) error {
	for _, condition := range action.Conditions {
		path := strings.Trim(condition.Field, "{} ")
		actual, _ := walk(s.values, path)
		wanted, err := s.render(condition.Value)
		if err != nil {
			return kinds.Refuse(kinds.Invalid, "the condition on %s: %s", kinds.Visible(path), err)
		}
		if !holds(condition.Operator, actual, wanted) {
			return kinds.Refuse(kinds.Invalid, "%s cannot run: it needs %s %s %s, and that is %s",
				action.Address(), kinds.Visible(path), condition.Operator, kinds.Brief(wanted), kinds.Brief(actual))
		}
	}
	return nil
}

func holds(operator string, actual, wanted kinds.Value) bool {
	switch operator {
	case "exists":
		return actual.IsNull() == wanted.Equal(kinds.Bool(false))
	case "eq":
		return alike(actual, wanted)
	case "neq":
		return !alike(actual, wanted)
	case "in":
		for _, choice := range wanted.Elements() {
			if alike(actual, choice) {
				return true
			}
		}
		return false
	}
	x, errX := kinds.Number(actual.Scalar())
	y, errY := kinds.Number(wanted.Scalar())
	orders := map[string][]int{"gt": {1}, "gte": {0, 1}, "lt": {-1}, "lte": {-1, 0}}
	return errX == nil && errY == nil && slices.Contains(orders[operator], kinds.Compare(x, y))
}

// alike lets text stand for the number or bool that it spells, as it does on a command line.
func alike(a, b kinds.Value) bool {
	return a.Equal(b) || a.Scalar() != "" && a.Scalar() == b.Scalar()
}
