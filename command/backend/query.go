package backend

import (
	"cmp"
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/query"
	"terrantula/config/value"
	"terrantula/planner"
	"terrantula/state"
)

// Query asks for entities, for columns of them, or for counts. Its texts are expressions like EntityFilter.Where.
type Query struct {
	EntityFilter
	Columns string // separated by commas
	Sort    string
	CountBy string
	Reverse bool
}

// QueryResult has either Entities, or Columns and Rows, or Counts.
type QueryResult struct {
	Entities []Entity        `json:"entities,omitzero"`
	Columns  []string        `json:"columns,omitzero"` // as they were written
	Rows     [][]value.Value `json:"rows,omitzero"`
	Counts   []Count         `json:"counts,omitzero"` // largest first
	// LeftOutForNull is how many entities were left out because the condition used a null.
	LeftOutForNull int `json:"leftOutForNull"`
}

// Count is how many entities have one value.
type Count struct {
	Value value.Value `json:"value"`
	Count int         `json:"count"`
}

// Query answers a question about the environment's entities.
func (l *Local) Query(ctx context.Context, q Query) (*QueryResult, error) {
	if q.CountBy != "" && (q.Columns != "" || q.Sort != "") {
		return nil, kinds.Refuse(kinds.Malformed,
			"counts have their own columns and order; leave out either the count or the columns and the sort")
	}
	expressions := q.Where + q.Columns + q.Sort + q.CountBy
	return WithinLimits(ctx, l, expressions, func(ctx context.Context, s Snapshot) (*QueryResult, error) {
		return s.Query(ctx, q)
	})
}

// row is one selected entity. It keeps the record only if the result needs it.
type row struct {
	entity *state.Entity
	values []value.Value // the columns, and then the value to sort or count by
}

// Query is Local.Query inside a snapshot.
func (s Snapshot) Query(ctx context.Context, q Query) (*QueryResult, error) {
	candidates, err := s.Candidates(q.EntityFilter)
	if err != nil {
		return nil, err
	}
	selection, err := s.newSelection(q.EntityFilter)
	if err != nil {
		return nil, err
	}
	result := &QueryResult{}
	if q.Columns != "" {
		if result.Columns, err = query.Split(q.Columns); err != nil {
			return nil, invalidExpression(q.Columns, err)
		}
	}
	texts := slices.Clone(result.Columns)
	if key := cmp.Or(q.Sort, q.CountBy); key != "" {
		texts = append(texts, key)
	}
	expressions := make([]*query.Expression, len(texts))
	for i, text := range texts {
		if expressions[i], err = selection.compile(text); err != nil {
			return nil, err
		}
	}
	var rows []row
	err = selection.run(ctx, candidates, func(matches []*state.Entity) error {
		batch, err := selection.rows(ctx, expressions, matches, q.Columns == "" && q.CountBy == "")
		rows = append(rows, batch...)
		return err
	})
	if err != nil {
		return nil, err
	}
	result.LeftOutForNull = selection.nulls
	return result, result.fill(s.View, q, rows)
}

func (s *selection) rows(
	ctx context.Context, expressions []*query.Expression, entities []*state.Entity, keepRecords bool,
) ([]row, error) {
	rows := make([]row, len(entities))
	for _, e := range expressions {
		values, err := s.values(ctx, e, entities)
		if err != nil {
			return nil, err
		}
		for i := range rows {
			rows[i].values = append(rows[i].values, values[i])
		}
	}
	if keepRecords {
		for i := range rows {
			rows[i].entity = entities[i]
		}
	}
	return rows, nil
}

func (r *QueryResult) fill(view *planner.CatalogView, q Query, rows []row) (err error) {
	if q.CountBy != "" {
		r.Counts = countValues(rows)
		if q.Reverse {
			slices.Reverse(r.Counts)
		}
		return nil
	}
	sortRows(rows, q)
	if q.Columns != "" {
		r.Rows = make([][]value.Value, len(rows))
		for i := range rows {
			r.Rows[i] = rows[i].values[:len(r.Columns)]
		}
		return nil
	}
	stored := make([]*state.Entity, len(rows))
	for i := range rows {
		stored[i] = rows[i].entity
	}
	r.Entities, err = presentEntities(view, stored)
	return err
}

// sortRows puts nulls last in either direction, and leaves ties in the order of type and name.
func sortRows(rows []row, q Query) {
	if q.Sort == "" {
		if q.Reverse {
			slices.Reverse(rows)
		}
		return
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		x, y := a.values[len(a.values)-1], b.values[len(b.values)-1]
		if q.Reverse || x.IsNull() || y.IsNull() { // Compare puts null first
			x, y = y, x
		}
		return value.Compare(x, y)
	})
}

func countValues(rows []row) []Count {
	counts, positions := []Count{}, map[string]int{}
	for _, r := range rows {
		key := r.values[0].String()
		if _, isKnown := positions[key]; !isKnown {
			positions[key] = len(counts)
			counts = append(counts, Count{Value: r.values[0]})
		}
		counts[positions[key]].Count++
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(b.Count-a.Count, value.Compare(a.Value, b.Value)) })
	return counts
}

// Audit judges the whole environment by its rules and limits.
func (l *Local) Audit(ctx context.Context) (*planner.Audit, error) {
	return ReadSnapshot(ctx, l, func(s Snapshot) (*planner.Audit, error) { return s.View.Audit() })
}
