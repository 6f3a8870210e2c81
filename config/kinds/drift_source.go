package kinds

import (
	"cmp"
	"strconv"
	"strings"

	"terrantula/config/value"
)

// SourceType is the one type of drift source, and the prefix of every source's tag.
const SourceType = "bare-tf"

// DriftSource says where an environment's Terraform state is, and how its
// resources map to entities.
type DriftSource struct {
	Meta
	Type  string    `json:"type"`
	State string    `json:"state"`
	Maps  []Mapping `json:"maps,omitempty"`
	// Bindings holds the values that the expressions use, under "var", "local" and "terrantula".
	Bindings value.Value `json:"bindings,omitzero"`
}

// Mapping maps one resource type to one entity type. Its expressions are HCL source text.
type Mapping struct {
	ResourceType string      `json:"resourceType"`
	EntityType   string      `json:"entityType"`
	Where        string      `json:"where,omitzero"`
	Name         string      `json:"name,omitzero"`
	Properties   value.Value `json:"properties,omitzero"` // property name to expression; null for the default
	Ignore       []string    `json:"ignore,omitempty"`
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
		State: f.required().text("state"),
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
