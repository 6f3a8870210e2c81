package state

import (
	"time"

	"terrantula/config/kinds"
)

// SourceHealth records how the scans of a declared drift source went.
type SourceHealth struct {
	Env    string  `json:"env"`
	Source string  `json:"source"`
	Latest Attempt `json:"latest"` // by anyone
	// ByServer is kept apart, so that a scan from someone's own disk does not hide a server's failure.
	ByServer      Attempt   `json:"byServer,omitzero"`
	LastSuccessAt time.Time `json:"lastSuccessAt,omitzero"`
	Unmanaged     int       `json:"unmanaged,omitzero"` // the length of its Unmanaged record's list
	// FailureNotified says that the source's notifies have had the news of its present failure.
	FailureNotified bool `json:"failureNotified,omitzero"`
	// Unnotified has the missing or unmanaged entities that an import found or a run hides, until a scan tells of them.
	Unnotified []kinds.Address `json:"unnotified,omitempty"`
}

// Attempt is one attempt to read all states of a source.
type Attempt struct {
	At     time.Time `json:"at"`
	Error  string    `json:"error,omitzero"`
	States int       `json:"states,omitzero"` // that were read whole
}

// Unmanaged lists the entities that a source last found in its states and not in the catalog.
// It is a record of its own because it can be long, and SourceHealth is read by many commands.
type Unmanaged struct {
	Env      string            `json:"env"`
	Source   string            `json:"source"`
	Entities []UnmanagedEntity `json:"entities"` // by address
}

// UnmanagedEntity is one entry of Unmanaged.
type UnmanagedEntity struct {
	Address kinds.Address `json:"address"`
	TerraformKey
	ResourceAddress string        `json:"resourceAddress"`
	RenamedFrom     kinds.Address `json:"renamedFrom,omitzero"` // the missing entity that has the same resource
}
