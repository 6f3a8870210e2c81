package drift

import (
	"slices"
	"strconv"

	"terrantula/config/kinds"
	"terrantula/state"
)

// differences returns the leaves at which a property has drifted, if any.
func differences(field string, t kinds.Type, catalog, actual kinds.Value, ig ignored) []state.Difference {
	if catalog.Equal(actual) {
		return nil
	}
	ig = ig.under(field)
	return appendDifferences(nil, kinds.Pointer(field), t, essence(t, catalog, ig), essence(t, actual, ig))
}

// essence reduces a value to what counts as drift: it is converted, and loses
// what is ignored, what is empty, the order of sets and the layout of JSON.
// A part that does not convert stays as it is, and so differs.
func essence(t kinds.Type, v kinds.Value, ig ignored) kinds.Value {
	if ig.all() {
		return kinds.Value{}
	}
	if t.Base == kinds.JSONType {
		t, v = kinds.Type{}, document(v)
	}
	switch v.Shape() {
	case kinds.ListShape:
		return essenceOfList(t, v, ig)
	case kinds.ObjectShape:
		var members []kinds.Member
		for key, member := range v.Members() {
			if member = essence(t.Child(key), member, ig.under(key)); !member.IsNull() {
				members = append(members, kinds.Member{Key: key, Value: member})
			}
		}
		if len(members) == 0 {
			return kinds.Value{}
		}
		return kinds.Object(members...)
	}
	if v.Scalar() == "" {
		return kinds.Value{}
	}
	converted, _ := t.Convert(v, kinds.Observed) // gives v back if it fails
	return converted
}

func essenceOfList(t kinds.Type, v kinds.Value, ig ignored) kinds.Value {
	elements := make([]kinds.Value, v.Len())
	for i, element := range v.Elements() {
		elements[i] = essence(t.Child(""), element, ig.underIndex(i))
	}
	if t.Base == kinds.SetOf {
		elements = slices.DeleteFunc(elements, kinds.Value.IsNull)
		slices.SortFunc(elements, kinds.Compare)
		elements = slices.CompactFunc(elements, kinds.Value.Equal)
	}
	for len(elements) > 0 && elements[len(elements)-1].IsNull() {
		elements = elements[:len(elements)-1]
	}
	if len(elements) == 0 {
		return kinds.Value{}
	}
	return kinds.List(elements...)
}

// document returns the JSON that a text holds, or else the value itself.
func document(v kinds.Value) kinds.Value {
	if v.Shape() == kinds.TextShape {
		if parsed, err := kinds.ParseJSON(v.Scalar()); err == nil {
			return parsed
		}
	}
	return v
}

func appendDifferences(found []state.Difference, pointer string, t kinds.Type, catalog, actual kinds.Value) []state.Difference {
	both := func(shape kinds.Shape) bool {
		return (catalog.Shape() == shape || catalog.IsNull()) && (actual.Shape() == shape || actual.IsNull())
	}
	switch {
	case catalog.Equal(actual):
	case both(kinds.ObjectShape):
		for _, key := range kinds.UnionKeys(catalog, actual) {
			found = appendDifferences(found, pointer+kinds.Pointer(key), t.Child(key), catalog.Get(key), actual.Get(key))
		}
	case both(kinds.ListShape) && t.Base != kinds.SetOf:
		for i := range max(catalog.Len(), actual.Len()) {
			found = appendDifferences(found, pointer+"/"+strconv.Itoa(i), t.Child(""), catalog.Index(i), actual.Index(i))
		}
	default:
		found = append(found, state.Difference{Pointer: pointer, CatalogValue: catalog, ActualValue: actual})
	}
	return found
}

// conform converts an observed value to its type. Empty parts that stand in the
// way are no drift, so they are dropped; any other misfit leaves the value as it is.
func conform(t kinds.Type, v kinds.Value) kinds.Value {
	converted, failure := t.Convert(v, kinds.Observed)
	if failure != nil {
		converted, failure = t.Convert(essence(kinds.Type{}, v, nil), kinds.Observed)
	}
	if failure != nil {
		return v
	}
	return converted
}
