package dashboard

import (
	"strconv"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/state"
)

type entityPage struct {
	*backend.Profile
	Values    []property
	Sides     []side
	Events    []shownEvent
	MoreDrift bool
	Revisions []entityRevision
	Pager     pager
}

type property struct {
	Name  string
	Value kinds.Value
	Mark  state.Mark
	Event string // the id of its open one, if that is among those shown
}

// IsShort reports whether the value reads well as it is, with no quotes or layout.
func (p property) IsShort() bool {
	return p.Value.Shape() < kinds.ListShape && len(views.ValueLines(p.Value)) == 1 && plain(p.Value) != ""
}

type entityRevision struct {
	backend.EntityRevision
	Diff diff
}

func showEntity(v *visit) error {
	const perList = 10
	before, err := v.readNumber("before")
	if err != nil {
		return err
	}
	profile, err := v.catalog.Profile(v.Context(), v.query.Get("type"), v.query.Get("name"), uint64(before), perList)
	if err != nil {
		return err
	}
	page := entityPage{Profile: profile, Sides: sidesOf(&profile.Neighbourhood), Events: abridgeEvents(profile.Events.Events), MoreDrift: profile.Events.More}
	for name, value := range profile.Properties.Members() {
		mark, _ := profile.Record.OfProperty(name)
		shown := property{Name: name, Value: value, Mark: mark}
		for _, event := range page.Events {
			if event.FieldPath == name && event.Status == state.Open {
				shown.Event = event.ID
			}
		}
		page.Values = append(page.Values, shown)
	}
	var next string
	for _, revision := range profile.History {
		shown := entityRevision{EntityRevision: revision}
		if revision.Change != nil {
			shown.Diff = abridge(views.ChangeLines(revision.Change))
		}
		if page.Revisions = append(page.Revisions, shown); profile.Older {
			next = strconv.FormatUint(revision.Number, 10)
		}
	}
	page.Pager = v.cursorPager("before", next)
	return v.render("entity", profile.Name, page)
}
