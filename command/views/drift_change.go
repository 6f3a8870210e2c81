package views

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/state"
)

// briefWidth is the room for one side of an event in a table or on one line.
const briefWidth = 32

// describeEvent returns an event's change on one line, such as `version = "1.30" -> "1.31"` or `runs_on: eu1 -> eu2`.
func describeEvent(event *drift.Event) string {
	field, catalog, actual := firstDifference(event)
	return fieldPrefix(event, field) + catalog + " -> " + actual
}

// describeCatalogValue is describeEvent for the catalog's side alone.
func describeCatalogValue(event *drift.Event) string {
	if name := event.RelationshipType(); name != "" {
		return fieldPrefix(event, name) + formatTargets(event.CatalogValue.Texts(), 5)
	}
	return fieldPrefix(event, event.FieldPath) + value.Brief(event.CatalogValue)
}

func fieldPrefix(event *drift.Event, field string) string {
	if event.RelationshipType() != "" {
		return field + ": "
	}
	return field + " = "
}

// firstDifference formats an event's first differing leaf. In a table row, that is more useful than the start of a
// large value.
func firstDifference(event *drift.Event) (field, catalog, actual string) {
	if name := event.RelationshipType(); name != "" {
		catalog, actual = briefTargets(event)
		return name, catalog, actual
	}
	first := state.Difference{
		Pointer: "/" + event.FieldPath, CatalogValue: event.CatalogValue, ActualValue: event.ActualValue,
	}
	if len(event.Differences) > 0 {
		first = event.Differences[0]
	}
	field = strings.Join(value.PointerSteps(first.Pointer), ".")
	if more := len(event.Differences) - 1; more > 0 {
		field += fmt.Sprintf(" (+%d)", more)
	}
	catalog, actual = clipPair(first.CatalogValue.String(), first.ActualValue.String())
	return field, catalog, actual
}

// clipPair shortens two texts. Long ones with a common prefix are shown from just before their first difference.
func clipPair(first, second string) (_, _ string) {
	a, b := []rune(first), []rune(second)
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if skip := shared - briefWidth/3; max(len(a), len(b)) > briefWidth && skip > 1 {
		first, second = "…"+string(a[skip:]), "…"+string(b[skip:])
	}
	return words.Clip(first, briefWidth), words.Clip(second, briefWidth)
}

// briefTargets formats both sides of a relationship event. If they are long, the targets on both are only counted.
func briefTargets(event *drift.Event) (catalog, actual string) {
	catalog, actual, fit := wholeTargets(event)
	if fit {
		return catalog, actual
	}
	lost, gained, kept := changedTargets(event)
	catalog, actual = clipPair(formatTargets(lost, 1), formatTargets(gained, 1))
	if kept > 0 {
		actual += fmt.Sprintf(" (%d unchanged)", kept)
	}
	return catalog, actual
}

func wholeTargets(event *drift.Event) (catalog, actual string, fit bool) {
	catalog = formatTargets(event.CatalogValue.Texts(), briefWidth)
	actual = formatTargets(event.ActualValue.Texts(), briefWidth)
	return catalog, actual, max(utf8.RuneCountInString(catalog), utf8.RuneCountInString(actual)) <= briefWidth
}

func changedTargets(event *drift.Event) (lost, gained []string, kept int) {
	without := func(names, sorted []string) []string {
		return lists.Filter(names, func(name string) bool {
			_, found := slices.BinarySearch(sorted, name)
			return !found
		})
	}
	catalog, actual := event.CatalogValue.Texts(), event.ActualValue.Texts()
	lost = without(catalog, actual)
	return lost, without(actual, catalog), len(catalog) - len(lost)
}

// formatTargets lists names. Those that could be mistaken for several, or for "(none)", are quoted.
func formatTargets(names []string, limit int) string {
	if len(names) == 0 {
		return "(none)"
	}
	formatted := make([]string, len(names))
	for i, name := range names {
		formatted[i] = formatKey(name)
	}
	return words.List(formatted, limit)
}

// events diffs an entity from the catalog to the state.
func (d differ) events(group eventGroup) {
	entity, what := group[0].Entity(), " has drifted"
	if group[0].Replaced {
		what += ": " + words.Visible(group[0].ResourceAddress) + " was replaced"
	}
	d.write("  ", d.paint(bold, "# "+entity.String()), what, " (catalog -> state)\n")
	d.line(0, changed, blockHeader(entity), " {")
	catalog, actual := value.Object(), value.Object()
	for _, event := range group {
		if event.RelationshipType() == "" {
			was, now := event.DiffValues()
			catalog, actual = catalog.With(event.FieldPath, was), actual.With(event.FieldPath, now)
		}
	}
	if catalog.Len()+actual.Len() > 0 {
		d.line(1, changed, "properties = {")
		d.members(2, catalog, actual, "")
		d.line(1, unchanged, "}")
	}
	for _, event := range group {
		if event.RelationshipType() != "" {
			d.eventField(1, event)
		}
	}
	d.line(0, unchanged, "}")
	d.write("\n")
}

// eventField diffs an event's property or edges, from the catalog to the state.
func (d differ) eventField(depth int, event *drift.Event) {
	name := words.Visible(event.RelationshipType())
	if name == "" {
		catalog, actual := event.DiffValues()
		empty := value.Object()
		d.members(depth, empty.With(event.FieldPath, catalog), empty.With(event.FieldPath, actual), "")
		return
	}
	if catalog, actual, fit := wholeTargets(event); fit {
		d.replacement(depth, name+": ", catalog, actual, "")
		return
	}
	lost, gained, kept := changedTargets(event)
	d.line(depth, changed, name, ":")
	for _, target := range lost {
		d.line(depth+1, removed, formatKey(target))
	}
	for _, target := range gained {
		d.line(depth+1, added, formatKey(target))
	}
	d.hidden(depth+1, kept, "target")
}
