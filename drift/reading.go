package drift

import (
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/drift/source"
	"terrantula/state"
)

// Reading is what one source's mapping made of one state. It holds nothing sensitive.
type Reading struct {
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

const tagPrefix = kinds.SourceType + ":"

func (r *Reading) keyOf(observation *Observation) state.EntityKey {
	return state.EntityKey{Type: r.Rules[observation.Rule].EntityType, Name: observation.Name}
}

func (r *Reading) witness(observation *Observation) state.Witness {
	return state.Witness{TerraformKey: r.TerraformKey, Source: r.Source, ResourceAddress: observation.Address}
}

func (r *Reading) isPiped() bool { return r.Tag == tagPrefix+source.Stdin }

// isAnonymous reports whether nothing tells this state from any other on standard input.
func (r *Reading) isAnonymous() bool { return r.isPiped() && r.Lineage == "" }

func (o *Observation) properties() (kinds.Value, error) {
	return kinds.ParseStoredJSON(o.Properties)
}
