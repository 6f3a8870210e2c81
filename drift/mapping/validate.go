package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// Validate refuses a result from a client that an Observer could not have made.
func (r *Result) Validate() error {
	if len(r.States)+len(r.Sources) == 0 {
		return kinds.Refuse(kinds.Malformed, "there are no readings")
	}
	names := map[string]bool{}
	for i, read := range r.Sources {
		if names[read.Name] || slices.ContainsFunc(read.Warnings, isNotWarning) {
			return kinds.Refuse(kinds.Malformed, "sources/%d: a source is listed once, and has only warnings", i)
		}
		names[read.Name] = true
	}
	for i, mapped := range r.States {
		if err := mapped.validate(); err != nil {
			return kinds.Refuse(kinds.Malformed, "readings/%d: %s", i, err)
		}
		if r.Sources != nil && !names[mapped.Source] {
			return kinds.Refuse(kinds.Malformed, `readings/%d: its source is not in "sources"`, i)
		}
	}
	return nil
}

func isNotWarning(finding kinds.Finding) bool { return finding.Severity != kinds.Warning }

func hasNUL(text string) bool { return strings.ContainsRune(text, 0) }

func (s *MappedState) validate() error {
	const maxTag = 8 << 10
	isOutOfRange := func(l Link) bool { return min(l.From, l.To) < 0 || max(l.From, l.To) >= len(s.Observations) }
	switch {
	case s == nil || !isTag(s.Tag) || len(s.Tag)+len(s.Lineage) > maxTag || hasNUL(s.Tag+s.Lineage):
		return errors.New("it needs a tag such as bare-tf:prod.tfstate")
	case s.Failure != nil && (s.Failure.Severity != kinds.Error || len(s.Observations)+len(s.Nameless) > 0):
		return errors.New("a failure must be an error, and come with no observations")
	case slices.ContainsFunc(s.Links, isOutOfRange):
		return errors.New("a link refers to no observation")
	}
	for _, rule := range s.Rules {
		if err := kinds.CheckName(rule.EntityType); err != nil {
			return fmt.Errorf("an entity type: %w", err)
		}
	}
	for i, observation := range slices.Concat(s.Observations, s.Nameless) {
		if observation.Rule < 0 || observation.Rule >= len(s.Rules) {
			return errors.New("an observation refers to no rule")
		}
		if i >= len(s.Observations) {
			continue
		}
		if err := observation.validate(); err != nil {
			return fmt.Errorf("observations/%d: %w", i, err)
		}
	}
	return nil
}

func (o *Observation) validate() error {
	properties, relationships, err := o.Decode()
	if err != nil || properties.Shape() != value.ObjectShape {
		return errors.New("its properties must be an object within the limits")
	}
	if o.Name != value.Normalize(o.Name) || slices.ContainsFunc(value.UnionKeys(properties, relationships), hasNUL) {
		return errors.New("its names must be in NFC, and hold no NUL")
	}
	for _, pointer := range o.WithheldParts {
		if !strings.HasPrefix(pointer, "/") || len(value.PointerSteps(pointer)) < 2 || hasNUL(pointer) {
			return errors.New("a withheld part must be a JSON pointer to a part of a property")
		}
	}
	if relationships.OrEmptyObject().Shape() != value.ObjectShape {
		return errors.New("its relationships must be an object")
	}
	for _, targets := range relationships.Members() {
		if names, err := targetNames(targets); err != nil || !names.Equal(targets) {
			return errors.New("the targets of a relationship must be a sorted list of names")
		}
	}
	return kinds.CheckName(o.Name)
}
