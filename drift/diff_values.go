package drift

import (
	"slices"
	"strconv"

	"terrantula/config/value"
)

// DiffValues returns two values that differ at the event's differences and
// nowhere else, so that a diff of them shows no ignored or equivalent part.
func (e *Event) DiffValues() (catalog, actual value.Value) {
	catalog, actual = e.CatalogValue, e.CatalogValue
	for _, difference := range e.Differences {
		steps := value.PointerSteps(difference.Pointer)[1:]
		catalog = setLeaf(catalog, e.ActualValue, steps, difference.CatalogValue)
		actual = setLeaf(actual, e.ActualValue, steps, difference.ActualValue)
	}
	return catalog, actual
}

// setLeaf returns v with the leaf at the end of steps. Where v has no value on the
// way, the same position in guide says whether to create a list or an object.
func setLeaf(v, guide value.Value, steps []string, leaf value.Value) value.Value {
	if len(steps) == 0 {
		return leaf
	}
	v, guide = parseDocument(v), parseDocument(guide)
	index, err := strconv.Atoi(steps[0])
	isList := v.Shape() == value.ListShape || v.Shape() != value.ObjectShape && guide.Shape() == value.ListShape
	if !isList || err != nil || index < 0 {
		child := setLeaf(v.Get(steps[0]), guide.Get(steps[0]), steps[1:], leaf)
		if !child.IsNull() || v.Shape() == value.ObjectShape {
			return v.With(steps[0], child)
		}
		return v
	}
	elements := make([]value.Value, max(v.Len(), index+1))
	for i, element := range v.Elements() {
		elements[i] = element
	}
	elements[index] = setLeaf(elements[index], guide.Index(index), steps[1:], leaf)
	for len(elements) > 0 && elements[len(elements)-1].IsNull() {
		elements = slices.Delete(elements, len(elements)-1, len(elements))
	}
	return value.List(elements...)
}
