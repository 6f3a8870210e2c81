package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
)

// plan builds a Plan with the items' outcomes and findings, and selects the edits that it will show.
func (p *planning) plan() *Plan {
	plan := &Plan{FormatVersion: FormatVersion, RequiresForce: p.requiresForce}
	if p.project != nil {
		plan.Revision = p.project.Revision
	}
	itemFailed := p.anyItemFailed()
	for _, it := range p.deletions {
		if itemFailed && it.ok() {
			it.skipped = skippedAfterFailure
		}
	}
	plan.Findings = slices.Concat(p.requestFindings, p.Findings)
	for _, it := range p.allItems() {
		plan.Findings = append(plan.Findings, it.findings...)
		plan.Findings = append(plan.Findings, it.warnings...)
		entry := entryOf(it.address)
		if it.failure != "" {
			entry.Error = it.failure
			plan.Failed = append(plan.Failed, entry)
		} else if it.skipped != "" {
			entry.Reason = it.skipped
			plan.Skipped = append(plan.Skipped, entry)
		}
	}
	for i, finding := range plan.Findings {
		if finding.Severity != kinds.Error && slices.Contains(p.FailOn, finding.Code) {
			plan.Findings[i].Severity = kinds.Error
			p.failOnMatched = true
		}
	}
	plan.Findings.Sort()
	// The edits of failed items are hidden. A deletion that prevent_destroy refuses is still shown, with
	// everything that it would delete.
	p.visibleEdits = lists.Filter(p.orderedEdits(), func(s *orderedEdit) bool {
		return s.by == nil || s.by.ok() || s.by.Item == nil && !itemFailed
	})
	return plan
}

// changes converts the visible edits to Changes. It releases the draft first, because for a large fleet each
// of the two takes hundreds of megabytes. Nothing may use the draft afterwards.
func (p *planning) changes() []Change {
	p.draft = nil
	changes := make([]Change, len(p.visibleEdits))
	for i, s := range p.visibleEdits {
		changes[i] = p.Patch.shown(s.change())
		p.visibleEdits[i] = nil
	}
	return changes
}

func (p *planning) diff(changes []Change) *Diff {
	diff := &Diff{}
	changed := make(map[kinds.Address]bool, len(changes))
	for i := range changes {
		change := &changes[i]
		entry := entryOf(change.Address)
		if change.Env != "" && change.Env != Env(p.Env) {
			entry.Env = string(change.Env)
		} else {
			changed[change.Address] = true
		}
		switch {
		case change.Action == Create:
			diff.Created = append(diff.Created, entry)
		case change.Action != Delete:
			entry.ChangedFields = change.ChangedFields()
			diff.Updated = append(diff.Updated, entry)
		case change.Cause == Requested:
			diff.Deleted = append(diff.Deleted, entry)
		default:
			diff.Cascaded = append(diff.Cascaded, entry)
		}
	}
	diff.Unchanged = slices.Grow(diff.Unchanged, max(0, len(p.items)-len(changed)))
	for _, it := range p.items {
		if it.ok() && !changed[it.address] {
			diff.Unchanged = append(diff.Unchanged, entryOf(it.address))
		}
	}
	return diff
}

func (p *planning) succeeded(changes []Change) []Entry {
	entries := make([]Entry, 0, len(p.items)+len(p.deletions))
	for _, it := range p.items {
		if it.ok() {
			entries = append(entries, entryOf(it.address))
		}
	}
	for i := range changes {
		if changes[i].Cause == Requested && changes[i].Action == Delete {
			entries = append(entries, entryOf(changes[i].Address))
		}
	}
	return entries
}
