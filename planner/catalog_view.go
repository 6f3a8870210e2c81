package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/query"
	"terrantula/config/value"
	"terrantula/state"
)

// CatalogView reads the schema, metrics and cells of one environment as they are stored. It uses the
// planner's own measurements, so a list and a plan cannot disagree.
type CatalogView struct {
	draft *draft
	env   string
}

// NewCatalogView loads the schema and the environment's drift sources. The view is valid for as long as the reader is.
func NewCatalogView(reader state.Reader, env string) (*CatalogView, error) {
	d := newDraft(oneEnvironment{reader, env})
	return &CatalogView{d, env}, d.err
}

// oneEnvironment hides the other environments from a draft, so that a view costs the same however many there are.
type oneEnvironment struct {
	state.Reader
	env string
}

func (r oneEnvironment) Environments() ([]*state.Environment, error) {
	return []*state.Environment{{Name: r.env}}, nil
}

func (r oneEnvironment) Definitions() ([]*state.Definition, error) { return r.DefinitionsFor(r.env) }

// InEnv returns a view of another environment, without loading the schema again. It has that environment's drift
// sources only if this view is a ProjectView.
func (v *CatalogView) InEnv(env string) *CatalogView { return &CatalogView{v.draft, env} }

// ProjectView is a view of the default environment that has also loaded the drift sources of all the others.
type ProjectView struct{ *CatalogView }

// NewProjectView loads every definition of the project.
func NewProjectView(reader state.Reader) (ProjectView, error) {
	d := newDraft(reader)
	return ProjectView{&CatalogView{d, kinds.Default}}, d.err
}

// SourcesByEnv returns the drift sources of every environment that has any, by name.
func (v ProjectView) SourcesByEnv() map[string][]*kinds.DriftSource {
	sources := map[string][]*kinds.DriftSource{}
	for _, edit := range v.draft.sortedDefinitions(kinds.KindDriftSource) {
		sources[edit.env] = append(sources[edit.env], edit.newDefinition.(*kinds.DriftSource))
	}
	return sources
}

// EntityType returns the type with this name, or nil.
func (v *CatalogView) EntityType(name string) *kinds.EntityType { return v.draft.entityType(name) }

// RelationshipType returns the type with this name, or nil.
func (v *CatalogView) RelationshipType(name string) *kinds.RelationshipType {
	return v.draft.relationshipType(name)
}

// Cell returns the cell with this name, or nil.
func (v *CatalogView) Cell(name string) *kinds.Cell { return v.draft.cell(name) }

// Names returns the names of the schema items of one kind, in order.
func (v *CatalogView) Names(kind kinds.Kind) []string { return v.draft.definitionNames(kind) }

// Definitions returns the schema items of one kind, or the environment's drift sources, by name.
func (v *CatalogView) Definitions(kind kinds.Kind) []kinds.Definition {
	var definitions []kinds.Definition
	for _, edit := range v.draft.sortedDefinitions(kind) {
		if edit.env == "" || edit.env == v.env {
			definitions = append(definitions, edit.newDefinition)
		}
	}
	return definitions
}

// InApplyOrder is Definitions with parent cells before their children.
func (v *CatalogView) InApplyOrder(kind kinds.Kind) []kinds.Definition {
	definitions := v.Definitions(kind)
	ancestry := v.draft.ancestry()
	if kind == kinds.KindCell {
		slices.SortStableFunc(definitions, func(a, b kinds.Definition) int {
			return ancestry.depth(a.Common().Name) - ancestry.depth(b.Common().Name)
		})
	}
	return definitions
}

// HasRules reports whether any entity type has a rule.
func (v *CatalogView) HasRules() bool {
	return slices.ContainsFunc(v.draft.schema().entityTypes, func(t *kinds.EntityType) bool {
		return len(t.Rules) > 0
	})
}

// WhyNotRunnable returns the reasons why every run of an Action is refused. Its plan showed them as warnings.
func (v *CatalogView) WhyNotRunnable(action *kinds.Action) kinds.Findings {
	return append(v.draft.whyNotRunnable(action), v.draft.whyNeverObserved(v.env, action, false)...)
}

// When returns an Action's "when", or nil if it has none.
func (v *CatalogView) When(action *kinds.Action) (*query.Expression, error) {
	return v.draft.compileWhen(v.env, action)
}

// RangeOf returns where a drift source was last declared.
func (v *CatalogView) RangeOf(address kinds.Address) kinds.Range {
	if edit := v.draft.definitions[scopeOf(v.env, address)]; edit != nil {
		return edit.before.Range
	}
	return kinds.Range{}
}

// Metrics returns, for each entity, an object with those of its metrics that have a value.
func (v *CatalogView) Metrics(entities []*state.Entity) ([]value.Value, error) {
	edits := make([]*entityEdit, len(entities))
	for i, entity := range entities {
		edits[i] = &entityEdit{before: entity, after: entity}
	}
	metrics := v.draft.metricsOf(edits, (&query.Reads{Fields: []string{query.Metrics}}).MetricsOf)
	return metrics, v.draft.err
}

// Occupancy is a cell's members, and how much of each limit they use.
type Occupancy struct {
	Members []*state.Entity // by name; listed, derived and those of child cells
	Used    []value.Value   // lined up with the cell's constraints; null if not computed
}

// Occupancy returns the members and the usage of each cell.
func (v *CatalogView) Occupancy(cells ...*kinds.Cell) ([]Occupancy, error) {
	m := v.draft.membership(v.env)
	all := make([]Occupancy, len(cells))
	for i, cell := range cells {
		members := m.members(cell)
		for _, member := range members {
			all[i].Members = append(all[i].Members, member.after)
		}
		for _, constraint := range cell.Constraints {
			var used value.Value
			metric := v.EntityType(cell.EntityType).Metric(constraint.Metric)
			if measured := m.usage(cell, constraint, members); measured.after != nil {
				used = value.FromRat(measured.after)
			} else if metric != nil && metric.IsComputed() {
				used = value.Int(0)
			}
			all[i].Used = append(all[i].Used, used)
		}
	}
	return all, v.draft.err
}

// CellsOf returns, for each entity, the cells that hold it: listed, derived and their parents.
func (v *CatalogView) CellsOf(entities []*state.Entity) [][]string {
	view := v.draft.entityView(v.env)
	all := make([][]string, len(entities))
	for i, entity := range entities {
		all[i] = view.memberOf(entity)
	}
	return all
}
