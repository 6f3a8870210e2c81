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
	d.warnOfTextComparisons(check, action)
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
	if action.OperationType() == kinds.CreateEntity {
		scope, does = kinds.CollectionScope, "creates an entity"
	}
	if len(check) == 0 && action.AssociatedWith.Scope != scope {
		finding := cannotRun("%s %s, so its scope must be %s.", action.Address(), does, words.Quote(scope))
		check.add(finding, "associatedWith", "scope")
	}
	if action.OperationType() == kinds.MoveRelationship {
		d.checkMove(&check, action)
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

func (d *draft) checkMove(check *schemaFindings, action *kinds.Action) {
	switch t := d.relationshipType(action.MovedType()); {
	case t == nil || action.Operation.Get("to").Scalar() == "":
		check.add(cannotRun(`%s moves a relationship, so its operation needs "relationship_type" and "to".`,
			action.Address()), "operation")
	case t.From != action.AssociatedWith.EntityType:
		check.add(cannotRun("%s runs on entities of type %s, but %s starts at %s.", action.Address(),
			words.Quote(action.AssociatedWith.EntityType), t.Address(), words.Quote(t.From)),
			"operation", "relationshipType")
	case !t.HasOneTarget():
		check.add(cannotRun("%s is %s, so %s cannot tell which of an entity's edges to move. "+
			"It needs a type that is many-to-one or one-to-one.", t.Address(), t.Cardinality, action.Address()),
			"operation", "relationshipType")
	}
}

// warnOfTextComparisons warns of conditions that order text. They read it as a number, so "1.9" is above "1.30".
func (d *draft) warnOfTextComparisons(check *schemaFindings, action *kinds.Action) {
	declared := map[string]kinds.Properties{
		"parameters.":        action.Parameters,
		"entity.properties.": d.entityType(action.AssociatedWith.EntityType).Properties,
	}
	for _, recommendation := range action.Recommendations {
		prefix := "recommendations." + recommendation.Get("name").Scalar() + ".properties."
		declared[prefix] = d.recommendedType(recommendation).Properties
	}
	isText := map[string]bool{}
	for prefix, properties := range declared {
		for _, property := range properties {
			isText[prefix+property.Name] = property.Type.Base == value.StringType
		}
	}
	for i, condition := range action.Conditions {
		path := strings.Trim(condition.Field, "{} ")
		if isText[path] && slices.Contains([]string{"gt", "gte", "lt", "lte"}, condition.Operator) {
			check.add(kinds.Warningf(kinds.CodeTextComparedAsNumber, "Text is compared as a number",
				`%s is text, and %s reads it as a number: "1.9" is above "1.30", and "1.30.2" never passes. `+
					`For the entity's versions, use when with versioncmp, `+
					`as in when = versioncmp(self.properties.version, "1.30") < 0.`,
				words.Visible(path), words.Quote(condition.Operator)), "conditions", strconv.Itoa(i), "operator")
		}
	}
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
