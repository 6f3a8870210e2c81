package dashboard

import (
	"cmp"
	"strconv"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

type listPage[Row any] struct {
	Rows  []Row
	Pager pager
}

// pageOf builds a page from up to tableRows+1 rows. The extra row shows that there is a next page.
func pageOf[Row any](v *visit, rows []Row, parameter string, cursorOf func(Row) string) listPage[Row] {
	if len(rows) <= tableRows {
		return listPage[Row]{rows, v.cursorPager(parameter, "")}
	}
	return listPage[Row]{rows[:tableRows], v.cursorPager(parameter, cursorOf(rows[tableRows-1]))}
}

type historyPage struct {
	listPage[*state.Revision]
	Compacted bool // the list ends before revision 1
}

func listRevisions(v *visit) error {
	before, err := v.readNumber("before")
	if err != nil {
		return err
	}
	revisions, err := v.catalog.Revisions(v.Context(), backend.RevisionFilter{Before: uint64(before), Limit: tableRows + 1})
	if err != nil {
		return err
	}
	page := historyPage{listPage: pageOf(v, revisions, "before", func(r *state.Revision) string {
		return strconv.FormatUint(r.Number, 10)
	})}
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

func listRuns(v *visit) (err error) {
	var after state.RunCursor
	if after.CreatedAt, after.ID, err = v.readTimeCursor("after"); err != nil {
		return err
	}
	runs, err := v.catalog.RunsAfter(v.Context(), after, tableRows+1)
	if err != nil {
		return err
	}
	return v.render("runs", "Action runs", pageOf(v, runs, "after", func(run backend.Run) string {
		return timeCursor(run.CreatedAt, run.ID)
	}))
}

type runPage struct {
	*browse.RunPage
	Opens string // what the run's URL leads to, or ""
}

func showRun(v *visit) error {
	run, err := v.browse().RunPage(v.Context(), v.query.Get("id"))
	if err != nil {
		return err
	}
	trigger, _ := kinds.TriggerTypeOf(value.Object().With("type", value.Text(run.Trigger)))
	return v.render("run", run.Action+" on "+run.EntityName, runPage{run, trigger.Opens})
}
