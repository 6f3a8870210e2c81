package drift

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/planner"
	"terrantula/state"
)

// reportLimits warns of the limits and rules that the infrastructure breaks, by planning to accept every live event.
func (s *scanner) reportLimits() error {
	limited := findLimitedFields(s.view)
	events := s.live
	if !s.view.HasRules() {
		events = lists.Filter(events, limited.mayCount)
	}
	if len(events) == 0 {
		return nil
	}
	patch, err := newAcceptPatch(s.reader, s.env, s.view, events)
	if err != nil {
		return err
	}
	plan, err := planner.Preview(s.reader, patch.input(true))
	if err != nil {
		return err
	}
	s.warn(violationWarnings(plan)...)
	return nil
}

// violationWarnings returns the limits and rules that an accept breaks. Those that were broken before are left out.
func violationWarnings(plan *planner.Plan) kinds.Findings {
	return lists.Filter(plan.Findings, func(finding kinds.Finding) bool {
		return finding.Code == kinds.CodeOverLimit ||
			finding.Code == kinds.CodeRuleFailed && finding.Summary != planner.RuleAlreadyFailed
	})
}

// limitedFields says which events could change what a limit measures. Most cannot, and need no plan.
type limitedFields struct {
	hasLimits  bool
	properties []string
}

func findLimitedFields(view *planner.CatalogView) limitedFields {
	var l limitedFields
	for _, kind := range []kinds.Kind{kinds.KindEntityType, kinds.KindCell, kinds.KindRelationshipType} {
		for _, definition := range view.Definitions(kind) {
			l.add(definition)
		}
	}
	return l
}

func (l *limitedFields) add(definition kinds.Definition) {
	switch definition := definition.(type) {
	case *kinds.EntityType:
		l.hasLimits = l.hasLimits || len(definition.Constraints) > 0
		for i := range definition.Metrics {
			l.properties = append(l.properties, definition.Metrics[i].Reads())
		}
	case *kinds.Cell:
		l.hasLimits = l.hasLimits || len(definition.Constraints) > 0
		if definition.Membership != nil {
			l.properties = append(l.properties, definition.Membership.DerivedFrom.Property)
		}
	case *kinds.RelationshipType:
		l.hasLimits = l.hasLimits || len(definition.Constraints) > 0
		for i := range definition.Constraints {
			_, property := definition.Constraints[i].Limit()
			l.properties = append(l.properties, property)
		}
	}
}

func (l limitedFields) mayCount(event *state.Event) bool {
	return l.hasLimits && (fieldOf(event).isRelationship || slices.Contains(l.properties, event.Field))
}
