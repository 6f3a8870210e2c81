package kinds

import (
	"cmp"

	"terrantula/config/value"
)

// Cell is a pool of entities of one type, with shared limits and a placement policy.
type Cell struct {
	Meta
	EntityType      string      `json:"entityType"`
	PlacementPolicy string      `json:"placementPolicy"`
	Constraints     []CellLimit `json:"constraints,omitempty"`
	ParentCells     []string    `json:"parentCells,omitempty"`
	Membership      *Membership `json:"membership,omitzero"` // nil: members list the cell themselves
}

// The placement policies.
const (
	LeastLoaded = "least-loaded"
	RoundRobin  = "round-robin"
	Random      = "random"
)

// CellLimit limits an aggregate of one metric over a cell's members.
type CellLimit struct {
	Metric    string      `json:"metric"`
	Aggregate string      `json:"aggregate"`
	Max       value.Value `json:"max"`
}

// The aggregates.
const (
	Sum = "sum"
	Avg = "avg"
	Min = "min"
	Max = "max"
)

// Membership is a rule that makes an entity a member of the cell if one of its properties has a given value.
type Membership struct {
	DerivedFrom struct {
		Property string      `json:"property"`
		Equals   value.Value `json:"equals"`
	} `json:"derivedFrom"`
}

// Address implements Item.
func (c *Cell) Address() Address { return Named(KindCell, c.Name) }

// Wire implements Item.
func (c *Cell) Wire() value.Value { return wireOf(c) }

// References implements Definition.
func (c *Cell) References() []Reference {
	references := []Reference{referenceTo(KindEntityType, c.EntityType, "entityType")}
	for _, parent := range c.ParentCells {
		references = append(references, referenceTo(KindCell, parent, "parentCells"))
	}
	return references
}

func decodeCell(f *fields) Item {
	cell := &Cell{
		Meta:            f.meta(),
		EntityType:      f.name("entityType"),
		PlacementPolicy: cmp.Or(f.oneOf("placementPolicy", LeastLoaded, RoundRobin, Random), LeastLoaded),
		ParentCells:     f.sortedNames("parentCells"),
	}
	f.each("constraints", "constraint", func(f *fields) {
		cell.Constraints = append(cell.Constraints, CellLimit{
			Metric:    f.name("metric"),
			Aggregate: f.required().oneOf("aggregate", Sum, Avg, Min, Max),
			Max:       f.required().number("max"),
		})
		f.rejectRest()
	})
	f.nested("membership", "membership", func(f *fields) {
		f.required().nested("derivedFrom", "membership", func(f *fields) {
			cell.Membership = &Membership{}
			rule := &cell.Membership.DerivedFrom
			rule.Property = f.name("property")
			rule.Equals = f.value("equals")
			if rule.Equals.IsNull() {
				rule.Equals = value.Text(cell.Name)
			}
			f.rejectRest()
		})
		f.rejectRest()
	})
	return cell
}
