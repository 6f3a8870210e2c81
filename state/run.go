package state

import (
	"time"

	"terrantula/config/value"
)

// RunStatus is the status of a run.
type RunStatus string

// The statuses. Pending and running are unfinished.
const (
	Pending   RunStatus = "pending" // stored, but its trigger is not known to have fired
	Running   RunStatus = "running"
	Succeeded RunStatus = "succeeded"
	Failed    RunStatus = "failed"
	Cancelled RunStatus = "cancelled"
)

// Run is one run of an Action. It outlives its Action and its entity.
type Run struct {
	ID     string    `json:"id"`
	Env    string    `json:"env"`
	Action string    `json:"action"`
	Status RunStatus `json:"status"`
	Actor  string    `json:"actor"`
	Error  string    `json:"error,omitzero"` // why it failed, or why it cannot proceed
	Batch  string    `json:"batch,omitzero"` // an id that the runs which were started together share

	EntityID   string   `json:"entityId,omitzero"`
	EntityType string   `json:"entityType"`
	EntityName string   `json:"entityName"`
	Edge       *RunEdge `json:"edge,omitzero"`

	// These are copied from the Action, so that changing or deleting the Action does not affect a run in progress.
	Operation value.Value `json:"operation,omitzero"` // with its templates rendered
	Trigger   value.Value `json:"trigger,omitzero"`   // still a template, since it may use secrets
	Scope     value.Value `json:"scope,omitzero"`     // the variables for templates, without the secrets
	Metadata  value.Value `json:"metadata,omitzero"`  // from the trigger

	Cancelling bool  `json:"cancelling,omitzero"`
	Lease      Lease `json:"lease,omitzero"`

	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	PolledAt  time.Time `json:"polledAt,omitzero"`
	Deadline  time.Time `json:"deadline,omitzero"`
}

// RunEdge is the relationship that a run creates.
type RunEdge struct {
	Type      string `json:"type"`
	FromID    string `json:"fromId"`
	ToID      string `json:"toId"`
	ToName    string `json:"toName"`
	OnTrigger string `json:"onTrigger"`
	OnSuccess string `json:"onSuccess"`
}

// Key returns the relationship's key.
func (e *RunEdge) Key() RelationshipKey { return RelationshipKey{e.Type, e.FromID, e.ToID} }

// Lease says which process is working on a run or a notification.
type Lease struct {
	Holder string    `json:"holder"`
	Until  time.Time `json:"until"`
}

// IsZero reports whether nobody has the lease.
func (l Lease) IsZero() bool { return l.Holder == "" }

// IsFinished reports whether the run has ended.
func (r *Run) IsFinished() bool { return r.Status != Pending && r.Status != Running }

// RunQuery selects runs of the environment Env.
type RunQuery struct {
	Env        string
	Unfinished bool
	After      RunCursor // start past this position
}

// RunCursor is a position in the order of Reader.Runs.
type RunCursor struct {
	CreatedAt time.Time
	ID        string
}
