package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"terrantula/command/server/access"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/planner"
)

// choiceSeparator separates an event's id from the fingerprint of the values that the page showed.
const choiceSeparator = "_"

// maxEventsForm has room for a page of replacements, each with hundreds of events.
const maxEventsForm = 1 << 20

func resolveEvents(v *visit) error {
	if err := access.MayWrite(v.token); err != nil {
		return err
	}
	if err := v.readForm(maxEventsForm); err != nil {
		return err
	}
	seen := map[string]string{}
	for _, choice := range strings.Fields(strings.Join(v.PostForm["event"], " ")) {
		id, fingerprint, _ := strings.Cut(choice, choiceSeparator)
		seen[id] = fingerprint
	}
	next := cmp.Or(ownPage(v.PostForm.Get("return")), "drift")
	if len(seen) == 0 {
		return v.finish(notice{Headline: "Nothing was done, since no event was ticked."}, next)
	}
	var done notice
	var err error
	selection := drift.Selection{IDs: slices.Sorted(maps.Keys(seen)), Shown: seen}
	switch v.PostForm.Get("do") {
	case "accept":
		done, err = v.accept(selection)
		for _, refusal := range forceableRefusals {
			if kinds.ReasonOf(err) == kinds.Invalid && strings.Contains(err.Error(), refusal.remedy) {
				return v.showForceableRefusal(err, refusal, selection.IDs)
			}
		}
	case "reapply":
		done, err = v.reapply(selection)
	case "wake":
		done, err = v.wake(selection)
	default:
		done, err = v.snooze(selection, v.PostForm.Get("snooze"))
	}
	if err != nil {
		return err
	}
	return v.finish(done, next)
}

// describeEvents names one event, or counts several.
func describeEvents(first *drift.Event, events int) string {
	if events > 1 {
		return count(events, "event")
	}
	return shorten(60, first.FieldPath) + " of " + shorten(100, first.EntityName)
}

func (v *visit) accept(selection drift.Selection) (notice, error) {
	acceptance, err := v.catalog.Accept(v.Context(), selection, false)
	if err != nil {
		return notice{}, err
	}
	done := notice{Headline: "Accepted " + describeEvents(&acceptance.Events[0], len(acceptance.Events)) + "."}
	if len(acceptance.Declared)+len(acceptance.DeclaredRelationships) > 0 {
		remedy := "Where the blueprint is, run:"
		if !v.frame.MayApply() {
			remedy = "Ask an admin to run this where the blueprint is:"
		}
		done.Advice = "A blueprint still declares what was there before, so its next apply would undo this. " + remedy
		done.Commands = []string{v.commands().Line("drift writeback")}
	}
	return done, nil
}

// forceableRefusal is a refusal of an accept that -force overrides. It is known by the planner's remedy.
type forceableRefusal struct{ remedy, title, advice string }

var forceableRefusals = []forceableRefusal{
	{
		planner.ForceRemedy, "That would exceed a limit",
		"Raise the limit, or accept this together with the events that make room. " +
			"To record what is true although it is over the limit, run:",
	},
	{
		planner.RuleForceRemedy, "That would break a rule",
		"Correct the infrastructure. To record what is true although it breaks the rule, run:",
	},
}

// showForceableRefusal explains an accept that a limit or rule refused. The planner's remedy names a flag, which
// a page does not have, so the page gives the whole command instead.
func (v *visit) showForceableRefusal(err error, refusal forceableRefusal, ids []string) error {
	arguments := []string{"-force"}
	for _, id := range ids {
		arguments = append(arguments, words.ShortID(id))
	}
	v.status = http.StatusUnprocessableEntity
	withoutRemedies := strings.NewReplacer(" "+planner.ForceRemedy, "", " "+planner.RuleForceRemedy, "")
	return v.render("error", refusal.title, errorPage{
		Message: words.Sentence(withoutRemedies.Replace(err.Error())),
		Advice:  refusal.advice,
		Command: v.commands().Line("drift accept", arguments...),
		Back:    ownPage(v.PostForm.Get("return")),
	})
}

func (v *visit) reapply(selection drift.Selection) (notice, error) {
	results, err := v.catalog.Reapply(v.Context(), selection)
	if err != nil {
		return notice{}, err
	}
	first := &results[0]
	done := notice{
		Headline: "Marked " + describeEvents(&first.Event, len(results)) + " as reapplied.",
		Advice: "Nothing was run. Bring the infrastructure back to what the catalog says, " +
			"or the next scan opens a new event.",
	}
	for _, result := range results {
		done.Commands = append(done.Commands, v.actionCommands(&result.Event, result.Actions)...)
	}
	if len(done.Commands) > 0 {
		done.Advice += " The Reapplied tab keeps the Actions that can be run for each event."
	}
	if len(results) > 1 {
		done.Commands = nil // only some would fit
	}
	return done, nil
}

func (v *visit) wake(selection drift.Selection) (notice, error) {
	events, err := v.catalog.Wake(v.Context(), selection)
	if err != nil {
		return notice{}, err
	}
	return notice{Headline: "Woke " + describeEvents(&events[0], len(events)) + "."}, nil
}

type snoozeChoice struct {
	Label  string
	length time.Duration
}

var snoozeChoices = []snoozeChoice{
	{"1 hour", time.Hour}, {"1 day", drift.DefaultSnooze}, {"7 days", 7 * 24 * time.Hour}, {"30 days", drift.MaxSnooze},
}

func (v *visit) snooze(selection drift.Selection, label string) (notice, error) {
	chosen := slices.IndexFunc(snoozeChoices, func(choice snoozeChoice) bool { return choice.Label == label })
	if chosen < 0 {
		return notice{}, kinds.Refuse(kinds.Malformed, "the form does not say what to do with the events")
	}
	events, err := v.catalog.Snooze(v.Context(), selection, snoozeChoices[chosen].length)
	if err != nil {
		return notice{}, err
	}
	return notice{Headline: "Snoozed " + describeEvents(&events[0], len(events)) + " for " + label + "."}, nil
}
