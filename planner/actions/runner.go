// Package actions runs Actions. It chooses placements, changes the catalog through the planner, and fires and
// polls each run's trigger until the run ends.
package actions

import (
	"cmp"
	"context"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Runner runs the Actions of one environment. It holds no lock while a trigger is at work.
type Runner struct {
	Store     state.Store
	Project   state.ProjectKey
	Env       string
	Stamp     func(cause string) planner.Stamp
	Key       Key
	Triggers  Triggers
	PublicURL string // of a server that takes callbacks, or ""
}

// Preview returns what a run would do.
func (r *Runner) Preview(reader state.Reader, request Request) (*Preview, error) {
	return r.prepare(reader, request, r.Stamp(""))
}

// Start stores a run, with its first changes to the catalog. The caller then holds
// its lease, and calls Execute once the transaction is committed.
func (r *Runner) Start(tx state.Tx, request Request) (*Preview, error) {
	stamp := r.Stamp("action " + value.Normalize(request.Action))
	preview, err := r.prepare(tx, request, stamp)
	if err != nil {
		return nil, err
	}
	if request.Digest != "" && request.Digest != preview.Digest {
		return nil, kinds.Refuse(kinds.Conflict, "the preview is stale: the catalog has changed, "+
			"and the run would not do what was shown; nothing was written, so run it again")
	}
	run := preview.Run
	plan, err := planner.Apply(tx, r.effect(run, state.Pending), stamp)
	if err != nil {
		return nil, err
	} else if !plan.Applied {
		return nil, kinds.Refuse(kinds.Invalid, "action %s cannot start. %s", words.Quote(run.Action), plan.Findings)
	}
	if err := r.recordIDs(tx, run); err != nil {
		return nil, err
	}
	run.Lease = state.Lease{Holder: stamp.NewID(), Until: stamp.Now.Add(leaseTime)}
	return preview, save(tx, run)
}

// recordIDs records the ids of the run's entity and edge, which may have just been created.
func (r *Runner) recordIDs(reader state.Reader, run *state.Run) error {
	subject, err := reader.EntitiesByKey(run.Env, []state.EntityKey{{Type: run.EntityType, Name: run.EntityName}})
	if err != nil {
		return err
	}
	run.EntityID = subject[0].ID
	if run.Edge == nil {
		return nil
	}
	view, err := planner.NewCatalogView(reader, run.Env)
	if err != nil {
		return err
	}
	targetName := run.Operation.Get("createRelationship").Get("to").Scalar()
	target, err := planner.FindEntities(reader, run.Env, view.RelationshipType(run.Edge.Type).To, targetName)
	if err == nil {
		run.Edge.FromID = run.EntityID
		run.Edge.ToID = target[0].ID
		run.Edge.ToName = target[0].Name
	}
	return err
}

func save(tx state.Tx, run *state.Run) error {
	return tx.Write(&state.Batch{Runs: state.Writes[state.Run]{Put: []*state.Run{run}}})
}

// Find returns the run whose id starts with prefix.
func Find(reader state.Reader, env, prefix string) (*state.Run, error) {
	var runs []*state.Run
	var err error
	prefix = strings.ToLower(prefix)
	if prefix != "" && strings.Trim(prefix, "0123456789abcdef-") == "" {
		runs, err = reader.RunsByPrefix(env, prefix, 2)
	}
	if len(runs) > 1 {
		return nil, kinds.Refuse(kinds.Conflict, "more than one run starts with %s; give more of the id", prefix)
	} else if err != nil || len(runs) == 0 {
		return nil, cmp.Or(err, kinds.Refuse(kinds.NotFound,
			`environment %s has no run %s; "terrantula runs list" shows the ids`,
			words.Quote(env), value.Brief(value.Text(prefix))))
	}
	return runs[0], nil
}

// update changes one run in a transaction, and returns it as it is afterwards.
func (r *Runner) update(
	ctx context.Context, id string, change func(state.Tx, *state.Run) error,
) (run *state.Run, err error) {
	err = r.Store.Update(ctx, r.Project, func(tx state.Tx) error {
		run, err = Find(tx, r.Env, id)
		if err != nil {
			return err
		}
		return change(tx, run)
	})
	return run, err
}

// finish ends a run and makes its last changes to the catalog. If the planner refuses the changes for success,
// the run fails instead. If it refuses the changes for failure, the run ends without them.
func (r *Runner) finish(tx state.Tx, run *state.Run, status state.RunStatus, reason string) error {
	stamp := r.Stamp("action " + run.Action)
	stamp.Actor = run.Actor
	run.Status = state.Running // so that effect does not treat the run as starting
	if run.Edge != nil {       // its target may have been renamed
		targets, err := state.ExistingEntities(tx, []string{run.Edge.ToID})
		if err != nil {
			return err
		}
		run.Edge.ToName = targets[0].Name
	}
	plan, err := planner.Apply(tx, r.effect(run, status), stamp)
	if err != nil {
		return err
	}
	if !plan.Applied && status == state.Succeeded {
		return r.finish(tx, run, state.Failed,
			"the trigger succeeded, but the catalog no longer accepts the result. "+plan.Findings.Error())
	} else if !plan.Applied {
		reason = words.EndSentence(cmp.Or(reason, "it was cancelled")) +
			" The catalog could not be restored. " + plan.Findings.Error()
	}
	run.Status = status
	run.Error = reason
	run.UpdatedAt = stamp.Now
	run.Lease = state.Lease{}
	return save(tx, run)
}
