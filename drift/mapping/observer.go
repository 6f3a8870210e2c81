package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift/source"
	"terrantula/drift/tfstate"
	"terrantula/state"
	"terrantula/state/network"
)

// Observer reads states and maps them.
type Observer struct {
	Finder *source.Finder
	// Declared lists the declared properties of every entity type, by its name.
	Declared map[string][]string
	Links    bool // also work out which instance uses which, for an import
	Logger   hclog.Logger
	// Cache, if set, saves reading a state that has not changed. CacheScope names the project and environment.
	Cache      *Cache
	CacheScope string
}

// stateRead is the reading of one state by one source.
type stateRead struct {
	found  source.State
	sameAs string
	mapped *MappedState
	usage  *mapUsage // nil if the state failed
}

// Observe reads every state of every source, in order. A state that cannot be
// read is a MappedState with a Failure, and does not stop the others.
func (o *Observer) Observe(ctx context.Context, sources []Source) *Result {
	mappers := make([]*mapper, len(sources))
	reads := make([][]*stateRead, len(sources))
	for i := range sources {
		var err error
		from := &sources[i]
		mappers[i], err = newMapper(*from, o.Declared)
		if err != nil {
			for _, location := range from.locationsToRead() {
				reads[i] = append(reads[i], &stateRead{mapped: failedState(from, kinds.PublicLocation(location), err)})
			}
		}
	}
	listings := o.list(ctx, sources, mappers)

	var group errgroup.Group
	group.SetLimit(network.ConcurrentReads)
	large := semaphore.NewWeighted(concurrentLargeReads)
	firstTags := map[string]string{} // by the state's identity
	inputs := o.inputDigests(sources)
	for i, mapper := range mappers {
		if mapper == nil {
			continue
		}
		reads[i] = readsOf(&sources[i], listings[i], firstTags)
		for _, read := range reads[i] {
			if read.mapped == nil {
				group.Go(func() error {
					o.read(ctx, &sources[i], mapper, read, &largeSlot{slots: large}, inputs[i])
					return nil
				})
			}
		}
	}
	_ = group.Wait() // failures are in the mapped states

	result := &Result{States: []*MappedState{}, Sources: []SourceRead{}}
	for i := range sources {
		result.Sources = append(result.Sources, describe(&sources[i], reads[i]))
		for _, read := range reads[i] {
			result.States = append(result.States, read.mapped)
		}
	}
	return result
}

// listing is what one location holds.
type listing struct {
	states []source.State
	err    error
}

// list finds the states at every location of each source that has a mapper. They share one throttle.
func (o *Observer) list(ctx context.Context, sources []Source, mappers []*mapper) [][]listing {
	var group errgroup.Group
	group.SetLimit(network.ConcurrentReads)
	throttle := &network.Throttle{}
	listings := make([][]listing, len(sources))
	for i := range sources {
		if mappers[i] == nil {
			continue
		}
		finder := *o.Finder
		finder.Retry.Throttle = throttle
		locations := sources[i].locationsToRead()
		listings[i] = make([]listing, len(locations))
		for j, location := range locations {
			group.Go(func() error {
				listings[i][j].states, listings[i][j].err = finder.Find(ctx, location)
				return nil
			})
		}
	}
	_ = group.Wait() // failures are in the listings
	return listings
}

// readsOf returns a source's states, each once. A location that could not be listed is a read that has failed already.
func readsOf(from *Source, listings []listing, firstTags map[string]string) []*stateRead {
	var reads []*stateRead
	listed := map[string]bool{}
	for i, location := range from.locationsToRead() {
		states, err := listings[i].states, listings[i].err
		mayBeEmpty := from.Optional && len(from.Overrides) == 0
		if errors.Is(err, source.ErrNoMatch) && mayBeEmpty {
			continue
		}
		if err != nil {
			reads = append(reads, &stateRead{mapped: failedState(from, kinds.PublicLocation(location), err)})
		}
		for _, found := range states {
			if listed[found.Identity] {
				continue
			}
			listed[found.Identity] = true
			read := &stateRead{found: found}
			if first, known := firstTags[found.Identity]; !known {
				firstTags[found.Identity] = from.tag(found.Location)
			} else if first != from.tag(found.Location) {
				read.sameAs = first
			}
			reads = append(reads, read)
		}
	}
	return reads
}

// read sets read.mapped, from the cache if neither the state nor the inputs of its mapping have changed.
func (o *Observer) read(
	ctx context.Context, from *Source, mapper *mapper, read *stateRead, slot *largeSlot, inputs digest,
) {
	defer slot.release()
	location := read.found.Location
	key := digestOf(o.CacheScope, from.Name, location, read.found.Identity)
	cached := o.Cache.get(key, inputs)
	var version string
	fetch := read.found.Read
	if o.Cache != nil {
		fetch = func(ctx context.Context, consume func(io.Reader) error) (err error) {
			version, err = read.found.ReadIfChanged(ctx, cached.version, consume)
			return err
		}
	}
	mapped, usage, err := o.mapState(ctx, from, mapper, location, func(consume func(io.Reader) error) error {
		return slot.read(ctx, read.found.IsRemote, fetch, consume)
	})
	isUnchanged := errors.Is(err, source.ErrUnchanged)
	if isUnchanged {
		mapped, usage, err = cached.decode()
	} else if err == nil {
		o.Cache.put(key, inputs, version, mapped, usage)
	}
	if err != nil {
		read.mapped = failedState(from, location, err)
		return
	}
	mapped.SameAs = read.sameAs
	read.mapped, read.usage = mapped, usage
	o.Logger.Debug("read state", "source", mapped.Tag,
		"mapped", len(mapped.Observations), "unmapped", len(mapped.Unmapped), "unchanged", isUnchanged)
}

// mapState maps the bytes that fetch gives. Anything else that its result depends on must be in inputDigests.
func (o *Observer) mapState(
	ctx context.Context, from *Source, mapper *mapper, location string, fetch func(func(io.Reader) error) error,
) (*MappedState, *mapUsage, error) {
	var c *collector
	var header tfstate.Header
	err := fetch(func(content io.Reader) (err error) {
		// A download that is cut off starts over, so each attempt gets a new collector.
		c = newCollector(mapper, &stateScope{location: location, matches: from.wildcardMatches(location)}, o.Links)
		header, err = formats[from.format()](content, func(raw *tfstate.Instance) error {
			c.stream(raw)
			return ctx.Err()
		})
		return err
	})
	if err == nil {
		err = c.tracer.Each(func(raw *tfstate.Instance) error { return cmp.Or(ctx.Err(), c.add(raw)) })
	}
	if err != nil {
		return nil, nil, err
	}
	mapped := c.finish()
	mapped.Source = from.Name
	mapped.Tag = from.tag(location)
	mapped.Lineage = words.Clip(words.Visible(header.Lineage), 200)
	if header.HasSerial {
		mapped.Serial = &header.Serial
	}
	return mapped, c.usage, nil
}

func failedState(from *Source, location string, err error) *MappedState {
	if errors.Is(err, source.ErrDirectory) && from.Type == kinds.AtmosSourceType {
		err = tfstate.NotAtmosOutput("it is a directory, and Terrantula does not run Atmos")
	}
	name := words.Quote(location)
	if location == source.Stdin {
		name = "on standard input"
	}
	detail := words.Sentence(fmt.Sprintf("the state %s cannot be used: %s", name, err))
	finding := kinds.Errorf(kinds.CodeSourceFailed, "Cannot read state", "%s", detail)
	if inMap, ok := errors.AsType[*mappingError](err); ok {
		finding.Summary = "Cannot map state"
		finding = finding.In(inMap.steps...).At(from.Range)
	}
	if from.Name != "" {
		finding = finding.About(from.Address())
	}
	return &MappedState{TerraformKey: state.TerraformKey{Tag: from.tag(location)}, Source: from.Name, Failure: &finding}
}

func describe(from *Source, reads []*stateRead) SourceRead {
	read := SourceRead{Name: from.Name, Overridden: len(from.Overrides) > 0}
	for _, location := range from.locationsToRead() {
		if public := kinds.PublicLocation(location); !slices.Contains(read.Locations, public) {
			read.Locations = append(read.Locations, public)
		}
	}
	if from.Name == "" {
		read.Maps, read.Type = from.Maps, from.Type
	}
	if from.readsAllStates() {
		read.Warnings = unusedMaps(from, reads)
	}
	return read
}
