// Package state defines the catalog: its records, and the Store that keeps them.
package state

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"terrantula/config/kinds"
)

// ProjectKey names a project.
type ProjectKey struct{ Org, Name string }

// DefaultProject is the project when none is named.
var DefaultProject = ProjectKey{kinds.Default, kinds.Default}

// String returns "ORG/NAME".
func (k ProjectKey) String() string { return k.Org + "/" + k.Name }

// Store keeps a catalog. It is safe for concurrent use.
type Store interface {
	// View calls read with one snapshot of the project. A catalog or project that
	// does not exist is an empty Reader, and is not created.
	View(ctx context.Context, project ProjectKey, read func(Reader) error) error

	// Update calls change in a transaction. Updates of one project run one at a time. The writes are committed if
	// change returns nil and ctx is not done; otherwise none is. An Update that writes nothing neither creates nor
	// migrates the catalog. A store may call change again after a conflict, so change must have no side effects other
	// than on the Tx and its own results.
	Update(ctx context.Context, project ProjectKey, change func(Tx) error) error

	// Projects lists the projects in byte order.
	Projects(ctx context.Context) ([]*Project, error)

	Close() error
}

// Reader reads one snapshot of one project. It is valid until the callback that received it returns.
//
// The caller owns what it returns. A record that does not exist is nil, not an error. Lookups take many keys, so that
// a store over a network needs only one round trip, and result i belongs to key i. A sequence ends after yielding an
// error. The body of a loop over a sequence may call the Reader, but must not call Write.
type Reader interface {
	// CatalogID identifies the catalog, and is "" if there is none yet.
	CatalogID() string
	Project() (*Project, error)
	// Environments lists the stored environments by name.
	Environments() ([]*Environment, error)
	Environment(name string) (*Environment, error)
	// Definitions lists the schema and every environment's settings, by environment, kind and name.
	Definitions() ([]*Definition, error)
	// DefinitionsFor is Definitions without those of the other environments.
	DefinitionsFor(env string) ([]*Definition, error)

	EntitiesByKey(env string, keys []EntityKey) ([]*Entity, error)
	EntitiesByID(ids []string) ([]*Entity, error)
	// Entities lists by type and name.
	Entities(query EntityQuery) iter.Seq2[*Entity, error]
	// EntityKeys lists up to limit keys in the same order, without reading the records. The type may be "".
	EntityKeys(env, entityType string, after EntityKey, limit int) ([]EntityKey, error)
	// CountEntities returns the number of entities of each type that has any.
	CountEntities(env string) (map[string]int, error)
	// OwnedEntities lists, in order, the entities that a blueprint owns.
	OwnedEntities(env, owner string) ([]EntityKey, error)

	RelationshipByID(id string) (*Relationship, error)
	// RelationshipsFrom returns the edges of a type that leave any of the entities, by source and target id.
	RelationshipsFrom(env, relationshipType string, entityIDs []string) ([]*Relationship, error)
	// RelationshipsInto returns the edges of a type that arrive at any of the entities, by target and source id.
	RelationshipsInto(env, relationshipType string, entityIDs []string) ([]*Relationship, error)
	// CountRelationshipsInto counts each entity's incoming edges by their state, without reading them.
	CountRelationshipsInto(env, relationshipType string, entityIDs []string) ([]map[string]int, error)
	// Relationships lists by type, source id and target id.
	Relationships(query RelationshipQuery) iter.Seq2[*Relationship, error]
	// OwnedRelationships lists, in order, the relationships that a blueprint owns.
	OwnedRelationships(env, owner string) ([]RelationshipKey, error)

	// EventsByPrefix returns up to limit events whose id starts with prefix, by id.
	EventsByPrefix(env, prefix string, limit int) ([]*Event, error)
	// EventsByID lists by id, starting past after. Unlike that of Events, this order does not change with a scan.
	EventsByID(env, after string) iter.Seq2[*Event, error]
	// EventsOf returns the events of the entities, closed ones too, by entity id and id.
	EventsOf(entityIDs []string) ([]*Event, error)
	// Events lists newest first by DetectedAt, then by id.
	Events(query EventQuery) iter.Seq2[*Event, error]
	// CountOpenEvents counts the events whose StatusAt(now) is open, without reading them all.
	CountOpenEvents(env string, now time.Time) (int, error)

	// TerraformReads lists the last read of each Terraform state, by tag and lineage.
	TerraformReads(env string) ([]*TerraformRead, error)
	// AllLastSeen lists where entities were last seen, by entity id.
	AllLastSeen(env string) iter.Seq2[*LastSeen, error]
	LastSeenOf(env string, entityIDs []string) ([]*LastSeen, error)
	// MissingEntities lists, in order, the ids of the entities whose LastSeen is marked Missing.
	MissingEntities(env string) ([]string, error)
	// UnwatchedEntities is the same for those marked Unwatched.
	UnwatchedEntities(env string) ([]string, error)
	// SourceHealth lists the health of the drift sources that have been scanned, by source.
	SourceHealth(env string) ([]*SourceHealth, error)
	// Unmanaged lists what the drift sources have found unmanaged, by source.
	Unmanaged(env string) ([]*Unmanaged, error)
	// Notifications lists those that wait to be sent, oldest first and then by id.
	Notifications(env string) ([]*Notification, error)

	// Revisions lists newest first, starting below `before`; 0 starts at the newest.
	Revisions(before uint64) iter.Seq2[*Revision, error]
	// Edits lists what one revision changed, in the order written.
	Edits(revision uint64) iter.Seq2[*Edit, error]
	// RevisionsOf lists, newest first, the revisions that edited an entity.
	RevisionsOf(entityID string) ([]uint64, error)

	// Tokens lists by id.
	Tokens() ([]*Token, error)
	TokenByHash(hash string) (*Token, error)
	// SecretValues lists those of every environment, by environment and name.
	SecretValues() ([]*SecretValue, error)
	// RunsByPrefix returns up to limit runs whose id starts with prefix, by id.
	RunsByPrefix(env, prefix string, limit int) ([]*Run, error)
	// Runs lists newest first by CreatedAt, then by id.
	Runs(query RunQuery) iter.Seq2[*Run, error]
	// UnfinishedRuns lists those of every environment, by environment and then as Runs does.
	UnfinishedRuns() ([]*Run, error)
	DeletedEntitiesByKey(env string, keys []EntityKey) ([]*DeletedEntity, error)
	// DeletedEntities lists the entities that Actions have deleted, by type and name.
	DeletedEntities(env string) iter.Seq2[*DeletedEntity, error]
}

// Tx is a Reader that also writes, and that sees its own writes.
type Tx interface {
	Reader
	// Write stores a batch. The first one for a project must hold its Project.
	Write(batch *Batch) error
}

// EntityQuery selects entities of the environment Env. Its other fields select all if empty.
type EntityQuery struct {
	Env   string
	Type  string
	Cell  string    // those that list this cell
	After EntityKey // the cursor: start past this key
}

// RelationshipQuery selects relationships of the environment Env. Its other fields select all if empty.
type RelationshipQuery struct {
	Env   string
	Type  string
	After RelationshipKey // the cursor: start past this key
}

// EventQuery selects drift events of the environment Env. Its other fields select all if empty.
type EventQuery struct {
	Env   string
	Live  bool        // only open and snoozed ones
	Since time.Time   // detected at or after
	After EventCursor // start past this position
}

// EventCursor is a position in the order of Reader.Events.
type EventCursor struct {
	DetectedAt time.Time
	ID         string
}

// Collect gathers a Reader's sequence.
func Collect[Record any](records iter.Seq2[*Record, error]) ([]*Record, error) {
	var all []*Record
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		all = append(all, record)
	}
	return all, nil
}

// InBatches groups a Reader's sequence into batches of at most size records.
func InBatches[Record any](records iter.Seq2[*Record, error], size int) iter.Seq2[[]*Record, error] {
	return func(yield func([]*Record, error) bool) {
		var batch []*Record
		for record, err := range records {
			if err != nil {
				yield(nil, err)
				return
			}
			batch = append(batch, record)
			if len(batch) == size {
				if !yield(batch, nil) {
					return
				}
				batch = nil
			}
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}

// ExistingEntities reads entities that other records refer to. If one does not exist, the catalog is damaged, and it
// returns an error.
func ExistingEntities(reader Reader, ids []string) ([]*Entity, error) {
	entities, err := reader.EntitiesByID(ids)
	if i := slices.Index(entities, nil); err == nil && i >= 0 {
		return nil, fmt.Errorf("the catalog is damaged: a record refers to entity %s, which does not exist", ids[i])
	}
	return entities, err
}
