package dashboard

import (
	"slices"

	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

type runsPage struct {
	Groups []*browse.RunGroup
	Pager  pager
}

func listRuns(v *visit) (err error) {
	var after state.RunCursor
	if after.CreatedAt, after.ID, err = v.readTimeCursor("after"); err != nil {
		return err
	}
	list, err := v.browse().Runs(v.Context(), after, tableRows)
	if err != nil {
		return err
	}
	var next string
	if list.Next != nil {
		next = timeCursor(list.Next.CreatedAt, list.Next.ID)
	}
	return v.render("runs", "Action runs", runsPage{list.Groups, v.cursorPager("after", next)})
}

type batchPage struct {
	*browse.RunGroup
	First *state.Run
	Rows  []*state.Run
	Pager pager
}

func showBatch(v *visit) error {
	offset, err := v.readNumber("offset")
	if err != nil {
		return err
	}
	batch, err := v.browse().BatchOf(v.Context(), v.query.Get("run"))
	if err != nil {
		return err
	}
	runs := batch.Runs
	slices.Reverse(runs) // the order in which they were started
	return v.render("batch", "Batch of "+runs[0].Action, batchPage{
		RunGroup: batch, First: runs[0], Rows: runs[min(offset, len(runs)):min(offset+tableRows, len(runs))],
		Pager: v.offsetPager(offset, tableRows, offset+tableRows < len(runs)),
	})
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
