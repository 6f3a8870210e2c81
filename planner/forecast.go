package planner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/query"
	"terrantula/state"
)

// Forecast is the catalog as it will be once some runs have succeeded. It judges further runs by the rules alone, at a
// cost that does not grow with the number of runs in it. Limits are the job of CapacityCheck.
type Forecast struct {
	overlay *state.Overlay
	schema  *draft
	lastID  int
}

// NewForecast returns the catalog as it is. The forecast is valid for as long as the reader is.
func NewForecast(reader state.Reader) (*Forecast, error) {
	f := &Forecast{overlay: state.NewOverlay(reader)}
	f.schema = newDraft(f.overlay)
	return f, f.schema.err
}

// edit returns a new draft with the entities, relationships and deletions of a run's success.
func (f *Forecast) edit(input Input) *planning {
	d := f.schema.withoutData()
	p := &planning{draft: d, Input: input, deletions: deletionsOf(input)}
	p.items, p.declared = itemsOf(input.Items)
	p.upsertEntities(p.itemsOfKind(kinds.KindEntity))
	p.upsertRelationships(p.itemsOfKind(kinds.KindRelationship))
	p.deleteData(p.deletions)
	return p
}

// BrokenRules returns an error for each rule that the success of a run would break.
func (f *Forecast) BrokenRules(success Input) (kinds.Findings, error) {
	p := f.edit(success)
	var findings kinds.Findings
	for _, found := range (rulesCheck{}).check(p) {
		findings = append(findings, found.finding)
	}
	return lists.Filter(findings, func(f kinds.Finding) bool { return f.Summary == RuleBroken }), p.err
}

// Add makes the success of runs part of the forecast.
func (f *Forecast) Add(success Input) error {
	p := f.edit(success)
	// The time is not used, but a record without one would pass for new the next time.
	batch := p.batch(Stamp{Now: time.Unix(1, 0), NewID: func() string {
		f.lastID++
		return "forecast-" + strconv.Itoa(f.lastID)
	}})
	return cmp.Or(p.err, f.overlay.Write(batch))
}

// Signature returns what the rules read of an entity. If the same change is made to two entities with one signature,
// the rules judge both alike, whatever is done to other entities of their type. It returns false if the rules can see
// those others, so that there is no such promise.
//
// movedType, unless it is "", is the relationship type whose edge the change replaces. The present target then matters
// only for whether a rule holds already.
func (f *Forecast) Signature(entity *state.Entity, movedType string) (signature string, ok bool, _ error) {
	d := f.schema.withoutData()
	view, subject := d.entityView(entity.Env), []*entityEdit{d.addStoredEntity(entity)}
	var text strings.Builder
	for _, t := range d.schema().entityTypes {
		rules, _ := d.compileRules(entity.Env, t)
		for _, rule := range rules {
			reads := *rule.condition.Reads
			if seesOthers(&reads, entity.Type) {
				return "", false, nil
			} else if t.Name != entity.Type {
				continue
			}
			rule.message = nil
			for _, failure := range view.failures(rule, subject) {
				text.WriteString(failure.message)
			}
			reads.Edges = lists.Filter(reads.Edges, func(edge *query.Edge) bool { return edge.Type.Name != movedType })
			text.WriteString(view.values(&reads, subject)[0].GoString())
		}
	}
	return text.String(), true, d.err
}

// seesOthers reports whether an expression counts edges, or follows any to an entity of a type.
func seesOthers(reads *query.Reads, entityType string) bool {
	return len(reads.MetricsOf(reads.Types[0])) > 0 || slices.ContainsFunc(reads.Edges, func(edge *query.Edge) bool {
		return edge.Types[0].Name == entityType || seesOthers(&edge.Reads, entityType)
	})
}
