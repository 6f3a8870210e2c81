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
	derived         map[string]map[string]derivedCells // by entity type and property
	changedMembers  map[string][]*entityEdit           // by cell, the edited entities that will be directly in it
	storedMembersOf map[string][]*entityEdit           // caches storedMembers
	ancestorsOf     map[string][]*kinds.Cell           // caches withAncestors
	hasDerived      map[string]bool                    // the entity types whose derived cells are in storedMembersOf
	membersOf       map[string][]*entityEdit           // caches members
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

// derivedCells has the names of the cells that are derived from one property, by the JSON of their value.
type derivedCells map[string][]string

// membership must not be called until the entities have all their edits.
func (d *draft) membership(env string) *membership {
	if d.memberships[env] == nil {
		d.memberships[env] = newMembership(d, env)
	}
	return d.memberships[env]
}

func newMembership(d *draft, env string) *membership {
	m := &membership{
		draft: d, env: env, cells: d.schema().cells,
		children: map[string][]*kinds.Cell{}, derived: map[string]map[string]derivedCells{},
		changedMembers: map[string][]*entityEdit{}, storedMembersOf: map[string][]*entityEdit{},
		ancestorsOf: map[string][]*kinds.Cell{}, hasDerived: map[string]bool{},
		membersOf: map[string][]*entityEdit{},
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
				m.addDerived(cell, converted)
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

func (m *membership) addDerived(cell *kinds.Cell, equals value.Value) {
	property := cell.Membership.DerivedFrom.Property
	if m.derived[cell.EntityType] == nil {
		m.derived[cell.EntityType] = map[string]derivedCells{}
	}
	byProperty := m.derived[cell.EntityType]
	if byProperty[property] == nil {
		byProperty[property] = derivedCells{}
	}
	byProperty[property][equals.String()] = append(byProperty[property][equals.String()], cell.Name)
}

// directCells returns the cells that an entity lists or is derived into, without their parents.
func (m *membership) directCells(entity *state.Entity) []string {
	if entity == nil {
		return nil
	}
	names := lists.Filter(entity.Cells, func(name string) bool {
		return m.cell(name) != nil && m.cell(name).Membership == nil
	})
	return append(names, m.derivedCellsOf(entity)...)
}

// derivedCellsOf returns the cells that an entity is derived into, by name.
func (m *membership) derivedCellsOf(entity *state.Entity) []string {
	var names []string
	for property, cells := range m.derived[entity.Type] {
		if val := entity.Properties.Get(property); !val.IsNull() {
			names = append(names, cells[val.String()]...)
		}
	}
	slices.Sort(names)
	return names
}

// cellsOf returns every cell that holds an entity, parents included.
func (m *membership) cellsOf(entity *state.Entity) []string {
	var names []string
	for _, name := range m.directCells(entity) {
		for _, cell := range m.withAncestors(m.cell(name)) {
			names = append(names, cell.Name)
		}
	}
	return names
}

// forgetEdit must be called before an entity's edit is taken back.
func (m *membership) forgetEdit(entity *entityEdit) {
	isIt := func(other *entityEdit) bool { return other == entity }
	for _, name := range m.directCells(entity.after) {
		m.changedMembers[name] = slices.DeleteFunc(m.changedMembers[name], isIt)
	}
	clear(m.membersOf)
}

// family returns a cell with its children, their children and so on, as a set of names.
func (m *membership) family(cell *kinds.Cell) map[string]bool {
	family := map[string]bool{cell.Name: true}
	for queue := []*kinds.Cell{cell}; len(queue) > 0; queue = queue[1:] {
		for _, child := range m.children[queue[0].Name] {
			if child.EntityType == cell.EntityType && !family[child.Name] {
				family[child.Name] = true
				queue = append(queue, child)
			}
		}
	}
	return family
}

// members returns the entities that are in a cell before or after, by name.
func (m *membership) members(cell *kinds.Cell) []*entityEdit {
	members, known := m.membersOf[cell.Name]
	if known {
		return members
	}
	for name := range m.family(cell) {
		members = append(append(members, m.storedMembers(m.cell(name))...), m.changedMembers[name]...)
	}
	slices.SortFunc(members, func(a, b *entityEdit) int { return a.latest().Key().Compare(b.latest().Key()) })
	m.membersOf[cell.Name] = slices.Compact(members)
	return m.membersOf[cell.Name]
}

// storedMembers returns the stored entities that list a cell or are derived into it, without those of its
// children.
func (m *membership) storedMembers(cell *kinds.Cell) []*entityEdit {
	if _, loaded := m.storedMembersOf[cell.Name]; !loaded && cell.Membership == nil {
		m.storedMembersOf[cell.Name] = m.queryEntities(state.EntityQuery{Env: m.env, Cell: cell.Name})
	}
	if cell.Membership != nil && !m.hasDerived[cell.EntityType] { // one pass serves all derived cells of the type
		m.hasDerived[cell.EntityType] = true
		for _, entity := range m.storedEntities(m.env, cell.EntityType) {
			for _, name := range m.derivedCellsOf(entity.before) {
				m.storedMembersOf[name] = append(m.storedMembersOf[name], entity)
			}
		}
	}
	return m.storedMembersOf[cell.Name]
}

// usage returns the aggregate that one of a cell's constraints limits, before and after the request, with
// the items to blame if it increases. Those are the items that raise a member's value, bring a member into
// the cell, or take a value out of an average or a minimum. The members are those of before or after, so
// each side leaves out the ones that are not in the cell then.
func (m *membership) usage(cell *kinds.Cell, constraint kinds.CellLimit, members []*entityEdit) measurement {
	var total measurement
	before, after := make([]*big.Rat, 0, len(members)), make([]*big.Rat, 0, len(members))
	limit := constraint.Max.Rat()
	family := m.family(cell)
	isMember := func(entity *state.Entity) bool {
		return slices.ContainsFunc(m.directCells(entity), func(name string) bool { return family[name] })
	}
	for i, measured := range m.measureMembers(cell, m.entityType(cell.EntityType).Metric(constraint.Metric), members) {
		member := members[i]
		edited := member.before != member.after // an unedited member is in the cell on both sides
		if edited && !isMember(member.before) {
			measured.before = nil
			if measured.after != nil && (measured.after.Sign() > 0 || constraint.Aggregate != kinds.Sum) {
				measured.blame(member.editCause)
			}
		}
		leaves := edited && !isMember(member.after)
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
	if m.ancestorsOf[cell.Name] == nil {
		m.ancestorsOf[cell.Name] = m.ancestors([]string{cell.Name})
	}
	return m.ancestorsOf[cell.Name]
}

// ancestors is withAncestors for several cells at once.
func (m *membership) ancestors(names []string) []*kinds.Cell {
	var cells []*kinds.Cell
	seen := map[string]bool{}
	add := func(name string) {
		if !seen[name] {
			seen[name] = true
			cells = append(cells, m.cell(name))
		}
	}
	for _, name := range names {
		add(name)
	}
	for i := 0; i < len(cells); i++ {
		for _, name := range cells[i].ParentCells {
			if m.cell(name).EntityType == cells[i].EntityType {
				add(name)
			}
		}
	}
	return cells
}
