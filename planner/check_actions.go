package planner

import (
	"errors"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/query"
	"terrantula/config/words"
)

// actionsCheck checks the parts of Actions that depend on definitions which they do not refer to: the names in "when",
// and whether a scan could see the result.
type actionsCheck struct{}

func (actionsCheck) check(p *planning) []problem {
	if p.Patch != nil || p.isOutdated() && !p.allOrNothing() {
		return nil
	}
	var problems []problem
	for _, action := range p.schema().actions {
		_, err := p.compileWhen(p.Env, action)
		if mistake, isMistake := errors.AsType[*query.Error](err); isMistake {
			finding := kinds.Errorf(kinds.CodeExpression, "Invalid expression",
				`In the "when" of %s: %s`, action.Address(), mistake.Detail).In("when")
			problems = append(problems,
				p.expressionMistakes(action.Address(), "Action", []ruleMistake{{finding, mistake.IsUndeclared}})...)
		}
		// For validate, the sources may all be in the catalog.
		mayLackSources := p.standalone && len(p.definitionNames(kinds.KindDriftSource)) == 0
		if it := p.declared[action.Address()]; it != nil && it.ok() {
			for _, finding := range p.whyNeverObserved(p.Env, action, mayLackSources) {
				problems = append(problems, problemOf(it, finding))
			}
		}
	}
	return problems
}

// compileWhen returns an Action's "when", or nil if it has none. The error is a *query.Error.
func (d *draft) compileWhen(env string, action *kinds.Action) (when *query.Expression, err error) {
	if action.When != "" {
		scope := d.queryScope(env, action.AssociatedWith.EntityType)
		scope.Bindings = action.Bindings
		when, err = scope.Compile(action.When)
	}
	return when, err
}

// whyNeverObserved returns a warning if an Action waits for a scan, and no map of the environment could end that wait.
func (d *draft) whyNeverObserved(env string, action *kinds.Action, mayLackSources bool) kinds.Findings {
	if action.CompleteWhen != kinds.CompleteWhenObserved {
		return nil
	}
	warn := func(why string, args ...any) kinds.Findings {
		finding := cannotRun("%s completes when a scan sees its result, but "+why,
			append([]any{action.Address()}, args...)...)
		return kinds.Findings{finding.In("completeWhen")}
	}
	entityType, properties := action.AssociatedWith.EntityType, action.Operation.Get("properties").Keys()
	what := "entities of type " + words.Quote(entityType)
	sees := func(kinds.Mapping) bool { return true }
	switch operation := action.OperationType(); {
	case operation == kinds.TransitionEntity, operation == kinds.UpdateEntity && len(properties) == 0:
		return warn("it changes only the entity's state, which no scan sees. Remove complete_when.")
	case operation == kinds.UpdateEntity:
		what = "any of the properties that it sets (" + words.List(properties, 5) + ")"
		sees = func(m kinds.Mapping) bool {
			isNamed := func(name string) bool { return !m.Properties.Get(name).IsNull() }
			return m.Properties.IsNull() || slices.ContainsFunc(properties, isNamed)
		}
	case operation == kinds.MoveRelationship:
		what = "the relationship " + words.Quote(action.MovedType())
		sees = func(m kinds.Mapping) bool {
			return slices.ContainsFunc(m.Relationships, func(mapped kinds.MappedRelationship) bool {
				return mapped.RelationshipType == action.MovedType()
			})
		}
	}
	if mayLackSources || slices.ContainsFunc(d.mapsOf(env, entityType), sees) {
		return nil
	}
	return warn("no drift source of environment %s maps %s. Add such a map, or remove complete_when.",
		words.Quote(env), what)
}

// mapsOf returns the maps of an environment that can give entities of a type.
func (d *draft) mapsOf(env, entityType string) []kinds.Mapping {
	var found []kinds.Mapping
	for _, edit := range d.sortedDefinitions(kinds.KindDriftSource) {
		source, exists := edit.newDefinition.(*kinds.DriftSource)
		if !exists || edit.env != env {
			continue
		}
		for _, m := range source.MapsOrDefault() {
			if m.EntityType == entityType || m.EntityType == "" {
				found = append(found, m)
			}
		}
	}
	return found
}
