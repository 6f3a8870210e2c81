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
func (r *planning) declareDefinitions() {
	r.orderCells(r.itemsOfKind(kinds.KindCell))
	items := lists.Filter(r.items, func(it *item) bool { return it.address.Kind != 0 && !it.address.Kind.IsData() })
	for _, it := range items {
		definition := it.Item.(kinds.Definition)
		if !it.ok() || !r.mayDefine(definition, it) || !r.resolve(it, definition.References()...) {
			continue
		}
		if source, ok := definition.(*kinds.DriftSource); ok {
			definition = r.withCredentials(source, it)
		}
		it.report(r.schemaErrors(definition)...)
		if it.report(r.forbiddenEdits(definition)...); it.ok() {
			r.define(definition, it)
		}
	}
	r.failCyclesWithStoredCells(r.itemsOfKind(kinds.KindCell))
	// What may point forward can only be looked at once all are in.
	for _, it := range lists.Filter(items, (*item).ok) {
		it.report(r.schemaWarnings(it.Item.(kinds.Definition))...)
	}
	if blueprint := r.Blueprint; blueprint != nil && (blueprint.DriftIntervalSeconds > 0 || r.definition(blueprint.Address()) != nil) {
		if r.mayDefine(blueprint, &item{}) {
			r.define(blueprint, nil)
		}
	}
}

// withCredentials gives a source as an export shows it the location that the catalog has.
func (r *planning) withCredentials(source *kinds.DriftSource, it *item) *kinds.DriftSource {
	if !strings.Contains(source.State, "://"+kinds.Redacted) {
		return source
	}
	if edit := r.definitions[scopeOf(r.Env, it.address)]; edit != nil {
		if stored, ok := edit.oldDefinition.(*kinds.DriftSource); ok && kinds.RedactedLocation(stored.State) == source.State {
			whole := *source
			whole.State = stored.State
			return &whole
		}
	}
	r.reportUnknown(it, kinds.Errorf(kinds.CodeUnknownReference, "State location is redacted",
		"An export left the credentials or query out of this location, and this environment does not have them. Write it out whole, or remove %s and set TF_HTTP_USERNAME and TF_HTTP_PASSWORD.",
		words.Quote(kinds.Redacted)).In("state"))
	return source
}

// mayDefine lets a confined request declare the schema only as it is.
func (r *planning) mayDefine(definition kinds.Definition, it *item) bool {
	key := scopeOf(r.Env, definition.Address())
	if stored := r.definitions[key]; !r.Confined || key.env != "" || stored != nil && stored.before.Spec.Equal(definition.Wire()) {
		return true
	}
	r.forbid(it, key.Address)
	return false
}

// forbid stops the whole request, even one that may be applied in part.
func (r *planning) forbid(it *item, address kinds.Address) {
	it.skipped = "The token may not change the schema."
	r.addFinding(kinds.Errorf(kinds.CodeForbidden, "Not permitted",
		"This would change %s, which all environments share, and the token is only for %s. Apply the schema with another token first.",
		address, words.Quote(r.Env)).At(it.at).About(address))
}

func (r *planning) define(definition kinds.Definition, it *item) {
	edit := r.editDefinition(scopeOf(r.Env, definition.Address()))
	if r.Confined && edit.env == "" { // it is unchanged, and even its owner stays
		return
	}
	record := state.Definition{Env: edit.env, Address: edit.Address, Spec: definition.Wire()}
	if edit.before != nil {
		record.Owner = edit.before.Owner
	}
	if it != nil {
		record.Owner = r.claimOwnership(it, record.Owner)
	}
	if edit.Kind == kinds.KindDriftSource {
		record.Range = it.at
	}
	edit.newDefinition, edit.editCause = definition, editCause{Declared, it}
	if was := edit.before; was == nil || !was.Spec.Equal(record.Spec) || was.Owner != record.Owner || was.Range != record.Range {
		edit.after = &record
	}
}

// resolve reports whether every schema item that the item refers to will exist.
// If not, the item has failed or is skipped.
func (r *planning) resolve(it *item, references ...kinds.Reference) bool {
	for _, reference := range references {
		if target := reference.Target; !r.skipIfBlocked(it, target) && r.definition(target) == nil {
			finding := r.unknownReference(target, func() []string { return r.knownNames(target.Kind) })
			finding.Path = reference.Path
			r.reportUnknown(it, finding)
		}
	}
	return it.ok()
}

// reportUnknown fails an item that refers to nothing. With no catalog to look in, that is only a doubt.
func (r *planning) reportUnknown(it *item, finding kinds.Finding) {
	if r.standalone {
		finding.Severity, it.skipped = kinds.Warning, "It refers to something that the blueprint does not declare."
	}
	it.report(finding)
}

func (r *planning) knownNames(kind kinds.Kind) []string {
	names := r.definitionNames(kind)
	for _, it := range r.itemsOfKind(kind) {
		names = append(names, it.address.Name)
	}
	return names
}

// unknownReference words a reference to nothing. Only the first few get a suggestion,
// since each one looks through every name.
func (r *planning) unknownReference(target kinds.Address, candidates func() []string) kinds.Finding {
	const maxSuggestions = 50
	hint := ""
	if r.suggestions++; r.suggestions <= maxSuggestions {
		hint = words.DidYouMean(target.Name, candidates())
	}
	what := target.Kind.Noun() + " " + words.Quote(target.Name)
	if target.Kind == kinds.KindEntity {
		what += " of type " + words.Quote(target.Type)
	}
	detail := "There is no " + what + " in the blueprint or in the catalog." + cmp.Or(hint, " Declare it, or correct the name.")
	if r.standalone {
		detail = "The blueprint declares no " + what + ", so the catalog must have it." + hint
	}
	return kinds.Errorf(kinds.CodeUnknownReference, "Unknown "+target.Kind.Noun(), "%s", detail)
}

// forbiddenEdits returns the edits that stored data rules out, with or without force.
func (r *planning) forbiddenEdits(definition kinds.Definition) kinds.Findings {
	var findings kinds.Findings
	forbid := func(field, users string, unused func(env string) bool) {
		if used := slices.DeleteFunc(slices.Clone(r.envs), unused); len(used) > 0 {
			findings = append(findings, kinds.Errorf(kinds.CodeImmutable, "Entity type cannot change",
				"%s has %s in environment %s, so the entity type that it refers to cannot change, even with -force. Remove them first, or declare a new %s.",
				definition.Address(), users, words.Quote(used[0]), definition.Address().Kind.Noun()).In(field))
		}
	}
	switch is := definition.(type) {
	case *kinds.RelationshipType:
		unused := func(env string) bool {
			return isEmpty(r.draft, r.reader.Relationships(state.RelationshipQuery{Env: env, Type: is.Name}))
		}
		if was := r.relationshipType(is.Name); was != nil && was.From != is.From {
			forbid("from", "relationships", unused)
		} else if was != nil && was.To != is.To {
			forbid("to", "relationships", unused)
		}
	case *kinds.Cell:
		if was := r.cell(is.Name); was != nil && was.EntityType != is.EntityType {
			forbid("entityType", "listed members", func(env string) bool {
				return isEmpty(r.draft, r.reader.Entities(state.EntityQuery{Env: env, Cell: is.Name}))
			})
		}
	}
	return findings
}
