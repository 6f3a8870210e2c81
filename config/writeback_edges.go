package config

import (
	"fmt"
	"slices"
	"strings"

	"terrantula/config/document"
	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
)

// EdgeSource identifies the relationships of one type that leave one entity.
type EdgeSource struct {
	RelationshipType string
	From             string // the entity's name
}

// Targets says which entities a blueprint should make one entity point to.
type Targets struct {
	EdgeSource
	To []string
	// Outdated, if it is not nil, names the only declared targets that may be replaced. Otherwise every one that
	// counts for cardinality and is not in To may be.
	Outdated []string
}

// RetargetEdits returns the edits of "to" that make a request declare the wanted targets. Relationships are never
// added or removed, so for each of those it returns a finding that says how to do it by hand.
func RetargetEdits(request *kinds.Request, wanted []Targets) (edits []Edit, findings kinds.Findings) {
	if len(wanted) == 0 {
		return nil, nil
	}
	types := map[string]*kinds.RelationshipType{}
	declared := map[EdgeSource][]declaredEdge{}
	for _, declaration := range request.Items {
		switch item := declaration.Item.(type) {
		case *kinds.RelationshipType:
			types[item.Name] = item
		case *kinds.Relationship:
			source := EdgeSource{item.Type, item.From}
			declared[source] = append(declared[source], declaredEdge{item, declaration.Range})
		}
	}
	for _, targets := range wanted {
		own, problems := targets.retarget(types[targets.RelationshipType], declared[targets.EdgeSource])
		edits = append(edits, own...)
		findings = append(findings, problems...)
	}
	return edits, findings
}

// declaredEdge is a relationship with the place where it is declared.
type declaredEdge struct {
	*kinds.Relationship
	at kinds.Range
}

// retarget pairs the outdated edges of one entity with its new targets. The type is nil if another blueprint
// declares it.
func (t Targets) retarget(
	relationshipType *kinds.RelationshipType, declared []declaredEdge,
) (edits []Edit, findings kinds.Findings) {
	isWanted, isListed, isDeclared := setOf(t.To), setOf(t.Outdated), map[string]bool{}
	var outdated []declaredEdge
	for _, edge := range declared {
		isDeclared[edge.To] = true
		counts := edge.State == "" || edge.State == kinds.StateActive ||
			relationshipType != nil && relationshipType.Counts(edge.State)
		if !isWanted[edge.To] && (isListed[edge.To] || t.Outdated == nil && counts) {
			outdated = append(outdated, edge)
		}
	}
	added := lists.Filter(t.To, func(name string) bool { return !isDeclared[name] })
	// With several edges, nothing says which new target should inherit whose properties and labels.
	paired := min(len(outdated), len(added))
	if len(outdated)+len(added) > 2 && slices.ContainsFunc(outdated, declaredEdge.hasContent) {
		paired = 0
	}
	for i := range paired {
		edits = append(edits, NewEdit(outdated[i].Address(), value.Text(added[i]), "to"))
	}
	for _, edge := range outdated[paired:] {
		findings = append(findings, cannotWriteBack(
			"%s no longer points to %s, and relationships must be removed by hand. Remove %s from the blueprint.",
			words.Quote(t.From), words.Quote(edge.To), edge.Address()).About(edge.Address()).At(edge.at))
	}
	for _, name := range added[paired:] {
		findings = append(findings, t.manualAddition(name, declared))
	}
	for _, name := range t.Outdated {
		if address := kinds.RelationshipAddress(t.RelationshipType, t.From, name); !isDeclared[name] {
			findings = append(findings, cannotWriteBack(
				"The blueprint gives an end of %s by its id, so it must be edited by hand. Remove that relationship.",
				address).About(address))
		}
	}
	return edits, findings
}

func (e declaredEdge) hasContent() bool { return e.Properties.Len()+e.Labels.Len() > 0 }

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// manualAddition returns the finding for a relationship that the user must add. It shows the declaration in the
// syntax of the entity's other relationships.
func (t Targets) manualAddition(to string, others []declaredEdge) kinds.Finding {
	address := kinds.RelationshipAddress(t.RelationshipType, t.From, to)
	if len(others) == 0 {
		return cannotWriteBack("The blueprint that was read declares no relationship %s from %s. "+
			`Where it is declared, make "to" come out as %s`,
			words.Quote(t.RelationshipType), words.Quote(t.From), expr.Print(value.Text(to))).About(address)
	}
	beside := others[len(others)-1]
	return cannotWriteBack("%s now points to %s, and relationships must be added by hand. Next to this one, add %s",
		words.Quote(t.From), words.Quote(to), beside.declarationFor(to)).
		About(address).At(beside.at)
}

// declarationFor shows on one line how to declare a relationship like e, to another target and with no content.
func (e declaredEdge) declarationFor(to string) string {
	if format := formatOf(e.at.File); format != "" {
		var members []string
		for _, member := range [][2]string{
			{"kind", kinds.KindRelationship.String()}, {"relationshipType", e.Type}, {"from", e.From}, {"to", to},
		} {
			members = append(members, document.Style{Format: format}.Member(member[0], value.Text(member[1])))
		}
		return "{" + strings.Join(members, ", ") + "}"
	}
	end := func(entityType, name string) string {
		if entityType == "" {
			return expr.Print(value.Text(name))
		}
		return kinds.EntityAddress(entityType, name).String()
	}
	return fmt.Sprintf("a relationship %s block with from = %s and to = %s",
		words.Quote(e.Type), end(e.FromType, e.From), end(e.ToType, to))
}
