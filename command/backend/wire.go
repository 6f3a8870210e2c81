package backend

import (
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// The bodies that a server and a Remote exchange, where they are not a method's own values.

// MaxPage is the most entries that a server returns in one page.
const MaxPage = drift.MaxLimit

// Problem is the body of every error.
type Problem struct {
	Error string       `json:"error"`
	Code  kinds.Reason `json:"code"`
}

// Result is a plan. If nothing could be written it also says why, as an error does.
type Result struct {
	planner.Plan
	Error string       `json:"error,omitzero"`
	Code  kinds.Reason `json:"code,omitzero"`
}

// ScanBody holds a client's readings. With none, the server reads the sources itself.
type ScanBody struct {
	Readings []*mapping.MappedState `json:"readings,omitzero"`
}

// ImportBody asks for an import.
type ImportBody struct {
	Readings []*mapping.MappedState `json:"readings"`
	Replace  bool                   `json:"replace,omitzero"`
	Control
}

// RollbackBody asks for a rollback.
type RollbackBody struct {
	Revision uint64 `json:"revision"`
	Force    bool   `json:"force,omitzero"`
	Control
}

// SnoozeBody says for how long; the default is a day.
type SnoozeBody struct {
	UntilSeconds *float64 `json:"untilSeconds,omitzero"`
}

// SnoozeManyBody is SnoozeBody for a selection.
type SnoozeManyBody struct {
	drift.Selection
	SnoozeBody
}

// NameBody names what is to be created.
type NameBody struct {
	Name string `json:"name"`
}

// CountBody is a count.
type CountBody struct {
	Count int `json:"count"`
}

// CheckBody names the projects that were found sound. A fault is an error instead.
type CheckBody struct {
	OK       bool             `json:"ok"`
	Projects []*state.Project `json:"projects"`
}

// ExportBody is a blueprint as JSON.
type ExportBody struct {
	Items []value.Value `json:"items"`
}

// ValueBody is a secret's new value.
type ValueBody struct {
	Value string `json:"value"`
}

// CallbackBody is how a webhook's work has ended.
type CallbackBody struct {
	Status state.RunStatus `json:"status"`
	Error  string          `json:"error,omitzero"`
}
