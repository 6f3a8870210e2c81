package backend

import (
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// This file has the request and response bodies that the server and remote.Client share, apart from those that are
// simply a method's argument or result.

// MaxPage is the most entries that a server returns in one page.
const MaxPage = drift.MaxLimit

// VersionHeader has the sender's version, in every request and response. Terrantula 0.1 does not send it.
const VersionHeader = "Terrantula-Version"

// CLIProduct starts the User-Agent of the terrantula command.
const CLIProduct = "terrantula/"

// Problem is the body of every error.
type Problem struct {
	Error string       `json:"error"`
	Code  kinds.Reason `json:"code"`
}

// Result is the response to a change. If nothing could be written, it has the fields of a Problem as well.
type Result struct {
	planner.Plan
	Error string       `json:"error,omitzero"`
	Code  kinds.Reason `json:"code,omitzero"`
}

// ScanBody holds the states that a client has mapped. If it has none, the server reads the sources itself.
type ScanBody struct {
	mapping.Result
	DryRun bool `json:"dryRun,omitzero"`
}

// ImportBody asks for an import.
type ImportBody struct {
	mapping.Result
	ImportOptions
	Control
}

// AdoptBody asks to adopt unmanaged entities.
type AdoptBody struct {
	mapping.Result
	drift.EntitySelection
	Force bool `json:"force,omitzero"`
	Control
}

// AcceptBody says whether an accept may exceed a limit.
type AcceptBody struct {
	Force bool `json:"force,omitzero"`
}

// AcceptManyBody is AcceptBody for a selection.
type AcceptManyBody struct {
	drift.Selection
	AcceptBody
}

// RollbackBody asks for a rollback.
type RollbackBody struct {
	Revision uint64 `json:"revision"`
	Force    bool   `json:"force,omitzero"`
	Control
}

// SnoozeBody says how long to snooze for. The default is a day.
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

// CheckBody lists the projects that passed a check. A failed check is an error instead.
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

// CallbackBody is the outcome that a webhook's receiver reports.
type CallbackBody struct {
	Status state.RunStatus `json:"status"`
	Error  string          `json:"error,omitzero"`
}
