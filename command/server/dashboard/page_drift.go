package dashboard

import (
	"cmp"
	"net/url"
	"slices"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/command/server/access"
	"terrantula/command/views"
	"terrantula/drift"
	"terrantula/state"
)

// shownEvent is an event with its diff.
type shownEvent struct {
	*drift.Event
	Diff diff
	// Choice is the form value that resolves the event, or "" if it cannot be resolved here. Return is the page to
	// go back to afterwards.
	Choice, Return string
}

func abridgeEvents(events []drift.Event) []shownEvent {
	shown := make([]shownEvent, len(events))
	for i := range events {
		shown[i] = shownEvent{Event: &events[i], Diff: abridge(views.EventLines(&events[i]))}
	}
	return shown
}

// offerResolution enables the form that resolves an event, if the event is open and the visitor may write.
func (v *visit) offerResolution(event *shownEvent) {
	if event.Status == state.Open && v.mayWrite(access.DataWrite) == nil {
		event.Choice = event.ID + choiceSeparator + backend.Fingerprint(*event.Event)
		event.Return = v.URL.RequestURI()
	}
}

type driftPage struct {
	browse.Schema
	Coverage browse.ScanCoverage
	Events   []shownEvent
	Status   string
	Tabs     []tab
	Query    url.Values
	Filtered bool
	ReadOnly bool
	Choices  int // how many of the events can be resolved
	Pager    pager
}

type tab struct{ Name, Link string }

var eventTabs = []string{
	string(state.Open), string(state.Snoozed), string(state.Accepted), string(state.Reapplied), "all",
}

func listEvents(v *visit) (err error) {
	const pageSize = 25
	filter := drift.Filter{EntityType: v.query.Get("type"), Entity: v.query.Get("entity"), Limit: pageSize}
	page := driftPage{
		Status: cmp.Or(v.query.Get("status"), string(state.Open)), Query: v.query,
		Filtered: filter.EntityType+filter.Entity != "", ReadOnly: v.mayWrite(access.DataWrite) != nil,
	}
	if !slices.Contains(eventTabs, page.Status) {
		return badParameter("status")
	} else if page.Status != "all" {
		filter.Status = state.EventStatus(page.Status)
	}
	if filter.After.DetectedAt, filter.After.ID, err = v.readTimeCursor("after"); err != nil {
		return err
	}
	found, err := v.catalog.Events(v.Context(), filter)
	if err != nil {
		return err
	}
	if page.Schema, err = v.browse().Schema(v.Context()); err != nil {
		return err
	}
	if page.Coverage, err = v.browse().ScanCoverage(v.Context()); err != nil {
		return err
	}
	for _, status := range eventTabs {
		page.Tabs = append(page.Tabs, tab{status, v.with("status", status, "after", "")})
	}
	var next string
	page.Events = abridgeEvents(found.Events)
	for i := range page.Events {
		event := &page.Events[i]
		v.offerResolution(event)
		if event.Choice != "" {
			page.Choices++
		}
		if found.More {
			next = timeCursor(event.DetectedAt, event.ID)
		}
	}
	page.Pager = v.cursorPager("after", next)
	return v.render("drift", "Drift", page)
}

type eventPage struct {
	shownEvent
	ReadOnly bool
}

func showEvent(v *visit) error {
	event, err := v.catalog.Event(v.Context(), v.query.Get("id"))
	if err != nil {
		return err
	}
	page := eventPage{
		shownEvent{Event: &event, Diff: diff{Lines: views.EventLines(&event)}}, v.mayWrite(access.DataWrite) != nil,
	}
	v.offerResolution(&page.shownEvent)
	return v.render("event", event.EntityName+" "+event.FieldPath, page)
}
