package planner

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
)

// orderCells puts parents before their children, and fails the cells on a cycle.
// Cells are the only kind that can refer to its own.
func (p *planning) orderCells(items []*item) {
	ancestry := newAncestry(func(name string) []string {
		if it := p.declared[kinds.Named(kinds.KindCell, name)]; it != nil {
			return it.Item.(*kinds.Cell).ParentCells
		}
		if cell := p.cell(name); cell != nil {
			return cell.ParentCells
		}
		return nil
	})
	slices.SortFunc(items, byAddress)
	for _, it := range items {
		ancestry.depth(it.address.Name)
	}
	for _, cycle := range ancestry.cycles {
		failCycle(cycle, items)
	}
	slices.SortStableFunc(items, func(a, b *item) int {
		return cmp.Compare(ancestry.depth(a.address.Name), ancestry.depth(b.address.Name))
	})
}

// failCyclesWithStoredCells fails the changed cells that form a cycle with stored ones. orderCells misses
// such a cycle if another declaration would have broken it, but then failed or was left out by -target.
func (p *planning) failCyclesWithStoredCells(items []*item) {
	changed := lists.Filter(items, func(it *item) bool {
		return it.ok() && p.definitions[scoped{Address: it.address}].changed()
	})
	ancestry := p.ancestry()
	for _, it := range changed {
		ancestry.depth(it.address.Name)
	}
	for _, cycle := range ancestry.cycles {
		failCycle(cycle, changed)
	}
	p.needsReplan = p.needsReplan || len(lists.Filter(changed, (*item).ok)) < len(changed)
}

func failCycle(names []string, suspects []*item) {
	var steps []string
	for _, name := range names {
		steps = append(steps, kinds.Named(kinds.KindCell, name).String())
	}
	culprits := lists.Filter(suspects, func(it *item) bool { return slices.Contains(names, it.address.Name) })
	failTogether(culprits, kinds.Errorf(kinds.CodeCycle, "Cycle among cells",
		"These cells are their own ancestors: %s -> %s. Remove one of the parents to break the cycle.",
		strings.Join(steps, " -> "), steps[0]).In("parentCells"))
}

// ancestry measures how many generations of parents each cell has.
type ancestry struct {
	parents func(name string) []string
	depths  map[string]int
	path    []string
	cycles  [][]string
}

func newAncestry(parents func(name string) []string) *ancestry {
	return &ancestry{parents: parents, depths: map[string]int{}}
}

func (a *ancestry) depth(name string) int {
	const onPath = -1
	depth, seen := a.depths[name]
	if depth == onPath {
		a.cycles = append(a.cycles, slices.Clone(a.path[slices.Index(a.path, name):]))
		return 0
	}
	if !seen {
		a.depths[name] = onPath
		a.path = append(a.path, name)
		for _, parent := range a.parents(name) {
			depth = max(depth, a.depth(parent)+1)
		}
		a.depths[name] = depth
		a.path = a.path[:len(a.path)-1]
	}
	return depth
}

// ancestry uses each cell's parents as they will be or, for a deleted cell, as they were.
func (d *draft) ancestry() *ancestry {
	return newAncestry(func(name string) []string {
		if edit := d.definitions[scoped{Address: kinds.Named(kinds.KindCell, name)}]; edit != nil {
			if cell, ok := cmp.Or(edit.newDefinition, edit.oldDefinition).(*kinds.Cell); ok {
				return cell.ParentCells
			}
		}
		return nil
	})
}
