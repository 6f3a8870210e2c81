package bolt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"terrantula/state"
)

// writer implements state.Tx. Its writes stay in its buckets until commit.
type writer struct {
	*reader
	newID func() string
}

func (w *writer) Write(batch *state.Batch) error {
	if err := w.write(batch); err != nil {
		w.failure = err
		return err
	}
	if w.catalogID == "" && w.hasWrites() {
		w.catalogID = w.newID()
	}
	return nil
}

func (w *writer) write(batch *state.Batch) error {
	project, err := w.Project()
	if err := cmp.Or(err, batch.Validate(w.project, project != nil)); err != nil {
		return err
	}
	if batch.Project != nil {
		if err := projects.write(w, put(batch.Project)); err != nil {
			return err
		}
	}
	return cmp.Or(
		environments.write(w, put(batch.Environments...)),
		definitions.write(w, batch.Definitions),
		entities.write(w, batch.Entities),
		relationships.write(w, batch.Relationships),
		events.write(w, batch.Events),
		terraformReads.write(w, batch.TerraformReads),
		lastSeen.write(w, batch.LastSeen),
		sourceHealth.write(w, batch.SourceHealth),
		unmanaged.write(w, batch.Unmanaged),
		tokens.write(w, batch.Tokens),
		secretValues.write(w, batch.SecretValues),
		runs.write(w, batch.Runs),
		notifications.write(w, batch.Notifications),
		deletedEntities.write(w, batch.DeletedEntities),
		w.dropRevisions(batch.DropRevisionsBefore),
		w.appendRevision(batch.Revision, batch.Edits),
	)
}

func put[R any](records ...*R) state.Writes[R] { return state.Writes[R]{Put: records} }

func (w *writer) dropRevisions(before uint64) error {
	if before == 0 {
		return nil
	}
	return cmp.Or(
		revisions.removeWhile(w, revisionsBelow(before), func(*state.Revision) bool { return true }),
		edits.removeWhile(w, keyRange{}, func(block *editBlock) bool { return block.Revision < before }),
	)
}

func (w *writer) appendRevision(revision *state.Revision, made []*state.Edit) error {
	if revision == nil {
		return nil
	}
	existing, err := revisions.in(w.reader).get(revisions.key(revision))
	if err != nil {
		return err
	}
	if existing != nil {
		return fmt.Errorf("project %s already has a revision %d", w.project, revision.Number)
	}
	blocks, err := packEdits(w.path, revision.Number, made)
	if err != nil {
		return err
	}
	return cmp.Or(revisions.write(w, put(revision)), edits.write(w, put(blocks...)))
}

func (w *writer) hasWrites() bool {
	for _, b := range w.buckets {
		if b.pending.Len() > 0 {
			return true
		}
	}
	return false
}

// commit makes the writes durable in tx's file. It stops after about room bytes, and leaves the rest pending.
func (w *writer) commit(tx *bbolt.Tx, room int) error {
	return w.guard(func() error {
		root, err := tx.Bucket(projectsBucket).CreateBucketIfNotExists(projectBucket(w.project))
		if err != nil {
			return failedTo("write", w.path, err)
		}
		for _, name := range slices.Sorted(maps.Keys(w.buckets)) {
			if err := w.buckets[name].flush(root, name, &room); err != nil {
				return failedTo("write", w.path, err)
			}
		}
		if err := w.ctx.Err(); err != nil {
			return err
		}
		if err := tx.Commit(); err != nil {
			return failedTo("write", w.path, err)
		}
		return nil
	})
}
