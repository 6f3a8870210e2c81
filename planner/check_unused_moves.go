package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
)

// unusedMovesCheck warns of a move whose old name may be misspelt. A move from a name that does not exist is normal,
// as in a new environment. It is suspect if the request creates the new name and removes another of the same kind.
type unusedMovesCheck struct{}

func (unusedMovesCheck) check(p *planning) []problem {
	var problems []problem
	warn := func(m *item, from, to kinds.MoveAddress, removed []string) {
		if len(removed) == 0 || !m.ok() {
			return
		}
		finding := kinds.Warningf(kinds.CodeUnusedMove, "Move has no effect",
			"There is no %s, so %s is created anew, while the request removes %s.%s",
			from, to, words.List(removed, 5), words.DidYouMean(from.Name(), removed))
		finding.Addresses = []kinds.Address{}
		problems = append(problems, problem{finding: finding.At(m.at)})
	}
	removedByType := map[string][]string{}
	for i := 0; len(p.moves) > 0 && i < len(p.entities); i++ {
		if edit := p.entities[i]; edit.before != nil && edit.after == nil && edit.before.Env == p.Env {
			removedByType[edit.before.Type] = append(removedByType[edit.before.Type], edit.before.Name)
		}
	}
	for _, names := range removedByType {
		slices.Sort(names)
	}
	for _, m := range p.moves {
		if edit := p.entityByKey[scopedKey{p.Env, keyOf(m.to)}]; edit != nil && edit.before == nil && edit.after != nil {
			warn(&m.item, kinds.MoveAddress{Item: m.address}, kinds.MoveAddress{Item: m.to}, removedByType[m.to.Type])
		}
	}
	for _, m := range p.schemaMoves {
		// An open type need not declare the old name, so the definitions do not say which moves are made.
		makesIt := func(step *renameStep) bool { return step.To == m.to }
		if p.renaming == nil || !slices.ContainsFunc(p.renaming.steps, makesIt) {
			warn(&m.item, m.from, m.to, p.removedInPlaceOf(m.to))
		}
	}
	return problems
}

// removedInPlaceOf returns the names of the same kind that the request removes, if it creates this one.
func (p *planning) removedInPlaceOf(created kinds.MoveAddress) (names []string) {
	edit := p.definitions[scoped{Address: created.Item}]
	if edit == nil || edit.newDefinition == nil {
		return nil
	}
	if created.Part == "" && edit.oldDefinition == nil {
		for _, other := range p.sortedDefinitions(created.Item.Kind) {
			if other.oldDefinition != nil && other.newDefinition == nil {
				names = append(names, other.Name)
			}
		}
		return names
	}
	was, existed := edit.oldDefinition.(kinds.Modeled)
	is, exists := edit.newDefinition.(kinds.Modeled)
	if created.Part == "" || !existed || !exists || declares(was, created) || !declares(is, created) {
		return nil
	}
	names = was.ItemModel().States
	if created.Part == kinds.PropertyPart {
		names = was.ItemModel().Properties.Names()
	}
	return lists.Filter(names, func(name string) bool {
		return !declares(is, kinds.MoveAddress{Item: created.Item, Part: created.Part, PartName: name})
	})
}
