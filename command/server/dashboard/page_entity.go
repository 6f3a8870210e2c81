package dashboard

import (
	"strconv"

	"terrantula/command/backend/browse"
	"terrantula/command/views"
)

type entityPage struct {
	*browse.Profile
	Sides      []side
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
	profile, err := v.browse().Profile(v.Context(), v.query.Get("type"), v.query.Get("name"), uint64(before), perList)
	if err != nil {
		return err
	}
	page := entityPage{Profile: profile, Sides: sidesOf(&profile.Neighbourhood), Events: abridgeEvents(profile.Events.Events), MoreEvents: profile.Events.More}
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
