package drift

import (
	"slices"
	"strings"

	"terrantula/config/value"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// compareFields lists the fields of a stored entity that the plan changes, by the rules of a scan.
func (p *previewer) compareFields(entity *plannedEntity) {
	unknown := p.unknownFields(entity.after)
	for _, f := range fieldsOf(entity.after.matches) {
		if slices.Contains(unknown, f) {
			continue
		}
		after := p.after.compareField(entity.after, f, toFindDrift)
		p.Findings = append(p.Findings, after.warnings...)
		if after.from == nil {
			continue
		}
		before := p.compareBefore(entity, f)
		effect := effectOf(f, &before, &after)
		if effect == "" {
			continue
		}
		// Limits and rules are judged with the work of runs, too.
		if effect != Resolves {
			rules := after.from.comparer(f, after.valueType)
			p.patch.set(entity, f, rules.accepted(after.actual, after.catalog))
		}
		run := p.runs[entity.after.stored.ID]
		if p.before.isRunsWork(run, entity.before, entity.events, f, &before) {
			before.differences = nil
		}
		if p.after.isRunsWork(run, entity.after, entity.events, f, &after) {
			after.differences = nil
		}
		effect = effectOf(f, &before, &after)
		if effect == "" {
			run.changing = append(run.changing, f.path())
		} else {
			p.addChange(entity, f, &before, after.actual, effect)
		}
	}
	for _, f := range unknown {
		p.patch.leaveUnknown(entity.key, f)
		wasWithheld := slices.ContainsFunc(entity.before.matches, func(one match) bool {
			return slices.Contains(one.Withheld, f.path())
		})
		if !wasWithheld {
			before := p.compareBefore(entity, f)
			p.addChange(entity, f, &before, value.Value{}, Unknown)
		}
	}
}

// unknownFields returns the fields that are known only after apply, apart from those that a scan would not compare.
func (p *previewer) unknownFields(entity *trackedEntity) (fields []field) {
	for i := range entity.observed {
		one := &entity.matches[i]
		for _, path := range one.Unknown {
			f := p.fieldAt(path)
			isCompared := entity.stored == nil ||
				entity.isCompared(one, f) && !one.comparer(f, value.Type{}).ignore.all()
			if isCompared && !slices.Contains(fields, f) {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

// compareBefore compares a field as it is before the plan.
//
// A plan has read its data sources anew, and does not say what they gave before. The last scan does.
func (p *previewer) compareBefore(entity *plannedEntity, f field) comparison {
	c := p.before.compareField(entity.before, f, toFindDrift)
	if c.from == nil || !isDataSource(*c.from) || entity.lastSeen == nil {
		return c
	}
	c.actual = c.catalog
	for _, event := range entity.events {
		if event.IsLive() && fieldOf(event) == f {
			c.actual = event.ActualValue
		}
	}
	c.differences, _ = c.from.comparer(f, c.valueType).differences(c.catalog, c.actual) // the other side reports it
	return c
}

// effectOf returns "" if the plan does not change a field's drift.
func effectOf(f field, before, after *comparison) Effect {
	switch differsNow, wouldDiffer := before.differences != nil, after.differences != nil; {
	case !differsNow && wouldDiffer:
		return Opens
	case differsNow && !wouldDiffer:
		return Resolves
	case differsNow:
		rules := after.from.comparer(f, after.valueType)
		rules.ignore = append(rules.ignore, before.from.comparer(f, after.valueType).ignore...)
		if rules.differs(before.actual, after.actual) {
			return Changes
		}
	}
	return ""
}

// addChange lists a change, without the parts that are sensitive on either side.
func (p *previewer) addChange(entity *plannedEntity, f field, before *comparison, after value.Value, effect Effect) {
	t, subject := before.valueType, state.PropertySubject
	var withheld ignoreRules
	if f.isRelationship {
		subject = state.RelationshipSubject
	} else {
		for _, one := range slices.Concat(entity.before.matches, entity.after.matches) {
			withheld = append(withheld, parseExcluded(f.name, t, one.WithheldParts)...)
		}
	}
	p.Changes = append(p.Changes, PlannedChange{
		Address: entity.key.Address(), Subject: subject, FieldPath: f.path(), Effect: effect,
		CatalogValue: withheld.remove(t, entity.after.catalogValue(f)),
		Before:       withheld.remove(t, convertObserved(t, before.actual)),
		After:        withheld.remove(t, convertObserved(t, after)),
	})
}

// fieldAt returns the field with a path.
func (p *previewer) fieldAt(path string) field {
	name, hasPrefix := strings.CutPrefix(path, mapping.RelationshipPath(""))
	if hasPrefix && p.after.view.RelationshipType(name) != nil {
		return field{name, true}
	}
	return field{name: path}
}
