package server

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// scanNow scans one environment, and then sends its notifications.
func (s *Server) scanNow(ctx context.Context, catalog *backend.Local, dryRun bool) (*drift.Report, error) {
	report, err := s.scanInTurn(ctx, catalog, dryRun)
	if dryRun {
		return report, err
	}
	warnings := s.sendNotifications(ctx, catalog, backend.SendTimeout) // a scan that failed has news too
	if err == nil {
		report.Findings = append(report.Findings, warnings...)
	}
	return report, err
}

// scanInTurn scans one environment as soon as no other scan of its project is running.
func (s *Server) scanInTurn(ctx context.Context, catalog *backend.Local, dryRun bool) (*drift.Report, error) {
	unlock, err := s.scanLocks.Lock(ctx, catalog.Scope.Project)
	if err != nil {
		return nil, err
	}
	defer unlock()
	setup, err := catalog.DriftSetup(ctx, false)
	if err != nil {
		return nil, err
	}
	return s.scanEnv(ctx, catalog, setup, dryRun)
}

// scanEnv reads the states that are not left to clients, and compares them.
func (s *Server) scanEnv(
	ctx context.Context, catalog *backend.Local, setup *drift.Setup, dryRun bool,
) (*drift.Report, error) {
	log := s.Logger.With("project", catalog.Scope.Project.String(), "env", catalog.Scope.Env)
	read := s.observe(ctx, catalog.Scope, setup, log)
	if ctx.Err() != nil { // the states did not fail: the server is stopping, or the client has left
		return nil, ctx.Err()
	}
	report, err := catalog.ScanAsServer(ctx, read, dryRun)
	if dryRun || errors.Is(err, context.Canceled) {
		return report, err
	}
	if err != nil || report.Findings.Has(kinds.Error) {
		s.metrics.scans.WithLabelValues("failed").Inc()
	} else {
		s.metrics.scans.WithLabelValues("ok").Inc()
	}
	if err != nil {
		recordFailedScan(ctx, catalog, read, log)
		return nil, err
	}
	s.metrics.events.WithLabelValues("opened").Add(float64(report.Opened))
	s.metrics.events.WithLabelValues("closed").Add(float64(report.Closed))
	logReport(log, report)
	return report, nil
}

// recordFailedScan marks the sources as failed when their states were read but could
// not be compared. They would otherwise keep the status of the last scan that worked.
func recordFailedScan(ctx context.Context, catalog *backend.Local, read *mapping.Result, log hclog.Logger) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	failure := kinds.Errorf(kinds.CodeSourceFailed, "Cannot compare state",
		"The server could not compare the states with the catalog; its log says why.")
	failed := &mapping.Result{Sources: read.Sources}
	for _, mapped := range read.States {
		failed.States = append(failed.States, &mapping.MappedState{
			TerraformKey: state.TerraformKey{Tag: mapped.Tag}, Source: mapped.Source, Failure: &failure,
		})
	}
	if _, err := catalog.ScanAsServer(ctx, failed, false); err != nil {
		log.Warn("cannot record that the scan failed", "error", err)
	}
}

func logReport(log hclog.Logger, report *drift.Report) {
	log.Info("scanned", "states", len(report.States), "failed", report.Verdict.FailedStates,
		"opened", report.Opened, "closed", report.Closed, "open", len(report.Events), "missing", len(report.Missing),
		"unmanaged", len(report.UnmanagedEntities), "unwatched", len(report.Unwatched))
	logFindings(log, lists.Filter(report.Findings, func(f kinds.Finding) bool { return f.Severity != kinds.Error }))
	// A state that could not be read is in the log already. These are states whose maps contradict each other.
	logFindings(log, lists.Filter(report.Findings, func(f kinds.Finding) bool {
		return f.Severity == kinds.Error && f.Summary != unreadableState
	}))
}

func logFindings(log hclog.Logger, findings kinds.Findings) {
	const maxLogged = 20
	for _, finding := range findings[:min(len(findings), maxLogged)] {
		log.Warn(finding.Summary, "code", finding.Code, "detail", finding.Detail)
	}
	if len(findings) > maxLogged {
		log.Warn("more findings are not logged", "count", len(findings)-maxLogged)
	}
}

func (s *Server) hasExtraState(scope backend.Scope) bool {
	return s.ExtraState != "" && scope == backend.Scope{Project: state.DefaultProject, Env: kinds.Default}
}

// observe reads the states. It stops when nine tenths of the time that is left
// have passed, so that there is time to record the unread states as failed.
func (s *Server) observe(
	ctx context.Context, scope backend.Scope, setup *drift.Setup, log hclog.Logger,
) *mapping.Result {
	if deadline, isLimited := ctx.Deadline(); isLimited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-time.Until(deadline)/10))
		defer cancel()
	}
	finder := s.Finder(scope.Project)
	sources, extra := setup.ServerSources(), []mapping.Source(nil)
	if s.hasExtraState(scope) {
		// As with -state, if there is exactly one source, ExtraState replaces its location and uses its mappings.
		extra = []mapping.Source{{}}
		if len(sources) == 1 {
			extra, sources = sources, nil
		}
		extra[0].Overrides = []string{s.ExtraState}
	}
	confined := mapping.Observer{
		Finder: finder, Declared: setup.Declared, Logger: log,
		Cache: s.mappedStates, CacheScope: scope.Project.String() + "/" + scope.Env,
	}
	unconfined := confined
	unconfined.Finder = s.ExtraFinder
	read := confined.Observe(ctx, sources)
	read.Append(unconfined.Observe(ctx, extra))

	var unreadable kinds.Findings
	for _, mapped := range read.States {
		if mapped.Failure == nil {
			continue
		}
		if mapped.Failure.Summary == unreadableState {
			unreadable = append(unreadable, *mapped.Failure)
		}
		s.hideServerPaths(mapped, finder.Confine.Directory)
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		logFindings(log, unreadable)
	}
	return read
}

// unreadableState is the summary of a failure that came from a disk or a network, and not from a map.
const unreadableState = "Cannot read state"

// absolutePath matches a path on Unix or Windows where it starts a word, and so not inside a URL.
var absolutePath = regexp.MustCompile(`(^|[\s"'(=])(/|[A-Za-z]:\\)[^\s"':;,)]*[^\s"':;,).]`)

// hideServerPaths removes the server's own paths from a failure, which every token of the project can read.
// The operating system and the clouds' libraries put them in their errors, such as that of a credentials file.
func (s *Server) hideServerPaths(mapped *mapping.MappedState, projectDirectory string) {
	const hidden = "[a path on the server]"
	location := mapping.LocationOf(mapped.Tag)
	shown := words.Quote(location)
	if s.ExtraState != "" && location == kinds.PublicLocation(s.ExtraState) {
		shown = "in TERRANTULA_OSS_TFSTATE_PATH"
	}
	parts := strings.Split(mapped.Failure.Detail, words.Quote(location))
	for i := 0; i < len(parts) && mapped.Failure.Summary == unreadableState; i++ {
		parts[i] = strings.ReplaceAll(parts[i], projectDirectory+"/", "")
		parts[i] = absolutePath.ReplaceAllString(parts[i], "${1}"+hidden)
	}
	mapped.Failure.Detail = strings.Join(parts, shown)
}
