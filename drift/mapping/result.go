package mapping

import (
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift/source"
	"terrantula/state"
)

// Result is what an Observer read.
type Result struct {
	States []*MappedState `json:"readings,omitzero"`
	// Sources says where the states came from. Terrantula 0.1 does not send it.
	Sources []SourceRead `json:"sources,omitzero"`
}

// Append adds another result to this one.
func (r *Result) Append(other *Result) {
	r.States = append(r.States, other.States...)
	r.Sources = append(r.Sources, other.Sources...)
}

// SourceRead says how one source was read.
type SourceRead struct {
	Name string `json:"name,omitzero"` // "" for a one-off
	// Locations are those that were read or listed, without credentials.
	Locations []string `json:"locations"`
	// Overridden says that they are not the source's declared locations.
	Overridden bool            `json:"overridden,omitzero"`
	Maps       []kinds.Mapping `json:"maps,omitempty"` // of a one-off; the catalog has those of a declared source
	Type       string          `json:"type,omitzero"`  // likewise
	Warnings   kinds.Findings  `json:"warnings,omitempty"`
}

// MappedState is what one source's maps found in one state.
type MappedState struct {
	state.TerraformKey
	Source string  `json:"source,omitzero"`
	Serial *uint64 `json:"serial,omitzero"`
	// Failure says why the state could not be read whole. The fields below are then empty.
	Failure *kinds.Finding `json:"failure,omitzero"`

	// SameAs is the tag under which another source read the same file, if that is a different tag.
	SameAs  string   `json:"sameAs,omitzero"`
	Matches []string `json:"matches,omitempty"` // what each wildcard matched

	Rules        []Rule        `json:"rules"`
	Observations []Observation `json:"observations"`
	Unmapped     []string      `json:"unmapped,omitempty"` // the addresses of the other managed instances
	Nameless     []Observation `json:"nameless,omitempty"` // those whose name would be sensitive
	Links        []Link        `json:"links,omitempty"`    // only on import
}

// Rule is what a comparison needs to know of a map.
type Rule struct {
	EntityType string   `json:"entityType"`
	Map        string   `json:"map,omitzero"` // its MapID
	Ignore     []string `json:"ignore,omitempty"`
	// Fields lists the paths of the fields that the map can give, unless it is Open.
	Fields []string `json:"fields,omitempty"`
	// Open says that every attribute was taken. A scan compares only those that the entity holds or held.
	Open bool `json:"open,omitzero"`
	// Implied says that the source has no maps, so that entities are named by address.
	Implied bool `json:"implied,omitzero"`
}

// Observation is one instance, or one element of a map's for_each, mapped to an entity.
type Observation struct {
	Rule    int    `json:"rule"`
	Name    string `json:"name"`
	Address string `json:"address"`
	// ID is a hash of the resource's type and id. It is empty unless the id is unique in the state.
	ID string `json:"id,omitzero"`
	// Properties is a JSON object. It is kept as text because a scan holds every
	// observation at once, and text takes a fraction of the memory of a tree.
	Properties jsontext.Value `json:"properties,omitzero"`
	// Relationships is a JSON object too. It has the sorted names of the targets, by relationship type.
	Relationships jsontext.Value `json:"relationships,omitzero"`
	Withheld      []string       `json:"withheld,omitempty"` // the paths of the fields that are sensitive as a whole
	// WithheldParts are JSON pointers into Properties, each below a property, to the sensitive parts. Those are null.
	WithheldParts []string `json:"withheldParts,omitempty"`
	// Unknown has the paths of the fields that a plan leaves unknown until it is applied. In a nameless
	// observation it has the part of the map that is unknown instead: "name", "where" or "for_each".
	Unknown []string `json:"unknown,omitempty"`
}

// Link says that one observation uses another. Both are indexes into Observations.
type Link struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// RelationshipPath returns the field path of an entity's edges of one type. A property's path is its name.
func RelationshipPath(relationshipType string) string {
	return state.RelationshipPath(relationshipType)
}

// KeyOf returns the entity that an observation is of.
func (s *MappedState) KeyOf(observation *Observation) state.EntityKey {
	return state.EntityKey{Type: s.Rules[observation.Rule].EntityType, Name: observation.Name}
}

// OriginOf returns where an observation was made.
func (s *MappedState) OriginOf(observation *Observation) state.Origin {
	return state.Origin{TerraformKey: s.TerraformKey, Source: s.Source, ResourceAddress: observation.Address}
}

// IsPiped reports whether the state came from standard input.
func (s *MappedState) IsPiped() bool { return LocationOf(s.Tag) == source.Stdin }

// IsAnonymous reports whether nothing tells this state from any other on standard input.
func (s *MappedState) IsAnonymous() bool { return s.IsPiped() && s.Lineage == "" }

// Decode returns the observed properties and relationships.
func (o *Observation) Decode() (properties, relationships value.Value, err error) {
	properties, err = value.ParseStoredJSONInPlace(o.Properties)
	if err == nil && len(o.Relationships) > 0 {
		relationships, err = value.ParseStoredJSON(o.Relationships)
	}
	return properties, relationships, err
}
