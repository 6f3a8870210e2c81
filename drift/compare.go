package drift

import (
	"slices"
	"strconv"

	"terrantula/config/value"
	"terrantula/state"
)

// differences returns the leaves at which a property has drifted, if any.
func differences(field string, t value.Type, catalog, actual value.Value, ig ignoreRules) []state.Difference {
	if catalog.Equal(actual) {
		return nil
	}
	ig = ig.under(field)
	return appendDifferences(nil, value.Pointer(field), t, normalize(t, catalog, ig), normalize(t, actual, ig))
}

// normalize returns the form of a value that is compared. It converts the value to
// its type, removes ignored and empty parts, sorts sets and parses JSON text. A part
// that does not convert is left as it is, so it shows up as a difference.
func normalize(t value.Type, v value.Value, ig ignoreRules) value.Value {
	if ig.all() {
		return value.Value{}
	}
	if t.Base == value.JSONType {
		t, v = value.Type{}, parseDocument(v)
	}
	switch v.Shape() {
	case value.ListShape:
		return normalizeList(t, v, ig)
	case value.ObjectShape:
		var members []value.Member
		for key, member := range v.Members() {
			member = normalize(t.Child(key), member, ig.under(key))
			if !member.IsNull() {
				members = append(members, value.Member{Key: key, Value: member})
			}
		}
		if len(members) == 0 {
			return value.Value{}
		}
		return value.Object(members...)
	}
	if v.Scalar() == "" {
		return value.Value{}
	}
	converted, _ := t.Convert(v, value.Observed) // gives v back if it fails
	return converted
}

func normalizeList(t value.Type, v value.Value, ig ignoreRules) value.Value {
	elements := make([]value.Value, v.Len())
	for i, element := range v.Elements() {
		elements[i] = normalize(t.Child(""), element, ig.underIndex(i))
	}
	if t.Base == value.SetOf {
		elements = slices.DeleteFunc(elements, value.Value.IsNull)
		slices.SortFunc(elements, value.Compare)
		elements = slices.CompactFunc(elements, value.Value.Equal)
	}
	for len(elements) > 0 && elements[len(elements)-1].IsNull() {
		elements = elements[:len(elements)-1]
	}
	if len(elements) == 0 {
		return value.Value{}
	}
	return value.List(elements...)
}

// parseDocument returns the JSON that a text holds, or else the value itself.
func parseDocument(v value.Value) value.Value {
	if v.Shape() == value.TextShape {
		if parsed, err := value.ParseJSON(v.Scalar()); err == nil {
			return parsed
		}
	}
	return v
}

func appendDifferences(
	found []state.Difference, pointer string, t value.Type, catalog, actual value.Value,
) []state.Difference {
	both := func(shape value.Shape) bool {
		return (catalog.Shape() == shape || catalog.IsNull()) && (actual.Shape() == shape || actual.IsNull())
	}
	switch {
	case catalog.Equal(actual):
	case both(value.ObjectShape):
		for _, key := range value.UnionKeys(catalog, actual) {
			found = appendDifferences(found, pointer+value.Pointer(key), t.Child(key), catalog.Get(key), actual.Get(key))
		}
	case both(value.ListShape) && t.Base != value.SetOf:
		for i := range max(catalog.Len(), actual.Len()) {
			found = appendDifferences(found, pointer+"/"+strconv.Itoa(i), t.Child(""), catalog.Index(i), actual.Index(i))
		}
	default:
		found = append(found, state.Difference{Pointer: pointer, CatalogValue: catalog, ActualValue: actual})
	}
	return found
}

// convertObserved converts an observed value to its type. If that fails it tries again
// without the empty parts, which never count as drift. If it still fails, it returns v.
func convertObserved(t value.Type, v value.Value) value.Value {
	converted, failure := t.Convert(v, value.Observed)
	if failure != nil {
		converted, failure = t.Convert(normalize(value.Type{}, v, nil), value.Observed)
	}
	if failure != nil {
		return v
	}
	return converted
}
