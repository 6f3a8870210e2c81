package state

import (
	"iter"
	"time"
)

// Empty is the Reader of a catalog that does not exist, for validating a blueprint on its own.
var Empty Reader = empty{}

type empty struct{}

func none[Record any](func(*Record, error) bool) {}

func (empty) CatalogID() string                            { return "" }
func (empty) Project() (*Project, error)                   { return nil, nil }
func (empty) Environments() ([]*Environment, error)        { return nil, nil }
func (empty) Environment(string) (*Environment, error)     { return nil, nil }
func (empty) DefinitionsFor(string) ([]*Definition, error) { return nil, nil }
func (empty) Definitions() ([]*Definition, error)          { return nil, nil }

func (empty) EntitiesByKey(_ string, keys []EntityKey) ([]*Entity, error) {
	return make([]*Entity, len(keys)), nil
}
func (empty) EntitiesByID(ids []string) ([]*Entity, error)      { return make([]*Entity, len(ids)), nil }
func (empty) Entities(EntityQuery) iter.Seq2[*Entity, error]    { return none }
func (empty) CountEntities(string) (map[string]int, error)      { return nil, nil }
func (empty) OwnedEntities(string, string) ([]EntityKey, error) { return nil, nil }
func (empty) EntityKeys(string, string, EntityKey, int) ([]EntityKey, error) {
	return nil, nil
}

func (empty) RelationshipByID(string) (*Relationship, error)                      { return nil, nil }
func (empty) RelationshipsFrom(string, string, []string) ([]*Relationship, error) { return nil, nil }
func (empty) RelationshipsInto(string, string, []string) ([]*Relationship, error) { return nil, nil }
func (empty) Relationships(RelationshipQuery) iter.Seq2[*Relationship, error]     { return none }
func (empty) OwnedRelationships(string, string) ([]RelationshipKey, error)        { return nil, nil }
func (empty) CountRelationshipsInto(_, _ string, ids []string) ([]map[string]int, error) {
	return make([]map[string]int, len(ids)), nil
}

func (empty) EventsByPrefix(string, string, int) ([]*Event, error) { return nil, nil }
func (empty) EventsOf([]string) ([]*Event, error)                  { return nil, nil }
func (empty) EventsByID(string, string) iter.Seq2[*Event, error]   { return none }
func (empty) Events(EventQuery) iter.Seq2[*Event, error]           { return none }
func (empty) CountOpenEvents(string, time.Time) (int, error)       { return 0, nil }

func (empty) TerraformReads(string) ([]*TerraformRead, error) { return nil, nil }
func (empty) AllLastSeen(string) iter.Seq2[*LastSeen, error]  { return none }
func (empty) MissingEntities(string) ([]string, error)        { return nil, nil }
func (empty) UnwatchedEntities(string) ([]string, error)      { return nil, nil }
func (empty) SourceHealth(string) ([]*SourceHealth, error)    { return nil, nil }
func (empty) Unmanaged(string) ([]*Unmanaged, error)          { return nil, nil }
func (empty) Notifications(string) ([]*Notification, error)   { return nil, nil }
func (empty) LastSeenOf(_ string, ids []string) ([]*LastSeen, error) {
	return make([]*LastSeen, len(ids)), nil
}

func (empty) Revisions(uint64) iter.Seq2[*Revision, error] { return none }
func (empty) Edits(uint64) iter.Seq2[*Edit, error]         { return none }
func (empty) RevisionsOf(string) ([]uint64, error)         { return nil, nil }

func (empty) Tokens() ([]*Token, error)                        { return nil, nil }
func (empty) TokenByHash(string) (*Token, error)               { return nil, nil }
func (empty) SecretValues() ([]*SecretValue, error)            { return nil, nil }
func (empty) RunsByPrefix(string, string, int) ([]*Run, error) { return nil, nil }
func (empty) UnfinishedRuns() ([]*Run, error)                  { return nil, nil }
func (empty) Runs(RunQuery) iter.Seq2[*Run, error]             { return none }

func (empty) DeletedEntities(string) iter.Seq2[*DeletedEntity, error] { return none }
func (empty) DeletedEntitiesByKey(_ string, keys []EntityKey) ([]*DeletedEntity, error) {
	return make([]*DeletedEntity, len(keys)), nil
}
