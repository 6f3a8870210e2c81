package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// claimOwnership returns who owns a declared item afterwards. A request with no blueprint name leaves that alone.
func (r *planning) claimOwnership(it *item, owner string) string {
	if r.Blueprint == nil {
		return owner
	}
	if owner != "" && owner != r.Blueprint.Name {
		r.takeovers[owner] = append(r.takeovers[owner], it.address)
	}
	return r.Blueprint.Name
}

func (r *planning) warnOfTakeovers() {
	for _, owner := range slices.Sorted(maps.Keys(r.takeovers)) {
		taken := r.takeovers[owner]
		r.addFinding(kinds.Warningf(kinds.CodeTakesOver, "Items change blueprint",
			"Blueprint %s takes over %s from blueprint %s: %s. If both declare them, each apply takes them back; declare each item in one only.",
			words.Quote(r.Blueprint.Name), words.Count(len(taken), "item"), words.Quote(owner), words.List(taken, 5)).About(taken...))
	}
}

// orphans are what a blueprint owns and no longer declares.
type orphans struct {
	definitions []*definitionEdit
	entities    []*entityEdit
	edges       []*edgeEdit
}

// remaining returns the addresses of those that are still there.
func (o *orphans) remaining() []kinds.Address {
	var addresses []kinds.Address
	for _, edit := range o.definitions {
		if edit.after != nil {
			addresses = append(addresses, edit.Address)
		}
	}
	for _, edit := range o.entities {
		if edit.after != nil {
			addresses = append(addresses, edit.after.Address())
		}
	}
	for _, edit := range o.edges {
		if edit.after != nil {
			addresses = append(addresses, edit.address())
		}
	}
	slices.SortFunc(addresses, kinds.Address.Compare)
	return addresses
}

func (r *planning) handleOrphans() {
	wanted := r.Prune || r.Blueprint != nil && r.Blueprint.Prune
	cannot := func(detail string) { r.addFinding(kinds.Errorf(kinds.CodeCannotPrune, "Cannot prune", "%s", detail)) }
	if r.Blueprint == nil && wanted {
		cannot(`Pruning deletes what a named blueprint no longer declares, and this one has no name. Add a block such as blueprint "fleet" {} and apply it first.`)
	}
	// With a failed item, nobody knows what the blueprint meant to declare.
	if r.Blueprint == nil || r.standalone || r.anyItemFailed() || r.FilesNamed && !wanted {
		return
	}
	o := r.findOrphans()
	switch mustPrune := r.Prune || wanted && len(o.remaining()) > 0; {
	case mustPrune && r.FilesNamed:
		cannot("Pruning needs whole directories: with single files named, all that their neighbours declare would be deleted. Name the directory instead.")
		return
	case mustPrune && len(r.Targets) > 0:
		cannot("Pruning cannot be combined with targets. Apply the whole blueprint.")
		return
	case mustPrune:
		r.prune(o)
	}
	if left := o.remaining(); len(left) > 0 {
		remedy := "They stay until they are pruned, with -prune or prune = true."
		if wanted {
			remedy = "They stay, since they are protected, or still have data or users in some environment."
		}
		r.addFinding(kinds.Warningf(kinds.CodeOrphaned, "Items are no longer declared", "Blueprint %s once declared %s that it no longer does: %s. %s",
			words.Quote(r.Blueprint.Name), words.Count(len(left), "item"), words.List(left, 10), remedy).About(left...))
	}
}

func (r *planning) findOrphans() *orphans {
	owner, o := r.Blueprint.Name, &orphans{}
	o.definitions = lists.Filter(r.sortedDefinitions(), func(e *definitionEdit) bool {
		return e.after != nil && e.after.Owner == owner && e.scoped == scopeOf(r.Env, e.Address) && r.declared[e.Address] == nil &&
			(!r.Confined || e.env != "")
	})
	entityKeys, err := r.reader.OwnedEntities(r.Env, owner)
	r.recordError(err)
	r.loadEntities(r.Env, entityKeys)
	o.entities = lists.Filter(r.entities, func(e *entityEdit) bool {
		return e.declaredBy == nil && e.after != nil && e.after.Owner == owner && e.after.Env == r.Env && r.declared[e.after.Address()] == nil
	})
	edgeKeys, err := r.reader.OwnedRelationships(r.Env, owner)
	r.recordError(err)
	r.loadEdges(r.Env, edgeKeys)
	o.edges = lists.Filter(r.edges, func(e *edgeEdit) bool {
		return e.declaredBy == nil && e.after != nil && e.after.Owner == owner && e.after.Env == r.Env && r.declared[e.address()] == nil
	})
	return o
}

// pruneCause returns the stand-in deletion of an orphan. It outlasts the pass, so one that failed stays failed.
func (r *planning) pruneCause(address kinds.Address) editCause {
	if r.prunings[address] == nil {
		r.prunings[address] = &item{address: address}
	}
	return editCause{Prune, r.prunings[address]}
}

func (r *planning) prune(o *orphans) {
	for _, edge := range o.edges {
		deleteEdges([]*edgeEdit{edge}, editCause{cause: Prune})
	}
	r.loadAllEdges(r.Env, o.entities)
	pruned := 0
	for _, entity := range o.entities {
		reason := r.pruneCause(entity.after.Address())
		edges := slices.Concat(entity.in, entity.out)
		if i := slices.IndexFunc(edges, func(edge *edgeEdit) bool { return edge.declaredBy != nil }); i >= 0 && reason.by.ok() {
			reason.by.report(kinds.Errorf(kinds.CodeStillReferenced, "Item is still in use",
				"%s would be pruned, but %s is declared%s. Remove that too, or declare the entity again.", reason.by.address, edges[i].address(), declaredAt(edges[i].declaredBy)))
		}
		if reason.by.ok() {
			deleteEntity(entity, reason)
			pruned++
		}
	}
	r.pruneDefinitions(o.definitions)
	if pruned > r.Blueprint.PruneLimit && !r.Prune {
		r.addFinding(kinds.Errorf(kinds.CodePruneLimit, "Too much to prune",
			"This would prune %s, and the blueprint's prune_limit is %d. Check that no file or list was emptied by mistake; if it is meant, add -prune.",
			words.Count(pruned, "entity"), r.Blueprint.PruneLimit))
	}
	if len(r.IgnoredFiles) > 0 {
		r.addFinding(kinds.Warningf(kinds.CodeIgnoredFiles, "Files were passed over while pruning",
			"These hold nothing of a blueprint, so nothing in them counts as declared: %s.", words.List(r.IgnoredFiles, 50)))
	}
}

// pruneDefinitions cascades to nothing: a schema item that has data or users stays.
func (r *planning) pruneDefinitions(candidates []*definitionEdit) {
	if len(candidates) == 0 {
		return
	}
	deleting := map[scoped]bool{}
	for _, edit := range candidates {
		deleting[edit.scoped] = r.pruneCause(edit.Address).by.ok() && !slices.ContainsFunc(r.envs, func(env string) bool { return r.hasData(env, edit.Address) })
	}
	usersOf := r.users()
	for kept := true; kept; {
		kept = false
		for _, edit := range candidates {
			if deleting[edit.scoped] && slices.ContainsFunc(usersOf[edit.Address], func(user scoped) bool { return !deleting[user] }) {
				deleting[edit.scoped], kept = false, true
			}
		}
	}
	for _, edit := range candidates {
		if deleting[edit.scoped] {
			edit.after, edit.newDefinition, edit.editCause = nil, nil, r.pruneCause(edit.Address)
		}
	}
}

// hasData reports whether any stored data of a schema item will be left in an environment.
func (d *draft) hasData(env string, address kinds.Address) bool {
	stays := func(query state.EntityQuery) bool {
		for entity := range records(d, d.reader.Entities(query)) {
			if edit := d.entityByID[entity.ID]; edit == nil || edit.after != nil && (query.Cell == "" || slices.Contains(edit.after.Cells, query.Cell)) {
				return true
			}
		}
		return false
	}
	switch address.Kind {
	case kinds.KindEntityType:
		return stays(state.EntityQuery{Env: env, Type: address.Name})
	case kinds.KindSecret:
		return slices.ContainsFunc(d.secretValues(), func(value *state.SecretValue) bool { return value.Env == env && value.Name == address.Name })
	case kinds.KindCell:
		return stays(state.EntityQuery{Env: env, Cell: address.Name})
	case kinds.KindRelationshipType:
		for edge := range records(d, d.reader.Relationships(state.RelationshipQuery{Env: env, Type: address.Name})) {
			if edit := d.edgeByKey[edge.Key()]; edit == nil || edit.after != nil {
				return true
			}
		}
	}
	return false
}
