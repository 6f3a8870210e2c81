package planner

import (
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/state"
)

// Stamp holds what a write needs from its caller: the time, who is writing and why, and a source of ids.
type Stamp struct {
	Now   time.Time
	Actor string
	Cause string // the command, as history shows it
	NewID func() string
}

// NewIDs returns random ids, sorted. Giving them to records in turn makes a store insert into its indexes in
// order, and makes a list by id show the records in the order of their creation.
func (s Stamp) NewIDs(count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = s.NewID()
	}
	slices.Sort(ids)
	return ids
}

func (p *planning) apply(tx state.Tx, stamp Stamp) (*Plan, error) {
	p.updateEdgeMarks()
	plan := p.plan()
	batch := p.batch(stamp)
	if p.err != nil {
		return nil, p.err
	}
	batch.Edits = make([]*state.Edit, len(p.visibleEdits))
	for i, s := range p.visibleEdits {
		batch.Edits[i] = s.historyEdit()
		if s.edge != nil {
			batch.Edits[i].After.Relationship = s.edge.historyAfter()
		}
	}
	renaming := p.renaming
	plan.Changes = p.changes()
	if p.refuse(plan) {
		return plan, nil
	}
	if len(plan.Changes) > 0 {
		counts := Count(plan.Changes)
		plan.Revision++
		batch.Revision = &state.Revision{
			Number: plan.Revision, Time: stamp.Now, Actor: stamp.Actor, Cause: stamp.Cause, Env: p.Env,
			Added: counts.Add, Changed: counts.Change, Destroyed: counts.Destroy, RolledBackTo: p.RollbackTo,
		}
	}
	if err := EnsureScope(tx, batch, p.Project, p.Env, stamp); err != nil {
		return nil, err
	}
	plan.Applied = true
	plan.Succeeded = p.succeeded(plan.Changes)
	if renaming != nil {
		if err := renaming.write(tx); err != nil {
			return nil, err
		}
	}
	if batch.IsEmpty() {
		return plan, nil
	}
	return plan, tx.Write(batch)
}

// refuse reports whether nothing may be written, and adds the reason if the plan lacks it.
func (p *planning) refuse(plan *Plan) bool {
	var reason kinds.Finding
	switch {
	case p.isStale(plan):
		reason = stalePlan()
	case p.requiresForce && !p.Force:
		reason = ForceRequired()
	default:
		requestFailed := p.failOnMatched || p.Findings.Has(kinds.Error) || p.requestFindings.Has(kinds.Error)
		return requestFailed || plan.HasErrors() && (p.allOrNothing() || !p.anySucceeded())
	}
	plan.Findings = append(plan.Findings, reason)
	return true
}

func (p *planning) isStale(plan *Plan) bool { return p.Digest != "" && !plan.matchesDigest(p.Digest) }

func stalePlan() kinds.Finding {
	return kinds.Errorf(kinds.CodeStalePlan, "Plan is stale",
		"The catalog has changed since the plan was made, so an apply would not do what the plan showed. "+
			"Nothing was written. Plan again.")
}

func (p *planning) anySucceeded() bool {
	return slices.ContainsFunc(p.items, (*item).ok) || slices.ContainsFunc(p.moves, (*move).ok) ||
		slices.ContainsFunc(p.deletions, (*item).ok) || slices.ContainsFunc(p.schemaMoves, (*schemaMove).ok)
}

// ForceRequired is the finding for an apply that needs force and lacks it.
func ForceRequired() kinds.Finding {
	return kinds.Errorf(kinds.CodeForceRequired, "Destructive edits need -force",
		"The request removes a state or property that stored data uses, so nothing was written. "+
			"Review the plan, then apply again with -force.")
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
		project.Revision = batch.Revision.Number
		batch.Project = project
	}
	for _, name := range slices.Compact([]string{kinds.Default, env}) {
		if !slices.ContainsFunc(envs, func(stored *state.Environment) bool { return stored.Name == name }) {
			batch.Environments = append(batch.Environments,
				&state.Environment{ID: stamp.NewID(), Name: name, CreatedAt: stamp.Now})
		}
	}
	return nil
}

// batch gives new records their ids and times, and collects every edit. That includes changes of ownership,
// which a plan does not show.
func (d *draft) batch(stamp Stamp) *state.Batch {
	batch := &state.Batch{}
	ids := stamp.NewIDs(d.newRecords())
	touch := func(id *string, content *state.Content, changed bool) {
		if content.CreatedAt.IsZero() {
			*id = ids[0]
			ids = ids[1:]
			content.CreatedAt = stamp.Now
		}
		if changed {
			content.UpdatedAt = stamp.Now
		}
	}
	for _, e := range d.sortedDefinitions() {
		addWrite(&batch.Definitions, e.before, e.after)
		if e.Kind == kinds.KindDriftSource && e.before != nil && e.after == nil {
			batch.SourceHealth.Delete = append(batch.SourceHealth.Delete,
				&state.SourceHealth{Env: e.env, Source: e.Name})
			batch.Unmanaged.Delete = append(batch.Unmanaged.Delete, &state.Unmanaged{Env: e.env, Source: e.Name})
		}
	}
	for _, e := range d.edges {
		target := e.to
		if e.before == nil && e.after != nil && !target.after.LastArrivalAt.Equal(stamp.Now) {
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
			e.after.FromID = e.from.after.ID
			e.after.ToID = e.to.after.ID
			touch(&e.after.ID, &e.after.Content, e.changed())
		}
	}
	batch.SecretValues.Delete = d.deletedSecretValues()
	batch.Notifications.Delete = d.deletedNotifications()
	batch.Events.Delete = d.eventsOfDeleted()
	batch.DeletedEntities.Delete = d.recreated()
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
		writes.Put = append(writes.Put, after)
		isPut = true
	}
	return isPut
}
