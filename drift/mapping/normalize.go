package mapping

import (
	"errors"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config"
	"terrantula/config/value"
)

// Normalizer turns a property's value into the form in which it is compared. Its errors quote no value.
type Normalizer func(value.Value) (value.Value, error)

// Normalizers compiles the "normalize" of the source's map at an index, by property. Unlike a map's other
// expressions these run inside the scan's transaction, because they also apply to the catalog's values.
func (s *Source) Normalizers(index int) map[string]Normalizer {
	bindings := s.boundValues()
	normalizers := map[string]Normalizer{}
	for property, text := range s.MapsOrDefault()[index].Normalize.Members() {
		syntax, invalid := config.ParseNormalizer(text.Scalar())
		normalizers[property] = func(v value.Value) (value.Value, error) {
			if invalid != nil {
				return v, invalid
			}
			variables := maps.Clone(bindings)
			variables["value"] = config.ToCty(v)
			result, diagnostics := syntax.Value(&hcl.EvalContext{Variables: variables, Functions: functions()})
			switch {
			case !diagnostics.HasErrors():
				return config.FromCty(result)
			case v.IsNull(): // most functions refuse null, and a property without a value needs no other form
				return v, nil
			}
			return v, errors.New(diagnostics[0].Summary)
		}
	}
	return normalizers
}

// boundValues returns the variables and locals that the source's expressions use, by their root.
func (s *Source) boundValues() map[string]cty.Value {
	bound := map[string]cty.Value{}
	for root, members := range s.Bindings.Members() {
		bound[root] = config.ToCty(members)
	}
	return bound
}
