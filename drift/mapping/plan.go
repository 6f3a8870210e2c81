package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift/source"
	"terrantula/drift/tfstate"
)

// MappedPlan is what one source's maps found in a Terraform plan.
type MappedPlan struct {
	Source SourceRead  `json:"source"`
	Before MappedState `json:"before"`
	After  MappedState `json:"after"`
	// Moved has the address before the plan, by the address after it.
	Moved map[string]string `json:"moved,omitempty"`
}

// Side returns Before or After as if a scan had read it.
func (p *MappedPlan) Side(mapped *MappedState) *Result {
	return &Result{States: []*MappedState{mapped}, Sources: []SourceRead{p.Source}}
}

// Validate refuses a plan from a client that MapPlan could not have made.
func (p *MappedPlan) Validate() error {
	if p.Before.Failure != nil || p.After.Failure != nil {
		return kinds.Refuse(kinds.Malformed, "a mapped plan has no failure")
	}
	return cmp.Or(p.Side(&p.Before).Validate(), p.Side(&p.After).Validate())
}

// MapPlan maps the states before and after a plan. The location says which of the source's states the plan is for,
// and may be "". declared is as in an Observer. If a map fails, the error is a kinds.Findings that points to it.
func MapPlan(
	ctx context.Context, plan io.Reader, from Source, location string, declared map[string][]string,
) (*MappedPlan, error) {
	mapped, err := mapPlan(ctx, plan, from, location, declared)
	if inMap, isInMap := errors.AsType[*mappingError](err); isInMap {
		finding := kinds.Errorf(kinds.CodeSourceFailed, "Cannot map plan", "%s", words.Sentence(err.Error()))
		return nil, kinds.Findings{finding.In(inMap.steps...).At(from.Range).About(from.Address())}
	}
	return mapped, err
}

func mapPlan(
	ctx context.Context, plan io.Reader, from Source, location string, declared map[string][]string,
) (*MappedPlan, error) {
	mapper, err := newMapper(from, declared)
	if err != nil {
		return nil, err
	}
	location, err = from.plannedLocation(kinds.PublicLocation(location), mapper)
	if err != nil {
		return nil, err
	}
	from.Overrides = []string{location}
	newSide := func() *collector {
		return newCollector(mapper, &stateScope{location: location, matches: from.wildcardMatches(location)}, false)
	}
	m := &planMapper{before: newSide(), after: newSide(), moved: map[string]string{}, changed: map[string]bool{}}
	// Both states go through one tracer, so that a secret of either is withheld from both.
	deferred, err := tfstate.ReadPlan(plan, func(raw *tfstate.Instance) error {
		m.after.stream(raw)
		return ctx.Err()
	})
	if err == nil {
		err = m.after.tracer.Each(func(raw *tfstate.Instance) error { return cmp.Or(ctx.Err(), m.add(raw)) })
	}
	if err != nil {
		return nil, err
	}
	maps.Copy(m.after.usage.labels, m.before.usage.labels)
	maps.Copy(m.after.usage.matched, m.before.usage.matched)
	mapped := &MappedPlan{
		Source: describe(&from, []*stateRead{{usage: m.after.usage}}),
		Before: m.before.finishSide(&from), After: m.after.finishSide(&from), Moved: m.moved,
	}
	mapped.Source.Warnings = slices.Concat(mapped.Source.Warnings, m.withheldWarning(mapped), deferredWarning(deferred))
	return mapped, nil
}

// plannedLocation returns the location of the state that a plan is for. If that is not known and no map needs it,
// the plan counts as piped.
func (s *Source) plannedLocation(given string, mapper *mapper) (string, error) {
	declared := s.Locations()
	hasOne := len(declared) == 1 && !source.IsPattern(declared[0])
	isDeclared := slices.ContainsFunc(declared, func(pattern string) bool {
		_, matches := source.Match(kinds.PublicLocation(pattern), given)
		return matches
	})
	switch {
	case s.format() != kinds.SourceType:
		return "", fmt.Errorf("drift source %s has the type %s, and so reads no Terraform state; choose another",
			words.Quote(s.Name), words.Quote(s.Type))
	case source.IsPattern(given):
		return "", fmt.Errorf("a plan is for one state, and %s is a pattern; name the state itself", words.Quote(given))
	case given == "" && hasOne:
		return kinds.PublicLocation(declared[0]), nil
	case given == "" && mapper.usesLocation:
		return "", fmt.Errorf("a map of drift source %s uses state.location or state.matches; "+
			"say which state the plan is for with -state LOCATION", words.Quote(s.Name))
	case mapper.usesLocation && !isDeclared && !hasOne:
		return "", fmt.Errorf("%s is not one of the states of drift source %s; spell it as the source's \"state\" does",
			words.Quote(given), words.Quote(s.Name))
	}
	return cmp.Or(given, source.Stdin), nil
}

// planMapper gives each instance of a plan to the collectors of the states that hold it.
type planMapper struct {
	before, after *collector
	moved         map[string]string
	changed       map[string]bool // the addresses that the plan updates or replaces
}

func (m *planMapper) add(raw *tfstate.Instance) error {
	planned := raw.Planned()
	if planned.MovedFrom != "" {
		m.moved[raw.Address] = planned.MovedFrom
	}
	if planned.Before && !planned.After {
		m.changed[raw.Address] = true
	}
	if planned.Before {
		err := m.before.add(raw)
		if _, inMap := errors.AsType[*mappingError](err); inMap && !planned.After {
			return fmt.Errorf("in the state before the plan, %w", err)
		} else if err != nil {
			return err
		}
	}
	if planned.After {
		return m.after.add(raw)
	}
	return nil
}

func (c *collector) finishSide(from *Source) MappedState {
	mapped := c.finish()
	mapped.Source, mapped.Tag, mapped.Unmapped = from.Name, from.tag(c.scope.location), nil
	return *mapped
}

// withheldWarning names the sensitive fields of the resources that the plan changes.
func (m *planMapper) withheldWarning(mapped *MappedPlan) kinds.Findings {
	fields := map[string]bool{}
	for _, observation := range slices.Concat(mapped.After.Observations, mapped.After.Nameless) {
		if !m.changed[cmp.Or(m.moved[observation.Address], observation.Address)] {
			continue
		}
		prefix := mapped.After.Rules[observation.Rule].EntityType + "."
		if observation.Name == "" && len(observation.Unknown) == 0 {
			fields[prefix+"name"] = true
		}
		for _, path := range observation.Withheld {
			fields[prefix+path] = true
		}
		for _, pointer := range observation.WithheldParts {
			fields[prefix+pointer[1:]] = true
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return kinds.Findings{kinds.Warningf(kinds.CodeWithheld, "Sensitive values are left out",
		"The plan may change these, which are not compared: %s.", words.List(slices.Sorted(maps.Keys(fields)), 20))}
}

func deferredWarning(addresses []string) kinds.Findings {
	if len(addresses) == 0 {
		return nil
	}
	return kinds.Findings{kinds.Warningf(kinds.CodeUnknownEntity, "Changes are deferred",
		"The plan leaves %s to a later one, so they are not previewed.", words.List(addresses, 5))}
}
