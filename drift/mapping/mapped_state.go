package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift/source"
	"terrantula/state"
)

// MappedState is what one source's mapping made of one state. It holds nothing sensitive.
type MappedState struct {
	state.TerraformKey
	Source string  `json:"source,omitzero"`
	Serial *uint64 `json:"serial,omitzero"`
	// Failure says why the state could not be read whole. Such a Reading holds nothing else.
	Failure *kinds.Finding `json:"failure,omitzero"`

	Rules        []Rule        `json:"rules"`
	Observations []Observation `json:"observations"`
	Unmapped     []string      `json:"unmapped,omitempty"` // the addresses of the other instances
	Nameless     []Observation `json:"nameless,omitempty"` // those whose name would be sensitive
	Links        []Link        `json:"links,omitempty"`    // only on import
}

// Rule is what comparing needs to know of a mapping.
type Rule struct {
	EntityType string   `json:"entityType"`
	Ignore     []string `json:"ignore,omitempty"`
	// Open says that every attribute was taken, of which a scan compares those that the entity holds or held.
	Open bool `json:"open,omitzero"`
	// Implied says that the source has no maps, so that entities are named by address.
	Implied bool `json:"implied,omitzero"`
}

// Observation is one instance, mapped to an entity.
type Observation struct {
	Rule    int    `json:"rule"`
	Name    string `json:"name"`
	Address string `json:"address"`
	// Properties is a JSON object. Text takes a fraction of a tree's memory, and a
	// scan holds every observation at once.
	Properties jsontext.Value `json:"properties,omitzero"`
	Withheld   []string       `json:"withheld,omitempty"` // properties
}

// Link says that one observation uses another. Both are indexes into Observations.
type Link struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// KeyOf returns the entity that an observation is of.
func (r *MappedState) KeyOf(observation *Observation) state.EntityKey {
	return state.EntityKey{Type: r.Rules[observation.Rule].EntityType, Name: observation.Name}
}

// OriginOf returns where an observation was made.
func (r *MappedState) OriginOf(observation *Observation) state.Origin {
	return state.Origin{TerraformKey: r.TerraformKey, Source: r.Source, ResourceAddress: observation.Address}
}

// IsPiped reports whether the state came from standard input.
func (r *MappedState) IsPiped() bool { return LocationOf(r.Tag) == source.Stdin }

// IsAnonymous reports whether nothing tells this state from any other on standard input.
func (r *MappedState) IsAnonymous() bool { return r.IsPiped() && r.Lineage == "" }

// Values decodes the observed properties.
func (o *Observation) Values() (value.Value, error) {
	return value.ParseStoredJSON(o.Properties)
}

// CheckMappedStates refuses readings from a client that an Observer could not have made.
func CheckMappedStates(states []*MappedState) error {
	if len(states) == 0 {
		return kinds.Refuse(kinds.Malformed, "there are no readings")
	}
	for i, mapped := range states {
		if err := mapped.check(); err != nil {
			return kinds.Refuse(kinds.Malformed, "readings/%d: %s", i, err)
		}
	}
	return nil
}

func (r *MappedState) check() error {
	const maxTag = 8 << 10
	switch {
	case r == nil || !isTag(r.Tag) || len(r.Tag)+len(r.Lineage) > maxTag || strings.ContainsRune(r.Tag+r.Lineage, 0):
		return errors.New("it needs a tag such as bare-tf:prod.tfstate")
	case r.Failure != nil && (r.Failure.Severity != kinds.Error || len(r.Observations)+len(r.Nameless) > 0):
		return errors.New("a failure must be an error, and come with no observations")
	case slices.ContainsFunc(r.Links, func(l Link) bool { return min(l.From, l.To) < 0 || max(l.From, l.To) >= len(r.Observations) }):
		return errors.New("a link refers to no observation")
	}
	for _, rule := range r.Rules {
		if err := kinds.CheckName(rule.EntityType); err != nil {
			return fmt.Errorf("an entity type: %w", err)
		}
	}
	for i, observation := range slices.Concat(r.Observations, r.Nameless) {
		if observation.Rule < 0 || observation.Rule >= len(r.Rules) {
			return errors.New("an observation refers to no rule")
		}
		if i < len(r.Observations) {
			if err := observation.check(); err != nil {
				return fmt.Errorf("observations/%d: %w", i, err)
			}
		}
	}
	return nil
}

func (o *Observation) check() error {
	properties, err := o.Values()
	if err != nil || properties.Shape() != value.ObjectShape {
		return errors.New("its properties must be an object within the limits")
	}
	if o.Name != value.Normalize(o.Name) || slices.ContainsFunc(properties.Keys(), func(key string) bool { return strings.ContainsRune(key, 0) }) {
		return errors.New("its names must be in NFC, and hold no NUL")
	}
	return kinds.CheckName(o.Name)
}
