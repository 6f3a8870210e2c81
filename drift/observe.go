package drift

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

// Observer reads states and maps them.
type Observer struct {
	Finder *source.Finder
	Setup  *Setup
	Links  bool // also work out which instance uses which, for an import
	Logger hclog.Logger
}

// Observe returns one Reading for each state of each source, in order. One that
// fails is a Reading with a Failure, and spares the others.
func (o *Observer) Observe(ctx context.Context, sources []Source) []*MappedState {
	var readings []*MappedState
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for _, from := range sources {
		mapper, err := newMapper(from, o.Setup.Declared)
		var states []source.State
		if err == nil {
			states, err = o.Finder.Find(ctx, from.State)
		}
		if err != nil {
			readings = append(readings, failed(from, kinds.PublicLocation(from.State), err))
		}
		for _, found := range states {
			reading := &MappedState{}
			readings = append(readings, reading)
			group.Go(func() error {
				*reading = *o.read(ctx, from, mapper, found)
				return nil
			})
		}
	}
	_ = group.Wait() // failures are in the readings
	return readings
}

func (o *Observer) read(ctx context.Context, from Source, mapper *mapper, found source.State) *MappedState {
	var c *collector
	var header tfstate.Header
	err := found.Read(ctx, func(content io.Reader) (err error) {
		c = newCollector(mapper, o.Links)
		header, err = tfstate.Read(content, func(instance *tfstate.Instance) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return c.add(instance)
		})
		return err
	})
	if err != nil {
		return failed(from, found.Location, err)
	}
	reading := c.finish()
	reading.Source, reading.TerraformKey = from.Name, state.TerraformKey{Tag: tagPrefix + found.Location, Lineage: words.Clip(words.Visible(header.Lineage), 200)}
	if header.HasSerial {
		reading.Serial = &header.Serial
	}
	o.Logger.Debug("read state", "source", reading.Tag, "mapped", len(reading.Observations), "unmapped", len(reading.Unmapped))
	return reading
}

func failed(from Source, location string, err error) *MappedState {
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
	return &MappedState{TerraformKey: state.TerraformKey{Tag: tagPrefix + location}, Source: from.Name, Failure: &finding}
}

// collector builds the Reading of one pass over a state.
type collector struct {
	mapper  *mapper
	reading MappedState
	rules   map[*mapping]int
	implied map[string][]*mapping
	seen    map[state.EntityKey]int
	linker  *linker // nil unless importing
}

func newCollector(mapper *mapper, links bool) *collector {
	c := &collector{mapper: mapper, rules: map[*mapping]int{}, implied: map[string][]*mapping{}, seen: map[state.EntityKey]int{}}
	for _, m := range mapper.mappings {
		c.addRule(m)
	}
	if links {
		c.linker = newLinker()
	}
	return c
}

func (c *collector) addRule(m *mapping) {
	c.rules[m] = len(c.reading.Rules)
	c.reading.Rules = append(c.reading.Rules, m.Rule)
}

func (c *collector) mappingsFor(resourceType string) []*mapping {
	if len(c.mapper.mappings) > 0 {
		return c.mapper.byResourceType[resourceType]
	}
	if c.implied[resourceType] == nil {
		m := c.mapper.imply(resourceType)
		c.implied[resourceType] = []*mapping{m}
		c.addRule(m)
	}
	return c.implied[resourceType]
}

func (c *collector) add(instance *tfstate.Instance) error {
	subject := &subject{Instance: instance, mapper: c.mapper}
	mapped := false
	for _, m := range c.mappingsFor(instance.Type) {
		observation, err := m.observe(subject)
		if err != nil {
			return err
		}
		if observation == nil {
			continue
		}
		mapped, observation.Rule = true, c.rules[m]
		if observation.Name == "" {
			c.reading.Nameless = append(c.reading.Nameless, *observation)
		} else if err := c.record(m, observation, subject); err != nil {
			return err
		}
	}
	if !mapped {
		c.reading.Unmapped = append(c.reading.Unmapped, instance.Address)
	}
	return nil
}

func (c *collector) record(m *mapping, observation *Observation, subject *subject) error {
	key, index := c.reading.keyOf(observation), len(c.reading.Observations)
	if first, taken := c.seen[key]; taken {
		return &mappingError{m.steps, fmt.Sprintf("%s and %s both map to %s; give the map a name that tells them apart, or a where that leaves one out",
			c.reading.Observations[first].Address, observation.Address, key.Address())}
	}
	c.seen[key] = index
	c.reading.Observations = append(c.reading.Observations, *observation)
	if c.linker != nil {
		return c.linker.add(index, subject)
	}
	return nil
}

func (c *collector) finish() *MappedState {
	if c.linker != nil {
		c.reading.Links = c.linker.links(c.reading.Observations)
	}
	reading := c.reading
	reading.Observations = slices.Clip(reading.Observations)
	return &reading
}
