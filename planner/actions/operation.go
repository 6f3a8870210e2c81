package actions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

const (
	createEntity = "create-entity"
	updateEntity = "update-entity"
	deleteEntity = "delete-entity"
)

// planOperation renders the operation, and writes its defaults into it.
func (p *preparation) planOperation(Request) error {
	operation, err := p.renderPart("operation", p.action.Operation)
	if err != nil {
		return err
	}
	setDefault := func(key, fallback string) {
		if operation.Get(key).IsNull() {
			operation = operation.With(key, value.Text(fallback))
		}
	}
	t := p.view.EntityType(p.run.EntityType)
	if operation.Get("type").Scalar() == createEntity {
		setDefault("onTrigger", t.Initial())
		setDefault("onFailure", kinds.StateFailed)
		operation, err = p.planCreation(operation)
	} else if !operation.Get("onTrigger").IsNull() {
		setDefault("onFailure", p.values.Get("entity").Get("state").Scalar())
	}
	p.run.Operation = operation
	return cmp.Or(err, checkStates(t, operation))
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

func (p *preparation) planCreation(operation value.Value) (value.Value, error) {
	p.run.EntityName = operation.Get("name").Scalar()
	if err := kinds.CheckName(p.run.EntityName); err != nil {
		return operation, kinds.Refuse(kinds.Invalid,
			"%s cannot name an entity: %s", value.Brief(operation.Get("name")), err)
	}
	if operation.Size() > kinds.MaxItemBytes {
		return operation, kinds.Refuse(kinds.Invalid, "the limit for one item is 1 MiB")
	}
	found, err := p.reader.EntitiesByKey(p.Env, []state.EntityKey{{Type: p.run.EntityType, Name: p.run.EntityName}})
	if err == nil && found[0] != nil {
		err = cmp.Or(p.claim(found[0]), p.checkLeftByFailure(found[0], operation))
		operation = withoutLeftovers(operation, found[0])
	}
	if edge := operation.Get("createRelationship"); err == nil && !edge.IsNull() {
		t := p.view.RelationshipType(edge.Get("relationshipType").Scalar())
		p.run.Edge = &state.RunEdge{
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
func (p *preparation) checkLeftByFailure(entity *state.Entity, operation value.Value) error {
	mark := entity.Provenance[state.LifecycleKey]
	if entity.Provenance[state.ExistenceKey].By == state.ByAction && mark.By == state.ByAction {
		last, err := p.reader.RunsByPrefix(p.Env, mark.Ref, 1)
		failed := len(last) == 1 && last[0].Status != state.Succeeded &&
			last[0].Operation.Get("type").Scalar() == createEntity
		compacted := len(last) == 0 && entity.State == operation.Get("onFailure").Scalar()
		if err != nil || failed || compacted {
			return err
		}
	}
	return kinds.Refuse(kinds.Conflict, "%s already exists", entity.Address())
}

// effect returns the changes that a run makes to the catalog when it reaches a status. For a run that has not
// started, the effect of success also includes the changes made at the start, which is what a preview shows.
func (r *Runner) effect(run *state.Run, status state.RunStatus) planner.Input {
	input := planner.Input{
		Request: &kinds.Request{Atomic: true}, Project: r.Project, Env: run.Env,
		Run: run.ID, DestroyCause: planner.Requested, RulesOnlyWarn: true,
		Patch: &planner.Patch{By: state.ByAction, Ref: func(kinds.Address, string) string { return run.ID }},
	}
	operation := run.Operation
	starting := run.Status == state.Pending && run.Lease.IsZero()
	entity := &kinds.Entity{Type: run.EntityType, Name: run.EntityName}
	kind := operation.Get("type").Scalar()
	succeeded := status == state.Succeeded
	switch {
	case succeeded && kind == deleteEntity:
		input.Destroy = []kinds.Address{entity.Address()}
		return input
	case succeeded && starting:
		entity.State = cmp.Or(operation.Get("onSuccess").Scalar(), operation.Get("onTrigger").Scalar())
	case succeeded:
		entity.State = operation.Get("onSuccess").Scalar()
	case status == state.Pending:
		entity.State = operation.Get("onTrigger").Scalar()
	default:
		entity.State = operation.Get("onFailure").Scalar()
	}
	if kind == createEntity && starting || kind == updateEntity && succeeded {
		entity.Properties = operation.Get("properties")
	}
	input.Items = []kinds.Declaration{{Item: entity}}
	if run.Edge != nil {
		addEdgeEffect(&input, run, status, starting)
	}
	return input
}

// planSuccess plans all that a run writes if it succeeds. Only this plan is judged by the rules: if one could refuse a
// later write, the run would never end.
func (p *preparation) planSuccess() (*planner.Plan, error) {
	input := p.effect(p.run, state.Succeeded)
	input.RulesOnlyWarn = false
	return planner.Preview(p.reader, input)
}

func addEdgeEffect(input *planner.Input, run *state.Run, status state.RunStatus, starting bool) {
	template := run.Operation.Get("createRelationship")
	edge := &kinds.Relationship{
		Type:     run.Edge.Type,
		From:     run.EntityName,
		FromType: run.EntityType,
		To:       template.Get("to").Scalar(),
		State:    run.Edge.OnSuccess,
	}
	if starting {
		edge.Properties = template.Get("properties")
	} else {
		edge.To = run.Edge.ToName
	}
	switch status {
	case state.Pending:
		edge.State = run.Edge.OnTrigger
	case state.Failed, state.Cancelled:
		input.Destroy = []kinds.Address{edge.Address()}
		return
	}
	input.Items = append(input.Items, kinds.Declaration{Item: edge})
}

// digestOf hashes everything that a preview shows, and the trigger, which says where the run sends it.
func digestOf(plan *planner.Plan, run *state.Run, files []File) string {
	var places []string
	for _, chosen := range run.Scope.Get("recommendations").Members() {
		places = append(places, chosen.Get("id").Scalar())
	}
	content := fmt.Appendf(nil, "%s %s %q %q", plan.Digest(), run.Trigger, places, files)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(content))
}
