// Package planner works out what a request does to a catalog, and does it.
//
// Every write goes through here, so validation, constraints and history exist
// once. A run copies the records that the request touches into a draft, edits
// them there, judges the end result, and reads the Plan off the draft.
package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// Input is a request, and what only our own callers may add to one.
type Input struct {
	*kinds.Request
	Project state.ProjectKey
	Env     string

	// Confined refuses any change of the schema, which would reach the other environments, and keeps those out of findings.
	Confined bool
	// Patch, if set, makes the entities and relationships among the items patches:
	// they set the keys that they give, remove those they give as null, and leave
	// the rest, and the record of what blueprints declare, alone.
	Patch *Patch
	// Destroy lists entities and relationships to delete, for DestroyCause.
	Destroy      []kinds.Address
	DestroyCause Cause
	// Run is the id of the run that asks, which alone may touch its entity.
	Run string
	// RollbackTo, if set, is the revision to go back to. The request then has no items.
	RollbackTo uint64

	standalone bool // there is no catalog to resolve references in
}

// Patch says who is changing values outside a blueprint.
type Patch struct {
	By state.Setter
	// Ref returns the Mark.Ref for one of an item's provenance keys. It may be nil.
	Ref func(address kinds.Address, key string) string
}

// Preview plans a request without writing anything. Whatever is wrong with the
// request is in the Plan; an error means that the catalog could not be read.
func Preview(reader state.Reader, input Input) (*Plan, error) {
	r, err := evaluate(reader, input)
	if err != nil {
		return nil, err
	}
	plan := r.plan()
	plan.Changes = r.changes()
	plan.Diff = r.diff(plan.Changes)
	if r.isStale(plan) {
		plan.Findings = append(plan.Findings, stalePlan())
	}
	return plan, nil
}

// Validate judges a request without a catalog. A reference to something that it
// does not declare is a warning.
func Validate(request *kinds.Request, env string) (kinds.Findings, error) {
	plan, err := Preview(state.Empty, Input{Request: request, Env: env, standalone: true})
	if err != nil {
		return nil, err
	}
	return plan.Findings, nil
}

// Apply plans a request inside the transaction and, if it may go ahead, writes it.
func Apply(tx state.Tx, input Input, stamp Stamp) (*Plan, error) {
	r, err := evaluate(tx, input)
	if err != nil {
		return nil, err
	}
	return r.apply(tx, stamp)
}

// planning is one pass over a request.
type planning struct {
	*draft
	Input
	items        []*item // in apply order
	moves        []*move
	deletions    []*item
	declared     map[kinds.Address]*item // targeted or not
	prunings     map[kinds.Address]*item
	takeovers    map[string][]kinds.Address // by the blueprint that owned them
	renames      []appliedMove
	blockedNames map[kinds.Address]*move // the names that failed moves lead to

	requestFindings kinds.Findings // findings that belong to no item
	requiresForce   bool
	failOnMatched   bool           // a warning was made an error
	visibleEdits    []*orderedEdit // the Plan's changes, once it is made
	// needsReplan says that an item failed after its edits were made, so that the
	// draft no longer shows what the valid items alone would do.
	needsReplan bool
	suggestions int
}

// evaluate runs the request, and again without what failed for as long as the rest may be written.
func evaluate(reader state.Reader, input Input) (*planning, error) {
	items, declared := itemsOf(input.Items)
	moves, deletions, prunings := movesOf(input.Moves), deletionsOf(input), map[kinds.Address]*item{}
	for {
		r := &planning{
			draft: newDraft(reader), Input: input, items: items, moves: moves, deletions: deletions, declared: declared,
			prunings: prunings, takeovers: map[string][]kinds.Address{}, blockedNames: map[kinds.Address]*move{},
		}
		if r.err == nil {
			r.runSteps()
		}
		if r.err != nil {
			return nil, r.err
		}
		if !r.needsReplan || r.allOrNothing() {
			return r, nil
		}
	}
}

func (r *planning) runSteps() {
	for _, it := range slices.Concat(r.items, r.deletions) {
		it.warnings, it.skipped = nil, ""
	}
	if r.RollbackTo > 0 {
		r.rollBack()
		return
	}
	r.warnOfNewScope()
	r.reserveForRuns(r.Env)
	r.narrowToTargets()
	r.declareDefinitions()
	r.forceDestructiveEdits()
	r.applyMoves()
	r.upsertEntities(r.itemsOfKind(kinds.KindEntity))
	r.upsertRelationships(r.itemsOfKind(kinds.KindRelationship))
	r.warnOfTakeovers()
	r.applyDeletions()
	r.checkEndResult()
	r.skipBlockedMoves()
}

func (r *planning) allOrNothing() bool { return r.Atomic || r.requiresForce }

func (r *planning) warnOfNewScope() {
	switch {
	case r.standalone:
	case r.reader.CatalogID() == "":
		r.addFinding(kinds.Warningf(kinds.CodeNewCatalog, "New catalog",
			"There is no catalog here yet, so an apply creates one. If you expected one, check the catalog's location."))
	case r.project == nil:
		r.addFinding(kinds.Warningf(kinds.CodeNewEnvironment, "New project",
			"The catalog has no project %s, so an apply creates it, with environment %s.", words.Quote(r.Project.String()), words.Quote(r.Env)))
	case !slices.Contains(r.envs, r.Env):
		others := r.envs
		if r.Confined {
			others = nil
		}
		r.addFinding(kinds.Warningf(kinds.CodeNewEnvironment, "New environment",
			"The project has no environment %s, so an apply creates it.%s", words.Quote(r.Env), words.DidYouMean(r.Env, others)))
	}
}

func (r *planning) addFinding(finding kinds.Finding) {
	r.requestFindings = append(r.requestFindings, finding)
}
