package dashboard

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"terrantula/command/backend/browse"
	"terrantula/command/server/access"
	"terrantula/command/views"
	"terrantula/drift"
	"terrantula/state"
)

// shownEvent is an event with its diff. For a replacement, it is the first of the Events, with the diff of them all.
type shownEvent struct {
	*drift.Event
	Events browse.Card
	Diff   diff
	// Choice is the form value that resolves or wakes the events, or "" if that cannot be done here. Return is the page
	// to go back to afterwards.
	Choice, Return string
	// Commands run the Actions that could put back what was reapplied.
	Commands []string
}

func abridgeEvents(events []drift.Event) []shownEvent {
	shown := make([]shownEvent, len(events))
	for i := range events {
		shown[i] = shownEvent{Event: &events[i], Diff: abridge(views.EventLines(&events[i]))}
	}
	return shown
}

// showCard gives a card its forms and commands, if the visitor may write. actions has the Actions by entity type.
func (v *visit) showCard(card browse.Card, actions map[string][]string) shownEvent {
	order := func(event drift.Event) string { // a replacement starts with its id
		if event.FieldPath == "id" {
			return ""
		}
		return event.FieldPath
	}
	slices.SortFunc(card, func(a, b drift.Event) int { return browse.CompareNames(order(a), order(b)) })
	shown := shownEvent{Event: &card[0], Events: card, Return: v.URL.RequestURI()}
	var choices []string
	for _, event := range abridgeEvents(card) {
		shown.Diff.Lines = append(shown.Diff.Lines, event.Diff.Lines...)
		shown.Diff.Shortened = shown.Diff.Shortened || event.Diff.Shortened
		choices = append(choices, event.ID+choiceSeparator+drift.Fingerprint(event.CatalogValue, event.ActualValue))
	}
	switch {
	case v.mayWrite(access.DataWrite) != nil:
	case shown.Status == state.Open || shown.Status == state.Snoozed:
		shown.Choice = strings.Join(choices, " ")
	case shown.Status == state.Reapplied:
		shown.Commands = v.actionCommands(shown.Event, actions[shown.EntityTypeName])
	}
	return shown
}

func (v *visit) actionCommands(event *drift.Event, actions []string) (commands []string) {
	for _, action := range actions {
		commands = append(commands,
			v.commands().Line("actions run", action, "-entity", event.EntityName, "-drift", event.ShortID()))
	}
	return commands
}

type driftPage struct {
	browse.Schema
	Sources   sourcesPanel
	Unmatched []browse.UnmatchedGroup
	Events    []shownEvent
	Status    string
	Tabs      []tab
	Query     url.Values
	Filtered  bool
	ReadOnly  bool
	Choices   int  // how many of the cards can be ticked
	Snoozed   bool // no event is open, but some are snoozed
	ByID      bool
	Pager     pager
}

type tab struct{ Name, Link string }

// closedTab has the events that a scan closed. Their status is "accepted", although nobody accepted them.
const closedTab = "closed"

var eventTabs = []string{
	string(state.Open), string(state.Snoozed), string(state.Accepted), string(state.Reapplied), closedTab, "all",
}

func (v *visit) readEventFilter(tab string) (filter drift.Filter, err error) {
	filter = drift.Filter{EntityType: v.query.Get("type"), Entity: v.query.Get("entity")}
	switch {
	case !slices.Contains(eventTabs, tab):
		return filter, badParameter("status")
	case tab == closedTab || tab == string(state.Accepted):
		filter.Status, filter.ClosedByScan = state.Accepted, new(tab == closedTab)
	case tab != "all":
		filter.Status = state.EventStatus(tab)
	}
	filter.After.DetectedAt, filter.After.ID, err = v.readTimeCursor("after")
	return filter, err
}

func listEvents(v *visit) error {
	const pageSize, unmatchedNamed = 25, 3
	page := driftPage{
		Status: cmp.Or(v.query.Get("status"), string(state.Open)), Query: v.query,
		ReadOnly: v.mayWrite(access.DataWrite) != nil,
	}
	filter, err := v.readEventFilter(page.Status)
	if err != nil {
		return err
	}
	filter.Limit, page.Filtered = pageSize, filter.EntityType+filter.Entity != ""
	inbox, err := v.browse().Inbox(v.Context(), filter)
	if err != nil {
		return err
	}
	if page.Schema, err = v.browse().Schema(v.Context()); err != nil {
		return err
	}
	if page.Unmatched, err = v.browse().Unmatched(v.Context(), "", 0, unmatchedNamed); err != nil {
		return err
	}
	coverage, err := v.browse().ScanCoverage(v.Context())
	if err != nil {
		return err
	}
	page.Sources = v.sourcesPanel(coverage)
	if v.frame.OpenEvents == 0 {
		snoozed, err := v.catalog.Events(v.Context(), drift.Filter{Status: state.Snoozed, Limit: 1})
		if err != nil {
			return err
		}
		page.Snoozed = len(snoozed.Events) > 0
	}
	for _, status := range eventTabs {
		page.Tabs = append(page.Tabs, tab{status, v.with("status", status, "after", "")})
	}
	for _, card := range inbox.Cards {
		shown := v.showCard(card, inbox.Actions)
		page.Events = append(page.Events, shown)
		if page.MayTick(shown) {
			page.Choices++
		}
	}
	var next string
	if inbox.Next != nil {
		next = timeCursor(inbox.Next.DetectedAt, inbox.Next.ID)
	}
	page.Pager, page.ByID = v.cursorPager("after", next), inbox.ByID
	return v.render("drift", "Drift", page)
}

// MayTick reports whether a card can be chosen together with others, which must all have one status.
func (p driftPage) MayTick(event shownEvent) bool {
	return event.Choice != "" && (event.Status == state.Open || p.Status == string(state.Snoozed))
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
	actions, err := v.browse().InstanceActions(v.Context())
	if err != nil {
		return err
	}
	page := eventPage{v.showCard(browse.Card{event}, actions), v.mayWrite(access.DataWrite) != nil}
	page.Diff = diff{Lines: views.EventLines(&event)}
	return v.render("event", event.EntityName+" "+event.FieldPath, page)
}

type unmatchedPage struct {
	browse.UnmatchedGroup
	MayForget bool
	Pager     pager
}

func listUnmatched(v *visit) error {
	mismatch := browse.Mismatch(v.query.Get("show"))
	offset, err := v.readNumber("offset")
	if err != nil || !slices.Contains(browse.Mismatches, mismatch) {
		return cmp.Or(err, badParameter("show"))
	}
	groups, err := v.browse().Unmatched(v.Context(), mismatch, offset, tableRows)
	if err != nil {
		return err
	}
	page := unmatchedPage{
		UnmatchedGroup: browse.UnmatchedGroup{Mismatch: mismatch}, MayForget: v.mayWrite(access.DataWrite) == nil,
	}
	if len(groups) > 0 {
		page.UnmatchedGroup = groups[0]
	}
	page.Pager = v.offsetPager(offset, tableRows, offset+tableRows < page.Total)
	return v.render("unmatched", "Entities that are "+string(mismatch), page)
}
