package kinds

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// Action is a named operation on the fleet. Its operation, trigger and recommendations are Values rather than
// structs, because unknown keys in them are stored as given.
type Action struct {
	Meta
	AssociatedWith struct {
		EntityType string `json:"entityType"`
		Scope      string `json:"scope"`
	} `json:"associatedWith"`
	Timeout         int           `json:"timeout"` // minutes
	Parameters      Properties    `json:"parameters,omitempty"`
	When            string        `json:"when,omitzero"`     // HCL source text, over the entity
	Bindings        value.Value   `json:"bindings,omitzero"` // the values that When uses, under "var" and "local"
	CompleteWhen    string        `json:"completeWhen,omitzero"`
	Conditions      []Condition   `json:"conditions,omitempty"`
	Recommendations []value.Value `json:"recommendations,omitempty"`
	Operation       value.Value   `json:"operation"`
	Trigger         value.Value   `json:"trigger"`
	EnvOverrides    value.Value   `json:"envOverrides,omitzero"`
	DependsOn       value.Value   `json:"dependsOn,omitzero"`
}

// The scopes of an Action.
const (
	CollectionScope = "collection"
	InstanceScope   = "instance"
)

// The operations of an Action.
const (
	CreateEntity     = "create-entity"
	TransitionEntity = "transition-entity"
	UpdateEntity     = "update-entity"
	DeleteEntity     = "delete-entity"
	MoveRelationship = "move-relationship"
)

// The values of an Action's CompleteWhen. The first is the default.
const (
	CompleteWhenTriggered = "triggered"
	CompleteWhenObserved  = "observed"
)

// Condition must hold for an Action to run.
type Condition struct {
	Field    string      `json:"field"`
	Operator string      `json:"operator"`
	Value    value.Value `json:"value,omitzero"`
}

// The keys that a run understands. Those of a trigger are in TriggerTypes.
var (
	operationKeys = map[string][]string{
		CreateEntity: {
			"type", "onTrigger", "onSuccess", "onFailure", "name", "properties", "createRelationship",
		},
		TransitionEntity: {"type", "onTrigger", "onSuccess", "onFailure"},
		UpdateEntity:     {"type", "onTrigger", "onSuccess", "onFailure", "properties"},
		DeleteEntity:     {"type", "onTrigger", "onFailure"},
		MoveRelationship: {"type", "onTrigger", "onSuccess", "onFailure", "relationshipType", "to"},
	}
	relationshipKeys   = []string{"relationshipType", "to", "properties", "onTrigger", "onSuccess"}
	recommendationKeys = []string{"name", "cell", "sortBy", "order", "where"}
)

// Address implements Item.
func (a *Action) Address() Address { return Named(KindAction, a.Name) }

// Wire implements Item.
func (a *Action) Wire() value.Value { return wireOf(a) }

// OperationType returns the type of the Action's operation.
func (a *Action) OperationType() string { return a.Operation.Get("type").Scalar() }

// MovedType returns the name of the relationship type whose edge the Action moves, or "".
func (a *Action) MovedType() string {
	if a.OperationType() != MoveRelationship {
		return ""
	}
	return a.Operation.Get("relationshipType").Scalar()
}

// References implements Definition.
func (a *Action) References() []Reference {
	references := []Reference{
		referenceTo(KindEntityType, a.AssociatedWith.EntityType, "associatedWith", "entityType"),
	}
	for i, recommendation := range a.Recommendations {
		cell := recommendation.Get("cell").Scalar()
		references = append(references, referenceTo(KindCell, cell, "recommendations", strconv.Itoa(i), "cell"))
	}
	if name := a.Operation.Get("createRelationship").Get("relationshipType").Scalar(); name != "" {
		references = append(references,
			referenceTo(KindRelationshipType, name, "operation", "createRelationship", "relationshipType"))
	}
	if name := a.MovedType(); name != "" {
		references = append(references, referenceTo(KindRelationshipType, name, "operation", "relationshipType"))
	}
	templates := a.Wire().With("when", value.Value{}).With("bindings", value.Value{})
	for path, pointer := range Placeholders(templates) {
		if name, ok := strings.CutPrefix(path, "secrets."); ok && !strings.HasPrefix(pointer, "/description") {
			references = append(references, Reference{Named(KindSecret, name), pointer})
		}
	}
	return references
}

// WhyNotRunnable returns a warning for each part of the Action that is stored but cannot be run.
func (a *Action) WhyNotRunnable() Findings {
	var findings Findings
	warn := func(what, hint string, steps ...string) {
		findings = append(findings, Warningf(CodeNotRunnable, "Action is stored but cannot run",
			"Terrantula does not act on %s, so running %s will be refused.%s", what, a.Address(), hint).In(steps...))
	}
	checkKeys := func(object value.Value, known []string, steps ...string) {
		for key := range object.Members() {
			if !slices.Contains(known, key) {
				warn("the key "+words.Quote(key), words.DidYouMean(key, known), slices.Concat(steps, []string{key})...)
			}
		}
	}
	if known, ok := operationKeys[a.OperationType()]; ok {
		checkKeys(a.Operation, known, "operation")
	} else {
		warn("the operation "+value.Brief(a.Operation.Get("type")), "", "operation")
	}
	checkKeys(a.Operation.Get("createRelationship"), relationshipKeys, "operation", "createRelationship")
	if t, ok := TriggerTypeOf(a.Trigger); ok {
		checkKeys(a.Trigger, t.keys(), "trigger")
		for env, override := range a.EnvOverrides.Members() {
			checkKeys(override, t.keys(), "envOverrides", env)
		}
	} else {
		warn("the trigger "+value.Brief(a.Trigger.Get("type")), "", "trigger")
	}
	for i, recommendation := range a.Recommendations {
		checkKeys(recommendation, recommendationKeys, "recommendations", strconv.Itoa(i))
	}
	if !a.DependsOn.IsNull() {
		warn(`"dependsOn"`, "", "dependsOn")
	}
	return findings
}

func decodeAction(f *fields) Item {
	a := &Action{
		Meta:         f.meta(),
		Timeout:      f.count("timeout", 1, 60),
		Parameters:   f.properties("parameters", "parameter"),
		EnvOverrides: f.typed("envOverrides", value.CollectionType(value.MapOf, value.Type{Base: value.MapOf})),
		DependsOn:    f.value("dependsOn"),
		When:         f.text("when"),
		Bindings:     f.bindings(),
		CompleteWhen: f.oneOf("completeWhen", CompleteWhenTriggered, CompleteWhenObserved),
	}
	f.required().nested("operation", "operation", func(f *fields) { a.Operation = f.operation() })
	f.required().nested("trigger", "trigger", func(f *fields) { a.Trigger = f.trigger(a.EnvOverrides) })
	scope := InstanceScope
	if a.OperationType() == CreateEntity {
		scope = CollectionScope
		if a.When != "" {
			f.invalid("when", `An Action that creates its entity has none for "when" to read. Use a condition instead.`)
		}
	}
	f.required().nested("associatedWith", "action", func(f *fields) {
		a.AssociatedWith.EntityType = f.name("entityType")
		a.AssociatedWith.Scope = cmp.Or(f.oneOf("scope", CollectionScope, InstanceScope), scope)
		f.rejectRest()
	})
	f.each("conditions", "condition", func(f *fields) { a.Conditions = append(a.Conditions, f.condition()) })
	seen := map[string]bool{}
	f.each("recommendations", "recommendation", func(f *fields) {
		f.uniqueName(seen)
		f.name("cell")
		f.optionalName("sortBy")
		f.oneOf("order", "asc", "desc")
		f.freeObject("where")
		a.Recommendations = append(a.Recommendations, f.object)
	})
	return a
}

func (f *fields) condition() Condition {
	condition := Condition{
		Field:    f.name("field"),
		Operator: f.required().oneOf("operator", "eq", "neq", "in", "gt", "gte", "lt", "lte", "exists"),
	}
	switch condition.Operator {
	case "exists", "":
		condition.Value = f.value("value")
	case "in":
		condition.Value = f.required().typed("value", value.Type{Base: value.ListOf})
	default:
		condition.Value = f.required().value("value")
	}
	f.rejectRest()
	return condition
}

func (f *fields) operation() value.Value {
	if f.name("type") == CreateEntity {
		f.required().text("name")
	}
	for _, key := range []string{"onTrigger", "onSuccess", "onFailure"} {
		f.optionalName(key)
	}
	f.freeObject("properties")
	f.nested("createRelationship", "relationship", func(f *fields) {
		f.name("relationshipType")
		f.required().text("to")
		f.optionalName("onTrigger")
		f.optionalName("onSuccess")
		f.freeObject("properties")
	})
	return f.object
}
