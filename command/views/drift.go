package views

import (
	"fmt"
	"strings"

	"terrantula/command/backend"
	"terrantula/config"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/state"
)

// maxListed is how many entries of a long list the text output shows. The JSON output has all of them.
const maxListed = 100

// Scan writes the states that a scan read, and the drift that it found.
func (t *Text) Scan(report *drift.Report, commands Commands) {
	for _, source := range report.States {
		t.source(source, "")
	}
	if len(report.Events) > 0 {
		t.Linef("")
		t.eventTable(report.Events[:min(maxListed, len(report.Events))], false)
		t.andMore(len(report.Events))
	}
	listSome(t, "Missing (in the catalog, but no longer in their state):", report.Missing)
	listSome(t, "Unmanaged (in a state, but not in the catalog):", report.Unmanaged)
	t.Linef("\n%s", t.paint(bold, scanSummary(report)))
	if len(report.Events) > 0 {
		t.Linef("See one with %s", commands.Line("drift show", report.Events[0].ShortID()))
	}
}

func (t *Text) source(source drift.StateReport, indent string) {
	if source.Error != nil {
		t.Linef("%s%s: %s", indent, words.Visible(source.Tag), t.paint(red, "failed"))
		return
	}
	t.Linef("%s%s: compared %s", indent, words.Visible(source.Tag), words.Count(source.Observed, "entity"))
	if len(source.Withheld) > 0 {
		t.Linef("%s  withheld as sensitive: %s", indent, words.Visible(words.List(source.Withheld, maxListed)))
	}
}

// scanSummary returns a scan's summary line. It says "No drift" only if every state was read and something was
// compared.
func scanSummary(report *drift.Report) string {
	failed, compared := 0, 0
	for _, source := range report.States {
		compared += source.Observed
		if source.Error != nil {
			failed++
		}
	}
	var parts []string
	if report.HasDrift() {
		parts = append(parts, fmt.Sprintf("Drift: %d open (%d new), %d missing.",
			len(report.Events), report.Opened, len(report.Missing)))
	}
	switch {
	case failed > 0:
		parts = append(parts,
			fmt.Sprintf("Incomplete: %d of %s could not be read.", failed, words.Count(len(report.States), "state")))
	case len(parts) == 0 && compared == 0:
		parts = append(parts, "Nothing was compared.")
	case len(parts) == 0 && report.Refreshed > 0:
		parts = append(parts, fmt.Sprintf("No open drift; %d snoozed.", report.Refreshed))
	case len(parts) == 0:
		parts = append(parts, "No drift.")
	}
	if report.Closed > 0 {
		parts = append(parts, words.Count(report.Closed, "event")+" closed.")
	}
	return strings.Join(parts, " ")
}

func listSome[T any](t *Text, heading string, things []T) {
	if len(things) > 0 {
		t.Linef("\n%s", heading)
	}
	for _, thing := range things[:min(maxListed, len(things))] {
		t.Linef("  %s", words.Visible(fmt.Sprint(thing)))
	}
	t.andMore(len(things))
}

func (t *Text) andMore(total int) {
	if total > maxListed {
		t.Linef("  ... and %d more; -json lists all", total-maxListed)
	}
}

// Events writes a table of drift events.
func (t *Text) Events(page drift.Page, status state.EventStatus) {
	if len(page.Events) == 0 {
		t.Linef("No %s.", strings.TrimSpace(string(status)+" drift events"))
		return
	}
	t.eventTable(page.Events, status == "")
	if page.More {
		t.Linef("")
		t.MoreEvents(page)
	}
}

// MoreEvents says that a page is not the whole list.
func (t *Text) MoreEvents(page drift.Page) {
	t.Linef("There are more than these %d. Raise -limit (up to %d), or narrow with -kind, -entity or -since.",
		len(page.Events), drift.MaxLimit)
}

func (t *Text) eventTable(events []drift.Event, withStatus bool) {
	header := []string{"ID", "ENTITY", "FIELD", "CATALOG", "ACTUAL", "FIRST SEEN"}
	if withStatus {
		header = append(header, "STATUS")
	}
	rows := make([][]string, len(events))
	for i := range events {
		event := &events[i]
		field, catalog, actual := firstDifference(event)
		row := []string{
			event.ShortID(), event.EntityTypeName + " " + event.EntityName, field, catalog, actual,
			timestamp(event.FirstDetectedAt), string(event.Status),
		}
		rows[i] = row[:len(header)]
	}
	t.Table(header, rows)
}

// firstDifference formats an event's first differing leaf. In a table row, that is more useful than the start of a
// large value.
func firstDifference(event *drift.Event) (field, catalog, actual string) {
	const width = 32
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
	a, b := []rune(first.CatalogValue.String()), []rune(first.ActualValue.String())
	// Two long values with a common prefix are shown from just before their first difference.
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if skip := shared - width/3; max(len(a), len(b)) > width && skip > 1 {
		return field, words.Clip("…"+string(a[skip:]), width), words.Clip("…"+string(b[skip:]), width)
	}
	return field, words.Clip(string(a), width), words.Clip(string(b), width)
}

// Event writes one event as a diff from the catalog to the state, with the ways to resolve it.
func (t *Text) Event(event drift.Event, commands Commands) {
	status := string(event.Status)
	if event.SnoozedUntil != nil {
		status += " until " + timestamp(*event.SnoozedUntil)
	} else if event.ResolvedBy != nil {
		status += " by " + words.Visible(*event.ResolvedBy) + " at " + timestamp(event.UpdatedAt)
	}
	t.Linef("Event:     %s\nStatus:    %s", event.ID, status)
	t.Linef("Source:    %s\nResource:  %s", words.Visible(event.Source), words.Visible(event.ResourceAddress))
	t.Linef("Seen:      first %s, last %s\n", timestamp(event.FirstDetectedAt), timestamp(event.DetectedAt))
	differ{Text: t}.event(&event)
	if event.Status == state.Open {
		id := event.ShortID()
		t.Linef("To take the state's value into the catalog and the blueprint:\n  %s",
			commands.Line("drift accept", id, "-write"))
		t.Linef("To keep the catalog's value, and put the infrastructure back yourself:\n  %s",
			commands.Line("drift reapply", id))
		t.Linef("To decide later:\n  %s", commands.Line("drift snooze", id, "-for", "1d"))
	}
}

func (d differ) event(event *drift.Event) {
	d.write("  ", d.paint(bold, "# "+event.Entity().String()), " has drifted (catalog -> state)\n")
	catalog, actual := event.DiffValues()
	side := func(val value.Value) block {
		properties := value.Object().With(event.FieldPath, val)
		return block{attributes: value.Object(value.Member{Key: "properties", Value: properties})}
	}
	d.block(0, blockHeader(event.Entity()), side(catalog), side(actual), "")
	d.write("\n")
}

// Accepted writes what an accept did.
func (t *Text) Accepted(events []drift.Event) {
	writeResolved(t, events, func(event *drift.Event) {
		field, catalog, actual := firstDifference(event)
		t.Linef("Accepted %s: %s %s", event.ShortID(), event.Entity(), words.Visible(field+" = "+catalog+" -> "+actual))
	})
}

// Snoozed writes what a snooze did.
func (t *Text) Snoozed(events []drift.Event) {
	writeResolved(t, events, func(event *drift.Event) {
		t.Linef("Snoozed %s until %s: %s %s",
			event.ShortID(), timestamp(*event.SnoozedUntil), event.Entity(), words.Visible(event.FieldPath))
	})
}

// Reapplied writes what is left for the operator to do.
func (t *Text) Reapplied(results []backend.Reapplication, commands Commands) {
	writeResolved(t, results, func(result *backend.Reapplication) {
		event := &result.Event
		t.Linef("Marked %s as reapplied: %s keeps %s = %s.",
			event.ShortID(), event.Entity(), words.Visible(event.FieldPath), value.Brief(event.CatalogValue))
		t.Linef("  Nothing was run. Bring %s back to that value, or the next scan opens a new event.",
			words.Visible(event.ResourceAddress))
		if len(result.Actions) > 0 {
			t.Linef("  The Actions of its type can be run for this event:")
		}
		for _, action := range result.Actions {
			t.Linef("    %s",
				commands.Line("actions run", action, "-entity", event.EntityName, "-drift", event.ShortID()))
		}
	})
}

func writeResolved[T any](t *Text, results []T, show func(*T)) {
	if len(results) == 0 {
		t.Linef("No open drift events match.")
	}
	for i := range results[:min(maxListed, len(results))] {
		show(&results[i])
	}
	t.andMore(len(results))
}

// StaleBlueprintWarning warns that a blueprint still declares the values that accepting drift has replaced.
func (t *Text) StaleBlueprintWarning(declared []drift.AcceptedProperty, commands Commands) {
	fields := make([]string, len(declared))
	for i, field := range declared {
		fields[i] = words.Quote(field.Property) + " of " + field.Entity.String()
	}
	warning := "A blueprint declares " + words.List(fields, 3) + ", so its next apply would undo this."
	t.Linef("\n%s", t.wrap(warning+" To update the blueprint:"))
	t.Linef("  %s", commands.Line("drift writeback"))
}

// WrittenBack lists the edits that were made to a blueprint.
func (t *Text) WrittenBack(edits []config.Edit) {
	for _, edit := range edits {
		t.Linef("Wrote %s: %s %s = %s",
			words.Visible(edit.Range.String()), edit.Entity, words.Visible(edit.Property), value.Brief(edit.Value))
	}
}

// Tracked writes a table of entities with the states that hold them.
func (t *Text) Tracked(tracked []drift.Tracked) {
	header := []string{"ENTITY", "STATUS", "SOURCE", "LAST SEEN"}
	writeTable(t, tracked, "No scan or import has seen an entity yet.", header, func(one drift.Tracked) []string {
		return []string{one.Address.Type + " " + one.Address.Name, one.Status, one.Source, timestamp(one.LastSeenAt)}
	})
}

// AfterImport says what to do next.
func (t *Text) AfterImport(foundAny bool, commands Commands, stateArgs []string) {
	if !foundAny {
		return
	}
	t.Linef("\nTo look at the catalog:\n  %s", commands.Line("entities list"))
	t.Linef("To keep it as code:\n  %s > fleet.hcl", commands.Line("export"))
	t.Linef("After Terraform has run again, to see what has changed:\n  %s", commands.Line("drift scan", stateArgs...))
}
