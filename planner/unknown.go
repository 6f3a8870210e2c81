package planner

import (
	"slices"

	"terrantula/config/query"
	"terrantula/state"
)

// hasUnknowns reports whether the patch may leave values unknown.
func (p *Patch) hasUnknowns() bool { return p != nil && p.Unknown != nil }

// readsUnknown reports whether an expression that was evaluated for an entity has read a field that the patch leaves
// unknown, of the entity or of a neighbour.
func (p *Patch) readsUnknown(reads *query.Reads, entity *entityEdit) bool {
	if p == nil || len(p.Unknown) == 0 {
		return false
	}
	unknown := p.Unknown[entity.latest().Address()]
	for _, path := range unknown {
		if reads.Uses(query.Properties) || slices.Contains(reads.Properties, path) {
			return true
		}
	}
	for _, step := range reads.Edges {
		edges := entity.in
		if !step.Incoming {
			edges = entity.out
			if slices.Contains(unknown, state.RelationshipPath(step.Type.Name)) {
				return true
			}
		}
		for _, edge := range edges {
			neighbour := edge.to
			if step.Incoming {
				neighbour = edge.from
			}
			if edge.after != nil && edge.after.Type == step.Type.Name && p.readsUnknown(&step.Reads, neighbour) {
				return true
			}
		}
	}
	return false
}
