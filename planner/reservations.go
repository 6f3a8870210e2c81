package planner

import (
	"math/big"
	"slices"

	"terrantula/config/kinds"
	"terrantula/state"
)

// unfinishedRuns returns the runs under way in an environment.
func (d *draft) unfinishedRuns(env string) []*state.Run {
	runs, loaded := d.runs[env]
	if !loaded {
		runs = slices.Collect(records(d, d.reader.Runs(state.RunQuery{Env: env, Unfinished: true})))
		d.runs[env] = runs
	}
	return runs
}

// reserveForRuns makes every limit count an unfinished run's edge as if the run had succeeded, so that
// nothing takes its place meanwhile. It must be called before anything is counted.
func (d *draft) reserveForRuns(env string) {
	d.reserveForMoves(env)
	pendingStates := map[state.RelationshipKey]string{}
	var keys []state.RelationshipKey
	d.runOn = map[string]*state.Run{}
	for _, run := range d.unfinishedRuns(env) {
		d.runOn[run.EntityID] = run
		if run.Edge != nil {
			pendingStates[run.Edge.Key()] = run.Edge.OnSuccess
			keys = append(keys, run.Edge.Key())
		}
	}
	d.loadEdges(env, keys)
	for key, pending := range pendingStates {
		if edit := d.edgeByKey[key]; edit != nil {
			edit.pendingState = pending
		}
	}
}

// withPendingState returns the edge's before or after side, in the state that limits count it in. That is the
// state that an unfinished run will give it, unless the request changes its state.
func (e *edgeEdit) withPendingState(side *state.Relationship) *state.Relationship {
	if side == nil && e.keepsPlace {
		side = e.before
	}
	if e.pendingState == "" || side == nil || side.State != e.before.State {
		return side
	}
	pending := *side
	pending.State = e.pendingState
	return &pending
}

// arrival is an unfinished move, as its new target sees it.
type arrival struct {
	run              *state.Run
	source           *entityEdit
	relationshipType *kinds.RelationshipType
}

// reserveForMoves tells the targets of unfinished moves about them. No edge is stored for a move until it succeeds.
func (d *draft) reserveForMoves(env string) {
	var moves []*state.Run
	var ids []string
	var keys []state.RelationshipKey
	for _, run := range d.unfinishedRuns(env) {
		if run.Move != nil {
			moves = append(moves, run)
			ids = append(ids, run.EntityID, run.Move.ToID)
			keys = append(keys, state.RelationshipKey{Type: run.Move.Type, FromID: run.EntityID})
		}
	}
	d.loadEntitiesByID(ids)
	d.loadEdges(env, keys)
	for _, run := range moves {
		source, target, t := d.entityByID[run.EntityID], d.entityByID[run.Move.ToID], d.relationshipType(run.Move.Type)
		if source != nil && target != nil && t != nil {
			target.arriving = append(target.arriving, arrival{run, source, t})
		}
	}
}

// reservedEdges returns, for each unfinished move to the entity, the edge that it will bring. On each side of the
// request that is the source's present edge, unless that edge points here already. So the place counts once, whether
// the run or an apply makes the move.
func (e *entityEdit) reservedEdges() []*edgeEdit {
	var edges []*edgeEdit
	for _, move := range e.arriving {
		reserved := &edgeEdit{from: move.source, to: e}
		for _, edge := range move.source.out {
			if edge.to != e && isCounted(move.relationshipType, edge.before) {
				reserved.before = edge.before
			}
			if edge.to != e && isCounted(move.relationshipType, edge.after) {
				reserved.after, reserved.editCause = edge.after, edge.editCause
			}
		}
		edges = append(edges, reserved)
	}
	return edges
}

// withReservedEdges returns the loaded edges into the entity, and those that unfinished moves will bring.
func (e *entityEdit) withReservedEdges() []*edgeEdit {
	return append(slices.Clip(e.in), e.reservedEdges()...)
}

// The ways in which a number is the worse of two, as results of Cmp.
const (
	usesMore   = 1  // it counts against a limit
	allowsLess = -1 // it is the limit
)

// measureReserved measures a property for a limit. If an unfinished run will set it, the worse of the two values
// counts, so that the limit holds whether the run succeeds or fails.
func (d *draft) measureReserved(entity *entityEdit, property string, worse int) measurement {
	m := measureProperty(entity, property)
	run := d.runOn[entity.latest().ID]
	if run == nil || run.OperationType() != kinds.UpdateEntity {
		return m
	}
	pending := numberIn(run.Operation.Get("properties"), property)
	reserve := func(side *state.Entity, present *big.Rat) *big.Rat {
		if side != nil && pending != nil && (present == nil || pending.Cmp(present) == worse) {
			return pending
		}
		return present
	}
	m.before, m.after = reserve(entity.before, m.before), reserve(entity.after, m.after)
	if !m.increased() {
		m.raisedBy = nil
	}
	return m
}
