package backend

import (
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// EnvironmentDiff has the changes that would make the entities and edges of one environment like those of another.
type EnvironmentDiff struct {
	From    string           `json:"from"`
	To      string           `json:"to"`
	Changes []planner.Change `json:"changes"`
}

// DiffEnvironments compares two environments by the addresses of their entities and edges.
func (l *Local) DiffEnvironments(ctx context.Context, from, to string) (*EnvironmentDiff, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) (*EnvironmentDiff, error) {
		edits := map[kinds.Address]*state.Edit{}
		editOf := func(address kinds.Address) *state.Edit {
			if edits[address] == nil {
				edits[address] = &state.Edit{Env: from, Address: address, Cause: string(planner.Declared)}
			}
			return edits[address]
		}
		err := l.eachRecord(reader, from, func(address kinds.Address, r state.Record) { editOf(address).Before = r })
		if err != nil {
			return nil, err
		}
		err = l.eachRecord(reader, to, func(address kinds.Address, r state.Record) { editOf(address).After = r })
		diff := &EnvironmentDiff{From: from, To: to}
		for _, edit := range edits {
			if change := planner.ChangeOf(edit); !change.Before.Equal(change.After) {
				diff.Changes = append(diff.Changes, change)
			}
		}
		slices.SortFunc(diff.Changes, func(a, b planner.Change) int { return a.Address.Compare(b.Address) })
		return diff, err
	})
}

// eachRecord calls visit with every entity and edge of an environment.
func (l *Local) eachRecord(reader state.Reader, env string, visit func(kinds.Address, state.Record)) error {
	if err := l.checkVisible(env); err != nil {
		return err
	}
	other := *l
	other.Scope.Env = env
	if err := other.checkScope(reader); err != nil {
		return err
	}
	names := map[string]string{}
	for entity, err := range reader.Entities(state.EntityQuery{Env: env}) {
		if err != nil {
			return err
		}
		names[entity.ID] = entity.Name
		visit(entity.Address(), state.Record{Entity: entity})
	}
	for edge, err := range reader.Relationships(state.RelationshipQuery{Env: env}) {
		if err != nil {
			return err
		}
		address := kinds.RelationshipAddress(edge.Type, names[edge.FromID], names[edge.ToID])
		visit(address, state.Record{Relationship: edge})
	}
	return nil
}
