package state

import "time"

// RunStatus is where a run is in its life.
type RunStatus string

// The statuses. Pending and running are unfinished.
const (
	Pending   RunStatus = "pending" // stored, and its trigger not known to have fired
	Running   RunStatus = "running"
	Succeeded RunStatus = "succeeded"
	Failed    RunStatus = "failed"
	Cancelled RunStatus = "cancelled"
)

// Run is one run of an Action. It outlives its Action and its entity.
type Run struct {
	ID        string    `json:"id"`
	Env       string    `json:"env"`
	Action    string    `json:"action"`
	Status    RunStatus `json:"status"`
	EntityID  string    `json:"entityId,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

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
