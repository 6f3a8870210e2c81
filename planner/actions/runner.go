// Package actions runs Actions: it places, changes the catalog through the
// planner, and sees each run's trigger through to its end.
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
// its lease, and goes on with Carry once the transaction is committed.
func (r *Runner) Start(tx state.Tx, request Request) (*Preview, error) {
	stamp := r.Stamp("action " + value.Normalize(request.Action))
	preview, err := r.prepare(tx, request, stamp)
	if err != nil {
		return nil, err
	}
	if request.Digest != "" && request.Digest != preview.Digest {
		return nil, kinds.Refuse(kinds.Conflict, "the preview is stale: the catalog has changed, and the run would not do what was shown; nothing was written, so run it again")
	}
	run := preview.Run
	plan, err := planner.Apply(tx, r.effect(run, state.Pending), stamp)
	if err != nil {
		return nil, err
	} else if !plan.Applied {
		return nil, kinds.Refuse(kinds.Invalid, "action %s cannot start. %s", words.Quote(run.Action), plan.Findings)
	}
	if err := r.learnIDs(tx, run); err != nil {
		return nil, err
	}
	run.Lease = state.Lease{Holder: stamp.NewID(), Until: stamp.Now.Add(leaseTime)}
	return preview, save(tx, run)
}

// learnIDs notes the entity and the edge, which have only now been given ids.
func (r *Runner) learnIDs(reader state.Reader, run *state.Run) error {
	subject, err := reader.EntitiesByKey(run.Env, []state.EntityKey{{Type: run.EntityType, Name: run.EntityName}})
	if err != nil {
		return err
	}
	if run.EntityID = subject[0].ID; run.Edge == nil {
		return nil
	}
	view, err := planner.NewCatalogView(reader, run.Env)
	if err != nil {
		return err
	}
	target, err := planner.FindEntities(reader, run.Env, view.RelationshipType(run.Edge.Type).To, run.Operation.Get("createRelationship").Get("to").Scalar())
	if err == nil {
		run.Edge.FromID, run.Edge.ToID, run.Edge.ToName = run.EntityID, target[0].ID, target[0].Name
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
	if prefix = strings.ToLower(prefix); prefix != "" && strings.Trim(prefix, "0123456789abcdef-") == "" {
		runs, err = reader.RunsByPrefix(env, prefix, 2)
	}
	if len(runs) > 1 {
		return nil, kinds.Refuse(kinds.Conflict, "more than one run starts with %s; give more of the id", prefix)
	} else if err != nil || len(runs) == 0 {
		return nil, cmp.Or(err, kinds.Refuse(kinds.NotFound, `environment %s has no run %s; "terrantula runs list" shows the ids`, words.Quote(env), value.Brief(value.Text(prefix))))
	}
	return runs[0], nil
}

// update changes one run in a transaction, and returns it as it is afterwards.
func (r *Runner) update(ctx context.Context, id string, change func(state.Tx, *state.Run) error) (run *state.Run, err error) {
	err = r.Store.Update(ctx, r.Project, func(tx state.Tx) error {
		if run, err = Find(tx, r.Env, id); err != nil {
			return err
		}
		return change(tx, run)
	})
	return run, err
}

// finish ends a run with its last changes to the catalog. If the catalog no longer
// takes those of success, the run fails; if not even those of failure, it still ends.
func (r *Runner) finish(tx state.Tx, run *state.Run, status state.RunStatus, reason string) error {
	stamp := r.Stamp("action " + run.Action)
	stamp.Actor = run.Actor
	if run.Status = state.Running; run.Edge != nil { // its target may have been renamed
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
		return r.finish(tx, run, state.Failed, "the trigger succeeded, but the catalog no longer takes the result. "+plan.Findings.Error())
	} else if !plan.Applied {
		reason = words.EndSentence(cmp.Or(reason, "it was cancelled")) + " The catalog could not be put back. " + plan.Findings.Error()
	}
	run.Status, run.Error, run.UpdatedAt, run.Lease = status, reason, stamp.Now, state.Lease{}
	return save(tx, run)
}

// Callback ends a run as the receiver of its webhook reports. Saying the same again is no error.
func (r *Runner) Callback(ctx context.Context, id string, status state.RunStatus, reason string) (*state.Run, error) {
	const maxReason = 2000
	if status != state.Succeeded && status != state.Failed {
		return nil, kinds.Refuse(kinds.Malformed, `the status must be "succeeded" or "failed"`)
	} else if reason = cmp.Or(reason, "the receiver reported a failure"); status == state.Succeeded {
		reason = ""
	}
	return r.update(ctx, id, func(tx state.Tx, run *state.Run) error {
		switch {
		case run.Status == status:
			return nil
		case run.IsFinished():
			return kinds.Refuse(kinds.Conflict, "the run has already ended as %s", run.Status)
		}
		// A receiver may well quote what it was sent. Clipping first could leave half a secret.
		return r.finish(tx, run, status, words.Clip(redact(reason, r.sentInConfidence(tx, run)), maxReason))
	})
}

// sentInConfidence returns the secrets that a run's trigger was given. Those that are gone cannot be told.
func (r *Runner) sentInConfidence(reader state.Reader, run *state.Run) []string {
	secrets, _ := r.Key.reveal(reader, r.Project, run.Env, run.Trigger)
	token, _ := r.Key.callbackToken(r.Project, run.Env, run.ID, run.Deadline.Unix())
	sent := []string{token}
	private := map[string]string{"run.callbackToken": token}
	for name, val := range secrets {
		sent, private["secrets."+name] = append(sent, val), val
	}
	if auth, err := (scope{values: run.Scope, private: private}).render(run.Trigger.Get("auth")); err == nil && auth.Get("type").Scalar() == "basic" {
		sent = append(sent, auth.Get("username").Scalar()+":"+auth.Get("password").Scalar())
	}
	return sent
}
