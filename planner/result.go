package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
)

// plan gives the verdicts, and picks the steps that are shown.
func (r *planning) plan() *Plan {
	plan := &Plan{FormatVersion: FormatVersion, RequiresForce: r.requiresForce}
	if r.project != nil {
		plan.Revision = r.project.Revision
	}
	itemFailed := r.anyItemFailed()
	for _, it := range r.deletions {
		if itemFailed && it.ok() {
			it.skipped = skippedAfterFailure
		}
	}
	plan.Findings = slices.Concat(r.requestFindings, r.Findings)
	for _, it := range r.allItems() {
		plan.Findings = append(append(plan.Findings, it.findings...), it.warnings...)
		if entry := entryOf(it.address); it.failure != "" {
			entry.Error = it.failure
			plan.Failed = append(plan.Failed, entry)
		} else if it.skipped != "" {
			entry.Reason = it.skipped
			plan.Skipped = append(plan.Skipped, entry)
		}
	}
	for i, finding := range plan.Findings {
		if finding.Severity != kinds.Error && slices.Contains(r.FailOn, finding.Code) {
			plan.Findings[i].Severity, r.failOnMatched = kinds.Error, true
		}
	}
	plan.Findings.Sort()
	// A protected deletion stays in view, with all that it would take.
	r.visibleEdits = lists.Filter(r.orderedEdits(), func(s *orderedEdit) bool { return s.by == nil || s.by.ok() || s.by.Item == nil && !itemFailed })
	return plan
}

// changes spells out the visible steps. It is the last use of the draft, which it
// lets go first, since at fleet scale either takes hundreds of megabytes.
func (r *planning) changes() []Change {
	r.draft = nil
	changes := make([]Change, len(r.visibleEdits))
	for i, s := range r.visibleEdits {
		changes[i], r.visibleEdits[i] = s.change(), nil
	}
	return changes
}

func (r *planning) diff(changes []Change) *Diff {
	diff := &Diff{}
	changed := make(map[kinds.Address]bool, len(changes))
	for i := range changes {
		change := &changes[i]
		entry := entryOf(change.Address)
		if change.Env != "" && change.Env != Env(r.Env) {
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
	for _, it := range r.items {
		if it.ok() && !changed[it.address] {
			diff.Unchanged = append(diff.Unchanged, entryOf(it.address))
		}
	}
	return diff
}

func (r *planning) succeeded(changes []Change) []Entry {
	entries := make([]Entry, 0, len(r.items)+len(r.deletions))
	for _, it := range r.items {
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
