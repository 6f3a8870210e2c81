package kinds

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/value"
)

// RelationshipType declares one type of directed edge between two entity types.
type RelationshipType struct {
	Meta
	Model
	From        string        `json:"from"`
	To          string        `json:"to"`
	Cardinality string        `json:"cardinality"`
	Constraints []PropertySum `json:"constraints,omitempty"`
}

// The cardinalities, read from source to target.
const (
	OneToOne   = "one-to-one"
	OneToMany  = "one-to-many"
	ManyToOne  = "many-to-one"
	ManyToMany = "many-to-many"
)

// PropertySum limits the total of an edge property over the edges into one entity.
type PropertySum struct {
	Type     string      `json:"type"`
	Property string      `json:"property"`
	Leq      value.Value `json:"leq"` // a number, or a placeholder
}

// Limit returns the target's metric or property that sets the limit. Both are
// "" if the limit is a number.
func (s *PropertySum) Limit() (metric, property string) {
	path, _ := LonePlaceholder(s.Leq.Scalar())
	if name, ok := strings.CutPrefix(path, "to.metrics."); ok {
		return name, ""
	}
	if name, ok := strings.CutPrefix(path, "to.properties."); ok {
		return "", name
	}
	return "", ""
}

// Address implements Item.
func (t *RelationshipType) Address() Address { return Named(KindRelationshipType, t.Name) }

// Wire implements Item.
func (t *RelationshipType) Wire() value.Value { return wireOf(t) }

// References implements Definition.
func (t *RelationshipType) References() []Reference {
	return []Reference{referenceTo(KindEntityType, t.From, "from"), referenceTo(KindEntityType, t.To, "to")}
}

// Initial implements Modeled.
func (t *RelationshipType) Initial() string { return t.States[0] }

// ValidStates implements Modeled.
func (t *RelationshipType) ValidStates() []string { return t.States }

// Counts reports whether an edge in this state counts for cardinality and sums.
func (t *RelationshipType) Counts(state string) bool {
	return state == StateActive || !slices.Contains(t.States, StateActive)
}

// HasOneTarget reports whether a source may have only one counted edge.
func (t *RelationshipType) HasOneTarget() bool {
	return t.Cardinality == OneToOne || t.Cardinality == ManyToOne
}

// HasOneSource reports whether a target may have only one counted edge.
func (t *RelationshipType) HasOneSource() bool {
	return t.Cardinality == OneToOne || t.Cardinality == OneToMany
}

func decodeRelationshipType(f *fields) Item {
	t := &RelationshipType{
		Meta: f.meta(), Model: f.model(), From: f.name("from"), To: f.name("to"),
		Cardinality: cmp.Or(f.oneOf("cardinality", ManyToMany, OneToOne, OneToMany, ManyToOne), ManyToMany),
	}
	f.each("constraints", "constraint", func(f *fields) {
		sum := PropertySum{
			Type:     cmp.Or(f.oneOf("type", "property-sum"), "property-sum"),
			Property: f.numericProperty(&t.Model),
			Leq:      f.required().value("leq"),
		}
		if metric, property := sum.Limit(); metric == "" && property == "" && !sum.Leq.IsNull() {
			number, failure := value.Type{Base: value.NumberType}.Convert(sum.Leq, value.Declared)
			if failure == nil && !number.IsNull() {
				sum.Leq = number
			} else {
				f.invalid("leq", `The limit must be a number, "{{ to.metrics.NAME }}" or "{{ to.properties.NAME }}".`)
			}
		}
		f.rejectRest()
		t.Constraints = append(t.Constraints, sum)
	})
	return t
}
