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

// Start stores the runs of a preview from the same transaction, with their first changes to the catalog. digest, unless
// it is "", is that of the preview which the user approved. The caller then holds the runs' lease, and calls Execute
// once the transaction is committed.
func (r *Runner) Start(tx state.Tx, preview *Preview, digest string) error {
	if digest != "" && digest != preview.Digest {
		return kinds.Refuse(kinds.Conflict, "the preview is stale: the catalog has changed, "+
			"and the run would not do what was shown; nothing was written, so run it again")
	}
	if len(preview.Runs) == 0 {
		return nil
	}
	start, action := r.newEffects(), preview.Runs[0].Action
	for _, run := range preview.Runs {
		start.add(run, state.Pending, nil)
	}
	plan, err := planner.Apply(tx, start.Input, r.Stamp("action "+action))
	if err != nil {
		return err
	} else if !plan.Applied {
		return kinds.Refuse(kinds.Invalid, "action %s cannot start. %s", words.Quote(action), plan.Findings)
	}
	stamp := r.Stamp("") // taken last, so that the time spent on planning does not use up the lease
	lease := state.Lease{Holder: stamp.NewID(), Until: stamp.Now.Add(leaseTime)}
	for _, run := range preview.Runs {
		if run.OperationType() == kinds.CreateEntity {
			if err := r.recordIDs(tx, run); err != nil {
				return err
			}
		}
		run.Lease = lease
	}
	return save(tx, preview.Runs...)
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

func save(tx state.Tx, runs ...*state.Run) error {
	if len(runs) == 0 {
		return nil
	}
	return tx.Write(&state.Batch{Runs: state.Writes[state.Run]{Put: runs}})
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
