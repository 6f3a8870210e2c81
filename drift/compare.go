package drift

import (
	"slices"
	"strconv"

	"terrantula/config/value"
	"terrantula/drift/mapping"
	"terrantula/drift/noise"
	"terrantula/state"
)

// comparer holds the rules by which two values of one field are compared.
type comparer struct {
	field
	valueType value.Type
	ignore    ignoreRules // below the field
	// resourceType is set for an attribute that nobody has declared or named. The rules of package noise then apply.
	resourceType string
	isUsersOwn   bool // it is a variable in a stack, which holds no provider's bookkeeping
	normalizers  []mapping.Normalizer
}

// comparerOf returns the rules that an event has stored.
func comparerOf(event *state.Event, t value.Type) comparer {
	ignore := append(parseIgnore(event.Ignore).under(event.Field), parseExcluded(event.Field, t, event.Excluded)...)
	return comparer{field: fieldOf(event), valueType: t, ignore: ignore}
}

// differences returns the leaves at which the field has drifted, if any. An error from a normalizer
// comes with the differences, because values that cannot be normalized must not pass for equal.
func (c comparer) differences(catalog, actual value.Value) ([]state.Difference, error) {
	if catalog.Equal(actual) {
		return nil, nil
	}
	if c.isRelationship {
		return []state.Difference{{Pointer: value.Pointer(c.path()), CatalogValue: catalog, ActualValue: actual}}, nil
	}
	found := c.leaves(catalog, actual)
	if found == nil || len(c.normalizers) == 0 {
		return found, nil
	}
	sides := []value.Value{catalog, c.accepted(actual, catalog)}
	for _, normalizer := range c.normalizers {
		for i := range sides {
			var err error
			if sides[i], err = normalizer(sides[i]); err != nil {
				return found, err
			}
		}
	}
	if c.ignore = nil; c.leaves(sides[0], sides[1]) == nil {
		return nil, nil
	}
	return found, nil
}

func (c comparer) differs(catalog, actual value.Value) bool {
	found, _ := c.differences(catalog, actual) // the scan reports the error when it compares with the catalog
	return found != nil
}

// accepted returns the value that takes the place of the catalog's. Its ignored parts stay as they are.
func (c comparer) accepted(actual, catalog value.Value) value.Value {
	return convertObserved(c.valueType, c.ignore.restoreIgnored(c.valueType, actual, catalog))
}

func (c comparer) leaves(catalog, actual value.Value) []state.Difference {
	walk := differenceWalk{mayHoldDocuments: c.resourceType != ""}
	if c.resourceType != "" && !c.isUsersOwn {
		catalog = noise.WithoutBookkeeping(c.resourceType, c.name, catalog)
		actual = noise.WithoutBookkeeping(c.resourceType, c.name, actual)
	}
	t := c.valueType
	walk.compare(value.Pointer(c.name), t, normalize(t, catalog, c.ignore), normalize(t, actual, c.ignore))
	return walk.found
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

// differenceWalk collects the differing leaves of two normalized values.
type differenceWalk struct {
	mayHoldDocuments bool // any text may be JSON or YAML, and any object a policy
	found            []state.Difference
}

func (w *differenceWalk) compare(pointer string, t value.Type, catalog, actual value.Value) {
	both := func(shape value.Shape) bool {
		return (catalog.Shape() == shape || catalog.IsNull()) && (actual.Shape() == shape || actual.IsNull())
	}
	switch {
	case catalog.Equal(actual):
	case (w.mayHoldDocuments || t.Base == value.JSONType) && noise.SamePolicy(catalog, actual):
	case w.mayHoldDocuments && both(value.TextShape) && noise.SameDocument(catalog.Scalar(), actual.Scalar()):
	case both(value.ObjectShape):
		for _, key := range value.UnionKeys(catalog, actual) {
			w.compare(pointer+value.Pointer(key), childType(t, key), catalog.Get(key), actual.Get(key))
		}
	case both(value.ListShape) && t.Base != value.SetOf:
		for i := range max(catalog.Len(), actual.Len()) {
			w.compare(pointer+"/"+strconv.Itoa(i), childType(t, ""), catalog.Index(i), actual.Index(i))
		}
	default:
		w.found = append(w.found, state.Difference{Pointer: pointer, CatalogValue: catalog, ActualValue: actual})
	}
}

// childType takes every part of a JSON document for a document too.
func childType(t value.Type, key string) value.Type {
	if t.Base == value.JSONType {
		return t
	}
	return t.Child(key)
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
