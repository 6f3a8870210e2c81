package state

import (
	"errors"
	"fmt"
)

// Batch is a set of writes. Deletions happen before puts, and a put replaces the record with the same identity. A
// store does not cascade deletions: the caller must keep references valid, and Verify checks that it did.
type Batch struct {
	Project      *Project
	Environments []*Environment

	Definitions    Writes[Definition]    // identity: environment and address
	Entities       Writes[Entity]        // identity: ID; a put may rename, and two may swap names
	Relationships  Writes[Relationship]  // identity: ID; its ends never change
	Events         Writes[Event]         // identity: ID
	TerraformReads Writes[TerraformRead] // identity: environment and TerraformKey
	LastSeen       Writes[LastSeen]      // identity: environment and EntityID
	SourceHealth   Writes[SourceHealth]  // identity: environment and source
	Unmanaged      Writes[Unmanaged]     // identity: environment and source
	Tokens         Writes[Token]         // identity: ID
	SecretValues   Writes[SecretValue]   // identity: environment and name
	Runs           Writes[Run]           // identity: ID

	Notifications   Writes[Notification]  // identity: environment and ID
	DeletedEntities Writes[DeletedEntity] // identity: environment, type and name

	// Revision, if set, is appended with its Edits.
	Revision *Revision
	Edits    []*Edit
	// DropRevisionsBefore, if set, drops the revisions with a lower number, and their edits.
	DropRevisionsBefore uint64
}

// IsEmpty reports whether the batch holds no write.
func (b *Batch) IsEmpty() bool {
	return b.Project == nil && len(b.Environments) == 0 && b.Revision == nil && b.DropRevisionsBefore == 0 &&
		b.Definitions.isEmpty() && b.Entities.isEmpty() && b.Relationships.isEmpty() &&
		b.Events.isEmpty() && b.TerraformReads.isEmpty() && b.LastSeen.isEmpty() &&
		b.SourceHealth.isEmpty() && b.Unmanaged.isEmpty() &&
		b.Tokens.isEmpty() && b.SecretValues.isEmpty() && b.Runs.isEmpty() &&
		b.Notifications.isEmpty() && b.DeletedEntities.isEmpty()
}

// Validate returns an error if the batch may not be written in a transaction on the project. isStored says whether the
// project exists yet.
func (b *Batch) Validate(project ProjectKey, isStored bool) error {
	switch {
	case b.Revision == nil && len(b.Edits) > 0:
		return errors.New("cannot write edits without their revision")
	case b.Project == nil && !isStored && !b.IsEmpty():
		return fmt.Errorf("the first write to project %s must hold its Project", project)
	case b.Project != nil && b.Project.Key() != project:
		return fmt.Errorf("cannot write project %s in a transaction on %s", b.Project.Key(), project)
	}
	return nil
}

// Writes are the puts and deletions of one type of record. Each identity appears
// at most once in either list. Deleting what is not there does nothing.
type Writes[Record any] struct{ Put, Delete []*Record }

func (w Writes[Record]) isEmpty() bool { return len(w.Put)+len(w.Delete) == 0 }
