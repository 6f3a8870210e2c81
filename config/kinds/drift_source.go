package kinds

import (
	"cmp"
	"strconv"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// The types of drift source. Each is also the prefix of its states' tags.
const (
	SourceType      = "bare-tf" // Terraform states; the default
	AtmosSourceType = "atmos"
)

// ScannedByClient is the ScannedBy of a source that a server leaves to others, such as CI.
const ScannedByClient = "client"

// The labels of the maps that do not name one type of managed resource.
const (
	OutputMap     = "output" // a state's root outputs
	AnyMap        = "*"      // every managed type that no other map names
	DataMapPrefix = "data."  // followed by the type of a data source
)

// DriftSource says where an environment's Terraform state is, and how its
// resources map to entities.
type DriftSource struct {
	Meta
	Type      string      `json:"type"`
	State     value.Value `json:"state"`              // one location as text, or a list of them
	Optional  bool        `json:"optional,omitzero"`  // a pattern may match nothing
	ScannedBy string      `json:"scannedBy,omitzero"` // ScannedByClient or ""
	Ignore    []string    `json:"ignore,omitempty"`   // for every map
	Maps      []Mapping   `json:"maps,omitempty"`
	Notify    []Notify    `json:"notify,omitempty"`
	// Bindings holds the values that the expressions use, under "var", "local" and "terrantula".
	Bindings value.Value `json:"bindings,omitzero"`
}

// Mapping maps one resource type to one entity type. Its expressions are HCL source text.
type Mapping struct {
	ResourceType string `json:"resourceType"`
	// EntityType may be "" only in an AnyMap, where it is then the resource type.
	EntityType    string               `json:"entityType,omitzero"`
	ForEach       string               `json:"forEach,omitzero"`
	Where         string               `json:"where,omitzero"`
	Name          string               `json:"name,omitzero"`
	Properties    value.Value          `json:"properties,omitzero"` // property name to expression; null for the default
	Relationships []MappedRelationship `json:"relationships,omitempty"`
	Ignore        []string             `json:"ignore,omitempty"`
	// Normalize has an expression over "value" for some properties, which both sides go through before they are compared.
	Normalize value.Value `json:"normalize,omitzero"`
}

// MappedRelationship gives the names of the entities that a mapped entity should point to.
type MappedRelationship struct {
	RelationshipType string `json:"relationshipType"`
	To               string `json:"to"`
}

// NamesManagedType reports whether the map's label is one type of managed resource.
func (m Mapping) NamesManagedType() bool {
	return m.ResourceType != OutputMap && m.ResourceType != AnyMap && !strings.HasPrefix(m.ResourceType, DataMapPrefix)
}

// HasStateList reports whether "state" is declared as a list.
func (s *DriftSource) HasStateList() bool { return s.State.Shape() == value.ListShape }

// Locations returns the declared locations.
func (s *DriftSource) Locations() []string {
	if s.State.Shape() == value.TextShape {
		return []string{s.State.Scalar()}
	}
	return s.State.Texts()
}

// MapsOrDefault returns the maps. A source that declares none has one that takes every managed resource.
func (s *DriftSource) MapsOrDefault() []Mapping {
	if len(s.Maps) == 0 {
		return []Mapping{{ResourceType: AnyMap}}
	}
	return s.Maps
}

// Address implements Item.
func (s *DriftSource) Address() Address { return Named(KindDriftSource, s.Name) }

// Wire implements Item.
func (s *DriftSource) Wire() value.Value { return wireOf(s) }

// References implements Definition.
func (s *DriftSource) References() []Reference {
	var references []Reference
	for i, mapping := range s.Maps {
		index := strconv.Itoa(i)
		if mapping.EntityType != "" {
			references = append(references,
				referenceTo(KindEntityType, mapping.EntityType, "maps", index, "entityType"))
		}
		for j, relationship := range mapping.Relationships {
			references = append(references, referenceTo(KindRelationshipType, relationship.RelationshipType,
				"maps", index, "relationships", strconv.Itoa(j), "relationshipType"))
		}
	}
	for i, notify := range s.Notify {
		for _, secret := range notify.SecretsUsed() {
			secret.Path = value.Pointer("notify", strconv.Itoa(i)) + secret.Path
			references = append(references, secret)
		}
	}
	return references
}

func decodeDriftSource(f *fields) Item {
	source := &DriftSource{
		Meta: f.meta(), Type: cmp.Or(f.oneOf("type", SourceType, AtmosSourceType), SourceType), State: f.locations("state"),
		Optional: f.flag("optional"), ScannedBy: f.oneOf("scannedBy", ScannedByClient), Ignore: f.pointers("ignore"),
	}
	source.Bindings = f.bindings()
	f.each("maps", "map", func(f *fields) { source.Maps = append(source.Maps, decodeMapping(f)) })
	seen := map[string]bool{}
	f.each("notify", "notify", func(f *fields) { source.Notify = append(source.Notify, decodeNotify(f, seen)) })
	return source
}

// locations reads one state location or a list of them, and keeps the form in which it was given.
func (f *fields) locations(key string) value.Value {
	const emptyLocation = "The state's location cannot be empty."
	switch given := f.object.Get(key); {
	case given.Shape() == value.ObjectShape:
		f.value(key)
		f.invalid(key, "The value of %s must be a location or a list of locations, not an object.", f.quote(key))
		return value.Text("")
	case given.Shape() != value.ListShape:
		if given.Equal(value.Text("")) {
			f.invalid(key, emptyLocation)
		}
		return value.Text(f.required().text(key))
	case given.Len() == 0:
		f.invalid(key, "The list in %s is empty. Give at least one location; "+
			"with %s, a pattern may match nothing.", f.quote(key), f.quote("optional"))
	}
	var locations []string
	seen := map[string]bool{}
	for i, element := range f.typed(key, textListType).Elements() {
		location := element.Scalar()
		switch {
		case location == "":
			f.fail(Errorf(CodeInvalidField, "Invalid value", emptyLocation), key, strconv.Itoa(i))
		// An export can make two locations look alike, if they differ only in their credentials or query.
		case seen[location] && !strings.Contains(location, "://"+Redacted):
			f.fail(Errorf(CodeDuplicate, "Repeated location", "%s is already in this list. Remove one.",
				words.Quote(words.Clip(RedactedLocation(location), 200))), key, strconv.Itoa(i))
		}
		seen[location] = true
		locations = append(locations, location)
	}
	return value.TextList(locations)
}

// pointers reads a list of JSON pointers.
func (f *fields) pointers(key string) []string {
	pointers := f.typed(key, textListType).Texts()
	for i, pointer := range pointers {
		if !strings.HasPrefix(pointer, "/") {
			f.fail(Errorf(CodeInvalidField, "Invalid value",
				`%s is not a JSON pointer. Start it with a slash, as in "/tags/LastModified".`,
				value.Brief(value.Text(pointer))), key, strconv.Itoa(i))
		}
	}
	return pointers
}

func decodeMapping(f *fields) Mapping {
	mapping := Mapping{ResourceType: f.name("resourceType")}
	if mapping.ResourceType == AnyMap {
		mapping.EntityType = f.optionalName("entityType")
	} else {
		mapping.EntityType = f.name("entityType")
	}
	mapping.ForEach = f.text("forEach")
	mapping.Where = f.text("where")
	mapping.Name = f.text("name")
	mapping.Properties = f.typed("properties", textMapType)
	mapping.Ignore = f.pointers("ignore")
	mapping.Normalize = f.typed("normalize", textMapType)
	for name := range mapping.Normalize.Members() {
		if _, isNamed := mapping.Properties.Lookup(name); !isNamed && !mapping.Properties.IsNull() {
			f.fail(Errorf(CodeInvalidField, "Invalid value", `The map's "properties" has no %s to normalize.%s`,
				words.Quote(name), words.Choices(name, mapping.Properties.Keys())), "normalize", name)
		}
	}
	seen := map[string]bool{}
	f.each("relationships", "relationship in a map", func(f *fields) {
		relationship := MappedRelationship{RelationshipType: f.name("relationshipType"), To: f.required().text("to")}
		if f.object.Get("to").Equal(value.Text("")) {
			f.invalid("to", `The value of "to" cannot be empty. For no relationships, give the expression "[]".`)
		}
		if name := relationship.RelationshipType; seen[name] && name != "" {
			f.fail(Errorf(CodeDuplicate, "Duplicate relationship",
				`This map already has a relationship %s. Remove one; for several targets, give "to" a list.`,
				words.Quote(name)))
		}
		seen[relationship.RelationshipType] = true
		f.rejectRest()
		mapping.Relationships = append(mapping.Relationships, relationship)
	})
	f.rejectRest()
	return mapping
}
