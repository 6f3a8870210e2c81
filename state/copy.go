package state

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"terrantula/config/kinds"
)

// Copyable is a catalog that can be copied.
type Copyable interface {
	// CopyTo writes one snapshot of the whole catalog, including its id, as a bbolt file. The path must not exist. The
	// file appears atomically.
	CopyTo(ctx context.Context, path string) error
}

// CopyProject copies a project, which must exist, to a store that does not have it. It finds environments in the same
// way as Verify.
func CopyProject(from Reader, to Tx) error {
	project, projectErr := from.Project()
	environments, environmentsErr := from.Environments()
	definitions, definitionsErr := from.Definitions()
	tokens, tokensErr := from.Tokens()
	secretValues, secretValuesErr := from.SecretValues()
	if err := cmp.Or(projectErr, environmentsErr, definitionsErr, tokensErr, secretValuesErr); err != nil {
		return err
	}
	err := to.Write(&Batch{
		Project: project, Environments: environments, Definitions: Writes[Definition]{Put: definitions},
		Tokens: Writes[Token]{Put: tokens}, SecretValues: Writes[SecretValue]{Put: secretValues},
	})
	if err != nil {
		return err
	}
	envs := map[string]bool{kinds.Default: true}
	for _, environment := range environments {
		envs[environment.Name] = true
	}
	for _, definition := range definitions {
		envs[definition.Env] = true
	}
	for _, value := range secretValues {
		envs[value.Env] = true
	}
	for revision, err := range from.Revisions(0) {
		if err != nil {
			return err
		}
		envs[revision.Env] = true
		if err := copyRevision(from, to, revision); err != nil {
			return err
		}
	}
	for _, env := range slices.Sorted(maps.Keys(envs)) {
		if err := copyEnvironment(from, to, env); err != nil {
			return err
		}
	}
	return nil
}

func copyRevision(from Reader, to Tx, revision *Revision) error {
	edits, err := Collect(from.Edits(revision.Number))
	if err != nil {
		return err
	}
	return to.Write(&Batch{Revision: revision, Edits: edits})
}

func copyEnvironment(from Reader, to Tx, env string) error {
	reads, readsErr := from.TerraformReads(env)
	health, healthErr := from.SourceHealth(env)
	unmanaged, unmanagedErr := from.Unmanaged(env)
	notifications, notificationsErr := from.Notifications(env)
	if err := cmp.Or(readsErr, healthErr, unmanagedErr, notificationsErr); err != nil {
		return err
	}
	return cmp.Or(
		to.Write(&Batch{
			TerraformReads: Writes[TerraformRead]{Put: reads}, SourceHealth: Writes[SourceHealth]{Put: health},
			Unmanaged: Writes[Unmanaged]{Put: unmanaged}, Notifications: Writes[Notification]{Put: notifications},
		}),
		copyRecords(from.Entities(EntityQuery{Env: env}), to, func(w Writes[Entity]) *Batch {
			return &Batch{Entities: w}
		}),
		copyRecords(from.Relationships(RelationshipQuery{Env: env}), to, func(w Writes[Relationship]) *Batch {
			return &Batch{Relationships: w}
		}),
		copyRecords(from.Events(EventQuery{Env: env}), to, func(w Writes[Event]) *Batch { return &Batch{Events: w} }),
		copyRecords(from.AllLastSeen(env), to, func(w Writes[LastSeen]) *Batch { return &Batch{LastSeen: w} }),
		copyRecords(from.Runs(RunQuery{Env: env}), to, func(w Writes[Run]) *Batch { return &Batch{Runs: w} }),
		copyRecords(from.DeletedEntities(env), to, func(w Writes[DeletedEntity]) *Batch {
			return &Batch{DeletedEntities: w}
		}),
	)
}

func copyRecords[Record any](records iter.Seq2[*Record, error], to Tx, batchOf func(Writes[Record]) *Batch) error {
	const batchSize = 8192
	var writes Writes[Record]
	for record, err := range records {
		if err != nil {
			return err
		}
		writes.Put = append(writes.Put, record)
		if len(writes.Put) == batchSize {
			if err := to.Write(batchOf(writes)); err != nil {
				return err
			}
			writes.Put = nil
		}
	}
	return to.Write(batchOf(writes))
}
