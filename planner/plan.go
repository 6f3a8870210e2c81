package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// FormatVersion is the version of a Plan's JSON.
const FormatVersion = "1.0"

// Plan is what a request would do or has done. It is plain data: text, JSON,
// Markdown and the exit code all derive from it.
type Plan struct {
	FormatVersion string         `json:"formatVersion"`
	Succeeded     []Entry        `json:"succeeded"`
	Failed        []Entry        `json:"failed"`
	Skipped       []Entry        `json:"skipped"`
	Diff          *Diff          `json:"diff,omitzero"` // dry runs only
	Changes       []Change       `json:"changes"`
	Findings      kinds.Findings `json:"findings"`
	RequiresForce bool           `json:"requiresForce"`
	Applied       bool           `json:"applied"` // the changes are in the catalog
	Revision      uint64         `json:"revision"`
}

// Entry names one item.
type Entry struct {
	Kind          kinds.Kind    `json:"kind"`
	Name          string        `json:"name"`
	Address       kinds.Address `json:"address"`
	Env           string        `json:"env,omitzero"` // only if it is not the request's
	Error         string        `json:"error,omitzero"`
	Reason        string        `json:"reason,omitzero"`
	ChangedFields []string      `json:"changedFields,omitzero"`
}

func entryOf(address kinds.Address) Entry {
	return Entry{Kind: address.Kind, Name: address.ItemName(), Address: address}
}

// Diff sorts a dry run's items by what would happen to them.
type Diff struct {
	Created   []Entry `json:"created"`
	Updated   []Entry `json:"updated"`
	Unchanged []Entry `json:"unchanged"`
	Deleted   []Entry `json:"deleted"`  // as requested
	Cascaded  []Entry `json:"cascaded"` // every other deletion
}

// Change is one record that is different afterwards.
type Change struct {
	Kind    kinds.Kind    `json:"kind"`
	Name    string        `json:"name"`
	Address kinds.Address `json:"address"`
	Env     Env           `json:"env"`
	Action  Action        `json:"action"`
	Cause   Cause         `json:"cause"`
	// Because is the item whose edit or deletion caused this change, if that is a different item.
	Because kinds.Address `json:"because,omitzero"`
	Before  value.Value   `json:"before"` // wire forms; null if there is none
	After   value.Value   `json:"after"`
	// Moves are those of a schema item and of its properties and states. The data that they rewrite has no Change.
	Moves []state.Move `json:"moves,omitempty"`
}

// Env is an environment's name. It is "" for schema, which JSON spells null.
type Env string

// MarshalJSON writes the name, or null.
func (e Env) MarshalJSON() ([]byte, error) {
	if e == "" {
		return []byte("null"), nil
	}
	return value.Text(string(e)).MarshalJSON()
}

// Action is what happens to a record.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Move   Action = "move"
	Delete Action = "delete"
)

// Cause is why it happens.
type Cause string

// The causes.
const (
	Declared  Cause = "declared"
	Requested Cause = "requested"
	Cascade   Cause = "cascade"
	Replace   Cause = "replace"
	Prune     Cause = "prune"
	Force     Cause = "force"
	Moved     Cause = "moved" // it refers to a schema item that is moved
)

// ChangedFields returns the top-level wire fields that differ.
func (c *Change) ChangedFields() []string {
	fields := []string{}
	for _, key := range value.UnionKeys(c.Before, c.After) {
		if !c.Before.Get(key).Equal(c.After.Get(key)) {
			fields = append(fields, key)
		}
	}
	return fields
}

// Counts are the numbers in a summary line. A move counts as a change.
type Counts struct{ Add, Change, Destroy int }

// Count tallies changes.
func Count(changes []Change) Counts {
	var counts Counts
	for i := range changes {
		switch changes[i].Action {
		case Create:
			counts.Add++
		case Delete:
			counts.Destroy++
		default:
			counts.Change++
		}
	}
	return counts
}

// HasErrors reports whether anything failed.
func (p *Plan) HasErrors() bool { return p.Findings.Has(kinds.Error) }

// BlocksPartialApply reports whether the plan has an error that would remain if the failed items were left
// out.
func (p *Plan) BlocksPartialApply() bool {
	ofRequest := []kinds.Code{kinds.CodeInvalidTarget, kinds.CodeCannotPrune, kinds.CodePruneLimit, kinds.CodeForbidden}
	return slices.ContainsFunc(p.Findings, func(f kinds.Finding) bool {
		return f.Severity == kinds.Error &&
			(len(p.Failed) == 0 || p.RequiresForce || slices.Contains(ofRequest, f.Code) || IsPromoted(f))
	})
}

// Rejected returns the plan of a request that could not be read completely, and so was not evaluated.
func Rejected(request *kinds.Request, dryRun bool) *Plan {
	plan := &Plan{FormatVersion: FormatVersion, Findings: slices.Clone(request.Findings)}
	for i := range request.Items {
		plan.Findings = append(plan.Findings, request.Items[i].Problems...)
	}
	plan.Findings.Sort()
	if dryRun {
		plan.Diff = &Diff{}
	}
	return plan
}
