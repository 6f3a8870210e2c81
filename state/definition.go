package state

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// Definition is a stored schema item or setting.
type Definition struct {
	Env     string        `json:"env,omitzero"` // "" unless it belongs to one environment
	Address kinds.Address `json:"address"`
	Spec    value.Value   `json:"spec"` // the wire form
	Owner   string        `json:"owner,omitzero"`
	// Range is where a drift source was last declared, for the errors of a later scan.
	Range kinds.Range `json:"range,omitzero"`
}

// Compare orders definitions as stores list them.
func (d *Definition) Compare(other *Definition) int {
	return cmp.Or(strings.Compare(d.Env, other.Env), d.Address.Compare(other.Address))
}

// OnlyFor removes the definitions of the other environments from a list.
func OnlyFor(env string, definitions []*Definition) []*Definition {
	return slices.DeleteFunc(definitions, func(d *Definition) bool { return d.Env != "" && d.Env != env })
}
