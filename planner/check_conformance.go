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

func (conformanceCheck) check(r *planning) []problem {
	var problems []problem
	for _, edit := range r.sortedDefinitions(kinds.KindEntityType, kinds.KindCell, kinds.KindRelationshipType) {
		if edit.newDefinition == nil || edit.by == nil || !edit.by.ok() || !edit.changesRules() {
			continue
		}
		mismatches := r.mismatchedDefinitions(edit)
		for _, env := range r.envs {
			mismatches = append(mismatches, r.mismatchedData(env, edit.newDefinition)...)
		}
		if len(mismatches) == 0 {
			continue
		}
		addresses := []kinds.Address{edit.Address}
		for _, m := range mismatches {
			addresses = append(addresses, m.item.Address)
		}
		finding := kinds.Warningf(kinds.CodeNonconforming, "Stored items no longer conform",
			"This edit of %s leaves %s out of line: %s. They stay as they are, but must be corrected when next declared.",
			edit.Address, words.Count(len(mismatches), "stored item"), words.List(mismatches, 5))
		problems = append(problems, problemOf(edit.by, finding.About(addresses...)))
	}
	return problems
}

// mismatch is a stored item that a schema edit leaves out of line.
type mismatch struct {
	item   located
	reason string
}

func (m mismatch) String() string { return fmt.Sprintf("%s (%s)", m.item, m.reason) }

// changesRules reports whether an edit does more than reword. A new cell can
// find members already stored; a new type cannot.
func (e *definitionEdit) changesRules() bool {
	if e.before == nil {
		return e.Kind == kinds.KindCell
	}
	change := Change{Before: e.before.Spec, After: e.after.Spec}
	return slices.ContainsFunc(change.ChangedFields(), func(field string) bool {
		return field != "description" && field != "displayName" && field != "labels" && field != "preventDestroy"
	})
}

// mismatchedDefinitions finds the stored definitions that ask for what the edit takes away.
func (r *planning) mismatchedDefinitions(edited *definitionEdit) []mismatch {
	var mismatches []mismatch
	for _, edit := range r.sortedDefinitions() {
		if edit.newDefinition == nil || edit.by != nil || !refersTo(edit.newDefinition, edited.Address) {
			continue
		}
		if findings := r.schemaErrors(edit.newDefinition); len(findings) > 0 {
			mismatches = append(mismatches, mismatch{r.locate(edit.env, edit.Address), strings.ToLower(findings[0].Summary)})
		}
	}
	return mismatches
}

func refersTo(definition kinds.Definition, target kinds.Address) bool {
	return slices.ContainsFunc(definition.References(), func(reference kinds.Reference) bool { return reference.Target == target })
}

func (r *planning) mismatchedData(env string, definition kinds.Definition) []mismatch {
	var mismatches []mismatch
	var violations []violation
	check := func(t kinds.Modeled, address kinds.Address, properties value.Value, declaredBy *item) {
		if it := r.declared[address]; declaredBy != nil || env == r.Env && it != nil && !it.ok() && r.allOrNothing() {
			return // it was judged as an item
		}
		if what := nonconformity(t, properties); what != "" {
			mismatches = append(mismatches, mismatch{r.locate(env, address), what})
		}
	}
	staying := func(entityType string) []*entityEdit {
		return lists.Filter(r.storedEntities(env, entityType), func(e *entityEdit) bool { return e.after != nil })
	}
	switch t := definition.(type) {
	case *kinds.EntityType:
		for _, entity := range staying(t.Name) {
			check(t, entity.after.Address(), entity.after.Properties, entity.declaredBy)
		}
		violations = r.entityLimitViolations(t, staying(t.Name))
	case *kinds.RelationshipType:
		for _, edge := range r.storedEdges(env, t.Name) {
			if edge.after != nil {
				check(t, edge.address(), edge.after.Properties, edge.declaredBy)
			}
		}
		violations = r.edgeViolations(env, t, staying(t.From), staying(t.To))
		// Force may have moved edges into a state that their targets' ceilings count.
		forced := lists.Filter(staying(t.To), func(e *entityEdit) bool {
			return slices.ContainsFunc(e.in, func(edge *edgeEdit) bool { return edge.cause == Force })
		})
		if len(forced) > 0 {
			violations = slices.Concat(violations, r.entityLimitViolations(r.entityType(t.To), forced), r.touchedCellViolations(env, map[string][]*entityEdit{t.To: forced}))
		}
	case *kinds.Cell:
		m := r.membership(env)
		for _, cell := range m.withAncestors(t) {
			violations = append(violations, m.violations(cell)...)
		}
	}
	for _, v := range violations {
		if len(v.culprits) == 0 {
			mismatches = append(mismatches, mismatch{r.locate(env, v.subject), v.description})
		}
	}
	return mismatches
}
