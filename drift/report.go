package drift

import (
	"terrantula/config/kinds"
)

// Report is the result of a scan.
type Report struct {
	// States has one entry for each state of each source that was read.
	States []StateReport `json:"sources"`
	// VanishedStates are states that held entities, and that no longer exist.
	VanishedStates []string `json:"vanishedStates"`
	// SkippedSources are the declared sources that this scan did not read.
	SkippedSources []SourceStatus `json:"skippedSources"`

	Opened    int     `json:"opened"`
	Refreshed int     `json:"refreshed"`
	Closed    int     `json:"closed"`
	Snoozed   int     `json:"snoozed"` // events that are snoozed afterwards
	Events    []Event `json:"events"`  // those that are open afterwards

	Missing           []kinds.Address   `json:"missing"`
	Unmanaged         []string          `json:"unmanaged"` // resource addresses
	UnmanagedEntities []UnmanagedEntity `json:"unmanagedEntities"`
	Unwatched         []kinds.Address   `json:"unwatched"`
	Renamed           []Rename          `json:"renamed"`
	// Untracked lists the entities of mapped types that no state has held, or that were forgotten.
	Untracked  []kinds.Address `json:"untracked"`
	Unobserved []Unobserved    `json:"unobserved"`
	Runs       []RunReport     `json:"runs"`

	Verdict  Verdict        `json:"verdict"`
	Findings kinds.Findings `json:"findings"`
}

// StateReport says how the reading of one state went.
type StateReport struct {
	Tag      string   `json:"source"`
	Source   *string  `json:"driftSource"` // the source's name; null for a one-off
	Status   string   `json:"status"`      // "ok" or "failed"
	Error    *string  `json:"error"`
	Observed int      `json:"observed"` // entities compared
	Withheld []string `json:"withheld"` // TYPE.FIELD or TYPE.FIELD/PART
}

// UnmanagedEntity is an entity that a state gives and the catalog lacks.
type UnmanagedEntity struct {
	Address         kinds.Address `json:"address"`
	Tag             string        `json:"source"`
	ResourceAddress string        `json:"resourceAddress"`
}

// Verdict says whether the catalog and the states agree. The counts that it needs
// besides its own are the report's lists and its snoozed events.
type Verdict struct {
	// NoDrift is true only if something was compared, every state was read, no event is open or
	// snoozed, no entity is missing, unmanaged, unwatched or ambiguous, and no map is unused.
	NoDrift bool `json:"noDrift"`

	Compared     int `json:"compared"` // entities
	FailedStates int `json:"failedStates"`
	// UnconfirmedSources counts the unread sources whose last scan failed, and those left to clients that were
	// never scanned.
	UnconfirmedSources int `json:"unconfirmedSources"`
	UnusedMaps         int `json:"unusedMaps"`
	AmbiguousEntities  int `json:"ambiguousEntities"`
	WithheldFields     int `json:"withheldFields"`
}

// HasDrift reports whether there are open events or missing entities, as -detailed-exitcode asks.
func (r *Report) HasDrift() bool { return len(r.Events)+len(r.Missing) > 0 }

// WarningCodes lists the codes of the warnings that a scan can give.
var WarningCodes = []kinds.Code{
	kinds.CodeAmbiguousEntity, kinds.CodeNoMatch, kinds.CodeNormalizeFailed, kinds.CodeOverLimit, kinds.CodeRenamed,
	kinds.CodeNotifyFailed, kinds.CodeRuleFailed,
	kinds.CodeSerialDecreased, kinds.CodeSourcesDisagree, kinds.CodeStoredSecret, kinds.CodeUnmanaged,
	kinds.CodeUnusedMap, kinds.CodeUnwatched,
}

func (r *Report) decideVerdict() {
	v := &r.Verdict
	objections := len(r.Events) + r.Snoozed + len(r.Missing) + len(r.UnmanagedEntities) + len(r.Unwatched) +
		v.FailedStates + v.UnconfirmedSources + v.UnusedMaps + v.AmbiguousEntities
	v.NoDrift = objections == 0 && v.Compared > 0
}
