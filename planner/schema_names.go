package planner

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/query"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// namesIn returns the types, cells, properties and states that a definition names outside its References.
func (d *draft) namesIn(definition kinds.Definition) []kinds.MoveAddress {
	var names []kinds.MoveAddress
	switch is := definition.(type) {
	case *kinds.EntityType:
		names = append(names, stateOf(kinds.KindEntityType, is.Name, is.InitialState))
		for i := range is.Metrics {
			counted, states := is.Metrics[i].Counts()
			names = append(names, propertyOf(kinds.KindEntityType, is.Name, is.Metrics[i].Reads()),
				kinds.MoveAddress{Item: kinds.Named(kinds.KindRelationshipType, counted)})
			for _, name := range states {
				names = append(names, stateOf(kinds.KindRelationshipType, counted, name))
			}
		}
	case *kinds.RelationshipType:
		for _, sum := range is.Constraints {
			_, limit := sum.Limit()
			names = append(names, propertyOf(kinds.KindRelationshipType, is.Name, sum.Property),
				propertyOf(kinds.KindEntityType, is.To, limit))
		}
	case *kinds.Cell:
		if is.Membership != nil {
			names = append(names, propertyOf(kinds.KindEntityType, is.EntityType, is.Membership.DerivedFrom.Property))
		}
	case *kinds.Action:
		names = d.namesInAction(is)
	case *kinds.DriftSource:
		for _, m := range is.Maps {
			for _, name := range value.UnionKeys(m.Properties, m.Normalize) {
				names = append(names, propertyOf(kinds.KindEntityType, m.EntityType, name))
			}
		}
	}
	d.visitExpressions(definition, func(_ storedExpression, read *kinds.EntityType, reads *query.Reads) {
		for _, name := range reads.Properties {
			names = append(names, propertyOf(kinds.KindEntityType, read.Name, name))
		}
	})
	return names
}

// storedExpression is an expression of a rule, or the "when" of an Action.
type storedExpression struct {
	*query.Expression
	label     string // as a message names it
	isMessage bool
}

// visitExpressions calls visit with what each expression of a definition reads of each entity type. It leaves out those
// that do not fit the schema, which rulesCheck and actionsCheck report.
func (d *draft) visitExpressions(
	definition kinds.Definition, visit func(storedExpression, *kinds.EntityType, *query.Reads),
) {
	var expressions []storedExpression
	switch is := definition.(type) {
	case *kinds.EntityType:
		rules, _ := d.compileRules(kinds.Default, is)
		for _, rule := range rules {
			label := "rule " + words.Quote(rule.Name)
			expressions = append(expressions,
				storedExpression{rule.condition, label, false}, storedExpression{rule.message, label, true})
		}
	case *kinds.Action:
		when, _ := d.compileWhen(kinds.Default, is)
		expressions = append(expressions, storedExpression{when, `"when"`, false})
	}
	for _, e := range expressions {
		if e.Expression == nil {
			continue
		}
		for queue := []*query.Reads{e.Reads}; len(queue) > 0; queue = queue[1:] {
			visit(e, queue[0].Types[0], queue[0])
			for _, edge := range queue[0].Edges {
				queue = append(queue, &edge.Reads)
			}
		}
	}
}

// conditionsQuoting names the conditions of a definition that seem to compare with the old name of a state, cell or
// entity type: they read the field that holds it, and have the name as text.
func (d *draft) conditionsQuoting(definition kinds.Definition, step *renameStep) (labels []string) {
	d.visitExpressions(definition, func(e storedExpression, read *kinds.EntityType, reads *query.Reads) {
		readsField := reads.Uses(query.State) && step.movesPart(kinds.StatePart, kinds.KindEntityType, read.Name) ||
			reads.Uses(query.Type) && step.movesItem(kinds.KindEntityType) ||
			(reads.Uses(query.Cells) || reads.Uses(query.MemberOf)) && step.movesItem(kinds.KindCell)
		if readsField && !e.isMessage && strings.Contains(e.Text+e.Bindings.String(), words.Quote(step.From.Name())) {
			labels = append(labels, e.label)
		}
	})
	return slices.Compact(labels)
}

func (d *draft) namesInAction(action *kinds.Action) []kinds.MoveAddress {
	entityType := action.AssociatedWith.EntityType
	created := action.Operation.Get("createRelationship")
	names := slices.Concat(namesInOperation(kinds.KindEntityType, entityType, action.Operation),
		namesInOperation(kinds.KindRelationshipType, created.Get("relationshipType").Scalar(), created))
	typeUnder := map[string]string{"entity.properties.": entityType} // by the start of a placeholder's path
	for _, recommendation := range action.Recommendations {
		placedOn := d.recommendedType(recommendation).Name
		typeUnder["recommendations."+recommendation.Get("name").Scalar()+".properties."] = placedOn
		for name := range recommendation.Get("where").Members() {
			names = append(names, propertyOf(kinds.KindEntityType, placedOn, name))
		}
	}
	var paths []string
	for path, pointer := range kinds.Placeholders(action.Wire()) {
		if !strings.HasPrefix(pointer, "/description") {
			paths = append(paths, path)
		}
	}
	for _, condition := range action.Conditions {
		path := strings.Trim(condition.Field, "{} ")
		paths = append(paths, path)
		for _, compared := range append(condition.Value.Texts(), condition.Value.Scalar()) {
			names = append(names, nameComparedWith(path, entityType, compared))
		}
	}
	for _, path := range paths {
		for prefix, typeName := range typeUnder {
			// A property's name may have dots, so it may end at any of them.
			rest, found := strings.CutPrefix(path, prefix)
			for end := len(rest); found && end > 0; end = strings.LastIndex(rest[:end], ".") {
				names = append(names, propertyOf(kinds.KindEntityType, typeName, rest[:end]))
			}
		}
	}
	return names
}

func namesInOperation(kind kinds.Kind, typeName string, operation value.Value) []kinds.MoveAddress {
	var names []kinds.MoveAddress
	for _, key := range operationStates {
		names = append(names, stateOf(kind, typeName, operation.Get(key).Scalar()))
	}
	for name := range operation.Get("properties").Members() {
		names = append(names, propertyOf(kind, typeName, name))
	}
	return names
}

// nameComparedWith returns what the text in an Action's condition on a path stands for, if anything.
func nameComparedWith(path, entityType, text string) kinds.MoveAddress {
	relationshipType, isEdges := strings.CutPrefix(text, state.RelationshipPath(""))
	switch {
	case path == "entity.state":
		return stateOf(kinds.KindEntityType, entityType, text)
	case path == "entity.entityType" || path == "drift.entityTypeName":
		return kinds.MoveAddress{Item: kinds.Named(kinds.KindEntityType, text)}
	case strings.HasPrefix(path, "entity.cells"):
		return kinds.MoveAddress{Item: kinds.Named(kinds.KindCell, text)}
	case path == "drift.fieldPath" && isEdges:
		return kinds.MoveAddress{Item: kinds.Named(kinds.KindRelationshipType, relationshipType)}
	case path == "drift.fieldPath":
		return propertyOf(kinds.KindEntityType, entityType, text)
	}
	return kinds.MoveAddress{}
}
