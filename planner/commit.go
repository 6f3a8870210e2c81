package planner

import (
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/state"
)

// Stamp is what a write takes from the world outside.
type Stamp struct {
	Now   time.Time
	Actor string
	Cause string // the command, as history shows it
	NewID func() string
}

// NewIDs returns random ids in order. Records that take them in turn fill a store's
// indexes from one end, and are listed by id as they were made.
func (s Stamp) NewIDs(count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = s.NewID()
	}
	slices.Sort(ids)
	return ids
}

func (r *planning) apply(tx state.Tx, stamp Stamp) (*Plan, error) {
	plan := r.plan()
	batch := r.batch(stamp)
	if r.err != nil {
		return nil, r.err
	}
	batch.Edits = make([]*state.Edit, len(r.visibleEdits))
	for i, s := range r.visibleEdits {
		batch.Edits[i] = s.historyEdit()
	}
	if plan.Changes = r.changes(); r.refuse(plan) {
		return plan, nil
	}
	if counts := Count(plan.Changes); len(plan.Changes) > 0 {
		plan.Revision++
		batch.Revision = &state.Revision{
			Number: plan.Revision, Time: stamp.Now, Actor: stamp.Actor, Cause: stamp.Cause, Env: r.Env,
			Added: counts.Add, Changed: counts.Change, Destroyed: counts.Destroy,
		}
	}
	if err := EnsureScope(tx, batch, r.Project, r.Env, stamp); err != nil {
		return nil, err
	}
	plan.Applied, plan.Succeeded = true, r.succeeded(plan.Changes)
	if batch.IsEmpty() {
		return plan, nil
	}
	return plan, tx.Write(batch)
}

// refuse reports whether nothing may be written, and adds the reason if the plan lacks it.
func (r *planning) refuse(plan *Plan) bool {
	var reason kinds.Finding
	switch {
	case r.isStale(plan):
		reason = stalePlan()
	case r.requiresForce && !r.Force:
		reason = ForceRequired()
	default:
		return r.failOnMatched || r.Findings.Has(kinds.Error) || r.requestFindings.Has(kinds.Error) || plan.HasErrors() && (r.allOrNothing() || !r.anySucceeded())
	}
	plan.Findings = append(plan.Findings, reason)
	return true
}

func (r *planning) isStale(plan *Plan) bool { return r.Digest != "" && !plan.matchesDigest(r.Digest) }

func stalePlan() kinds.Finding {
	return kinds.Errorf(kinds.CodeStalePlan, "Plan is stale",
		"The catalog has changed since the plan was made, so an apply would not do what the plan showed. Nothing was written. Plan again.")
}

func (r *planning) anySucceeded() bool {
	return slices.ContainsFunc(r.items, (*item).ok) || slices.ContainsFunc(r.moves, (*move).ok) || slices.ContainsFunc(r.deletions, (*item).ok)
}

// ForceRequired is the finding for an apply that needs force and lacks it.
func ForceRequired() kinds.Finding {
	return kinds.Errorf(kinds.CodeForceRequired, "Destructive edits need -force",
		"The request removes a state or property that stored data uses, so nothing was written. Review the plan, then apply again with -force.")
}

// EnsureScope adds to a batch the project and the environment, if they are new,
// and keeps the project's revision number in step with the batch.
func EnsureScope(reader state.Reader, batch *state.Batch, key state.ProjectKey, env string, stamp Stamp) error {
	project, err := reader.Project()
	if err != nil {
		return err
	}
	envs, err := reader.Environments()
	if err != nil {
		return err
	}
	if project == nil {
		project = &state.Project{ID: stamp.NewID(), Org: key.Org, Name: key.Name, CreatedAt: stamp.Now}
		batch.Project = project
	}
	if batch.Revision != nil {
		project.Revision, batch.Project = batch.Revision.Number, project
	}
	for _, name := range slices.Compact([]string{kinds.Default, env}) {
		if !slices.ContainsFunc(envs, func(stored *state.Environment) bool { return stored.Name == name }) {
			batch.Environments = append(batch.Environments, &state.Environment{ID: stamp.NewID(), Name: name, CreatedAt: stamp.Now})
		}
	}
	return nil
}

// batch gives new records their ids and times, and gathers every edit, changes of ownership included.
func (d *draft) batch(stamp Stamp) *state.Batch {
	batch := &state.Batch{}
	ids := stamp.NewIDs(d.newRecords())
	touch := func(id *string, content *state.Content, changed bool) {
		if content.CreatedAt.IsZero() {
			*id, ids, content.CreatedAt = ids[0], ids[1:], stamp.Now
		}
		if changed {
			content.UpdatedAt = stamp.Now
		}
	}
	for _, e := range d.sortedDefinitions() {
		addWrite(&batch.Definitions, e.before, e.after)
	}
	for _, e := range d.edges {
		if target := e.to; e.before == nil && e.after != nil && !target.after.LastArrivalAt.Equal(stamp.Now) {
			if target.after == target.before {
				target.after = new(*target.before)
			}
			target.after.LastArrivalAt = stamp.Now
		}
	}
	for _, e := range d.entities {
		if addWrite(&batch.Entities, e.before, e.after) {
			touch(&e.after.ID, &e.after.Content, e.changed())
		}
	}
	for _, e := range d.edges {
		if addWrite(&batch.Relationships, e.before, e.after) {
			e.after.FromID, e.after.ToID = e.from.after.ID, e.to.after.ID
			touch(&e.after.ID, &e.after.Content, e.changed())
		}
	}
	batch.SecretValues.Delete = d.deletedSecretValues()
	batch.Events.Delete = d.eventsOfDeleted()
	for _, e := range d.deletedEntities() {
		batch.LastSeen.Delete = append(batch.LastSeen.Delete, &state.LastSeen{Env: e.before.Env, EntityID: e.before.ID})
	}
	return batch
}

func (d *draft) newRecords() int {
	return len(lists.Filter(d.entities, func(e *entityEdit) bool { return e.before == nil })) +
		len(lists.Filter(d.edges, func(e *edgeEdit) bool { return e.before == nil }))
}

// addWrite adds an edit to the writes, and reports whether it is a put.
func addWrite[Record any](writes *state.Writes[Record], before, after *Record) (isPut bool) {
	switch {
	case before == after:
	case after == nil:
		writes.Delete = append(writes.Delete, before)
	default:
		writes.Put, isPut = append(writes.Put, after), true
	}
	return isPut
}
