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

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift/source"
	"terrantula/drift/tfstate"
	"terrantula/state"
)

// concurrentReads is enough to hide a network's latency without holding many states in memory.
const concurrentReads = 4

// Observer reads states and maps them.
type Observer struct {
	Finder *source.Finder
	// Declared lists the declared properties of every entity type, by its name.
	Declared map[string][]string
	Links    bool // also work out which instance uses which, for an import
	Logger   hclog.Logger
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
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	reads := make([][]*stateRead, len(sources))
	firstTags := map[string]string{} // by the state's identity
	for i := range sources {
		from := &sources[i]
		mapper, err := newMapper(*from, o.Declared)
		if err != nil {
			for _, location := range from.locationsToRead() {
				reads[i] = append(reads[i], &stateRead{mapped: failedState(from, kinds.PublicLocation(location), err)})
			}
			continue
		}
		reads[i] = o.find(ctx, from, firstTags)
		for _, read := range reads[i] {
			if read.mapped == nil {
				group.Go(func() error {
					o.read(ctx, from, mapper, read)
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

// find lists a source's states, each once. A location that cannot be listed is a read that has failed already.
func (o *Observer) find(ctx context.Context, from *Source, firstTags map[string]string) []*stateRead {
	var reads []*stateRead
	listed := map[string]bool{}
	for _, location := range from.locationsToRead() {
		states, err := o.Finder.Find(ctx, location)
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

func (o *Observer) read(ctx context.Context, from *Source, mapper *mapper, read *stateRead) {
	location := read.found.Location
	var c *collector
	var header tfstate.Header
	err := read.found.Read(ctx, func(content io.Reader) (err error) {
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
		read.mapped = failedState(from, location, err)
		return
	}
	mapped := c.finish()
	mapped.Source, mapped.SameAs = from.Name, read.sameAs
	mapped.Tag = from.tag(location)
	mapped.Lineage = words.Clip(words.Visible(header.Lineage), 200)
	if header.HasSerial {
		mapped.Serial = &header.Serial
	}
	read.mapped, read.usage = mapped, c.usage
	o.Logger.Debug("read state", "source", mapped.Tag,
		"mapped", len(mapped.Observations), "unmapped", len(mapped.Unmapped))
}

func failedState(from *Source, location string, err error) *MappedState {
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
		read.Maps = from.Maps
	}
	if from.readsAllStates() {
		read.Warnings = unusedMaps(from, reads)
	}
	return read
}
