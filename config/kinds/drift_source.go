package kinds

import (
	"cmp"
	"strconv"
	"strings"

	"terrantula/config/value"
)

// SourceType is the one type of drift source, and the prefix of every source's tag.
const SourceType = "bare-tf"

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
	references := make([]Reference, len(s.Maps))
	for i, mapping := range s.Maps {
		references[i] = referenceTo(KindEntityType, mapping.EntityType, "maps", strconv.Itoa(i), "entityType")
	}
	return references
}

func decodeDriftSource(f *fields) Item {
	source := &DriftSource{
		Meta: f.meta(), Type: cmp.Or(f.oneOf("type", SourceType), SourceType),
		State: value.Text(f.required().text("state")),
	}
	if bindings := f.freeObject("bindings"); bindings.Len() > 0 {
		source.Bindings = bindings
	}
	if f.object.Get("state").Equal(value.Text("")) {
		f.invalid("state", "The state's location cannot be empty.")
	}
	f.each("maps", "map", func(f *fields) {
		mapping := Mapping{
			ResourceType: f.name("resourceType"), EntityType: f.name("entityType"),
			Where: f.text("where"), Name: f.text("name"), Properties: f.typed("properties", textMapType),
			Ignore: f.typed("ignore", textListType).Texts(),
		}
		for i, pointer := range mapping.Ignore {
			if !strings.HasPrefix(pointer, "/") {
				f.fail(Errorf(CodeInvalidField, "Invalid value",
					`%s is not a JSON pointer. Start it with a slash, as in "/tags/LastModified".`,
					value.Brief(value.Text(pointer))), "ignore", strconv.Itoa(i))
			}
		}
		f.rejectRest()
		source.Maps = append(source.Maps, mapping)
	})
	return source
}
