package views

import (
	"terrantula/command/backend"
	"terrantula/config"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/state"
)

// maxListed is how many entries of a long list the text output shows. The JSON output has all of them.
const maxListed = 100

func (t *Text) andMore(total, shown int) {
	if total > shown {
		t.Linef("  ... and %d more; -json lists all", total-shown)
	}
}

// Events writes a table of drift events.
func (t *Text) Events(page drift.Page, status state.EventStatus) {
	switch {
	case len(page.Events) > 0:
		t.eventTable(eachOnItsOwn(groupEvents(page.Events)), status != state.Open, (*drift.Event).ShortID)
	case status == "":
		t.Linef("There are no drift events.")
	default:
		t.Linef("No %s drift events.", status)
	}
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

func (t *Text) eventTable(groups []eventGroup, withStatus bool, idOf func(*drift.Event) string) {
	header := []string{"ID", "ENTITY", "FIELD", "CATALOG", "ACTUAL", "FIRST SEEN"}
	if withStatus {
		header = append(header, "STATUS")
	}
	rows := make([][]string, len(groups))
	for i, group := range groups {
		event := group[0]
		field, catalog, actual := group.firstDifference()
		row := []string{
			idOf(event), event.EntityTypeName + " " + event.EntityName, field, catalog, actual,
			timestamp(event.FirstDetectedAt), describeStatus(event),
		}
		rows[i] = row[:len(header)]
	}
	t.Table(header, rows)
}

// describeStatus says where an event stands, and who put it there.
func describeStatus(event *drift.Event) string {
	status, actor := string(event.Status), event.ResolvedBy
	if event.IsClosedByScan() {
		return drift.ClosedByScan
	}
	if event.SnoozedUntil != nil {
		status, actor = status+" until "+timestamp(*event.SnoozedUntil), event.SnoozedBy
	}
	if actor != nil {
		status += " by " + words.Visible(*actor)
	}
	return status
}

// Event writes one event as a diff from the catalog to the state, with the ways to resolve it.
func (t *Text) Event(event drift.Event, commands Commands) {
	status := describeStatus(&event)
	if event.ResolvedBy != nil {
		status += " (" + timestamp(event.UpdatedAt) + ")"
	}
	t.Linef("Event:     %s\nStatus:    %s", event.ID, status)
	t.Linef("Source:    %s\nResource:  %s", words.Visible(event.Source), words.Visible(event.ResourceAddress))
	t.Linef("Seen:      first %s, last %s\n", timestamp(event.FirstDetectedAt), timestamp(event.DetectedAt))
	differ{Text: t}.events(eventGroup{&event})
	switch id := event.ShortID(); event.Status {
	case state.Snoozed:
		t.Linef("To end the snooze:\n  %s", commands.Line("drift wake", id))
	case state.Open:
		t.Linef("To take the state's value into the catalog and the blueprint:\n  %s",
			commands.Line("drift accept", id, "-write"))
		t.Linef("To keep the catalog's value, and put the infrastructure back yourself:\n  %s",
			commands.Line("drift reapply", id))
		t.Linef("To decide later:\n  %s", commands.Line("drift snooze", id, "-for", "1d"))
	}
}

// Accepted writes what an accept did.
func (t *Text) Accepted(events []drift.Event) {
	writeResolved(t, events, noOpenEvents, func(event *drift.Event) {
		t.Linef("Accepted %s: %s %s", event.ShortID(), event.Entity(), words.Visible(describeEvent(event)))
	})
}

// Snoozed writes what a snooze did.
func (t *Text) Snoozed(events []drift.Event) {
	writeResolved(t, events, noOpenEvents, func(event *drift.Event) {
		t.Linef("Snoozed %s until %s: %s %s",
			event.ShortID(), timestamp(*event.SnoozedUntil), event.Entity(), words.Visible(describeEvent(event)))
	})
}

// Woken writes which events are open again.
func (t *Text) Woken(events []drift.Event) {
	writeResolved(t, events, "No snoozed drift events match.", func(event *drift.Event) {
		t.Linef("Reopened %s: %s %s", event.ShortID(), event.Entity(), words.Visible(describeEvent(event)))
	})
}

// Reapplied writes what is left for the operator to do.
func (t *Text) Reapplied(results []backend.Reapplication, commands Commands) {
	writeResolved(t, results, noOpenEvents, func(result *backend.Reapplication) {
		event := &result.Event
		t.Linef("Marked %s as reapplied: %s keeps %s.",
			event.ShortID(), event.Entity(), words.Visible(describeCatalogValue(event)))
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

const noOpenEvents = "No open drift events match."

func writeResolved[T any](t *Text, results []T, none string, show func(*T)) {
	if len(results) == 0 {
		t.Linef("%s", none)
	}
	for i := range results[:min(maxListed, len(results))] {
		show(&results[i])
	}
	t.andMore(len(results), maxListed)
}

// StaleBlueprintWarning warns that a blueprint still declares the values that accepting drift has replaced.
func (t *Text) StaleBlueprintWarning(acceptance *drift.Acceptance, commands Commands) {
	var fields []string
	for _, field := range acceptance.Declared {
		fields = append(fields, words.Quote(field.Property)+" of "+field.Entity.String())
	}
	for _, edges := range acceptance.DeclaredRelationships {
		fields = append(fields, "the relationship "+words.Quote(edges.RelationshipType)+" of "+edges.Entity.String())
	}
	if len(fields) == 0 {
		return
	}
	warning := "A blueprint declares " + words.List(fields, 3) + ", so its next apply would undo this."
	t.Linef("\n%s", t.wrap(warning+" To update the blueprint:"))
	t.Linef("  %s", commands.Line("drift writeback"))
}

// WrittenBack lists the edits that were made to a blueprint.
func (t *Text) WrittenBack(edits []config.Edit) {
	for _, edit := range edits[:min(maxListed, len(edits))] {
		t.Linef("Wrote %s: %s %s = %s",
			words.Visible(edit.Range.String()), edit.Address, words.Visible(edit.Name()), value.Brief(edit.Value))
	}
	t.andMore(len(edits), maxListed)
}
