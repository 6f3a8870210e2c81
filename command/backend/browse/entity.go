package browse

import (
	"context"
	"slices"
	"time"

	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/state"
)

// maxSearchedEdits is the size of the largest revision that is searched for the change to one entity.
const maxSearchedEdits = 1000

// EntityDetails is everything that is known about one entity, with the first page of each long list.
type EntityDetails struct {
	Neighbourhood
	Record     *state.Entity
	LastSeen   *state.LastSeen // nil if it has never been seen in a Terraform state
	LastSeenAt time.Time
	Events     drift.Page
	Fields     []Field
	// DriftedEdges has the id of the open event for each relationship type whose outgoing edges have drifted.
	DriftedEdges map[string]string
	History      []EntityRevision
	HasOlder     bool // older revisions follow this page
	Compacted    bool // older revisions have been compacted
}

// Field is a property, with where its value came from.
type Field struct {
	Name      string
	Value     value.Value
	Mark      state.Mark // its Ref is "" if that event or run has been compacted
	OpenEvent string     // an id, or ""
}

// EntityRevision is a revision that edited an entity.
type EntityRevision struct {
	*state.Revision
	Change *planner.Change // nil in a large revision; RevisionPage finds it
}

// EntityDetails returns an entity, with up to limit entries in each list. If before is not 0, the history has only
// revisions with a lower number.
func (c Catalog) EntityDetails(
	ctx context.Context, entityType, nameOrID string, before uint64, limit int,
) (*EntityDetails, error) {
	return read(ctx, c, func(s snapshot) (*EntityDetails, error) {
		entity, err := s.FindEntity(entityType, nameOrID)
		if err != nil {
			return nil, err
		}
		neighbourhood, err := s.neighbourhood(entity, GroupKey{}, 0, limit)
		if err != nil {
			return nil, err
		}
		p := &EntityDetails{Neighbourhood: *neighbourhood, Record: entity}
		p.Events, err = drift.List(s.Reader, s.Env, drift.Filter{Entity: entity.ID, Limit: limit}, s.Now)
		if err != nil {
			return nil, err
		}
		if err := s.addLastSeen(p); err != nil {
			return nil, err
		}
		if err := s.addFields(p); err != nil {
			return nil, err
		}
		return p, s.addHistory(p, before, limit)
	})
}

func (s snapshot) addFields(p *EntityDetails) error {
	events, err := s.Reader.EventsOf([]string{p.ID})
	if err != nil {
		return err
	}
	open := map[string]string{}
	exists := map[string]bool{}
	p.DriftedEdges = map[string]string{}
	for _, event := range events {
		exists[event.ID] = true
		switch {
		case event.StatusAt(s.Now) != state.Open:
		case event.IsAboutRelationship(): // a property may have the same name as the type
			p.DriftedEdges[event.Field] = event.ID
		default:
			open[event.Field] = event.ID
		}
	}
	for name, val := range p.Properties.Members() {
		mark, _ := p.Record.PropertyMark(name)
		if _, known := exists[mark.Ref]; !known && mark.By == state.ByAction {
			runs, err := s.Reader.RunsByPrefix(s.Env, mark.Ref, 1)
			if err != nil {
				return err
			}
			exists[mark.Ref] = len(runs) > 0
		}
		if !exists[mark.Ref] {
			mark.Ref = ""
		}
		p.Fields = append(p.Fields, Field{name, val, mark, open[name]})
	}
	return nil
}

func (s snapshot) addLastSeen(p *EntityDetails) error {
	lastSeenRecords, err := s.Reader.LastSeenOf(s.Env, []string{p.ID})
	if err != nil || lastSeenRecords[0] == nil {
		return err
	}
	p.LastSeen, p.LastSeenAt = lastSeenRecords[0], lastSeenRecords[0].LastSeenAt
	if p.Missing {
		return nil
	}
	reads, err := s.Reader.TerraformReads(s.Env)
	i := slices.IndexFunc(reads, func(read *state.TerraformRead) bool {
		return read.TerraformKey == p.LastSeen.TerraformKey
	})
	if i >= 0 {
		p.LastSeenAt = reads[i].ReadAt
	}
	return err
}

func (s snapshot) addHistory(p *EntityDetails, before uint64, limit int) error {
	numbers, err := s.Reader.RevisionsOf(p.ID)
	if err != nil {
		return err
	}
	for _, number := range numbers {
		if before != 0 && number >= before {
			continue
		}
		revision, err := s.FindRevision(number)
		if err != nil {
			return err
		} else if revision == nil {
			continue
		}
		p.HasOlder = len(p.History) == limit
		if p.HasOlder {
			break
		}
		entry := EntityRevision{Revision: revision}
		if revision.Added+revision.Changed+revision.Destroyed <= maxSearchedEdits {
			changes, _, err := s.changesIn(number, p.ID, 0, 1)
			if err != nil {
				return err
			} else if len(changes) > 0 {
				entry.Change = &changes[0].Change
			}
		}
		p.History = append(p.History, entry)
	}
	if len(numbers) == 0 {
		p.Compacted = true
	} else if last := len(p.History) - 1; !p.HasOlder && last >= 0 {
		p.Compacted = p.History[last].Time.After(p.Record.CreatedAt)
	}
	return nil
}
