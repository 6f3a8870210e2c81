package backend

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/query"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// EntityFilter selects entities. Empty fields select all. The type and the cell choose an index; the state and the
// labels are short for conditions like Where.
type EntityFilter struct {
	EntityType string
	Cell       string // its members: listed, derived, and those of its children
	State      string
	Labels     map[string]string
	Where      string          // an expression in which "self." may be left out
	After      state.EntityKey // start after this entity
	Limit      int
}

// conditions returns the expressions that an entity must meet.
func (f *EntityFilter) conditions() []string {
	var conditions []string
	if f.State != "" {
		conditions = append(conditions, "state == "+words.Quote(f.State))
	}
	for _, key := range slices.Sorted(maps.Keys(f.Labels)) {
		conditions = append(conditions, "labels["+words.Quote(key)+"] == "+words.Quote(f.Labels[key]))
	}
	if f.Where != "" {
		conditions = append(conditions, f.Where)
	}
	return conditions
}

// Candidates yields, by type and name, the entities that the indexes select for a filter. Select tests the rest of it.
func (s Snapshot) Candidates(filter EntityFilter) (iter.Seq2[*state.Entity, error], error) {
	if err := s.RequireDefinition(kinds.KindEntityType, filter.EntityType); err != nil {
		return nil, err
	}
	if err := s.RequireDefinition(kinds.KindCell, filter.Cell); err != nil {
		return nil, err
	}
	if filter.Cell == "" {
		return s.Reader.Entities(state.EntityQuery{Env: s.Env, Type: filter.EntityType, After: filter.After}), nil
	}
	cells, err := s.View.Occupancy(s.View.Cell(filter.Cell))
	return func(yield func(*state.Entity, error) bool) {
		for _, member := range cells[0].Members {
			if !yield(member, nil) {
				return
			}
		}
	}, err
}

// Select returns the candidates that pass a filter, up to its limit. It does not test the filter's cell.
func (s Snapshot) Select(
	ctx context.Context, filter EntityFilter, candidates iter.Seq2[*state.Entity, error],
) ([]*state.Entity, error) {
	var selected []*state.Entity
	_, err := s.Each(ctx, filter, candidates, func(matches []*state.Entity) error {
		selected = append(selected, matches...)
		return nil
	})
	return selected, err
}

// Each calls visit with each batch of the candidates that pass a filter, as Select finds them. It returns how many were
// left out because a condition used a null.
func (s Snapshot) Each(
	ctx context.Context, filter EntityFilter, candidates iter.Seq2[*state.Entity, error],
	visit func([]*state.Entity) error,
) (leftOutForNull int, _ error) {
	selection, err := s.newSelection(filter)
	if err != nil {
		return 0, err
	}
	err = selection.run(ctx, candidates, visit)
	return selection.nulls, err
}

// selection evaluates a filter, and any other expressions, over entities in batches.
type selection struct {
	EntityFilter
	scope       *query.Scope
	batches     *planner.Batches
	conditions  []*query.Expression
	nulls       int // how many entities were left out because a condition used a null
	resultBytes int
}

func (s Snapshot) newSelection(filter EntityFilter) (*selection, error) {
	selection := &selection{EntityFilter: filter, scope: s.View.QueryScope(filter.EntityType), batches: s.View.Batches()}
	selection.scope.Shorthand = true
	for _, text := range filter.conditions() {
		condition, err := selection.compile(text)
		if err != nil {
			return nil, err
		}
		selection.conditions = append(selection.conditions, condition)
	}
	return selection, nil
}

func (s *selection) compile(text string) (*query.Expression, error) {
	e, err := s.scope.Compile(text)
	if err != nil {
		return nil, invalidExpression(text, err)
	}
	return e, nil
}

func invalidExpression(text string, err error) error {
	return kinds.Refuse(kinds.Malformed, "the expression %s is not valid. %s", shownExpression(text), err)
}

func shownExpression(text string) string {
	return "`" + words.Visible(words.Clip(strings.Join(strings.Fields(text), " "), 200)) + "`"
}

// run calls visit with each batch of the candidates that pass.
func (s *selection) run(
	ctx context.Context, candidates iter.Seq2[*state.Entity, error], visit func([]*state.Entity) error,
) error {
	const smallestBatch, largestBatch = 64, 4096
	size, selected := largestBatch, 0
	if s.Limit > 0 {
		size = min(max(s.Limit, smallestBatch), largestBatch)
	}
	for batch, err := range state.InBatches(candidates, size) {
		if err != nil {
			return err
		}
		s.batches.Next()
		matches, err := s.matches(ctx, batch)
		if err != nil {
			return err
		}
		if s.Limit > 0 && selected+len(matches) >= s.Limit {
			return visit(matches[:s.Limit-selected])
		}
		selected += len(matches)
		if err := visit(matches); err != nil {
			return err
		}
	}
	return nil
}

func (s *selection) matches(ctx context.Context, entities []*state.Entity) ([]*state.Entity, error) {
	entities = slices.DeleteFunc(entities, func(entity *state.Entity) bool {
		return entity.Key().Compare(s.After) <= 0 || s.EntityType != "" && entity.Type != s.EntityType
	})
	for _, condition := range s.conditions {
		selves, err := s.batches.Selves(condition, entities)
		if err != nil {
			return nil, err
		}
		var passed []*state.Entity
		for i, outcome := range condition.Test(ctx, selves) {
			switch {
			case errors.Is(outcome.Err, query.ErrNull):
				s.nulls++
			case outcome.Err != nil:
				return nil, evaluationError(condition, entities[i], outcome.Err)
			case outcome.Holds:
				passed = append(passed, entities[i])
			}
		}
		entities = passed
	}
	return entities, nil
}

// values evaluates an expression for entities of the current batch. One that uses a null gives null.
func (s *selection) values(ctx context.Context, e *query.Expression, entities []*state.Entity) ([]value.Value, error) {
	selves, err := s.batches.Selves(e, entities)
	if err != nil {
		return nil, err
	}
	values := make([]value.Value, len(entities))
	for i, entity := range entities {
		values[i], err = e.Value(ctx, selves[i])
		if err != nil && !errors.Is(err, query.ErrNull) {
			return nil, evaluationError(e, entity, err)
		}
		if err := s.keep(values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// keep counts a value of the result against the limit on its size.
func (s *selection) keep(v value.Value) error {
	s.resultBytes += v.Size()
	if s.resultBytes > maxResultBytes {
		return kinds.Refuse(kinds.Invalid,
			"the limit for the result of a query is 128 MiB; select fewer entities or columns")
	}
	return nil
}

const maxResultBytes = 128 << 20

func evaluationError(e *query.Expression, entity *state.Entity, err error) error {
	if _, isMistake := errors.AsType[*query.Error](err); !isMistake {
		return err
	}
	return kinds.Refuse(kinds.Invalid, "the expression %s fails for %s. %s", shownExpression(e.Text), entity.Address(), err)
}
