package dashboard

import (
	"maps"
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
	Pager      pager
}

type entityRevision struct {
	browse.EntityRevision
	Diff diff
}

func showEntity(v *visit) error {
	const perList = 10
	before, err := v.readNumber("before")
	if err != nil {
		return err
	}
	details, err := v.browse().EntityDetails(v.Context(), v.query.Get("type"), v.query.Get("name"), uint64(before),
		perList)
	if err != nil {
		return err
	}
	page := entityPage{
		EntityDetails: details,
		Groups:        linkGroupsOf(&details.Neighbourhood),
		Events:        abridgeEvents(details.Events.Events),
		MoreEvents:    details.Events.More,
	}
	page.Unlinked = maps.Clone(details.DriftedEdges)
	for _, group := range details.Groups {
		if !group.Incoming {
			delete(page.Unlinked, group.RelationshipType)
		}
	}
	var next string
	for _, revision := range details.History {
		shown := entityRevision{EntityRevision: revision}
		if revision.Change != nil {
			shown.Diff = abridge(views.ChangeLines(revision.Change))
		}
		page.Revisions = append(page.Revisions, shown)
		if details.HasOlder {
			next = strconv.FormatUint(revision.Number, 10)
		}
	}
	page.Pager = v.cursorPager("before", next)
	return v.render("entity", details.Name, page)
}
