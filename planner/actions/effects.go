package actions

import (
	"cmp"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// effects is one request to the planner, with the changes of one or more runs.
type effects struct {
	planner.Input
	writers map[kinds.Address]string // the run that writes each entity, or its edges of one type
}

func (r *Runner) newEffects() *effects {
	e := &effects{writers: map[kinds.Address]string{}}
	e.Input = planner.Input{
		Request: &kinds.Request{Atomic: true}, Project: r.Project, Env: r.Env,
		Runs: map[string]bool{}, DestroyCause: planner.Requested, RulesOnlyWarn: true,
		Patch: &planner.Patch{
			By:  state.ByAction,
			Ref: func(address kinds.Address, _ string) string { return e.writers[withoutTarget(address)] },
		},
	}
	return e
}

func withoutTarget(address kinds.Address) kinds.Address {
	address.To = ""
	return address
}

func (e *effects) patch(run *state.Run, item kinds.Item) {
	e.writers[withoutTarget(item.Address())] = run.ID
	e.Items = append(e.Items, kinds.Declaration{Item: item})
}

// add adds the changes that a run makes to the catalog when it reaches a status. For a run that has not started,
// the effect of success also includes the changes made at the start, which is what a preview shows. present is the
// edge that the run moves, if any.
func (e *effects) add(run *state.Run, status state.RunStatus, present *state.Relationship) {
	e.Runs[run.ID] = true
	operation := run.Operation
	starting := run.Status == state.Pending
	entity := &kinds.Entity{Type: run.EntityType, Name: run.EntityName}
	kind := run.OperationType()
	succeeded := status == state.Succeeded
	switch {
	case succeeded && kind == kinds.DeleteEntity:
		e.Destroy = append(e.Destroy, entity.Address())
		return
	case succeeded && starting:
		entity.State = cmp.Or(operation.Get("onSuccess").Scalar(), operation.Get("onTrigger").Scalar())
	case succeeded:
		entity.State = operation.Get("onSuccess").Scalar()
	case status == state.Pending:
		entity.State = operation.Get("onTrigger").Scalar()
	default:
		entity.State = operation.Get("onFailure").Scalar()
	}
	if kind == kinds.CreateEntity && starting || kind == kinds.UpdateEntity && succeeded {
		entity.Properties = operation.Get("properties")
	}
	e.patch(run, entity)
	if run.Edge != nil {
		e.addCreatedEdge(run, status, starting)
	}
	if run.Move != nil && succeeded {
		e.addMovedEdge(run, present)
	}
}

func (e *effects) addCreatedEdge(run *state.Run, status state.RunStatus, starting bool) {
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
		e.writers[withoutTarget(edge.Address())] = run.ID
		e.Destroy = append(e.Destroy, edge.Address())
		return
	}
	e.patch(run, edge)
}

// addMovedEdge declares the new edge, which replaces the present one. An apply may have done that already.
func (e *effects) addMovedEdge(run *state.Run, present *state.Relationship) {
	edge := &kinds.Relationship{Type: run.Move.Type, From: run.EntityName, FromType: run.EntityType, To: run.Move.ToID}
	if present != nil {
		edge.State, edge.Properties, edge.Labels = present.State, present.Properties, present.Labels
	}
	if present == nil || present.ToID != run.Move.ToID {
		e.patch(run, edge)
	}
}

// ending is a run with the status that it ends in, and the reason if that is no success.
type ending struct {
	run    *state.Run
	status state.RunStatus
	reason string
}

// effectsOfEnding returns the last changes of runs that have started, in view of what applies have done since.
func (r *Runner) effectsOfEnding(reader state.Reader, view *planner.CatalogView, endings []ending) (*effects, error) {
	var ids []string
	movers := map[string][]string{} // by relationship type
	for _, end := range endings {
		ids = append(ids, end.run.EntityID)
		if move := end.run.Move; move != nil && view.RelationshipType(move.Type) != nil {
			movers[move.Type] = append(movers[move.Type], end.run.EntityID)
		}
	}
	present := map[string]*state.Relationship{}
	for name, sources := range movers {
		edges, err := countedEdges(reader, r.Env, view.RelationshipType(name), sources)
		if err != nil {
			return nil, err
		}
		maps.Copy(present, edges)
	}
	subjects, err := reader.EntitiesByID(ids)
	if err != nil {
		return nil, err
	}
	e := r.newEffects()
	for i, end := range endings {
		if subjects[i] == nil { // an apply has pruned the entity that the run was to delete
			continue
		}
		run := *end.run
		run.Status = state.Running // so that add does not treat the run as starting
		if run.Edge != nil {       // its target may have been renamed
			targets, err := state.ExistingEntities(reader, []string{run.Edge.ToID})
			if err != nil {
				return nil, err
			}
			run.Edge.ToName = targets[0].Name
		}
		e.add(&run, end.status, present[run.EntityID])
	}
	return e, nil
}

// countedEdges returns the one edge of a to-one type that counts, for each of the entities that has one.
func countedEdges(
	reader state.Reader, env string, t *kinds.RelationshipType, entityIDs []string,
) (map[string]*state.Relationship, error) {
	stored, err := reader.RelationshipsFrom(env, t.Name, slices.Sorted(slices.Values(entityIDs)))
	edges := map[string]*state.Relationship{}
	for _, edge := range stored {
		if t.Counts(edge.State) {
			edges[edge.FromID] = edge
		}
	}
	return edges, err
}
