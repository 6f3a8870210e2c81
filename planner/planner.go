// Package planner works out what a request does to a catalog, and does it.
//
// Every write goes through here, so validation, constraints and history exist
// once. The planner copies the records that a request touches into a draft, edits
// them there, checks the end result, and builds the Plan from the draft.
//
// To read it, start with evaluate and runSteps in planning.go. The draft is in
// draft*.go, and the checks on the end result are listed in check.go.
package planner

import (
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// Input is a request, plus the settings that only Terrantula's own code may add to one.
type Input struct {
	*kinds.Request
	Project state.ProjectKey
	Env     string

	// Confined limits the request to Env. A change of the schema is refused, because it would
	// affect the other environments, and findings do not name those environments.
	Confined bool
	// Patch, if set, makes the entities and relationships among the items patches:
	// they set the keys that they give, and remove those that they give as null.
	// They change neither the other keys nor the record of what blueprints declare.
	Patch *Patch
	// Destroy lists entities and relationships to delete. Their changes get DestroyCause as their cause.
	Destroy      []kinds.Address
	DestroyCause Cause
	// AllowViolations records what is true even if that is over a limit or breaks a rule, which is then a warning.
	// Cardinality still holds.
	AllowViolations bool
	// RulesOnlyWarn is for the writes of a run, whose outcome was judged when it started.
	RulesOnlyWarn bool
	// Runs has the ids of the runs that make the request. Only a run itself may rename or delete its entity.
	Runs map[string]bool
	// KeepsOldPlaces makes limits still count the edges that the request replaces. It is for the preview of runs, any of
	// which may fail and stay where it is.
	KeepsOldPlaces bool
	// RollbackTo, if set, is the revision to go back to. The request then has no items.
	RollbackTo uint64

	standalone bool // there is no catalog to resolve references in
}

// Patch says who is changing values outside a blueprint.
type Patch struct {
	By state.Setter
	// Ref returns the Mark.Ref for one of an item's provenance keys. It may be nil.
	Ref func(address kinds.Address, key string) string
	// Hide returns an entity's properties as the plan may show them. It may be nil.
	Hide func(address kinds.Address, properties value.Value) value.Value
	// Unknown is set only for a patch that is judged and never written. It has the paths of the fields whose values
	// are not known yet, by entity. No rule that reads one fails, and a new entity may lack required properties.
	Unknown map[kinds.Address][]string
}

func (p *Patch) mark(address kinds.Address, key string, declared bool) state.Mark {
	mark := state.Mark{By: p.By, Declared: declared}
	if p.Ref != nil {
		mark.Ref = p.Ref(address, key)
	}
	return mark
}

// shown returns a change without the values that must not be printed.
func (p *Patch) shown(change Change) Change {
	if p == nil || p.Hide == nil || change.Kind != kinds.KindEntity {
		return change
	}
	for _, wire := range []*value.Value{&change.Before, &change.After} {
		if properties := wire.Get("properties"); properties.Len() > 0 {
			*wire = wire.With("properties", p.Hide(change.Address, properties))
		}
	}
	return change
}

// recordsInfrastructure reports whether the values come from Terraform states, which -force can record as they are.
func (p *Patch) recordsInfrastructure() bool {
	return p != nil && (p.By == state.ByAccept || p.By == state.ByImport)
}

// Preview plans a request without writing anything. Whatever is wrong with the
// request is in the Plan; an error means that the catalog could not be read.
func Preview(reader state.Reader, input Input) (*Plan, error) {
	p, err := evaluate(reader, input)
	if err != nil {
		return nil, err
	}
	plan := p.plan()
	plan.Changes = p.changes()
	plan.Diff = p.diff(plan.Changes)
	if p.isStale(plan) {
		plan.Findings = append(plan.Findings, stalePlan())
	}
	return plan, nil
}

// Validate checks a request without a catalog. A reference to something that it does not declare is a
// warning.
func Validate(request *kinds.Request, env string) (kinds.Findings, error) {
	plan, err := Preview(state.Empty, Input{Request: request, Env: env, standalone: true})
	if err != nil {
		return nil, err
	}
	return plan.Findings, nil
}

// Apply plans a request inside the transaction and, if it may go ahead, writes it.
func Apply(tx state.Tx, input Input, stamp Stamp) (*Plan, error) {
	p, err := evaluate(tx, input)
	if err != nil {
		return nil, err
	}
	return p.apply(tx, stamp)
}
