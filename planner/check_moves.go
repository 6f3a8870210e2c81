package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/query"
	"terrantula/config/words"
)

// movesCheck fails a move of the schema that would leave an item with the old name in it, and warns where a name
// has a meaning that a move cannot carry along.
type movesCheck struct{}

func (movesCheck) check(p *planning) []problem {
	if p.renaming == nil {
		return nil
	}
	var problems []problem
	for _, step := range p.renaming.steps {
		if p.blockerOfMove(step) != "" { // it is skipped, and the blocker has its own error
			continue
		}
		refuse := func(detail string, args ...any) {
			problems = append(problems, problemOf(step.by, invalidMove(detail, args...)))
		}
		t, _ := p.definition(step.To.Item).(kinds.Modeled)
		if step.To.Part != "" && t != nil && !allows(t, step.To) {
			refuse("%s cannot become %s, because %s would have no such %s. Declare it, or correct the move.",
				step.From, step.To, step.To.Item, step.To.Part)
		} else if users := p.usersOfOldName(step); len(users) > 0 {
			refuse("%s is moved to %s, but the old name would stay in %s. "+
				"Declare each with the new name, in the same request.", step.From, step.To, words.List(users, 10))
		}
		for _, warning := range p.changesOfMeaning(step) {
			problems = append(problems, problem{finding: warning.At(step.by.at)})
		}
	}
	return problems
}

// movesOfTypes returns the moves that have renamed a type or a property in this pass.
func (p *planning) movesOfTypes() (moves []*item) {
	for i := 0; p.renaming != nil && i < len(p.renaming.steps); i++ {
		if step := p.renaming.steps[i]; step.From.Item.Kind.HasParts() && step.From.Part != kinds.StatePart {
			moves = append(moves, step.by)
		}
	}
	return moves
}

// usersOfOldName returns the definitions that would still name what a step moves.
func (p *planning) usersOfOldName(step *renameStep) []located {
	index := p.nameUsers()
	edits := slices.Concat(index.naming[step.From], index.rewrittenBy[step])
	for _, edit := range index.comparing {
		if edit.env == "" && edit.by == nil && len(p.conditionsQuoting(edit.newDefinition, step)) > 0 {
			edits = append(edits, edit)
		}
	}
	slices.SortFunc(edits, func(a, b *definitionEdit) int { return compareScoped(a.scoped, b.scoped) })
	var users []located
	for _, edit := range slices.Compact(edits) {
		users = append(users, p.locate(edit.env, edit.Address))
	}
	return users
}

// nameUsers has the definitions that a move may concern, so that no step has to read them all.
type nameUsers struct {
	naming map[kinds.MoveAddress][]*definitionEdit // by the names in them
	// rewrittenBy has the schema items that the request does not declare. The renaming has corrected their references
	// only so that the request could be planned.
	rewrittenBy map[*renameStep][]*definitionEdit
	comparing   []*definitionEdit // those with an expression that reads the name of a state, type or cell
}

func (d *draft) nameUsers() *nameUsers {
	index := d.schema()
	if index.nameUsers != nil {
		return index.nameUsers
	}
	users := &nameUsers{
		naming: map[kinds.MoveAddress][]*definitionEdit{}, rewrittenBy: map[*renameStep][]*definitionEdit{},
	}
	for _, edit := range index.sorted {
		if edit.newDefinition == nil {
			continue
		}
		for _, name := range d.namesIn(edit.newDefinition) {
			users.naming[name] = append(users.naming[name], edit)
		}
		if slot := d.renaming.slots[edit.scoped]; slot != nil && edit.env == "" && edit.by == nil {
			for _, step := range slot.rewrittenBy {
				users.rewrittenBy[step] = append(users.rewrittenBy[step], edit)
			}
		}
		d.visitExpressions(edit.newDefinition, func(_ storedExpression, _ *kinds.EntityType, reads *query.Reads) {
			if slices.ContainsFunc([]string{query.State, query.Type, query.Cells, query.MemberOf}, reads.Uses) {
				users.comparing = append(users.comparing, edit)
			}
		})
	}
	users.comparing = slices.Compact(users.comparing)
	index.nameUsers = users
	return users
}

// blockerOfMove describes a failed or skipped declaration without which a step cannot be made, or returns "".
func (p *planning) blockerOfMove(step *renameStep) string {
	needed := []kinds.Address{step.To.Item}
	for _, user := range p.usersOfOldName(step) {
		if user.env == "" {
			needed = append(needed, user.Address)
		}
	}
	for _, address := range needed {
		if blocker := p.blockerOf(address); blocker != "" {
			return blocker
		}
	}
	return ""
}

// skipBlockedSchemaMoves does for the schema what skipBlockedMoves does for entities.
func (p *planning) skipBlockedSchemaMoves() {
	if p.renaming == nil {
		return
	}
	for _, step := range p.renaming.steps {
		if blocker := p.blockerOfMove(step); blocker != "" && step.by.ok() {
			step.by.skipped = "Its move depends on " + blocker + "."
			p.needsReplan = true
		}
	}
}

// changesOfMeaning returns a warning for each default that follows from a name, and so changes with it.
func (p *planning) changesOfMeaning(step *renameStep) kinds.Findings {
	var findings kinds.Findings
	warn := func(about kinds.Address, detail string, args ...any) {
		findings = append(findings, kinds.Warningf(kinds.CodeMoveChangesMeaning, "The new name changes a meaning",
			detail, args...).About(about))
	}
	from, to := words.Quote(step.From.Name()), words.Quote(step.To.Name())
	// The text may mean something else, so an item that is declared anew with it only gets a warning.
	for _, t := range p.nameUsers().comparing {
		if rules := p.conditionsQuoting(t.newDefinition, step); len(rules) > 0 && t.by != nil {
			warn(t.Address, "%s still has the text %s in %s. If that means %s, change it to %s.",
				t.Address, from, words.List(rules, 10), step.From, to)
		}
	}
	edit := p.definitions[scoped{Address: step.To.Item}]
	switch is := edit.newDefinition.(type) {
	case *kinds.Cell:
		was := edit.oldDefinition.(*kinds.Cell)
		if derivedValue(was) == step.From.Name() && derivedValue(is) == step.To.Name() {
			warn(edit.Address, "The members of %s were the entities whose %s is %s, and will be those with %s. "+
				"To keep them, set equals = %s.",
				edit.Address, words.Quote(is.Membership.DerivedFrom.Property), from, to, from)
		}
	case *kinds.RelationshipType:
		isActive := step.From.Name() == kinds.StateActive || step.To.Name() == kinds.StateActive
		if step.To.Part == kinds.StatePart && isActive && len(is.States) > 1 {
			warn(edit.Address, `Only the edges in state "active" count for cardinality and sums, or all if there is `+
				"no such state. Moving %s to %s therefore changes which edges of %s count.", from, to, edit.Address)
		}
	case *kinds.EntityType:
		if sources := p.sourcesMappingByName(step); len(sources) > 0 && step.To.Part == "" {
			warn(edit.Address, `The "*" map of %s takes the entity type from the resource type, so it would no `+
				"longer watch these entities. Add a map %s with entity_type = %s, and name = resource.address.",
				words.List(sources, 10), from, edit.Address)
		} else if len(sources) > 0 {
			warn(edit.Address, "A map of %s takes each property from the attribute of the same name, so %s would no "+
				"longer be compared with attribute %s. List the map's properties, with %s among them.",
				words.List(sources, 10), to, from, to)
		}
	}
	return findings
}

func derivedValue(cell *kinds.Cell) string {
	if cell.Membership == nil {
		return ""
	}
	return cell.Membership.DerivedFrom.Equals.Scalar()
}

// sourcesMappingByName returns the drift sources that find an entity type or its property by the old name without
// spelling it, so that there is nothing to rewrite.
func (p *planning) sourcesMappingByName(step *renameStep) []located {
	var sources []located
	for _, edit := range p.sortedDefinitions(kinds.KindDriftSource) {
		source, exists := edit.newDefinition.(*kinds.DriftSource)
		if !exists || step.To.Part == kinds.StatePart {
			continue
		}
		storedType := p.renaming.steps.storedName(kinds.KindEntityType, step.To.Item.Name)
		hasOwnMap := slices.ContainsFunc(source.Maps, func(m kinds.Mapping) bool {
			return m.ResourceType == storedType
		})
		if slices.ContainsFunc(source.MapsOrDefault(), func(m kinds.Mapping) bool {
			takesType := m.EntityType == "" && step.wildcardSources[edit.scoped] && !hasOwnMap
			if step.To.Part == "" {
				return takesType
			}
			return m.Properties.IsNull() && (takesType || m.EntityType == step.To.Item.Name)
		}) {
			sources = append(sources, p.locate(edit.env, edit.Address))
		}
	}
	return sources
}
