package actions

import (
	"fmt"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// acceptParameters holds given parameters to their declarations, and reports all that is wrong at once.
func acceptParameters(action *kinds.Action, given value.Value) (value.Value, error) {
	var problems []string
	for name := range given.Members() {
		if action.Parameters.Find(name) == nil {
			problems = append(problems, fmt.Sprintf("There is no parameter %s.%s", value.Brief(value.Text(name)), words.Choices(name, action.Parameters.Names())))
		}
	}
	accepted := value.Object()
	for _, parameter := range action.Parameters {
		val := given.Get(parameter.Name)
		// On a command line, a list or an object can only come as JSON text.
		if parsed, err := value.ParseJSON(val.Scalar()); err == nil && parameter.Type.Base >= value.ListOf {
			val = parsed
		}
		val, failure := parameter.Convert(val, value.Declared)
		if val.IsNull() {
			val = parameter.Default
		}
		if failure != nil {
			problems = append(problems, fmt.Sprintf("Parameter %s: %s", words.Quote(parameter.Name), words.EndSentence(failure.Error())))
		} else if val.IsNull() && parameter.Required {
			problems = append(problems, fmt.Sprintf("Parameter %s is required.", words.Quote(parameter.Name)))
		}
		accepted = accepted.With(parameter.Name, val)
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
			return kinds.Refuse(kinds.Invalid, "the condition on %s: %s", words.Visible(path), err)
		}
		if !holds(condition.Operator, actual, wanted) {
			return kinds.Refuse(kinds.Invalid, "%s cannot run: it needs %s %s %s, and that is %s",
				action.Address(), words.Visible(path), condition.Operator, value.Brief(wanted), value.Brief(actual))
		}
	}
	return nil
}

func holds(operator string, actual, wanted value.Value) bool {
	switch operator {
	case "exists":
		return actual.IsNull() == wanted.Equal(value.Bool(false))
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
	x, errX := value.Number(actual.Scalar())
	y, errY := value.Number(wanted.Scalar())
	orders := map[string][]int{"gt": {1}, "gte": {0, 1}, "lt": {-1}, "lte": {-1, 0}}
	return errX == nil && errY == nil && slices.Contains(orders[operator], value.Compare(x, y))
}

// alike lets text stand for the number or bool that it spells, as it does on a command line.
func alike(a, b value.Value) bool {
	return a.Equal(b) || a.Scalar() != "" && a.Scalar() == b.Scalar()
}
