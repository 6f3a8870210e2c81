package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// CatalogView reads the schema, metrics and cells of one environment as it stands.
// It measures with the planner's own rules, so a list and a plan cannot disagree.
type CatalogView struct {
	draft *draft
	env   string
}

// NewCatalogView loads the schema. The Survey lives as long as the reader does.
func NewCatalogView(reader state.Reader, env string) (*CatalogView, error) {
	d := newDraft(reader)
	return &CatalogView{d, env}, d.err
}

// EntityType returns the type with this name, or nil.
func (s *CatalogView) EntityType(name string) *kinds.EntityType { return s.draft.entityType(name) }

// RelationshipType returns the type with this name, or nil.
func (s *CatalogView) RelationshipType(name string) *kinds.RelationshipType {
	return s.draft.relationshipType(name)
}

// Cell returns the cell with this name, or nil.
func (s *CatalogView) Cell(name string) *kinds.Cell { return s.draft.cell(name) }

// Names returns the names of the schema items of one kind, in order.
func (s *CatalogView) Names(kind kinds.Kind) []string { return s.draft.definitionNames(kind) }

// Definitions returns the schema items of one kind, or the environment's drift sources, by name.
func (s *CatalogView) Definitions(kind kinds.Kind) []kinds.Definition {
	var definitions []kinds.Definition
	for _, edit := range s.draft.sortedDefinitions(kind) {
		if edit.env == "" || edit.env == s.env {
			definitions = append(definitions, edit.newDefinition)
		}
	}
	return definitions
}

// InApplyOrder is Definitions with parent cells before their children.
func (s *CatalogView) InApplyOrder(kind kinds.Kind) []kinds.Definition {
	definitions, ancestry := s.Definitions(kind), s.draft.ancestry()
	if kind == kinds.KindCell {
		slices.SortStableFunc(definitions, func(a, b kinds.Definition) int {
			return ancestry.depth(a.Common().Name) - ancestry.depth(b.Common().Name)
		})
	}
	return definitions
}

// WhyNotRunnable returns the reasons for which every run of an Action is refused, as its plan warned of them.
func (s *CatalogView) WhyNotRunnable(action *kinds.Action) kinds.Findings {
	return s.draft.unrunnable(action)
}

// RangeOf returns where a drift source was last declared.
func (s *CatalogView) RangeOf(address kinds.Address) kinds.Range {
	if edit := s.draft.definitions[scopeOf(s.env, address)]; edit != nil {
		return edit.before.Range
	}
	return kinds.Range{}
}

// Metrics returns, for each entity, an object of those of its metrics that have a figure.
func (s *CatalogView) Metrics(entities []*state.Entity) ([]value.Value, error) {
	ofType, positions := map[string][]*entityEdit{}, map[string][]int{}
	for i, entity := range entities {
		ofType[entity.Type] = append(ofType[entity.Type], &entityEdit{before: entity, after: entity})
		positions[entity.Type] = append(positions[entity.Type], i)
	}
	metrics := slices.Repeat([]value.Value{value.Object()}, len(entities))
	for name, edits := range ofType {
		t := s.EntityType(name)
		for m := 0; t != nil && m < len(t.Metrics); m++ {
			for i, f := range s.draft.measure(&t.Metrics[m], edits) {
				if at := positions[name][i]; f.after != nil {
					metrics[at] = metrics[at].With(t.Metrics[m].Name, value.FromRat(f.after))
				}
			}
		}
	}
	return metrics, s.draft.err
}

// Occupancy is a cell's members, and how much of each ceiling they use.
type Occupancy struct {
	Members []*state.Entity // by name; listed, derived and those of child cells
	Used    []value.Value   // lined up with the cell's constraints; null if not computed
}

// Occupancy measures cells.
func (s *CatalogView) Occupancy(cells ...*kinds.Cell) ([]Occupancy, error) {
	m := s.draft.membership(s.env)
	all := make([]Occupancy, len(cells))
	for i, cell := range cells {
		members := m.members(cell)
		for _, member := range members {
			all[i].Members = append(all[i].Members, member.after)
		}
		for _, constraint := range cell.Constraints {
			var used value.Value
			if f := m.usage(cell, constraint, members); f.after != nil {
				used = value.FromRat(f.after)
			} else if metric := s.EntityType(cell.EntityType).Metric(constraint.Metric); metric != nil && metric.IsComputed() {
				used = value.Int(0)
			}
			all[i].Used = append(all[i].Used, used)
		}
	}
	return all, s.draft.err
}

// CellsOf returns, for each entity, the cells that hold it: listed, derived and their parents.
func (s *CatalogView) CellsOf(entities []*state.Entity) [][]string {
	m := s.draft.membership(s.env)
	all := make([][]string, len(entities))
	for i, entity := range entities {
		all[i] = slices.Compact(slices.Sorted(slices.Values(m.cellsOf(entity))))
	}
	return all
}
