package planner

import (
	"fmt"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
)

// conformanceCheck warns about the stored items, in any environment, that no longer conform to an edited
// schema item. They are not rejected, because the request does not mention them.
type conformanceCheck struct{}

func (conformanceCheck) check(p *planning) []problem {
	var problems []problem
	ofCells := map[scoped][]violation{} // many edited cells may share an ancestor
	for _, edit := range p.sortedDefinitions(kinds.KindEntityType, kinds.KindCell, kinds.KindRelationshipType) {
		if edit.newDefinition == nil || edit.by == nil || !edit.by.ok() || !edit.changesRules() {
			continue
		}
		mismatches := p.mismatchedDefinitions(edit)
		for _, env := range p.envs {
			mismatches = append(mismatches, p.mismatchedData(env, edit.newDefinition, ofCells)...)
		}
		if len(mismatches) == 0 {
			continue
		}
		addresses := []kinds.Address{edit.Address}
		for _, m := range mismatches {
			addresses = append(addresses, m.item.Address)
		}
		finding := kinds.Warningf(kinds.CodeNonconforming, "Stored items no longer conform",
			"This edit of %s leaves %s in conflict with the schema: %s. "+
				"They stay as they are, but must be corrected when next declared.",
			edit.Address, words.Count(len(mismatches), "stored item"), words.List(mismatches, 5))
		problems = append(problems, problemOf(edit.by, finding.About(addresses...)))
	}
	return problems
}

// mismatch is a stored item that no longer conforms to the edited schema.
type mismatch struct {
	item   located
	reason string
}

func (m mismatch) String() string { return fmt.Sprintf("%s (%s)", m.item, m.reason) }

// changesRules reports whether an edit could make stored items nonconforming, which an edit of only a
// description or the like cannot. A new cell can have members that are already stored, but a new type has no
// stored items.
func (e *definitionEdit) changesRules() bool {
	if e.before == nil {
		return e.Kind == kinds.KindCell
	}
	change := Change{Before: e.before.Spec, After: e.after.Spec}
	return slices.ContainsFunc(change.ChangedFields(), func(field string) bool {
		return field != "description" && field != "displayName" && field != "labels" && field != "preventDestroy"
	})
}

// mismatchedDefinitions finds the stored definitions that need something that the edit removes.
func (p *planning) mismatchedDefinitions(edited *definitionEdit) []mismatch {
	var mismatches []mismatch
	for _, edit := range p.referrersOf(edited.Address) {
		if edit.by != nil {
			continue
		}
		if findings := p.schemaErrors(edit.newDefinition); len(findings) > 0 {
			mismatches = append(mismatches,
				mismatch{p.locate(edit.env, edit.Address), strings.ToLower(findings[0].Summary)})
		}
	}
	return mismatches
}

// mismatchedData finds the stored entities, edges and cells of one environment that do not conform to a
// definition.
func (p *planning) mismatchedData(env string, definition kinds.Definition, ofCells map[scoped][]violation) []mismatch {
	var mismatches []mismatch
	var violations []violation
	check := func(t kinds.Modeled, address kinds.Address, properties value.Value, declaredBy *item) {
		it := p.declared[address]
		if declaredBy != nil || env == p.Env && it != nil && !it.ok() && p.allOrNothing() {
			return // the request declares it, so it was validated as an item
		}
		if what := nonconformity(t, properties); what != "" {
			mismatches = append(mismatches, mismatch{p.locate(env, address), what})
		}
	}
	staying := func(entityType string) []*entityEdit {
		return lists.Filter(p.storedEntities(env, entityType), func(e *entityEdit) bool { return e.after != nil })
	}
	switch t := definition.(type) {
	case *kinds.EntityType:
		for _, entity := range staying(t.Name) {
			check(t, entity.after.Address(), entity.after.Properties, entity.declaredBy)
		}
		violations = p.entityLimitViolations(t, staying(t.Name))
	case *kinds.RelationshipType:
		for _, edge := range p.storedEdges(env, t.Name) {
			if edge.after != nil {
				check(t, edge.address(), edge.after.Properties, edge.declaredBy)
			}
		}
		violations = p.edgeViolations(env, t, staying(t.From), staying(t.To))
		// -force may have moved edges into a state that counts toward their targets' limits.
		forced := lists.Filter(staying(t.To), func(e *entityEdit) bool {
			return slices.ContainsFunc(e.in, func(edge *edgeEdit) bool { return edge.cause == Force })
		})
		if len(forced) > 0 {
			violations = slices.Concat(violations, p.entityLimitViolations(p.entityType(t.To), forced),
				p.cellViolations(env, forced, nil))
		}
	case *kinds.Cell:
		m := p.membership(env)
		for _, cell := range m.withAncestors(t) {
			key := scoped{env, cell.Address()}
			if _, isKnown := ofCells[key]; !isKnown {
				ofCells[key] = m.violations(cell)
			}
			violations = append(violations, ofCells[key]...)
		}
	}
	for _, v := range violations {
		if len(v.culprits) == 0 {
			mismatches = append(mismatches, mismatch{p.locate(env, v.subject), v.description})
		}
	}
	return mismatches
}
