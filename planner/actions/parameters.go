package actions

import (
	"fmt"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// validateParameters validates the given parameters against their declarations and fills in defaults. It reports
// all problems at once.
func validateParameters(action *kinds.Action, given value.Value) (value.Value, error) {
	var problems []string
	for name := range given.Members() {
		if action.Parameters.Find(name) == nil {
			problems = append(problems, fmt.Sprintf("There is no parameter %s.%s",
				value.Brief(value.Text(name)), words.Choices(name, action.Parameters.Names())))
		}
	}
	accepted := value.Object()
	for _, parameter := range action.Parameters {
		v := given.Get(parameter.Name)
		// On a command line, a list or an object can only come as JSON text.
		if parsed, err := value.ParseJSON(v.Scalar()); err == nil && parameter.Type.Base >= value.ListOf {
			v = parsed
		}
		v, failure := parameter.Convert(v, value.Declared)
		if v.IsNull() {
			v = parameter.Default
		}
		if failure != nil {
			problems = append(problems, fmt.Sprintf("Parameter %s: %s",
				words.Quote(parameter.Name), words.EndSentence(failure.Error())))
		} else if v.IsNull() && parameter.Required {
			problems = append(problems, fmt.Sprintf("Parameter %s is required.", words.Quote(parameter.Name)))
		}
		accepted = accepted.With(parameter.Name, v)
	}
	if len(problems) > 0 {
		return accepted, kinds.Refuse(kinds.Invalid, "%s cannot run. %s", action.Address(), strings.Join(problems, " "))
	}
	return accepted, nil
}
