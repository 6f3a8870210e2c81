package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

const (
	skippedAfterFailure = "Deletions run only if no item fails."
	skippedAsAbsent     = "It is not in the catalog."
)

func deletionsOf(input Input) []*item {
	var deletions []*item
	for _, deletion := range input.Deletions {
		it := &item{address: deletion.Address, at: deletion.Range}
		if kind := it.address.Kind; !kind.IsSchema() && kind != kinds.KindDriftSource {
			it.report(kinds.NotDeletable(it.address.String()))
		}
		deletions = append(deletions, it)
	}
	for _, address := range input.Destroy {
		deletions = append(deletions, &item{address: address})
	}
	slices.SortStableFunc(deletions, func(a, b *item) int { return dependentsFirst(a.address, b.address) })
	return slices.CompactFunc(deletions, func(a, b *item) bool { return a.address == b.address })
}

func dependentsFirst(a, b kinds.Address) int {
	if a.Kind != b.Kind {
		return b.Compare(a)
	}
	return a.Compare(b)
}

func (r *planning) applyDeletions() {
	// When nothing will be written anyway, deletions are still tried, to show their errors too.
	if r.anyItemFailed() && !r.allOrNothing() {
		return
	}
	r.deleteData(lists.Filter(r.deletions, func(it *item) bool { return it.ok() && it.address.Kind.IsData() }))
	deletable := r.deletable(lists.Filter(r.deletions, func(it *item) bool { return it.ok() && !it.address.Kind.IsData() }))
	// What a failed declaration leaves in the draft may refer to what would go, and must not dangle.
	if !slices.ContainsFunc(r.sortedDefinitions(), r.hasFailedDeclaration) {
		for _, it := range deletable {
			r.deleteDefinition(r.definitions[scopeOf(r.Env, it.address)], editCause{Requested, it})
		}
	}
	r.handleOrphans()
}

// deletable returns the deletions that can go ahead; the others fail or are skipped.
func (r *planning) deletable(deletions []*item) []*item {
	if len(deletions) == 0 {
		return nil
	}
	deleting := map[scoped]bool{}
	for _, it := range deletions {
		key := scopeOf(r.Env, it.address)
		if declaration := r.declared[it.address]; declaration != nil {
			it.report(kinds.Errorf(kinds.CodeInvalidDeletion, "Item is both declared and removed",
				"%s is removed here and declared%s. Take out one of the two.", it.address, declaredAt(declaration)))
		} else if edit := r.definitions[key]; edit == nil || edit.newDefinition == nil {
			it.skipped = skippedAsAbsent
		} else if r.Confined && key.env == "" {
			r.forbid(it, it.address)
		} else {
			deleting[key] = true
		}
	}
	users := r.users()
	// One that has to stay holds on to what it refers to, so go round until none is added.
	for stayed := true; stayed; {
		stayed = false
		for _, it := range lists.Filter(deletions, (*item).ok) {
			if staying := lists.Filter(users[it.address], func(user scoped) bool { return !deleting[user] }); len(staying) > 0 {
				it.report(r.stillReferenced(it.address, staying))
				deleting[scopeOf(r.Env, it.address)], stayed = false, true
			}
		}
	}
	return lists.Filter(deletions, (*item).ok)
}

// hasFailedDeclaration reports whether a definition is in the draft although its declaration did not go through.
func (r *planning) hasFailedDeclaration(edit *definitionEdit) bool {
	it := r.declared[edit.Address]
	return edit.newDefinition != nil && it != nil && !it.ok()
}

// users maps each schema item to the definitions, and the declared data, that refer to it.
func (r *planning) users() map[kinds.Address][]scoped {
	users := map[kinds.Address][]scoped{}
	use := func(target kinds.Address, user scoped) {
		if known := users[target]; len(known) == 0 || known[len(known)-1] != user {
			users[target] = append(known, user)
		}
	}
	for _, edit := range r.sortedDefinitions() {
		// A failed declaration leaves the stored one, whose references may be the very thing it drops.
		if edit.newDefinition != nil && !r.hasFailedDeclaration(edit) {
			for _, reference := range edit.newDefinition.References() {
				use(reference.Target, edit.scoped)
			}
		}
	}
	for _, it := range r.items {
		switch data := it.Item.(type) {
		case *kinds.Entity:
			use(kinds.Named(kinds.KindEntityType, data.Type), scoped{r.Env, it.address})
			for _, cell := range data.Cells {
				use(kinds.Named(kinds.KindCell, cell), scoped{r.Env, it.address})
			}
		case *kinds.Relationship:
			use(kinds.Named(kinds.KindRelationshipType, data.Type), scoped{r.Env, it.address})
		}
	}
	return users
}

func (r *planning) stillReferenced(address kinds.Address, users []scoped) kinds.Finding {
	named := make([]located, len(users))
	for i, user := range users {
		named[i] = r.locate(user.env, user.Address)
	}
	return kinds.Errorf(kinds.CodeStillReferenced, "Item is still in use",
		"%s cannot be deleted while it is used by %s. Remove or change what uses it, in the same request or before.", address, words.List(named, 5))
}

func (r *planning) deleteDefinition(edit *definitionEdit, reason editCause) {
	cascade := editCause{Cascade, reason.by}
	for _, env := range r.envs {
		switch edit.Kind {
		case kinds.KindEntityType:
			r.deleteEntities(env, r.storedEntities(env, edit.Name), cascade)
		case kinds.KindRelationshipType:
			deleteEdges(r.storedEdges(env, edit.Name), cascade)
		case kinds.KindCell:
			for _, member := range r.queryEntities(state.EntityQuery{Env: env, Cell: edit.Name}) {
				leaveCell(member, edit.Name, cascade)
			}
		}
	}
	edit.after, edit.newDefinition, edit.editCause = nil, nil, reason
}

func leaveCell(member *entityEdit, cell string, reason editCause) {
	if member.after == nil || !slices.Contains(member.after.Cells, cell) {
		return
	}
	if !member.changed() {
		member.editCause = reason
	}
	left := *member.after
	left.Cells = lists.Filter(left.Cells, func(name string) bool { return name != cell })
	left.Provenance = withoutMarks(left.Provenance, state.CellPrefix+cell)
	member.after = &left
}

// deleteEntities deletes entities of one environment with their relationships.
func (r *planning) deleteEntities(env string, entities []*entityEdit, reason editCause) {
	r.loadAllEdges(env, entities)
	for _, entity := range entities {
		if entity.after != nil {
			deleteEntity(entity, reason)
		}
	}
}

// deleteEntity needs the entity's edges to be loaded.
func deleteEntity(entity *entityEdit, reason editCause) {
	entity.after, entity.editCause = nil, reason
	deleteEdges(slices.Concat(entity.in, entity.out), editCause{Cascade, reason.by})
}

func (d *draft) loadAllEdges(env string, entities []*entityEdit) {
	ofType := map[string][]*entityEdit{}
	for _, entity := range entities {
		ofType[entity.latest().Type] = append(ofType[entity.latest().Type], entity)
	}
	for _, edit := range d.sortedDefinitions(kinds.KindRelationshipType) {
		if t, stored := edit.oldDefinition.(*kinds.RelationshipType); stored {
			d.loadEdgesFrom(env, t.Name, ofType[t.From])
			d.loadEdgesInto(env, t.Name, ofType[t.To])
		}
	}
}

func deleteEdges(edges []*edgeEdit, reason editCause) {
	for _, edge := range edges {
		if edge.after != nil {
			edge.after, edge.editCause = nil, reason
		}
	}
}

// deleteData deletes the entities and relationships that a command names.
func (r *planning) deleteData(deletions []*item) {
	ends := func(address kinds.Address) []state.EntityKey {
		if address.Kind == kinds.KindEntity {
			return []state.EntityKey{keyOf(address)}
		}
		if t := r.relationshipType(address.Type); t != nil {
			return []state.EntityKey{{Type: t.From, Name: address.Name}, {Type: t.To, Name: address.To}}
		}
		return nil
	}
	var keys []state.EntityKey
	for _, it := range deletions {
		keys = append(keys, ends(it.address)...)
	}
	r.loadEntities(r.Env, keys)
	var involved []*entityEdit
	for _, it := range deletions {
		if keys := ends(it.address); len(keys) > 0 && r.entity(r.Env, keys[0]) != nil {
			involved = append(involved, r.entity(r.Env, keys[0]))
		}
	}
	r.loadAllEdges(r.Env, involved)
	for _, it := range deletions {
		if !r.deleteEntityOrEdge(it, ends(it.address)) {
			it.report(kinds.Errorf(kinds.CodeUnknownReference, "Unknown "+it.address.Kind.Noun(),
				"Environment %s has no %s.", words.Quote(r.Env), it.address))
		}
	}
}

func (r *planning) deleteEntityOrEdge(it *item, ends []state.EntityKey) (found bool) {
	if len(ends) == 0 || slices.ContainsFunc(ends, func(key state.EntityKey) bool { return r.entity(r.Env, key) == nil }) {
		return false
	}
	first := r.entity(r.Env, ends[0])
	if it.address.Kind == kinds.KindEntity {
		deleteEntity(first, editCause{r.DestroyCause, it})
		return true
	}
	edge := r.edge(it.address.Type, first, r.entity(r.Env, ends[1]))
	if edge != nil {
		deleteEdges([]*edgeEdit{edge}, editCause{r.DestroyCause, it})
	}
	return edge != nil
}
