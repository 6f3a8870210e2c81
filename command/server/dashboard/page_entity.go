package dashboard

import (
	"maps"
	"slices"
	"strconv"

	"terrantula/command/backend/browse"
	"terrantula/command/views"
)

type entityPage struct {
	*browse.EntityDetails
	Groups []linkGroup
	// Unlinked is the part of DriftedEdges for which the catalog has no edge, and so no group.
	Unlinked   map[string]string
	Events     []shownEvent
	MoreEvents bool
	Revisions  []entityRevision
	SearchAll  string // the link to this page with its whole history searched
	Pager      pager
}

type entityRevision struct {
	browse.EntityRevision
	Shown     []shownChange
	Shortened bool
}

func showEntity(v *visit) error {
	const perList = 10
	before, err := v.readNumber("before")
	if err != nil {
		return err
	}
	history := browse.HistoryQuery{Before: uint64(before), Complete: v.query.Get("history") == "all"}
	details, err := v.browse().EntityDetails(v.Context(), v.query.Get("type"), v.query.Get("name"), history, perList)
	if err != nil {
		return err
	}
	page := entityPage{
		EntityDetails: details,
		Groups:        linkGroupsOf(&details.Neighbourhood),
		Events:        abridgeEvents(details.Events.Events),
		MoreEvents:    details.Events.More,
		SearchAll:     v.with("history", "all"),
	}
	page.Unlinked = maps.Clone(details.DriftedEdges)
	for _, group := range details.Groups {
		if !group.Incoming {
			delete(page.Unlinked, group.RelationshipType)
		}
	}
	var next string
	for _, revision := range details.History.Revisions {
		shown := entityRevision{EntityRevision: revision, Shortened: revision.More || len(revision.Changes) == 0}
		for i := range revision.Changes {
			change := v.describe(&revision.Changes[i])
			change.Diff = abridge(views.ChangeLines(change.Change))
			shown.Shown = append(shown.Shown, change)
			shown.Shortened = shown.Shortened || change.Diff.Shortened
		}
		page.Revisions = append(page.Revisions, shown)
		if details.History.HasOlder {
			next = strconv.FormatUint(revision.Number, 10)
		}
	}
	page.Pager = v.cursorPager("before", next)
	return v.render("entity", details.Name, page)
}

// IsReached reports whether any relationship leads to the entity.
func (p entityPage) IsReached() bool {
	return slices.ContainsFunc(p.Groups, func(g linkGroup) bool { return g.Incoming })
}
