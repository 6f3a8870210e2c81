package kinds

import (
	"cmp"

	"terrantula/config/value"
)

// Rule is a condition that every entity of a type should meet. Its expressions are HCL source text.
type Rule struct {
	Name      string   `json:"name"`
	Condition string   `json:"condition"`
	Message   string   `json:"message,omitzero"`
	Severity  Severity `json:"severity"` // Error or Warning
}

func (f *fields) rule(seen map[string]bool) Rule {
	rule := Rule{
		Name: f.uniqueName(seen), Condition: f.required().text("condition"), Message: f.text("message"),
		Severity: cmp.Or(Severity(f.oneOf("severity", string(Error), string(Warning))), Error),
	}
	f.rejectRest()
	return rule
}

// bindings reads the values of the variables and locals that stored expressions use.
func (f *fields) bindings() value.Value {
	if bindings := f.freeObject("bindings"); bindings.Len() > 0 {
		return bindings
	}
	return value.Value{}
}
