package bolt

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"

	"terrantula/state"
)

// reader implements state.Reader, for one goroutine at a time.
type reader struct {
	ctx       context.Context
	path      string
	file      *file        // nil if there is none
	decoded   atomic.Int64 // bytes, since the pages were last dropped
	catalogID string
	project   state.ProjectKey
	root      *bbolt.Bucket // the project's; nil if it does not exist
	buckets   map[string]*bucket
	// failure, once set, fails every later call. A caller that ignores damage or a half-done Write therefore cannot
	// commit.
	failure error
}

// maxResident is about how much of the file stays mapped in while it is read.
const maxResident = 16 << 20

func (r *reader) usable() error { return cmp.Or(r.failure, r.ctx.Err()) }

// guard runs code that accesses buckets. It records damage in r.failure, and keeps the mapped memory near maxResident.
func (r *reader) guard(touch func() error) error {
	if err := r.usable(); err != nil {
		return err
	}
	err := guard(r.path, touch)
	if r.file != nil && r.decoded.Load() > maxResident {
		r.decoded.Store(0)
		r.file.dropPages()
	}
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		r.failure = refused
	}
	return err
}

func (r *reader) bucket(name string) *bucket {
	b := r.buckets[name]
	if b == nil {
		b = &bucket{}
		if r.root != nil {
			b.stored = r.root.Bucket([]byte(name))
		}
		r.buckets[name] = b
	}
	return b
}

func (r *reader) CatalogID() string { return r.catalogID }

func (r *reader) Project() (*state.Project, error) { return projects.in(r).get(projectKey) }

func (r *reader) Environments() ([]*state.Environment, error) {
	return state.Collect(environments.in(r).list(keyRange{}))
}

func (r *reader) Environment(name string) (*state.Environment, error) {
	return environments.in(r).get(keyOf(name))
}

func (r *reader) Definitions() ([]*state.Definition, error) { return r.definitionsIn(keyRange{}) }

func (r *reader) DefinitionsFor(env string) ([]*state.Definition, error) {
	schema, err := r.definitionsIn(keyRange{prefix: keyOf("")})
	if err != nil || env == "" {
		return schema, err
	}
	own, err := r.definitionsIn(keyRange{prefix: keyOf(env)})
	return append(schema, own...), err
}

func (r *reader) definitionsIn(within keyRange) ([]*state.Definition, error) {
	all, err := state.Collect(definitions.in(r).list(within))
	// Keys hold a kind's name, so that adding a kind does not change the format. They do not sort by kind order, so
	// sort here.
	slices.SortFunc(all, (*state.Definition).Compare)
	return all, err
}

func (r *reader) EntitiesByKey(env string, keys []state.EntityKey) ([]*state.Entity, error) {
	return getEach(entities.in(r), keys, func(k state.EntityKey) key { return keyOf(env, k.Type, k.Name) })
}

func (r *reader) EntitiesByID(ids []string) ([]*state.Entity, error) {
	return getEach(entities.in(r).by(entitiesByID), ids, func(id string) key { return keyOf(id) })
}

func (r *reader) Entities(query state.EntityQuery) iter.Seq2[*state.Entity, error] {
	from, base := entities.in(r), keyOf(query.Env)
	if query.Cell != "" {
		from, base = from.by(entitiesByCell), keyOf(query.Env, query.Cell)
	}
	return from.list(typeRange(base, query.Type, keyOf(query.After.Type, query.After.Name)))
}

func (r *reader) EntityKeys(
	env, entityType string, after state.EntityKey, limit int,
) (keys []state.EntityKey, err error) {
	err = r.guard(func() error {
		for k := range r.bucket(entities.name).scan(typeRange(keyOf(env), entityType, keyOf(after.Type, after.Name))) {
			if len(keys) >= limit {
				break
			}
			parts := k.parts()
			keys = append(keys, state.EntityKey{Type: parts[1], Name: parts[2]})
		}
		return nil
	})
	return keys, err
}

// typeRange returns the keys under base that come after the cursor and, unless itemType is "", have that type.
func typeRange(base key, itemType string, after key) keyRange {
	within := keyRange{prefix: base, from: base + after.next()}
	if itemType != "" {
		within.prefix += keyOf(itemType)
	}
	return within
}

func (r *reader) CountEntities(env string) (counts map[string]int, err error) {
	err = r.guard(func() error {
		counts, err = r.countsUnder(entityCounts.name, keyOf(env))
		return err
	})
	return counts, err
}

func (r *reader) OwnedEntities(env, owner string) ([]state.EntityKey, error) {
	return indexedKeys(r, entitiesByOwner.name, under(env, owner), func(target []string) state.EntityKey {
		return state.EntityKey{Type: target[1], Name: target[2]}
	})
}

// indexedKeys returns the keys of the records in a range of an index, without reading the records.
func indexedKeys[K any](
	r *reader, indexName string, within keyRange, fromParts func([]string) K,
) (keys []K, err error) {
	err = r.guard(func() error {
		for _, target := range r.bucket(indexName).scan(within) {
			keys = append(keys, fromParts(key(target).parts()))
		}
		return nil
	})
	return keys, err
}

func (r *reader) RelationshipByID(id string) (*state.Relationship, error) {
	return relationships.in(r).by(relationshipsByID).get(keyOf(id))
}

func (r *reader) RelationshipsFrom(env, relationshipType string, entityIDs []string) ([]*state.Relationship, error) {
	return relationships.in(r).withPrefixes(keyOf(env, relationshipType), entityIDs)
}

func (r *reader) RelationshipsInto(env, relationshipType string, entityIDs []string) ([]*state.Relationship, error) {
	return relationships.in(r).by(relationshipsByTarget).withPrefixes(keyOf(env, relationshipType), entityIDs)
}

func (r *reader) CountRelationshipsInto(env, relationshipType string, entityIDs []string) ([]map[string]int, error) {
	counts := make([]map[string]int, len(entityIDs))
	err := r.guard(func() (err error) {
		for i := 0; err == nil && i < len(entityIDs); i++ {
			counts[i], err = r.countsUnder(incomingCounts.name, keyOf(env, relationshipType, entityIDs[i]))
		}
		return err
	})
	return counts, err
}

func (r *reader) Relationships(query state.RelationshipQuery) iter.Seq2[*state.Relationship, error] {
	after := keyOf(query.After.Type, query.After.FromID, query.After.ToID)
	return relationships.in(r).list(typeRange(keyOf(query.Env), query.Type, after))
}

func (r *reader) OwnedRelationships(env, owner string) ([]state.RelationshipKey, error) {
	return indexedKeys(r, relationshipsByOwner.name, under(env, owner), func(target []string) state.RelationshipKey {
		return state.RelationshipKey{Type: target[1], FromID: target[2], ToID: target[3]}
	})
}

func (r *reader) EventsByPrefix(env, prefix string, limit int) ([]*state.Event, error) {
	found, _, err := events.in(r).by(eventsByEnv).first(limit, startingWith(env, prefix))
	return found, err
}

func (r *reader) EventsByID(env, after string) iter.Seq2[*state.Event, error] {
	within := under(env)
	within.from = keyOf(env, after).next()
	return events.in(r).by(eventsByEnv).list(within)
}

func (r *reader) EventsOf(entityIDs []string) ([]*state.Event, error) {
	return events.in(r).by(eventsByEntity).withPrefixes("", entityIDs)
}

func (r *reader) Events(query state.EventQuery) iter.Seq2[*state.Event, error] {
	order, within := eventsByTime, under(query.Env)
	if query.Live {
		order = liveEventsByTime
	}
	if after := query.After; after.ID != "" || !after.DetectedAt.IsZero() {
		within.from = keyOf(query.Env, descending(sortableTime(after.DetectedAt)), after.ID).next()
	}
	return func(yield func(*state.Event, error) bool) {
		for event, err := range events.in(r).by(order).list(within) {
			if err == nil && event.DetectedAt.Before(query.Since) {
				return // the rest are older still
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

func (r *reader) CountOpenEvents(env string, now time.Time) (open int, err error) {
	last := keyOf(env, ascending(sortableTime(now)))
	err = r.guard(func() error {
		for k, value := range r.bucket(openEventCounts.name).scan(under(env)) {
			count, err := r.parseCount(value)
			if err != nil || k > last {
				return err
			}
			open += count
		}
		return nil
	})
	return open, err
}

func (r *reader) TerraformReads(env string) ([]*state.TerraformRead, error) {
	return state.Collect(terraformReads.in(r).list(under(env)))
}

func (r *reader) AllLastSeen(env string) iter.Seq2[*state.LastSeen, error] {
	return lastSeen.in(r).list(under(env))
}

func (r *reader) LastSeenOf(env string, entityIDs []string) ([]*state.LastSeen, error) {
	return getEach(lastSeen.in(r), entityIDs, func(id string) key { return keyOf(env, id) })
}

func (r *reader) MissingEntities(env string) ([]string, error) {
	return indexedKeys(r, missingEntities.name, under(env), func(target []string) string { return target[1] })
}

func (r *reader) UnwatchedEntities(env string) ([]string, error) {
	return indexedKeys(r, unwatchedEntities.name, under(env), func(target []string) string { return target[1] })
}

func (r *reader) SourceHealth(env string) ([]*state.SourceHealth, error) {
	return state.Collect(sourceHealth.in(r).list(under(env)))
}

func (r *reader) Unmanaged(env string) ([]*state.Unmanaged, error) {
	return state.Collect(unmanaged.in(r).list(under(env)))
}

func (r *reader) Notifications(env string) ([]*state.Notification, error) {
	all, err := state.Collect(notifications.in(r).list(under(env)))
	slices.SortFunc(all, (*state.Notification).Compare)
	return all, err
}

func (r *reader) Revisions(before uint64) iter.Seq2[*state.Revision, error] {
	return revisions.in(r).list(revisionsBelow(before))
}

// revisionsBelow returns the range of the revisions with a lower number. For 0 the subtraction wraps around, which
// selects every revision.
func revisionsBelow(number uint64) keyRange { return keyRange{from: keyOf(descending(number - 1))} }

func (r *reader) Edits(revision uint64) iter.Seq2[*state.Edit, error] {
	return func(yield func(*state.Edit, error) bool) {
		for block, err := range edits.in(r).list(under(ascending(revision))) {
			var unpacked []*state.Edit
			if err == nil {
				unpacked, err = block.unpack(r.path)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, edit := range unpacked {
				if !yield(edit, nil) {
					return
				}
			}
		}
	}
}

func (r *reader) RevisionsOf(entityID string) (numbers []uint64, err error) {
	err = r.guard(func() error {
		for _, target := range r.bucket(editsByEntity.name).scan(under(entityID)) {
			number, err := strconv.ParseUint(key(target).parts()[0], 16, 64)
			if err != nil {
				return damaged(r.path, "the index %s holds %.40q", editsByEntity.name, target)
			}
			numbers = append(numbers, number)
		}
		return nil
	})
	return slices.Compact(numbers), err
}

func (r *reader) Tokens() ([]*state.Token, error) {
	return state.Collect(tokens.in(r).list(keyRange{}))
}

func (r *reader) TokenByHash(hash string) (*state.Token, error) {
	return tokens.in(r).by(tokensByHash).get(keyOf(hash))
}

func (r *reader) SecretValues() ([]*state.SecretValue, error) {
	return state.Collect(secretValues.in(r).list(keyRange{}))
}

func (r *reader) RunsByPrefix(env, prefix string, limit int) ([]*state.Run, error) {
	found, _, err := runs.in(r).by(runsByEnv).first(limit, startingWith(env, prefix))
	return found, err
}

func (r *reader) Runs(query state.RunQuery) iter.Seq2[*state.Run, error] {
	order, within := runsByTime, under(query.Env)
	if query.Unfinished {
		order = unfinishedRunsByTime
	}
	if after := query.After; after.ID != "" {
		within.from = keyOf(query.Env, descending(sortableTime(after.CreatedAt)), after.ID).next()
	}
	return runs.in(r).by(order).list(within)
}

func (r *reader) UnfinishedRuns() ([]*state.Run, error) {
	return state.Collect(runs.in(r).by(unfinishedRunsByTime).list(keyRange{}))
}

func (r *reader) DeletedEntitiesByKey(env string, keys []state.EntityKey) ([]*state.DeletedEntity, error) {
	return getEach(deletedEntities.in(r), keys, func(k state.EntityKey) key { return keyOf(env, k.Type, k.Name) })
}

func (r *reader) DeletedEntities(env string) iter.Seq2[*state.DeletedEntity, error] {
	return deletedEntities.in(r).list(under(env))
}
