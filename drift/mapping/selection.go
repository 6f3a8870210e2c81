package mapping

import (
	"slices"

	"terrantula/drift/tfstate"
)

// stream takes an instance while its state is being read. Of an instance that will be mapped, the tracer keeps what
// the maps read.
func (c *collector) stream(raw *tfstate.Instance) {
	if c.links == nil {
		raw.Dependencies = nil // they can be a large part of a state
	}
	var needed *tfstate.Selection
	switch {
	case raw.IsDeposed:
	case raw.IsOutputs():
		if c.mapper.usesOutputs || len(c.mapper.mapsFor(raw.Label())) > 0 {
			needed = everything()
		}
	case !c.mayMap(raw):
		if raw.IsManaged() {
			c.mapped.Unmapped = append(c.mapped.Unmapped, raw.Address)
		}
	case len(raw.Dependencies) > 0: // any value may be a link
		needed = everything()
	default:
		needed = c.selectionFor(raw.Label())
	}
	c.tracer.Add(raw, needed)
}

func everything() *tfstate.Selection {
	all := &tfstate.Selection{}
	all.Add()
	return all
}

// mayMap reports whether any map may take an instance. A "where" that fails is reported when the instance is mapped.
func (c *collector) mayMap(raw *tfstate.Instance) bool {
	return slices.ContainsFunc(c.mapsFor(raw.Label()), func(m *compiledMap) bool {
		if m.where == nil || m.where.roots["each"] || m.where.outputs.isUsed() {
			return true
		}
		passes, err := m.passesWhere(&instance{Instance: raw, mapper: c.mapper, state: c.scope})
		return passes || err != nil
	})
}

// selectionFor returns what is read of the instances with a label.
func (c *collector) selectionFor(label string) *tfstate.Selection {
	if needed := c.selections[label]; needed != nil {
		return needed
	}
	needed := &tfstate.Selection{}
	c.selections[label] = needed
	needed.Add("id")
	for _, m := range c.mapsFor(label) {
		if m.Open {
			needed.Add()
		}
		for _, path := range m.reads {
			needed.Add(path...)
		}
		for _, name := range m.propertyNames {
			if m.properties[name] == nil {
				needed.Add(name)
			}
		}
	}
	if c.links != nil {
		needed.Add("metadata", "0", "name")
		for _, identifying := range identifyingAttributes {
			needed.Add(identifying.name)
		}
	}
	return needed
}
