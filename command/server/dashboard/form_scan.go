package dashboard

import (
	"cmp"
	"fmt"

	"terrantula/command/backend/browse"
	"terrantula/command/server/access"
	"terrantula/command/views"
	"terrantula/config/kinds"
)

// sourcesPanel says how the scans are going, and offers to start one.
type sourcesPanel struct {
	browse.ScanCoverage
	MayScan bool
	Command string // for a visitor who could scan, but not from here
	Return  string
}

func (v *visit) sourcesPanel(coverage browse.ScanCoverage) sourcesPanel {
	panel := sourcesPanel{ScanCoverage: coverage, Return: v.URL.RequestURI()}
	d := v.dashboard
	if d.Scan != nil && (coverage.ServerSources > 0 || d.HasExtraState(v.catalog.Scope)) {
		panel.MayScan = v.mayWrite(access.DataWrite) == nil
	} else if v.frame.MayApply() {
		panel.Command = v.commands().Line("drift scan")
	}
	return panel
}

type scanPage struct {
	Headline, Back string
	Findings       kinds.Findings
	Hidden         int // of the findings
}

func scanNow(v *visit) error {
	if err := access.MayWrite(v.token); err != nil {
		return err
	} else if v.dashboard.Scan == nil {
		return kinds.Refuse(kinds.Forbidden, `this dashboard does not scan; run "terrantula drift scan"`)
	} else if err := v.readForm(smallForm); err != nil {
		return err
	}
	report, err := v.dashboard.Scan(v.Context(), v.catalog)
	if err != nil {
		return err
	}
	page := scanPage{Back: cmp.Or(ownPage(v.PostForm.Get("return")), "drift")}
	page.Headline = fmt.Sprintf("Read %s of %s: %s opened, %s closed, %s open.",
		number(len(report.States)-report.Verdict.FailedStates), count(len(report.States), "state"),
		count(report.Opened, "event"), number(report.Closed), number(len(report.Events)))
	if skipped := len(report.SkippedSources); skipped > 0 {
		page.Headline += " Not read, since clients scan them: " + count(skipped, "source") + "."
	}
	if len(report.Findings) == 0 {
		return v.finish(notice{Headline: page.Headline}, page.Back)
	}
	// Findings are not stored, and do not fit a notice. A reload of this page only scans again.
	var hidden kinds.Findings
	page.Findings, hidden = views.MostSevere(report.Findings)
	page.Hidden = len(hidden)
	if v.frame.ProjectStatus, err = v.catalog.ProjectStatus(v.Context()); err != nil {
		return err
	}
	return v.render("scan", "Scan", page)
}
