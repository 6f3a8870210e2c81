// Package mapping reads the states of drift sources and maps their resource
// instances to observations of entities. It never opens the catalog, and its
// results hold no sensitive value, so a client may send them to a server.
package mapping

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift/source"
	"terrantula/drift/tfstate"
	"terrantula/state"
)

// concurrentReads is enough to hide a network's latency without holding many states in flight.
const concurrentReads = 4

// Source is a drift source with the place where it was declared. A one-off has no name.
type Source struct {
	kinds.DriftSource
	Range kinds.Range `json:"range,omitzero"`
}

// Observer reads states and maps them.
type Observer struct {
	Finder *source.Finder
	// Declared lists the declared properties of every entity type, by its name.
	Declared map[string][]string
	Links    bool // also work out which instance uses which, for an import
	Logger   hclog.Logger
}

// Observe returns one Reading for each state of each source, in order. One that
// fails is a Reading with a Failure, and spares the others.
func (o *Observer) Observe(ctx context.Context, sources []Source) []*MappedState {
	var states []*MappedState
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for _, from := range sources {
		mapper, err := newMapper(from, o.Declared)
		var found []source.State
		if err == nil {
			found, err = o.Finder.Find(ctx, from.State)
		}
		if err != nil {
			states = append(states, failedState(from, kinds.PublicLocation(from.State), err))
		}
		for _, one := range found {
			mapped := &MappedState{}
			states = append(states, mapped)
			group.Go(func() error {
				*mapped = *o.read(ctx, from, mapper, one)
				return nil
			})
		}
	}
	_ = group.Wait() // failures are in the readings
	return states
}

func (o *Observer) read(ctx context.Context, from Source, mapper *mapper, found source.State) *MappedState {
	var c *collector
	var header tfstate.Header
	err := found.Read(ctx, func(content io.Reader) (err error) {
		c = newCollector(mapper, o.Links)
		header, err = formats[from.format()](content, func(instance *tfstate.Instance) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return c.add(instance)
		})
		return err
	})
	if err != nil {
		return failedState(from, found.Location, err)
	}
	mapped := c.finish()
	mapped.Source, mapped.TerraformKey = from.Name, state.TerraformKey{Tag: from.tag(found.Location), Lineage: words.Clip(words.Visible(header.Lineage), 200)}
	if header.HasSerial {
		mapped.Serial = &header.Serial
	}
	o.Logger.Debug("read state", "source", mapped.Tag, "mapped", len(mapped.Observations), "unmapped", len(mapped.Unmapped))
	return mapped
}

func failedState(from Source, location string, err error) *MappedState {
	name := words.Quote(location)
	if location == source.Stdin {
		name = "on standard input"
	}
	finding := kinds.Errorf(kinds.CodeSourceFailed, "Cannot read state", "%s", words.Sentence(fmt.Sprintf("the state %s cannot be used: %s", name, err)))
	if mapping, ok := errors.AsType[*mappingError](err); ok {
		finding.Summary = "Cannot map state"
		finding = finding.In(mapping.steps...).At(from.Range)
	}
	if from.Name != "" {
		finding = finding.About(from.Address())
	}
	return &MappedState{TerraformKey: state.TerraformKey{Tag: from.tag(location)}, Source: from.Name, Failure: &finding}
}

// collector builds the Reading of one pass over a state.
type collector struct {
	mapper  *mapper
	mapped  MappedState
	rules   map[*compiledMap]int
	implied map[string][]*compiledMap
	seen    map[state.EntityKey]int
	linker  *linkFinder // nil unless importing
}

func newCollector(mapper *mapper, links bool) *collector {
	c := &collector{mapper: mapper, rules: map[*compiledMap]int{}, implied: map[string][]*compiledMap{}, seen: map[state.EntityKey]int{}}
	for _, m := range mapper.mappings {
		c.addRule(m)
	}
	if links {
		c.linker = newLinkFinder()
	}
	return c
}

func (c *collector) addRule(m *compiledMap) {
	c.rules[m] = len(c.mapped.Rules)
	c.mapped.Rules = append(c.mapped.Rules, m.Rule)
}

func (c *collector) mappingsFor(resourceType string) []*compiledMap {
	if len(c.mapper.mappings) > 0 {
		return c.mapper.byResourceType[resourceType]
	}
	if c.implied[resourceType] == nil {
		m := c.mapper.defaultMap(resourceType)
		c.implied[resourceType] = []*compiledMap{m}
		c.addRule(m)
	}
	return c.implied[resourceType]
}

func (c *collector) add(raw *tfstate.Instance) error {
	subject := &instance{Instance: raw, mapper: c.mapper}
	mapped := false
	for _, m := range c.mappingsFor(raw.Type) {
		observation, err := m.observe(subject)
		if err != nil {
			return err
		}
		if observation == nil {
			continue
		}
		mapped, observation.Rule = true, c.rules[m]
		if observation.Name == "" {
			c.mapped.Nameless = append(c.mapped.Nameless, *observation)
		} else if err := c.record(m, observation, subject); err != nil {
			return err
		}
	}
	if !mapped {
		c.mapped.Unmapped = append(c.mapped.Unmapped, raw.Address)
	}
	return nil
}

func (c *collector) record(m *compiledMap, observation *Observation, subject *instance) error {
	key, index := c.mapped.KeyOf(observation), len(c.mapped.Observations)
	if first, taken := c.seen[key]; taken {
		return &mappingError{m.steps, fmt.Sprintf("%s and %s both map to %s; give the map a name that tells them apart, or a where that leaves one out",
			c.mapped.Observations[first].Address, observation.Address, key.Address())}
	}
	c.seen[key] = index
	c.mapped.Observations = append(c.mapped.Observations, *observation)
	if c.linker != nil {
		return c.linker.add(index, subject)
	}
	return nil
}

func (c *collector) finish() *MappedState {
	if c.linker != nil {
		c.mapped.Links = c.linker.links(c.mapped.Observations)
	}
	mapped := c.mapped
	mapped.Observations = slices.Clip(mapped.Observations)
	return &mapped
}
