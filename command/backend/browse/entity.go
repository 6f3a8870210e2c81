package browse

import (
	"context"
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/state"
)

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
	Rules        []planner.RuleVerdict
	BrokenRules  kinds.Findings // why some rules could not be evaluated
	Impact       []TypeImpact   // nil if nothing reaches it, or if the environment is too large to find out unasked
	History      EntityHistory
}

// Field is a property, with where its value came from.
type Field struct {
	Name      string
	Value     value.Value
	Mark      state.Mark // its Ref is "" if that event or run has been compacted
	OpenEvent string     // an id, or ""
}

// EntityDetails returns an entity, with up to limit entries in each list.
func (c Catalog) EntityDetails(
	ctx context.Context, entityType, nameOrID string, history HistoryQuery, limit int,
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
		events := drift.Filter{Entity: entity.ID, Order: drift.ByFirstDetection, Limit: limit}
		p.Events, err = drift.List(s.Reader, s.Env, events, s.Now)
		if err != nil {
			return nil, err
		}
		if err := s.addLastSeen(p); err != nil {
			return nil, err
		}
		if err := s.addFields(p); err != nil {
			return nil, err
		}
		if p.Rules, p.BrokenRules, err = s.View.Judge(entity); err != nil {
			return nil, err
		}
		if p.Impact, err = s.impactIfCheap(entity); err != nil {
			return nil, err
		}
		p.History, err = s.historyOf(entity, p.Groups, history, limit)
		return p, err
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
	if p.Missing || p.LastSeen.Unwatched {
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
