package actions

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// planOperation renders the operation, and writes its defaults into it.
func (d *draftRun) planOperation() error {
	operation, err := d.renderPart("operation", d.operationTemplate())
	if err != nil {
		return err
	}
	setDefault := func(key, fallback string) {
		if operation.Get(key).IsNull() {
			operation = operation.With(key, value.Text(fallback))
		}
	}
	t := d.view.EntityType(d.run.EntityType)
	if operation.Get("type").Scalar() == kinds.CreateEntity {
		setDefault("onTrigger", t.Initial())
		setDefault("onFailure", kinds.StateFailed)
		operation, err = d.planCreation(operation)
	} else if !operation.Get("onTrigger").IsNull() {
		setDefault("onFailure", d.values.Get("entity").Get("state").Scalar())
	}
	if d.action.MovedType() != "" {
		err = d.planMove(operation.Get("to"))
	}
	d.run.Operation = operation
	return cmp.Or(err, checkStates(t, operation))
}

// operationTemplate returns the operation without the properties that are just a parameter which was not given.
func (d *draftRun) operationTemplate() value.Value {
	withoutOmitted := func(part value.Value) value.Value {
		properties := part.Get("properties")
		for name, template := range part.Get("properties").Members() {
			path, _ := kinds.LonePlaceholder(template.Scalar())
			parameter, isParameter := strings.CutPrefix(path, "parameters.")
			if isParameter && d.action.Parameters.Find(parameter) != nil && d.parameters.Get(parameter).IsNull() {
				properties = properties.With(name, value.Value{})
				part = part.With("properties", properties)
			}
		}
		return part
	}
	operation := withoutOmitted(d.action.Operation)
	return operation.With("createRelationship", withoutOmitted(operation.Get("createRelationship")))
}

func (d *draftRun) planMove(to value.Value) error {
	t, name := d.view.RelationshipType(d.action.MovedType()), to.Scalar()
	if d.targets[name] == nil {
		found, err := planner.FindEntities(d.reader, d.Env, t.To, name)
		if err != nil || len(found) == 0 {
			return cmp.Or(err, kinds.Refuse(kinds.Invalid, "environment %s has no entity %s of type %s to move to",
				words.Quote(d.Env), value.Brief(to), words.Quote(t.To)))
		}
		d.targets[name] = found[0]
	}
	target := d.targets[name]
	if target.ID == d.presentEdge().ToID {
		return kinds.Refuse(kinds.Invalid, "the relationship %s of %s points to %s already",
			words.Quote(t.Name), d.subject.Address(), target.Address())
	}
	d.run.Move = &state.RunMove{Type: t.Name, ToID: target.ID}
	return nil
}

func checkStates(t kinds.Modeled, operation value.Value) error {
	for _, key := range []string{"onTrigger", "onSuccess", "onFailure"} {
		if name := operation.Get(key).Scalar(); name != "" && !slices.Contains(t.ValidStates(), name) {
			return kinds.Refuse(kinds.Invalid,
				"%s has no state %s.%s", t.Address(), words.Quote(name), words.Choices(name, t.ValidStates()))
		}
	}
	return nil
}

func (d *draftRun) planCreation(operation value.Value) (value.Value, error) {
	d.run.EntityName = operation.Get("name").Scalar()
	if err := kinds.CheckName(d.run.EntityName); err != nil {
		return operation, kinds.Refuse(kinds.Invalid,
			"%s cannot name an entity: %s", value.Brief(operation.Get("name")), err)
	}
	if operation.Size() > kinds.MaxItemBytes {
		return operation, kinds.Refuse(kinds.Invalid, "the limit for one item is 1 MiB")
	}
	found, err := d.reader.EntitiesByKey(d.Env, []state.EntityKey{{Type: d.run.EntityType, Name: d.run.EntityName}})
	if err == nil && found[0] != nil {
		err = cmp.Or(d.claim(found[0]), d.checkLeftByFailure(found[0], operation))
		operation = withoutLeftovers(operation, found[0])
	}
	if edge := operation.Get("createRelationship"); err == nil && !edge.IsNull() {
		t := d.view.RelationshipType(edge.Get("relationshipType").Scalar())
		d.run.Edge = &state.RunEdge{
			Type:      t.Name,
			OnTrigger: cmp.Or(edge.Get("onTrigger").Scalar(), t.Initial()),
			OnSuccess: cmp.Or(edge.Get("onSuccess").Scalar(), t.Initial()),
		}
		err = checkStates(t, edge)
	}
	return operation, err
}

// withoutLeftovers adds a null to the operation for each property that an earlier, failed creation set and
// this one does not. That removes those properties from the reused entity.
func withoutLeftovers(operation value.Value, entity *state.Entity) value.Value {
	var members []value.Member
	for name, v := range operation.Get("properties").Members() {
		members = append(members, value.Member{Key: name, Value: v})
	}
	for name := range entity.Properties.Members() {
		mark, _ := entity.PropertyMark(name)
		if mark.By == state.ByAction && operation.Get("properties").Get(name).IsNull() {
			members = append(members, value.Member{Key: name})
		}
	}
	return operation.With("properties", value.Object(members...))
}

// checkLeftByFailure refuses to create an entity that exists, unless a failed creation left it behind and
// nothing else has set its state since. If that run has been compacted away, the entity's state must be the
// operation's onFailure.
func (d *draftRun) checkLeftByFailure(entity *state.Entity, operation value.Value) error {
	mark := entity.Provenance[state.LifecycleKey]
	if entity.Provenance[state.ExistenceKey].By == state.ByAction && mark.By == state.ByAction {
		last, err := d.reader.RunsByPrefix(d.Env, mark.Ref, 1)
		failed := len(last) == 1 && last[0].Status != state.Succeeded &&
			last[0].OperationType() == kinds.CreateEntity
		compacted := len(last) == 0 && entity.State == operation.Get("onFailure").Scalar()
		if err != nil || failed || compacted {
			return err
		}
	}
	return kinds.Refuse(kinds.Conflict, "%s already exists", entity.Address())
}
