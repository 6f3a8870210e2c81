package dashboard

import (
	"cmp"
	"strconv"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/state"
)

type historyPage struct {
	Rows      []browse.RevisionSummary
	Compacted bool // the list ends before revision 1
	Pager     pager
}

func listRevisions(v *visit) error {
	const pageSize = 20
	before, err := v.readNumber("before")
	if err != nil {
		return err
	}
	filter := backend.RevisionFilter{Before: uint64(before), Limit: pageSize + 1}
	revisions, err := v.catalog.Revisions(v.Context(), filter)
	if err != nil {
		return err
	}
	var next string
	if len(revisions) > pageSize {
		revisions = revisions[:pageSize]
		next = strconv.FormatUint(revisions[pageSize-1].Number, 10)
	}
	page := historyPage{Pager: v.cursorPager("before", next)}
	if page.Rows, err = v.browse().Summarize(v.Context(), revisions); err != nil {
		return err
	}
	if page.Pager.Next == "" && v.token.OnlyEnv == "" { // a restricted token cannot see other environments' revisions
		oldest := cmp.Or(uint64(before), v.frame.Revision+1)
		if len(revisions) > 0 {
			oldest = revisions[len(revisions)-1].Number
		}
		page.Compacted = oldest > 1
	}
	return v.render("history", "History", page)
}

type revisionPage struct {
	*state.Revision
	Changes   []shownChange
	OneEntity bool
	Pager     pager
}

func showRevision(v *visit) error {
	number, badNumber := v.readNumber("number")
	offset, badOffset := v.readNumber("offset")
	if err := cmp.Or(badNumber, badOffset); err != nil {
		return err
	}
	found, err := v.browse().RevisionPage(v.Context(), uint64(number), v.query.Get("entity"), offset, tableRows)
	if err != nil {
		return err
	}
	page := revisionPage{
		Revision:  found.Revision,
		OneEntity: v.query.Get("entity") != "",
		Pager:     v.offsetPager(offset, tableRows, found.More),
	}
	for _, past := range found.Changes {
		shown := v.withDiff(&past.Change)
		shown.Current = found.CurrentEntities[past.EntityID]
		page.Changes = append(page.Changes, shown)
	}
	return v.render("revision", "Revision "+strconv.Itoa(number), page)
}
