package drift

import (
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
)

// noteWithheld records what was left out of an observation: TYPE.FIELD, or TYPE.FIELD/PART.
func (st *scannedState) noteWithheld(observation *mapping.Observation) {
	entityType := st.Rules[observation.Rule].EntityType
	for _, path := range observation.Withheld {
		st.withheld[entityType+"."+path] = true
	}
	for _, pointer := range observation.WithheldParts {
		st.withheld[entityType+"."+pointer[1:]] = true
	}
}

// withheldFields returns all that was left out of any state as sensitive.
func (m *matcher) withheldFields() []string {
	all := map[string]bool{}
	for _, st := range m.states {
		maps.Copy(all, st.withheld)
	}
	return slices.Sorted(maps.Keys(all))
}

// partsOf returns the pointers that lead into one property.
func partsOf(property string, pointers []string) []string {
	prefix := value.Pointer(property) + "/"
	return lists.Filter(pointers, func(pointer string) bool { return strings.HasPrefix(pointer, prefix) })
}

// findStoredSecrets notes where the catalog has a value for something that a match withholds. It may be the secret,
// stored by a version that knew fewer kinds of secret, or before the state marked it.
func (m *matcher) findStoredSecrets(entity *trackedEntity) {
	for i := range entity.observed {
		one := &entity.matches[i]
		pointers := slices.Clone(one.WithheldParts)
		for _, path := range one.Withheld {
			pointers = append(pointers, value.Pointer(path))
		}
		for _, pointer := range pointers {
			property := value.PointerSteps(pointer)[0]
			t, held := m.typeOf(entity.key.Type, field{name: property}), entity.stored.Properties.Get(property)
			if !normalize(t, held, nil).Equal(normalize(t, held, parseExcluded(property, t, []string{pointer}))) {
				m.storedSecrets[entity.key.Address()] = append(m.storedSecrets[entity.key.Address()], pointer)
			}
		}
	}
}

// removableSecrets returns the parts of a property that an import removes. What a blueprint declares stays, because
// the next apply would only put it back.
func (m *matcher) removableSecrets(entity *trackedEntity, f field, t value.Type) ignoreRules {
	pointers := m.storedSecrets[entity.key.Address()]
	if len(pointers) == 0 {
		return nil
	}
	if mark, _ := entity.stored.PropertyMark(f.name); mark.Declared {
		return nil
	}
	return parseExcluded(f.name, t, pointers)
}

// hideStoredSecrets returns an entity's properties with a placeholder wherever findStoredSecrets found a value.
func (m *matcher) hideStoredSecrets(address kinds.Address, properties value.Value) value.Value {
	for property, held := range properties.Members() {
		t := m.typeOf(address.Type, field{name: property})
		if rules := parseExcluded(property, t, m.storedSecrets[address]); len(rules) > 0 {
			properties = properties.With(property, hideIgnored(rules, held))
		}
	}
	return properties
}

func hideIgnored(ig ignoreRules, v value.Value) value.Value {
	switch {
	case len(ig) == 0 || v.IsNull():
		return v
	case ig.all() || v.Len() == 0: // text may be a document that holds the part
		return value.Text("(sensitive value)")
	case v.Shape() == value.ListShape:
		elements := make([]value.Value, v.Len())
		for i, element := range v.Elements() {
			elements[i] = hideIgnored(ig.underIndex(i), element)
		}
		return value.List(elements...)
	}
	for key, member := range v.Members() {
		if rest := ig.under(key); len(rest) > 0 && !member.IsNull() {
			v = v.With(key, hideIgnored(rest, member))
		}
	}
	return v
}

func (m *matcher) storedSecretWarning() kinds.Findings {
	if len(m.storedSecrets) == 0 {
		return nil
	}
	addresses := slices.SortedFunc(maps.Keys(m.storedSecrets), kinds.Address.Compare)
	var places []string
	for _, address := range addresses {
		for _, pointer := range slices.Compact(slices.Sorted(slices.Values(m.storedSecrets[address]))) {
			places = append(places, words.Quote(pointer[1:])+" of "+address.String())
		}
	}
	return kinds.Findings{kinds.Warningf(kinds.CodeStoredSecret, "The catalog may hold a secret",
		"The catalog has a value where the state has a sensitive one: %s. If a blueprint declares it, remove it there; "+
			`otherwise "terrantula import-terraform" removes it. Then clear it from history with `+
			`"terrantula catalog compact -before 0s", and change the secret.`, words.List(places, 5)).About(addresses...)}
}
