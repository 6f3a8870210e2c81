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
	// FirstRun is set if several runs of a batch share one trigger, such as a pull request. It is the id of the run
	// that the trigger is named after, which has it too.
	FirstRun string `json:"firstRun,omitzero"`
	// Claim names what the trigger needs to itself until it ends, such as a branch of a repository.
	Claim string `json:"claim,omitzero"`

	EntityID   string   `json:"entityId,omitzero"`
	EntityType string   `json:"entityType"`
	EntityName string   `json:"entityName"`
	Edge       *RunEdge `json:"edge,omitzero"`
	Move       *RunMove `json:"move,omitzero"`
	// Observation is set if the run succeeds only once a scan has seen its result.
	Observation *RunObservation `json:"observation,omitzero"`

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

// RunMove is the change of target that a run makes to its entity's one edge of a type, when it succeeds.
type RunMove struct {
	Type string `json:"type"`
	ToID string `json:"toId"`
}

// RunObservation says how far a run that waits for a scan has come. A scan may come before or after the trigger's
// success.
type RunObservation struct {
	TriggerSucceeded bool `json:"triggerSucceeded,omitzero"`
	// Seen has the paths of the fields that had their new value when a scan last compared them. Each may be in
	// another state, and so be seen by another scan.
	Seen     []string `json:"seen,omitempty"`
	Complete bool     `json:"complete,omitzero"` // the whole result has been seen
}

// Lease says which process is working on a run or a notification.
type Lease struct {
	Holder string    `json:"holder"`
	Until  time.Time `json:"until"`
}

// IsZero reports whether nobody has the lease.
func (l Lease) IsZero() bool { return l.Holder == "" }

// IsFinished reports whether the run has ended.
func (r *Run) IsFinished() bool { return r.Status != Pending && r.Status != Running }

// WaitsForScan reports whether the run is unfinished although its trigger has succeeded.
func (r *Run) WaitsForScan() bool {
	return !r.IsFinished() && r.Observation != nil && r.Observation.TriggerSucceeded
}

// OperationType returns the type of the run's operation.
func (r *Run) OperationType() string { return r.Operation.Get("type").Scalar() }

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
