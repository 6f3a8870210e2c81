package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// orphans are what a blueprint owns and no longer declares.
type orphans struct {
	definitions []*definitionEdit
	entities    []*entityEdit
	edges       []*edgeEdit
}

// remaining returns the addresses of the orphans that are not deleted.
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

// handleOrphans prunes the orphans if that is asked for and allowed, and warns about those that remain.
func (p *planning) handleOrphans() {
	wanted := p.Prune || p.Blueprint != nil && p.Blueprint.Prune
	cannot := func(detail string) { p.addFinding(kinds.Errorf(kinds.CodeCannotPrune, "Cannot prune", "%s", detail)) }
	if p.Blueprint == nil && wanted {
		cannot(`Pruning deletes what a named blueprint no longer declares, and this one has no name. ` +
			`Add a block such as blueprint "fleet" {} and apply it first.`)
	}
	// If an item has failed, it is not known what the blueprint meant to declare, so nothing counts as orphaned.
	if p.Blueprint == nil || p.standalone || p.anyItemFailed() || p.FilesNamed && !wanted {
		return
	}
	o := p.findOrphans()
	mustPrune := p.Prune || wanted && len(o.remaining()) > 0
	switch {
	case mustPrune && p.FilesNamed:
		cannot("Pruning needs whole directories: " +
			"if only some files are named, everything that the other files declare would be deleted. " +
			"Name the directory instead.")
		return
	case mustPrune && len(p.Targets) > 0:
		cannot("Pruning cannot be combined with targets. Apply the whole blueprint, without -target.")
		return
	case mustPrune:
		p.prune(o)
	}
	if left := o.remaining(); len(left) > 0 {
		remedy := "They stay until they are pruned, with -prune or prune = true."
		if wanted {
			remedy = "They stay, since they are protected, or still have data or users in some environment."
		}
		p.addFinding(kinds.Warningf(kinds.CodeOrphaned, "Items are no longer declared",
			"Blueprint %s once declared %s that it no longer does: %s. %s",
			words.Quote(p.Blueprint.Name), words.Count(len(left), "item"), words.List(left, 10), remedy).About(left...))
	}
}

func (p *planning) findOrphans() *orphans {
	owner := p.Blueprint.Name
	o := &orphans{}
	o.definitions = lists.Filter(p.sortedDefinitions(), func(e *definitionEdit) bool {
		return e.after != nil && e.after.Owner == owner && e.scoped == scopeOf(p.Env, e.Address) &&
			p.declared[e.Address] == nil &&
			(!p.Confined || e.env != "")
	})
	entityKeys, err := p.reader.OwnedEntities(p.Env, owner)
	p.recordError(err)
	p.loadEntities(p.Env, entityKeys)
	o.entities = lists.Filter(p.entities, func(e *entityEdit) bool {
		return e.declaredBy == nil && e.after != nil && e.after.Owner == owner && e.after.Env == p.Env &&
			p.declared[e.after.Address()] == nil
	})
	edgeKeys, err := p.reader.OwnedRelationships(p.Env, owner)
	p.recordError(err)
	p.loadEdges(p.Env, edgeKeys)
	o.edges = lists.Filter(p.edges, func(e *edgeEdit) bool {
		return e.declaredBy == nil && e.after != nil && e.after.Owner == owner && e.after.Env == p.Env &&
			p.declared[e.address()] == nil
	})
	return o
}

// pruneCause returns the cause for pruning an orphan, with an item that stands for the deletion. All passes
// share that item, so a pruning that failed stays failed.
func (p *planning) pruneCause(address kinds.Address) editCause {
	if p.prunings[address] == nil {
		p.prunings[address] = &item{address: address}
	}
	return editCause{Prune, p.prunings[address]}
}

func (p *planning) prune(o *orphans) {
	for _, edge := range o.edges {
		deleteEdges([]*edgeEdit{edge}, editCause{cause: Prune})
	}
	p.loadAllEdges(p.Env, o.entities)
	pruned := 0
	for _, entity := range o.entities {
		reason := p.pruneCause(entity.after.Address())
		edges := slices.Concat(entity.in, entity.out)
		i := slices.IndexFunc(edges, func(edge *edgeEdit) bool { return edge.declaredBy != nil })
		if i >= 0 && reason.by.ok() {
			reason.by.report(kinds.Errorf(kinds.CodeStillReferenced, "Item is still in use",
				"%s would be pruned, but %s is declared%s. Remove that too, or declare the entity again.",
				reason.by.address, edges[i].address(), declaredAt(edges[i].declaredBy)))
		}
		if reason.by.ok() {
			deleteEntity(entity, reason)
			pruned++
		}
	}
	p.pruneDefinitions(o.definitions)
	if pruned > p.Blueprint.PruneLimit && !p.Prune {
		p.addFinding(kinds.Errorf(kinds.CodePruneLimit, "Too much to prune",
			"This would prune %s, and the blueprint's prune_limit is %d. "+
				"Check that no file or list was emptied by mistake; if it is intended, add -prune.",
			words.Count(pruned, "entity"), p.Blueprint.PruneLimit))
	}
	if len(p.IgnoredFiles) > 0 {
		p.addFinding(kinds.Warningf(kinds.CodeIgnoredFiles, "Files were ignored while pruning",
			"These are not blueprint files, so nothing in them counts as declared: %s.",
			words.List(p.IgnoredFiles, 50)))
	}
}

// pruneDefinitions deletes orphaned definitions. It never cascades: a schema item that still has data or
// users stays.
func (p *planning) pruneDefinitions(candidates []*definitionEdit) {
	if len(candidates) == 0 {
		return
	}
	deleting := map[scoped]bool{}
	for _, edit := range candidates {
		deleting[edit.scoped] = p.pruneCause(edit.Address).by.ok() &&
			!slices.ContainsFunc(p.envs, func(env string) bool { return p.hasData(env, edit.Address) })
	}
	keepWhatIsUsed(deleting, p.users())
	for _, edit := range candidates {
		if deleting[edit.scoped] {
			edit.after = nil
			p.setDefinition(edit, nil)
			edit.editCause = p.pruneCause(edit.Address)
		}
	}
}

// hasData reports whether any stored data of a schema item will be left in an environment.
func (d *draft) hasData(env string, address kinds.Address) bool {
	stays := func(query state.EntityQuery) bool {
		for entity := range records(d, d.reader.Entities(query)) {
			edit := d.entityByID[entity.ID]
			if edit == nil || edit.after != nil && (query.Cell == "" || slices.Contains(edit.after.Cells, query.Cell)) {
				return true
			}
		}
		return false
	}
	switch address.Kind {
	case kinds.KindEntityType:
		return stays(state.EntityQuery{Env: env, Type: address.Name})
	case kinds.KindSecret:
		if d.hasSecretValue == nil {
			d.hasSecretValue = map[scoped]bool{}
			for _, value := range d.secretValues() {
				d.hasSecretValue[scoped{value.Env, kinds.Named(kinds.KindSecret, value.Name)}] = true
			}
		}
		return d.hasSecretValue[scoped{env, address}]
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
