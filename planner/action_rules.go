package planner

import (
	"slices"
	"strconv"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

func (d *draft) recommendedType(recommendation value.Value) *kinds.EntityType {
	return d.entityType(d.cell(recommendation.Get("cell").Scalar()).EntityType)
}

func (d *draft) checkAction(check *schemaFindings, action *kinds.Action) {
	for i, recommendation := range action.Recommendations {
		sortBy := recommendation.Get("sortBy").Scalar()
		check.requireMetric(d.recommendedType(recommendation), sortBy, "recommendations", strconv.Itoa(i), "sortBy")
	}
	for name := range action.Operation.Get("properties").Members() {
		check.requireProperty(d.entityType(action.AssociatedWith.EntityType), name, "operation", "properties", name)
	}
}

// warnOfAction warns at plan time about problems that would make every run of the Action fail.
func (d *draft) warnOfAction(check *schemaFindings, action *kinds.Action) {
	*check = append(*check, d.whyNotRunnable(action)...)
	// If the Action has parts that we do not run, we cannot know which placeholders are valid in them.
	if len(action.WhyNotRunnable()) == 0 {
		d.checkTemplates(check, action)
	}
	check.states(d.entityType(action.AssociatedWith.EntityType), action.Operation, "operation")
	if edge := action.Operation.Get("createRelationship"); !edge.IsNull() {
		t := d.relationshipType(edge.Get("relationshipType").Scalar())
		check.states(t, edge, "operation", "createRelationship")
	}
}

// whyNotRunnable returns the reasons for which every run of an Action is refused.
func (d *draft) whyNotRunnable(action *kinds.Action) kinds.Findings {
	check := schemaFindings(action.WhyNotRunnable())
	scope, does := kinds.InstanceScope, "works on an entity"
	if action.Operation.Get("type").Scalar() == "create-entity" {
		scope, does = kinds.CollectionScope, "creates an entity"
	}
	if len(check) == 0 && action.AssociatedWith.Scope != scope {
		finding := cannotRun("%s %s, so its scope must be %s.", action.Address(), does, words.Quote(scope))
		check.add(finding, "associatedWith", "scope")
	}
	check.nestedTriggerKeys(action, action.Trigger, "trigger")
	for env, override := range action.EnvOverrides.Members() {
		check.nestedTriggerKeys(action, override, "envOverrides", env)
	}
	// A condition on a path that never has a value would always be true under "neq", so it is refused.
	paths := d.pathsOf(action)
	for i, condition := range action.Conditions {
		path := strings.Trim(condition.Field, "{} ")
		if allowed, hint := paths.allows(path); !allowed {
			finding := cannotRun("%s has a condition on %s, which can never have a value.%s",
				action.Address(), words.Visible(path), explainPath(path, paths, hint))
			check.add(finding, "conditions", strconv.Itoa(i), "field")
		}
	}
	return kinds.Findings(check)
}

func cannotRun(detail string, args ...any) kinds.Finding {
	return kinds.Warningf(kinds.CodeNotRunnable, "Action is stored but cannot run", detail, args...)
}

// explainPath replaces the hint if the path is spelled correctly but cannot be used where it is.
func explainPath(path string, paths pathTree, hint string) string {
	root, _, _ := strings.Cut(path, ".")
	switch {
	case IsPrivatePath(path):
		return " It " + PrivatePathRule() + "."
	case root == "entity" && paths[root] == nil:
		return ` Only an Action whose scope is "instance" runs on an entity.`
	}
	return hint
}

func (d *draft) checkTemplates(check *schemaFindings, action *kinds.Action) {
	paths := d.pathsOf(action)
	checkPart := func(template value.Value, confidential bool, steps ...string) {
		for path, pointer := range kinds.Placeholders(template) {
			if allowed, hint := paths.allows(path); !allowed && (!confidential || !IsPrivatePath(path)) {
				finding := cannotRun("%s uses {{ %s }}, which can never have a value there.%s",
					action.Address(), words.Visible(path), explainPath(path, paths, hint))
				finding.Path = pointer
				check.add(finding, steps...)
			}
		}
	}
	for i, condition := range action.Conditions {
		checkPart(condition.Value, false, "conditions", strconv.Itoa(i), "value")
	}
	for i, recommendation := range action.Recommendations {
		steps := []string{"recommendations", strconv.Itoa(i), "where"}
		checkPart(recommendation.Get("where"), false, steps...)
		for name := range recommendation.Get("where").Members() {
			if t := d.recommendedType(recommendation); !t.IsOpen() && t.Properties.Find(name) == nil {
				check.add(cannotRun("No member can match. %s", unknownProperty(t, name).Detail).In(name), steps...)
			}
		}
	}
	checkPart(action.Operation, false, "operation")
	triggerType, _ := kinds.TriggerTypeOf(action.Trigger)
	for name, field := range action.Trigger.Members() {
		checkPart(field, triggerType.IsConfidential(name), "trigger", name)
	}
	for env, override := range action.EnvOverrides.Members() {
		for name, field := range override.Members() {
			checkPart(field, triggerType.IsConfidential(name), "envOverrides", env, name)
		}
	}
}

func (c *schemaFindings) states(t kinds.Modeled, operation value.Value, steps ...string) {
	for _, key := range []string{"onTrigger", "onSuccess", "onFailure"} {
		// A state that has a placeholder is checked when a run renders it.
		state := operation.Get(key).Scalar()
		if state != "" && !strings.Contains(state, "{{") && !slices.Contains(t.ValidStates(), state) {
			c.add(kinds.Warningf(kinds.CodeUnknownActionState, "Unknown state in an Action",
				"%s has no state %s, so a run would fail.%s",
				describeDefinition(t), words.Quote(state), words.Choices(state, t.ValidStates())).In(key), steps...)
		}
	}
}
