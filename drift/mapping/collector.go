package mapping

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"

	"terrantula/drift/tfstate"
)

// collector builds the MappedState of one pass over a state. It maps the instances only after the last one has been
// read, because until then any value may turn out to be a copy of a secret.
type collector struct {
	mapper *mapper
	scope  *stateScope
	mapped MappedState
	usage  *mapUsage
	links  *linkFinder // nil unless importing
	tracer tfstate.Tracer

	byLabel  map[string][]*compiledMap // the maps for each label met so far
	rules    map[*compiledMap]int      // indexes into mapped.Rules
	observed map[observedName]int      // indexes into mapped.Observations
	idCounts map[string]int

	selections map[string]*tfstate.Selection // by label
}

// observedName is an entity that one rule has given.
type observedName struct {
	rule int
	name string
}

func newCollector(mapper *mapper, scope *stateScope, findLinks bool) *collector {
	c := &collector{
		mapper: mapper, scope: scope, usage: newMapUsage(),
		byLabel: map[string][]*compiledMap{}, rules: map[*compiledMap]int{},
		observed: map[observedName]int{}, idCounts: map[string]int{}, selections: map[string]*tfstate.Selection{},
	}
	if findLinks {
		c.links = newLinkFinder()
	}
	return c
}

func (c *collector) add(raw *tfstate.Instance) error {
	in := &instance{Instance: raw, mapper: c.mapper, state: c.scope}
	label := raw.Label()
	if raw.IsOutputs() {
		c.scope.outputs = in
		// "terraform destroy" leaves a state without outputs. Its entities are missing, which is not an error.
		if len(raw.Names()) == 0 {
			return nil
		}
	}
	maps := c.mapsFor(label)
	id, err := c.idOf(in, maps)
	if err != nil {
		return err
	}
	isMapped := false
	for _, m := range maps {
		matched, err := m.observe(in, func(observation Observation) error {
			isMapped = true
			if m.forEach == nil {
				observation.ID = id
			}
			return c.record(m, observation, in)
		})
		if err != nil {
			return err
		}
		if matched {
			c.usage.matched[m.index] = true
		}
	}
	if !isMapped && raw.IsManaged() {
		c.mapped.Unmapped = append(c.mapped.Unmapped, raw.Address)
	}
	return nil
}

func (c *collector) mapsFor(label string) []*compiledMap {
	maps, known := c.byLabel[label]
	if known {
		return maps
	}
	maps = c.mapper.mapsFor(label)
	c.byLabel[label], c.usage.labels[label] = maps, true
	for _, m := range maps {
		if _, listed := c.rules[m]; !listed {
			c.rules[m] = len(c.mapped.Rules)
			c.mapped.Rules = append(c.mapped.Rules, m.Rule)
		}
	}
	return maps
}

// idOf returns a hash of a managed resource's type and id, or "" if it has no usable id. A scan
// only needs to know whether two ids are equal, and a hash keeps an id that is a secret out of the catalog.
func (c *collector) idOf(in *instance, maps []*compiledMap) (string, error) {
	if len(maps) == 0 || !in.IsManaged() {
		return "", nil
	}
	attribute, _, err := in.attribute("id")
	if err != nil || attribute.Marks != nil || attribute.Value.Scalar() == "" {
		return "", err
	}
	sum := sha256.Sum256([]byte(in.Type + " " + attribute.Value.Scalar()))
	id := base64.RawURLEncoding.EncodeToString(sum[:12])
	c.idCounts[id]++
	return id, nil
}

func (c *collector) record(m *compiledMap, observation Observation, in *instance) error {
	observation.Rule = c.rules[m]
	if observation.Name == "" {
		c.mapped.Nameless = append(c.mapped.Nameless, observation)
		return nil
	}
	name := observedName{observation.Rule, observation.Name}
	if first, taken := c.observed[name]; taken {
		return c.duplicateError(m, &c.mapped.Observations[first], &observation)
	}
	index := len(c.mapped.Observations)
	c.observed[name] = index
	c.mapped.Observations = append(c.mapped.Observations, observation)
	// The elements of a for_each share one instance, so its identifiers do not say which of them is meant.
	if c.links != nil && in.IsManaged() && m.forEach == nil {
		return c.links.add(index, in)
	}
	return nil
}

func (c *collector) duplicateError(m *compiledMap, first, second *Observation) error {
	both := first.Address + " and " + second.Address
	if first.Address == second.Address {
		both = "two elements of the for_each over " + first.Address
	}
	return &mappingError{m.steps, fmt.Sprintf(
		`%s both map to %s; give the map a "name" that tells them apart, or a "where" that leaves one out`,
		both, c.mapped.KeyOf(second).Address())}
}

func (c *collector) finish() *MappedState {
	mapped := c.mapped
	mapped.Matches = c.scope.matches
	mapped.Observations = slices.Clip(mapped.Observations)
	for i := range mapped.Observations {
		if observation := &mapped.Observations[i]; c.idCounts[observation.ID] > 1 {
			observation.ID = ""
		}
	}
	if c.links != nil {
		mapped.Links = c.links.links(mapped.Observations)
	}
	return &mapped
}
