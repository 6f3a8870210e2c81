package views

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// maxNoted is how many entries the text shows of a list that may need no action, and that every scan repeats.
const maxNoted = 10

// scanList is one list of a scan's report. The text and Markdown forms show the same ones.
type scanList struct {
	title, noun string
	mark        mark
	count       int
	limit       int                // how many entries the text shows
	entry       func(i int) string // not yet escaped
	steps       []step
}

// step is something that the reader can do next.
type step struct {
	purpose string
	command string // escaped already; may be ""
	hcl     string // to paste; may be ""
}

func (t *Text) steps(steps []step, indent string) {
	for _, next := range steps {
		t.Linef("%s", next.purpose)
		if next.command != "" {
			t.Linef("%s%s", cmp.Or(indent, "  "), next.command)
		}
		t.suggestion(next.hcl, indent)
	}
}

func (s Scan) eventSteps() (steps []step) {
	recorded := slices.IndexFunc(s.Events, func(event drift.Event) bool { return !s.isUnrecorded(&event) })
	if recorded >= 0 {
		steps = append(steps, step{
			purpose: "To see an event, and the ways to resolve it:",
			command: s.Commands.Line("drift show", s.Events[recorded].ShortID()),
		})
	}
	if s.DryRun && s.Opened > 0 {
		steps = append(steps, step{
			purpose: "New events have no id until a scan records them:",
			command: s.Commands.Line("drift scan", s.StateArgs...),
		})
	}
	if s.Snoozed > 0 {
		steps = append(steps, step{
			purpose: "To see what is snoozed:", command: s.Commands.Line("drift list", "-status", "snoozed"),
		})
	}
	return steps
}

// lists returns those that have entries.
func (s Scan) lists() []scanList {
	// A rename has its own remedy, and deleting the old entity or adopting the new one would be wrong.
	renamed := map[kinds.Address]bool{}
	for _, rename := range s.Renamed {
		renamed[rename.From], renamed[rename.To] = true, true
	}
	all := []scanList{
		s.missingList(renamed), s.vanishedList(), s.unmanagedList(renamed), s.renamedList(), s.unwatchedList(),
		s.skippedList(), s.untrackedList(), s.unobservedList(), s.runList(),
	}
	return lists.Filter(all, func(list scanList) bool { return list.count > 0 })
}

func addressList(title string, m mark, addresses []kinds.Address) scanList {
	return scanList{
		title: title, noun: "entity", mark: m, count: len(addresses), limit: maxListed,
		entry: func(i int) string { return addresses[i].String() },
	}
}

func (s Scan) missingList(renamed map[kinds.Address]bool) scanList {
	missing := lists.Filter(s.Missing, func(address kinds.Address) bool { return !renamed[address] })
	list := addressList("Missing (in the catalog, but no longer in their state)", removed, missing)
	if len(missing) > 0 {
		list.steps = []step{{
			purpose: "If one is gone for good, remove it from any blueprint that declares it, and delete it:",
			command: s.Commands.Line("entities delete", missing[0].Type, missing[0].Name),
		}, {
			purpose: "To keep it in the catalog, and stop tracking it:",
			command: s.Commands.Line("drift forget", missing[0].String()),
		}}
	}
	return list
}

func (s Scan) vanishedList() scanList {
	return scanList{
		title: "Vanished (states that held entities, and are gone or replaced)", noun: "state", mark: removed,
		count: len(s.VanishedStates), limit: maxListed,
		entry: func(i int) string { return mapping.LocationOf(s.VanishedStates[i]) },
		steps: []step{{
			purpose: "They count as empty. If this is only a partial checkout, scan again from a whole one:",
			command: s.Commands.Line("drift scan", s.StateArgs...),
		}},
	}
}

func (s Scan) unmanagedList(renamed map[kinds.Address]bool) scanList {
	entities := lists.Filter(s.UnmanagedEntities, func(one drift.UnmanagedEntity) bool { return !renamed[one.Address] })
	adopt := "-all"
	if len(renamed) > 0 && len(entities) > 0 { // -all would be refused
		adopt = entities[0].Address.String()
	}
	return scanList{
		title: "Unmanaged (in a state, but not in the catalog)", noun: "entity", mark: added,
		count: len(entities), limit: maxListed,
		entry: func(i int) string {
			one := &entities[i]
			return one.Address.String() + "  (" + one.ResourceAddress + " in " + mapping.LocationOf(one.Tag) + ")"
		},
		steps: []step{{
			purpose: `Declare them in a blueprint, leave them out with a "where" in the map, or adopt them:`,
			command: s.Commands.Line("drift adopt", append([]string{adopt}, s.StateArgs...)...),
		}},
	}
}

func (s Scan) renamedList() scanList {
	list := scanList{
		title: "Renamed (the old name counts as missing, and the new one as unmanaged)", noun: "rename", mark: changed,
		count: len(s.Renamed), limit: maxListed,
		entry: func(i int) string { return s.Renamed[i].From.String() + " -> " + s.Renamed[i].To.String() },
	}
	for _, finding := range s.Findings {
		if finding.Code == kinds.CodeRenamed {
			list.steps = append(list.steps, step{
				purpose: "To keep the id, edges and history, use the new name in the blueprint, add this, and apply:",
				hcl:     finding.Suggestion,
			})
		}
	}
	return list
}

func (s Scan) unwatchedList() scanList {
	list := addressList("Unwatched (no map or source looks at their resource any more)", changed, s.Unwatched)
	if len(s.Unwatched) > 0 {
		list.steps = []step{{
			purpose: `Add a map for their resource types (map "*" takes all the others), or stop tracking one:`,
			command: s.Commands.Line("drift forget", s.Unwatched[0].String()),
		}}
	}
	return list
}

func (s Scan) skippedList() scanList {
	const maxError = 200
	return scanList{
		title: "Sources that this scan did not read", noun: "source", mark: changed,
		count: len(s.SkippedSources), limit: maxListed,
		entry: func(i int) string {
			switch source := &s.SkippedSources[i]; {
			case source.Error != nil:
				return source.Name + ": failing: " + words.Clip(*source.Error, maxError)
			case source.LastSuccessAt == nil:
				return source.Name + ": never scanned"
			default:
				return source.Name + ": last read " + timestamp(*source.LastSuccessAt)
			}
		},
		steps: []step{{purpose: "To read every source:", command: s.Commands.Line("drift scan")}},
	}
}

func (s Scan) untrackedList() scanList {
	list := addressList("Untracked (in the catalog, but not compared with any state)", changed, s.Untracked)
	list.limit = maxNoted
	list.steps = []step{{
		purpose: `If Terraform has them, check the source's "state" and the map's "name". To see what is tracked:`,
		command: s.Commands.Line("drift status"),
	}}
	return list
}

func (s Scan) unobservedList() scanList {
	return scanList{
		title: "Unobserved (mapped fields that no resource gives for this entity)", noun: "field", mark: changed,
		count: len(s.Unobserved), limit: maxNoted,
		entry: func(i int) string { return s.Unobserved[i].Address.String() + "  " + s.Unobserved[i].FieldPath },
		steps: []step{{purpose: `If Terraform has them, check the map's "where" and "name".`}},
	}
}

const runsTitle = "Runs of Actions (what they are changing is not drift)"

func describeRun(entity kinds.Address, id, action string) string {
	return entity.String() + ": run " + words.ShortID(id) + " of " + action
}

func (s Scan) runList() scanList {
	list := scanList{
		title: runsTitle, noun: "run", mark: changed,
		count: len(s.Runs), limit: maxListed,
		entry: func(i int) string {
			run := s.Runs[i]
			return describeRun(run.Address, run.ID, run.Action) + " " + runNews(run)
		},
	}
	if !s.DryRun && slices.ContainsFunc(s.Runs, func(run drift.RunReport) bool {
		return run.Status == state.Failed || run.Observed && run.Status != state.Succeeded
	}) {
		list.steps = []step{{purpose: "To see why a run has not succeeded:", command: s.Commands.Line("runs list")}}
	}
	return list
}

func runNews(run drift.RunReport) string {
	switch {
	case run.Status == state.Succeeded || run.Status == state.Failed:
		return "has " + string(run.Status)
	case run.Status == state.Cancelled:
		return "was cancelled"
	case run.Observed:
		return "has its result, and ends once its trigger has succeeded"
	case len(run.Awaited) > 0:
		return "waits for " + strings.Join(run.Awaited, ", ")
	case len(run.Changing) > 0:
		return "is changing " + strings.Join(run.Changing, ", ")
	}
	return "is under way"
}
