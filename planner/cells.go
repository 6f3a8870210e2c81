package planner

import (
	"math/big"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// membership works out which entities are in which cells, in one environment. It caches what it finds, so the
// draft's entities must not be edited afterwards.
type membership struct {
	*draft
	env             string
	cells           []*kinds.Cell
	children        map[string][]*kinds.Cell
	derived         map[string][]derivedCell // by entity type
	changedMembers  map[string][]*entityEdit // by cell, the edited entities that will be directly in it
	storedMembersOf map[string][]*entityEdit // caches storedMembers
	ancestorsOf     map[string][]string      // caches each cell's name with those of its ancestors
	membersOf       map[string][]*entityEdit // caches members
	// measured, unless it is nil, caches the metrics of each cell's members. Whoever sets it must call remeasure.
	measured map[measuredKey]*measuredCell
}

type measuredKey struct {
	cell   string
	metric *kinds.Metric
}

type measuredCell struct {
	measurements []measurement
	positions    map[*entityEdit]int
}

// measureMembers returns one metric of each member of a cell.
func (m *membership) measureMembers(cell *kinds.Cell, metric *kinds.Metric, members []*entityEdit) []measurement {
	if m.measured == nil {
		return m.measure(metric, members)
	}
	key := measuredKey{cell.Name, metric}
	if m.measured[key] == nil {
		m.measured[key] = &measuredCell{m.measure(metric, members), map[*entityEdit]int{}}
		for i, member := range members {
			m.measured[key].positions[member] = i
		}
	}
	return m.measured[key].measurements
}

// remeasure updates the cached metrics of an entity whose edges have changed.
func (m *membership) remeasure(entity *entityEdit) {
	for key, cached := range m.measured {
		if i, isMember := cached.positions[entity]; isMember {
			cached.measurements[i] = m.measure(key.metric, []*entityEdit{entity})[0]
		}
	}
}

type derivedCell struct {
	name, property string
	equals         value.Value
}

func (d *draft) membership(env string) *membership {
	m := &membership{
		draft: d, env: env, cells: definitionsAfter[*kinds.Cell](d),
		children: map[string][]*kinds.Cell{}, derived: map[string][]derivedCell{},
		changedMembers: map[string][]*entityEdit{}, storedMembersOf: map[string][]*entityEdit{},
		ancestorsOf: map[string][]string{}, membersOf: map[string][]*entityEdit{},
	}
	for _, cell := range m.cells {
		for _, parent := range cell.ParentCells {
			m.children[parent] = append(m.children[parent], cell)
		}
		if cell.Membership != nil {
			rule := cell.Membership.DerivedFrom
			// The default for `equals` is the cell's name, which is text even if the property is not.
			propertyType := d.entityType(cell.EntityType).TypeOf(rule.Property)
			if converted, failure := propertyType.Convert(rule.Equals, value.Observed); failure == nil {
				m.derived[cell.EntityType] = append(m.derived[cell.EntityType],
					derivedCell{cell.Name, rule.Property, converted})
			}
		}
	}
	for _, entity := range d.entities {
		if len(m.cells) > 0 && entity.before != entity.after && entity.latest().Env == env {
			for _, name := range m.directCells(entity.after) {
				m.changedMembers[name] = append(m.changedMembers[name], entity)
			}
		}
	}
	return m
}

// directCells returns the cells that an entity lists or is derived into, without their parents.
func (m *membership) directCells(entity *state.Entity) []string {
	if entity == nil {
		return nil
	}
	names := lists.Filter(entity.Cells, func(name string) bool {
		return m.cell(name) != nil && m.cell(name).Membership == nil
	})
	for _, cell := range m.derived[entity.Type] {
		if val := entity.Properties.Get(cell.property); !val.IsNull() && val.Equal(cell.equals) {
			names = append(names, cell.name)
		}
	}
	return names
}

// cellsOf returns every cell that holds an entity, parents included.
func (m *membership) cellsOf(entity *state.Entity) []string {
	var names []string
	for _, name := range m.directCells(entity) {
		if m.ancestorsOf[name] == nil {
			for _, cell := range m.withAncestors(m.cell(name)) {
				m.ancestorsOf[name] = append(m.ancestorsOf[name], cell.Name)
			}
		}
		names = append(names, m.ancestorsOf[name]...)
	}
	return names
}

// members returns the entities that are in a cell before or after, by name.
func (m *membership) members(cell *kinds.Cell) []*entityEdit {
	members, known := m.membersOf[cell.Name]
	if known {
		return members
	}
	family := []*kinds.Cell{cell}
	for i := 0; i < len(family); i++ {
		members = slices.Concat(members, m.storedMembers(family[i]), m.changedMembers[family[i].Name])
		for _, child := range m.children[family[i].Name] {
			if child.EntityType == cell.EntityType && !slices.Contains(family, child) {
				family = append(family, child)
			}
		}
	}
	slices.SortFunc(members, func(a, b *entityEdit) int { return a.latest().Key().Compare(b.latest().Key()) })
	m.membersOf[cell.Name] = slices.Compact(members)
	return m.membersOf[cell.Name]
}

// storedMembers returns the stored entities that list a cell or are derived into it, without those of its
// children.
func (m *membership) storedMembers(cell *kinds.Cell) []*entityEdit {
	members, loaded := m.storedMembersOf[cell.Name]
	if loaded {
		return members
	}
	if cell.Membership == nil {
		members = m.queryEntities(state.EntityQuery{Env: m.env, Cell: cell.Name})
	} else {
		members = lists.Filter(m.storedEntities(m.env, cell.EntityType), func(entity *entityEdit) bool {
			return slices.Contains(m.directCells(entity.before), cell.Name)
		})
	}
	m.storedMembersOf[cell.Name] = members
	return members
}

// usage returns the aggregate that one of a cell's constraints limits, before and after the request, with
// the items to blame if it increases. Those are the items that raise a member's value, bring a member into
// the cell, or take a value out of an average or a minimum. The members are those of before or after, so
// each side leaves out the ones that are not in the cell then.
func (m *membership) usage(cell *kinds.Cell, constraint kinds.CellLimit, members []*entityEdit) measurement {
	var total measurement
	before, after := make([]*big.Rat, 0, len(members)), make([]*big.Rat, 0, len(members))
	limit := constraint.Max.Rat()
	for i, measured := range m.measureMembers(cell, m.entityType(cell.EntityType).Metric(constraint.Metric), members) {
		member := members[i]
		edited := member.before != member.after // an unedited member is in the cell on both sides
		if edited && !slices.Contains(m.cellsOf(member.before), cell.Name) {
			measured.before = nil
			if measured.after != nil && (measured.after.Sign() > 0 || constraint.Aggregate != kinds.Sum) {
				measured.blame(member.editCause)
			}
		}
		leaves := edited && !slices.Contains(m.cellsOf(member.after), cell.Name)
		if leaves {
			measured.after = nil
		}
		// A low value that is taken away raises an average or a minimum, whether its
		// member leaves the cell or only loses the property.
		losesValue := leaves || measured.before != nil && measured.after == nil
		if losesValue && (constraint.Aggregate == kinds.Avg || constraint.Aggregate == kinds.Min) {
			total.blame(member.editCause)
		}
		if measured.increased() && (constraint.Aggregate != kinds.Max || measured.exceeds(limit)) {
			total.raisedBy = append(total.raisedBy, measured.raisedBy...)
		}
		before = append(before, measured.before)
		after = append(after, measured.after)
	}
	total.after = aggregate(constraint.Aggregate, after)
	// A limit on the maximum applies to each member, however high another one already is. With no
	// earlier value to compare with, any member that rises above the limit is blamed.
	if constraint.Aggregate != kinds.Max {
		total.before = aggregate(constraint.Aggregate, before)
	}
	return total
}

// withAncestors returns a cell with its parents, their parents and so on, each once.
func (m *membership) withAncestors(cell *kinds.Cell) []*kinds.Cell {
	cells := []*kinds.Cell{cell}
	for i := 0; i < len(cells); i++ {
		for _, name := range cells[i].ParentCells {
			if parent := m.cell(name); parent.EntityType == cell.EntityType && !slices.Contains(cells, parent) {
				cells = append(cells, parent)
			}
		}
	}
	return cells
}
