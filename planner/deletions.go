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
		if kind := it.address.Kind; kind == 0 || kind.IsData() {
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

// applyDeletions makes the deletions that the request names, and then prunes.
func (p *planning) applyDeletions() {
	// A partial request deletes nothing if an item has failed. An all-or-nothing request then writes
	// nothing anyway, so its deletions are still tried, to show their errors too.
	if p.anyItemFailed() && !p.allOrNothing() {
		return
	}
	p.deleteData(lists.Filter(p.deletions, func(it *item) bool { return it.ok() && it.address.Kind.IsData() }))
	deletable := p.deletable(lists.Filter(p.deletions, func(it *item) bool {
		return it.ok() && !it.address.Kind.IsData()
	}))
	// A failed declaration leaves the stored definition in the draft. That may refer to a definition
	// that would be deleted, and later steps rely on every reference resolving.
	if !slices.ContainsFunc(p.sortedDefinitions(), p.hasFailedDeclaration) {
		for _, it := range deletable {
			p.deleteDefinition(p.definitions[scopeOf(p.Env, it.address)], editCause{Requested, it})
		}
	}
	p.handleOrphans()
}

// deletable returns the deletions that can go ahead; the others fail or are skipped.
func (p *planning) deletable(deletions []*item) []*item {
	if len(deletions) == 0 {
		return nil
	}
	deleting := map[scoped]bool{}
	for _, it := range deletions {
		key := scopeOf(p.Env, it.address)
		if declaration := p.declared[it.address]; declaration != nil {
			it.report(kinds.Errorf(kinds.CodeInvalidDeletion, "Item is both declared and removed",
				"%s is removed here and declared%s. Delete either the declaration or the removed block (or -delete).",
				it.address, declaredAt(declaration)))
		} else if p.Blueprint != nil && p.Blueprint.Address() == it.address {
			it.report(kinds.Errorf(kinds.CodeInvalidDeletion, "Item is both declared and removed",
				"%s is the blueprint that is being applied. "+
					"To end its drift_interval_seconds, leave that out of its block.", it.address))
		} else if edit := p.definitions[key]; edit == nil || edit.newDefinition == nil {
			it.skipped = skippedAsAbsent
		} else if p.Confined && key.env == "" {
			p.forbid(it, it.address)
		} else {
			deleting[key] = true
		}
	}
	users := p.users()
	keepWhatIsUsed(deleting, users)
	for _, it := range lists.Filter(deletions, (*item).ok) {
		if !deleting[scopeOf(p.Env, it.address)] {
			staying := lists.Filter(users[it.address], func(user scoped) bool { return !deleting[user] })
			it.report(p.stillReferenced(it.address, staying))
		}
	}
	return lists.Filter(deletions, (*item).ok)
}

// keepWhatIsUsed takes out of deleting each definition that has a user which stays. What is kept is then such a user
// itself.
func keepWhatIsUsed(deleting map[scoped]bool, users map[kinds.Address][]scoped) {
	uses := map[scoped][]scoped{}
	var kept []scoped
	for key := range deleting {
		for _, user := range users[key.Address] {
			if deleting[user] {
				uses[user] = append(uses[user], key)
			} else {
				kept = append(kept, key)
			}
		}
	}
	for ; len(kept) > 0; kept = kept[1:] {
		if deleting[kept[0]] {
			deleting[kept[0]] = false
			kept = append(kept, uses[kept[0]]...)
		}
	}
}

// hasFailedDeclaration reports whether a definition is in the draft although its declaration failed or was
// skipped.
func (p *planning) hasFailedDeclaration(edit *definitionEdit) bool {
	it := p.declared[edit.Address]
	return edit.newDefinition != nil && it != nil && !it.ok()
}

// users maps each schema item to the definitions, and the declared data, that refer to it.
func (p *planning) users() map[kinds.Address][]scoped {
	users := map[kinds.Address][]scoped{}
	use := func(target kinds.Address, user scoped) {
		if known := users[target]; len(known) == 0 || known[len(known)-1] != user {
			users[target] = append(known, user)
		}
	}
	for _, edit := range p.sortedDefinitions() {
		// Ignore the stored version of a failed declaration, which may have been meant to drop the reference.
		if edit.newDefinition != nil && !p.hasFailedDeclaration(edit) {
			for _, reference := range edit.newDefinition.References() {
				use(reference.Target, edit.scoped)
			}
		}
	}
	for _, it := range p.items {
		switch data := it.Item.(type) {
		case *kinds.Entity:
			use(kinds.Named(kinds.KindEntityType, data.Type), scoped{p.Env, it.address})
			for _, cell := range data.Cells {
				use(kinds.Named(kinds.KindCell, cell), scoped{p.Env, it.address})
			}
		case *kinds.Relationship:
			use(kinds.Named(kinds.KindRelationshipType, data.Type), scoped{p.Env, it.address})
		}
	}
	return users
}

func (p *planning) stillReferenced(address kinds.Address, users []scoped) kinds.Finding {
	named := make([]located, len(users))
	for i, user := range users {
		named[i] = p.locate(user.env, user.Address)
	}
	return kinds.Errorf(kinds.CodeStillReferenced, "Item is still in use",
		"%s cannot be deleted while it is used by %s. Remove or change what uses it, in the same request or before.",
		address, words.List(named, 5))
}

// deleteDefinition deletes a definition, with its data in every environment.
func (p *planning) deleteDefinition(edit *definitionEdit, reason editCause) {
	cascade := editCause{Cascade, reason.by}
	for _, env := range p.envs {
		switch edit.Kind {
		case kinds.KindEntityType:
			p.deleteEntities(env, p.storedEntities(env, edit.Name), cascade)
		case kinds.KindRelationshipType:
			deleteEdges(p.storedEdges(env, edit.Name), cascade)
		case kinds.KindCell:
			for _, member := range p.queryEntities(state.EntityQuery{Env: env, Cell: edit.Name}) {
				leaveCell(member, edit.Name, cascade)
			}
		}
	}
	edit.after = nil
	p.setDefinition(edit, nil)
	edit.editCause = reason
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
