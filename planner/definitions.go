package planner

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// declareDefinitions puts the request's schema items and settings into the draft.
func (p *planning) declareDefinitions() {
	p.orderCells(p.itemsOfKind(kinds.KindCell))
	items := lists.Filter(p.items, func(it *item) bool { return it.address.Kind != 0 && !it.address.Kind.IsData() })
	for _, it := range items {
		definition := it.Item.(kinds.Definition)
		if !it.ok() || !p.mayDefine(definition, it) || !p.resolve(it, definition.References()...) {
			continue
		}
		if source, ok := definition.(*kinds.DriftSource); ok {
			source = p.withHiddenTexts(p.withCredentials(source, it), it)
			p.checkMayNotify(source, it)
			definition = source
		}
		it.report(p.schemaErrors(definition)...)
		it.report(p.forbiddenEdits(definition)...)
		if it.ok() {
			p.define(definition, it)
		}
	}
	p.failCyclesWithStoredCells(p.itemsOfKind(kinds.KindCell))
	// These warnings look at definitions that may come later in the order, so they wait until all are in the draft.
	for _, it := range lists.Filter(items, (*item).ok) {
		it.report(p.schemaWarnings(it.Item.(kinds.Definition))...)
	}
	p.declareSettings()
}

// withCredentials handles a drift source with locations that an export has redacted. If each matches a stored
// location, it returns the source with the stored ones. Otherwise it reports the item.
func (p *planning) withCredentials(source *kinds.DriftSource, it *item) *kinds.DriftSource {
	if !strings.Contains(source.State.String(), "://"+kinds.Redacted) {
		return source
	}
	var stored []string
	if was := p.storedSource(it); was != nil {
		stored = was.Locations()
	}
	whole, isWhole := *source, true
	used := map[string]int{} // locations that differ only in their query look the same, and are taken in order
	whole.State = kinds.MapLocations(source.State, func(location string) string {
		if !strings.Contains(location, "://"+kinds.Redacted) {
			return location
		}
		candidates := redactedAs(location, stored)
		if len(candidates) != len(redactedAs(location, source.Locations())) || len(candidates) == 0 {
			isWhole = false
			return location
		}
		used[location]++
		return candidates[used[location]-1]
	})
	if isWhole {
		return &whole
	}
	p.reportUnknown(it, kinds.Errorf(kinds.CodeUnknownReference, "State location is redacted",
		"An export left the credentials or query out of this location, and this environment does not have them. "+
			"Give the full location in state, or remove %s and set TF_HTTP_USERNAME and TF_HTTP_PASSWORD.",
		words.Quote(kinds.Redacted)).In("state"))
	return source
}

// mayDefine reports whether the request may declare a definition. A confined request may declare a schema
// item only exactly as it is stored.
func (p *planning) mayDefine(definition kinds.Definition, it *item) bool {
	key := scopeOf(p.Env, definition.Address())
	stored := p.definitions[key]
	if !p.Confined || key.env != "" || stored != nil && stored.before.Spec.Equal(definition.Wire()) {
		return true
	}
	p.forbid(it, key.Address)
	return false
}

// forbid refuses a confined request's change of the schema. That fails the whole request, even a partial one.
func (p *planning) forbid(it *item, address kinds.Address) {
	it.skipped = "The token may not change the schema."
	p.addFinding(kinds.Errorf(kinds.CodeForbidden, "Not permitted",
		"This would change %s, which all environments share, and the token is only for %s. "+
			"Apply the schema with another token first.",
		address, words.Quote(p.Env)).At(it.at).About(address))
}

func (p *planning) define(definition kinds.Definition, it *item) {
	edit := p.editDefinition(scopeOf(p.Env, definition.Address()))
	if p.Confined && edit.env == "" { // mayDefine found it unchanged, and its owner may not change either
		return
	}
	record := state.Definition{Env: edit.env, Address: edit.Address, Spec: definition.Wire()}
	if edit.before != nil {
		record.Owner = edit.before.Owner
	}
	if it != nil {
		record.Owner = p.claimOwnership(it, record.Owner)
	}
	if edit.Kind == kinds.KindDriftSource {
		record.Range = it.at
	}
	p.setDefinition(edit, definition)
	edit.editCause = editCause{Declared, it}
	was := edit.before
	if was == nil || !was.Spec.Equal(record.Spec) || was.Owner != record.Owner || was.Range != record.Range {
		edit.after = &record
	}
}

// resolve reports whether every schema item that the item refers to will exist.
// If not, the item has failed or is skipped.
func (p *planning) resolve(it *item, references ...kinds.Reference) bool {
	for _, reference := range references {
		if target := reference.Target; !p.skipIfBlocked(it, target) && p.definition(target) == nil {
			finding := p.unknownReference(target, func() []string { return p.knownNames(target.Kind) })
			finding.Path = reference.Path
			p.reportUnknown(it, finding)
		}
	}
	return it.ok()
}

// reportUnknown fails an item that refers to something that does not exist. Validate has no catalog, so there
// it is a warning and the item is skipped.
func (p *planning) reportUnknown(it *item, finding kinds.Finding) {
	if p.standalone {
		finding.Severity = kinds.Warning
		it.skipped = "It refers to something that the blueprint does not declare."
	}
	it.report(finding)
}

func (p *planning) knownNames(kind kinds.Kind) []string {
	names := p.definitionNames(kind)
	for _, it := range p.itemsOfKind(kind) {
		names = append(names, it.address.Name)
	}
	return names
}

// unknownReference returns the finding for a reference to something that does not exist. Only the first few
// get a suggestion, because each suggestion searches every name.
func (p *planning) unknownReference(target kinds.Address, candidates func() []string) kinds.Finding {
	const maxSuggestions = 50
	hint := ""
	p.suggestions++
	if p.suggestions <= maxSuggestions {
		hint = words.DidYouMean(target.Name, candidates())
	}
	what := target.Kind.Noun() + " " + words.Quote(target.Name)
	if target.Kind == kinds.KindEntity {
		what += " of type " + words.Quote(target.Type)
	}
	detail := "There is no " + what + " in the blueprint or in the catalog." +
		cmp.Or(hint, " Declare it, or correct the name.")
	if p.standalone {
		detail = "The blueprint declares no " + what + ", so the catalog must have it." + hint
	}
	return kinds.Errorf(kinds.CodeUnknownReference, "Unknown "+target.Kind.Noun(), "%s", detail)
}

// forbiddenEdits returns the edits that stored data rules out, with or without force.
func (p *planning) forbiddenEdits(definition kinds.Definition) kinds.Findings {
	var findings kinds.Findings
	forbid := func(field, users string, unused func(env string) bool) {
		if used := slices.DeleteFunc(slices.Clone(p.envs), unused); len(used) > 0 {
			findings = append(findings, kinds.Errorf(kinds.CodeImmutable, "Entity type cannot change",
				"%s has %s in environment %s, so the entity type that it refers to cannot change, even with -force. "+
					"Remove them first, or declare a new %s. If the entity type is only renamed, add a moved block.",
				definition.Address(), users, words.Quote(used[0]), definition.Address().Kind.Noun()).In(field))
		}
	}
	switch is := definition.(type) {
	case *kinds.RelationshipType:
		unused := func(env string) bool {
			return isEmpty(p.draft, p.reader.Relationships(state.RelationshipQuery{Env: env, Type: is.Name}))
		}
		if was := p.relationshipType(is.Name); was != nil && was.From != is.From {
			forbid("from", "relationships", unused)
		} else if was != nil && was.To != is.To {
			forbid("to", "relationships", unused)
		}
	case *kinds.Cell:
		if was := p.cell(is.Name); was != nil && was.EntityType != is.EntityType {
			forbid("entityType", "listed members", func(env string) bool {
				return isEmpty(p.draft, p.reader.Entities(state.EntityQuery{Env: env, Cell: is.Name}))
			})
		}
	}
	return findings
}
