package views

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/drift/mapping"
)

// Scan is a scan's report, with what the text and Markdown forms need to know of the command that made it.
type Scan struct {
	*drift.Report
	// Sources names the declared sources that were read. The report has no trace of one that matched no state.
	Sources   []string
	DryRun    bool
	Commands  Commands
	StateArgs []string // the flags that chose the states
}

// Scan writes what a scan read and found, and what to do next. The verdict is separate, so that it can come last.
func (t *Text) Scan(scan Scan) {
	for _, source := range scan.sourcesRead() {
		t.sourceRead(source, "")
	}
	if groups := groupEvents(scan.Events); len(groups) > 0 {
		t.Linef("")
		t.eventTable(groups[:min(maxListed, len(groups))], false, scan.idOf)
		t.andMore(len(groups), maxListed)
	}
	t.steps(append(scan.eventSteps(), scan.replacementSteps()...), "")
	for _, list := range scan.lists() {
		t.Linef("\n%s:", list.title)
		for i := range min(list.limit, list.count) {
			t.Linef("  %s", words.Visible(list.entry(i)))
		}
		t.andMore(list.count, list.limit)
		t.steps(list.steps, "")
	}
}

// Verdict writes the last line of a scan.
func (t *Text) Verdict(scan Scan) { t.Linef("\n%s", t.paint(bold, scan.verdict())) }

// UnlistedFindings leaves out the warnings that say no more than the scan's own lists do.
func (s Scan) UnlistedFindings() kinds.Findings {
	listed := []kinds.Code{kinds.CodeUnmanaged, kinds.CodeUnwatched, kinds.CodeRenamed}
	return lists.Filter(s.Findings, func(f kinds.Finding) bool {
		return f.Severity != kinds.Warning || !slices.Contains(listed, f.Code)
	})
}

// idOf returns an event's short id, unless a dry run made the event up.
func (s Scan) idOf(event *drift.Event) string {
	if s.isUnrecorded(event) {
		return "(new)"
	}
	return event.ShortID()
}

func (s Scan) isUnrecorded(event *drift.Event) bool {
	// The events are newest first, and a scan stamps those that it opens or refreshes with one time.
	return s.DryRun && s.Opened > 0 && event.FirstDetectedAt.Equal(s.Events[0].DetectedAt)
}

// sourceRead is what one source's states came to.
type sourceRead struct {
	name         string   // "" for a one-off
	read, failed []string // tags
	compared     int
	withheld     map[string]bool
}

func (s Scan) sourcesRead() []*sourceRead {
	var sources []*sourceRead
	byName := map[string]*sourceRead{}
	named := func(name string) *sourceRead {
		if byName[name] == nil {
			byName[name] = &sourceRead{name: name, withheld: map[string]bool{}}
			sources = append(sources, byName[name])
		}
		return byName[name]
	}
	for _, name := range s.Sources {
		named(name)
	}
	for _, st := range s.States {
		name := ""
		if st.Source != nil {
			name = *st.Source
		}
		source := named(name)
		if st.Error != nil {
			source.failed = append(source.failed, st.Tag)
			continue
		}
		source.read = append(source.read, st.Tag)
		// An entity that several states feed is counted by each of them.
		source.compared = min(source.compared+st.Observed, s.Verdict.Compared)
		for _, field := range st.Withheld {
			source.withheld[field] = true
		}
	}
	return sources
}

func (t *Text) sourceRead(source *sourceRead, indent string) {
	const maxFailures = 5 // each also has an error of its own
	total := len(source.read) + len(source.failed)
	var parts []string
	compared := "compared " + words.Count(source.compared, "entity") + " in "
	switch {
	case total == 0:
		parts = append(parts, "no state matches")
	case len(source.read) == 0:
	case len(source.failed) > 0:
		parts = append(parts, fmt.Sprintf("%s%d of %d states", compared, len(source.read), total))
	case total == 1:
		parts = append(parts, compared+words.Visible(mapping.LocationOf(source.read[0])))
	default:
		parts = append(parts, compared+words.Count(total, "state"))
	}
	if len(source.failed) > 0 {
		locations := make([]string, len(source.failed))
		for i, tag := range source.failed {
			locations[i] = mapping.LocationOf(tag)
		}
		parts = append(parts, t.paint(red, "failed")+" on "+words.Visible(words.List(locations, maxFailures)))
	}
	t.Linef("%s%s: %s", indent, words.Visible(cmp.Or(source.name, "(one-off)")), strings.Join(parts, "; "))
	if len(source.withheld) > 0 {
		fields := slices.Sorted(maps.Keys(source.withheld))
		t.Linef("%s  withheld as sensitive: %s", indent, words.Visible(words.List(fields, maxListed)))
	}
}

// verdict sums a scan up. Only the report's own verdict can make it say "No drift".
func (s Scan) verdict() string {
	var sentences []string
	add := func(label string, counts ...string) {
		if counts = slices.DeleteFunc(counts, func(count string) bool { return count == "" }); len(counts) > 0 {
			sentences = append(sentences, label+strings.Join(counts, ", ")+".")
		}
	}
	v := s.Verdict
	unresolved := []string{countIfAny(s.Snoozed, "snoozed"), countIfAny(len(s.UnmanagedEntities), "unmanaged")}
	switch {
	case v.NoDrift && len(s.SkippedSources) > 0:
		add("", "No drift in what was read")
	case v.NoDrift:
		add("", "No drift")
	case s.HasDrift():
		open := fmt.Sprintf("%d open (%d new), %d missing", len(s.Events), s.Opened, len(s.Missing))
		add("Drift: ", append([]string{open}, unresolved...)...)
	default:
		add("Unresolved: ", unresolved...)
	}
	add("Incomplete: ",
		countIfAny(v.FailedStates, "of "+words.Count(len(s.States), "state")+" could not be read"),
		nounIfAny(v.UnconfirmedSources, "source", "failing or never scanned"),
		countIfAny(len(s.Unwatched), "unwatched"), countIfAny(v.AmbiguousEntities, "ambiguous"),
		nounIfAny(v.UnusedMaps, "map", "unused"))
	if v.Compared == 0 && v.FailedStates == 0 {
		add("", "Nothing was compared")
	}
	add("", nounIfAny(len(s.SkippedSources), "source", "not read"))
	add("Not compared: ", nounIfAny(len(s.Untracked), "entity", "untracked"),
		nounIfAny(len(s.Unobserved), "field", "unobserved"))
	add("", nounIfAny(s.Closed, "event", drift.ClosedByScan))
	add("", words.Count(v.WithheldFields, "mapped field")+" withheld")
	if s.DryRun {
		add("Dry run: ", "nothing was recorded")
	}
	return strings.Join(sentences, " ")
}

// countIfAny returns "2 snoozed", or "" for none.
func countIfAny(n int, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%d %s", n, what)
}

// nounIfAny returns "2 maps unused", or "" for none.
func nounIfAny(n int, noun, what string) string {
	if n == 0 {
		return ""
	}
	return words.Count(n, noun) + " " + what
}
