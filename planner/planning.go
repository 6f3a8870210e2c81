package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// planning is the state of one pass over a request. Every pass has a new draft, but all passes share the
// items, so an item that has failed stays failed.
type planning struct {
	*draft
	Input
	items         []*item // the declarations, in apply order
	moves         []*move
	schemaMoves   []*schemaMove
	deletions     []*item
	declared      map[kinds.Address]*item    // every declaration, including those that -target leaves out
	prunings      map[kinds.Address]*item    // the deletions that pruning adds
	takeovers     map[string][]kinds.Address // the items that change owner, by their previous blueprint
	renames       []appliedMove
	blockedNames  map[kinds.Address]*move       // the names that failed moves lead to
	blockedSchema map[kinds.Address]*schemaMove // the same for schema items

	lastMarks state.Provenance // those of the entity that was declared last

	requestFindings kinds.Findings // the findings that belong to no item
	requiresForce   bool
	failOnMatched   bool           // -fail-on has turned a warning into an error
	visibleEdits    []*orderedEdit // what the Plan shows, once it is built
	// needsReplan is set when an item fails or is skipped after its edits were made.
	// The draft then no longer shows what the valid items alone would do.
	needsReplan bool
	// refused has the items that a check on the end result has failed, which calls for another pass too.
	refused     []*item
	suggestions int // how many unknown references have asked for a "did you mean"
}

// evaluate plans a request, and returns the last pass.
//
// An item that is invalid by itself fails before it edits the draft. But some items fail later, as when
// the end result breaks a limit, and their edits are in the draft by then. An all-or-nothing request
// writes nothing in that case, so one pass is enough. A partial request must write exactly what the other
// items do, so the draft is dropped and the request is planned again without the failed items. That can
// fail more items: a tenant that no longer moves out leaves no room for the one that was to move in. So
// the loop repeats until a pass leaves nothing in the draft that should not be there.
//
// The loop ends because a pass calls for another only when it fails an item, or skips a move, that edited
// its draft. Both outcomes are permanent, and such an item edits no later draft. There are only so many
// items, so there is at most one pass for each, plus one. Where each failure leads to just
// one more, followFailures finds them without a pass for each.
func evaluate(reader state.Reader, input Input) (*planning, error) {
	return evaluateWith(reader, input, (*planning).followFailures)
}

// evaluateWith takes the short cut between passes as a parameter, so that a test can show that it changes no result.
func evaluateWith(reader state.Reader, input Input, shortCut func(*planning)) (*planning, error) {
	items, declared := itemsOf(input.Items)
	schemaMoves, entityMoves := schemaMovesOf(input.Moves)
	moves := movesOf(entityMoves)
	deletions := deletionsOf(input)
	prunings := map[kinds.Address]*item{}
	for {
		p := &planning{
			draft:         newDraft(reader),
			Input:         input,
			items:         items,
			moves:         moves,
			schemaMoves:   schemaMoves,
			deletions:     deletions,
			declared:      declared,
			prunings:      prunings,
			takeovers:     map[string][]kinds.Address{},
			blockedNames:  map[kinds.Address]*move{},
			blockedSchema: map[kinds.Address]*schemaMove{},
		}
		// The first failure also cancels the deletions, which only a whole pass can undo.
		hadFailure := p.anyItemFailed()
		if p.err == nil {
			p.runSteps()
		}
		if p.err == nil && hadFailure && !p.needsReplan && !p.allOrNothing() {
			shortCut(p)
		}
		if p.err != nil {
			return nil, p.err
		}
		if !p.isOutdated() || p.allOrNothing() {
			return p, nil
		}
	}
}

// runSteps makes one pass over the request. Each step needs the ones before it:
//
//   - -target narrows the request before any item is applied.
//   - Moves of the schema come before any data is loaded, so that every later step sees the new names.
//   - The edges of unfinished runs are reserved before anything is counted.
//   - The schema comes before the data, because data is validated against the schema as it will be.
//   - Removed states and properties are stripped from stored data next, so that a declaration can still
//     give an item another state. This also decides whether the request needs -force, which makes it
//     all-or-nothing.
//   - Moves come before entities, so that a declaration of the new name finds the old record.
//   - Entities come before relationships, which need both of their ends.
//   - Deletions and pruning are the last edits. They need to know whether any item has failed, what is
//     still referred to, and which stored records the request has declared. After them, it is known
//     which blueprints own nothing any more.
//   - The checks follow all edits, so that the order of the items cannot matter to them.
//   - Moves are settled at the very end, because any step or check may fail the declaration of a new name.
func (p *planning) runSteps() {
	// Failures carry over from the previous pass. Warnings and skips are worked out again, except that
	// a failed item still says that it reverts an accept or an Action: that is often why it fails, and
	// write-back mends it.
	for _, it := range slices.Concat(p.items, p.deletions) {
		it.skipped = ""
		it.warnings = slices.DeleteFunc(it.warnings, func(warning kinds.Finding) bool {
			return it.ok() || !IsReversal(warning)
		})
	}
	if p.RollbackTo > 0 {
		p.rollBack()
		return
	}
	p.warnOfNewScope()
	p.narrowToTargets()
	p.moveSchema()
	p.reserveForRuns(p.Env)
	p.declareDefinitions()
	p.forceDestructiveEdits()
	p.applyMoves()
	p.upsertEntities(p.itemsOfKind(kinds.KindEntity))
	p.upsertRelationships(p.itemsOfKind(kinds.KindRelationship))
	p.applyDeletions()
	p.deleteUnusedSettings()
	p.warnOfTakeovers()
	p.checkEndResult()
	p.skipBlockedMoves()
	p.skipBlockedSchemaMoves()
}

// isOutdated reports whether the draft has the edits of an item that has failed or is skipped.
func (p *planning) isOutdated() bool { return p.needsReplan || len(p.refused) > 0 }

// allOrNothing reports whether one failed item means that nothing is written.
func (p *planning) allOrNothing() bool { return p.Atomic || p.requiresForce }

// warnOfNewScope warns if an apply would create the catalog, the project or the environment.
func (p *planning) warnOfNewScope() {
	switch {
	case p.standalone:
	case p.reader.CatalogID() == "":
		p.addFinding(kinds.Warningf(kinds.CodeNewCatalog, "New catalog",
			"There is no catalog here yet, so an apply creates one. "+
				"If you expected one, check the catalog's location."))
	case p.project == nil:
		p.addFinding(kinds.Warningf(kinds.CodeNewEnvironment, "New project",
			"The catalog has no project %s, so an apply creates it, with environment %s.",
			words.Quote(p.Project.String()), words.Quote(p.Env)))
	case !slices.Contains(p.envs, p.Env):
		others := p.envs
		if p.Confined {
			others = nil
		}
		p.addFinding(kinds.Warningf(kinds.CodeNewEnvironment, "New environment",
			"The project has no environment %s, so an apply creates it.%s", words.Quote(p.Env),
			words.DidYouMean(p.Env, others)))
	}
}

// addFinding records a finding about the whole request.
func (p *planning) addFinding(finding kinds.Finding) {
	p.requestFindings = append(p.requestFindings, finding)
}
