package command

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"terrantula/command/views"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/state"
)

var driftAcceptCommand = definition{
	name:     "drift accept",
	args:     "[ID...] [PATH...]",
	synopsis: "Write the state's value into the catalog",
	details: "Several events are accepted together, as one revision, or not at all. " +
		"A PATH is the blueprint for -write, the same as -file.",
	example: "terrantula drift accept 3f9c2a1e -write",
	setup: func(f *flags) action {
		a := &acceptOptions{}
		f.toggle(&a.write, "write", "Also put the value into the blueprint, so that the next apply keeps it.")
		a.blueprint.declare(f)
		overLimitFlag(f, &a.force)
		a.events = newSelectionFlags(f, state.Open)
		return withBackend(a.run)
	},
}

type acceptOptions struct {
	events       *selectionFlags
	blueprint    blueprintFlags
	write, force bool
}

func (a *acceptOptions) run(s *session, catalog filteredEvents, args []string) error {
	ids, err := a.takePaths(args)
	if err != nil {
		return err
	}
	selection, err := a.events.selection(s, catalog, ids)
	if err != nil {
		return err
	}
	if !a.write && len(a.blueprint.files)+len(a.blueprint.vars) > 0 {
		return errors.New("a blueprint's path, -file, -var and -var-file go with -write")
	}
	acceptance, err := catalog.Accept(s.ctx, selection, a.force)
	if err != nil {
		return err
	}
	var written writeBackResult
	if a.write && len(acceptance.Declared)+len(acceptance.DeclaredRelationships) > 0 {
		if written, err = writeAccepted(s, &a.blueprint, acceptance); err != nil {
			written.Findings = kinds.Findings{
				kinds.Errorf(kinds.CodeWriteBack, "Cannot write back", "%s", words.Sentence(err.Error())),
			}
		}
	}
	findings := slices.Concat(acceptance.Findings, written.Findings)
	results := acceptedEvents(acceptance.Events, written.Written, findings)
	err = s.reportFindings(findings, showResolved(s, selection, results, nil, func(t *views.Text, _ []acceptedEvent) {
		t.Accepted(acceptance.Events)
		t.WrittenBack(written.Written)
	}))
	if !a.write {
		s.diagnostics.StaleBlueprintWarning(acceptance, s.commands())
	} else if written.Findings.Has(kinds.Error) {
		s.diagnostics.Linef("\nThe accept itself stands.")
	}
	return err
}

// takePaths adds the arguments that are paths to the blueprint, and returns the rest. An argument that could be
// either, such as "db", is an id, unless -all leaves no place for one.
func (a *acceptOptions) takePaths(args []string) (ids []string, err error) {
	for _, arg := range args {
		mayBeID := strings.Trim(arg, "0123456789abcdefABCDEF-") == ""
		_, err := os.Stat(arg)
		switch exists := err == nil; {
		case exists && (!mayBeID || a.events.all):
			a.blueprint.files = append(a.blueprint.files, arg)
		case a.write && !mayBeID:
			return nil, fmt.Errorf("%s is neither an event's id nor a file or directory, so nothing was accepted",
				words.Quote(arg))
		default:
			ids = append(ids, arg)
		}
	}
	return ids, nil
}

// acceptedEvent is the JSON result for one event. An accept prints events alone, so they carry all else that it says.
type acceptedEvent struct {
	drift.Event `json:",inline"`
	Written     []config.Edit  `json:"written,omitzero"`
	Findings    kinds.Findings `json:"findings,omitzero"`
}

// acceptedEvents puts each edit and finding on one event: that of its field, else the first of its entity,
// else the first of all.
func acceptedEvents(events []drift.Event, edits []config.Edit, findings kinds.Findings) []acceptedEvent {
	type itemField struct {
		item  kinds.Address
		field string
	}
	results, indexes := make([]acceptedEvent, len(events)), map[itemField]int{}
	for i, event := range slices.Backward(events) {
		results[i].Event = event
		indexes[itemField{event.Entity(), event.FieldPath}] = i
		indexes[itemField{event.Entity(), ""}] = i
		// A relationship's address has only the name of its source.
		indexes[itemField{kinds.Address{Name: event.Entity().Name}, event.FieldPath}] = i
	}
	resultFor := func(item kinds.Address, field string) *acceptedEvent {
		if item.Kind == kinds.KindRelationship {
			item, field = kinds.Address{Name: item.Name}, mapping.RelationshipPath(item.Type)
		}
		if i, found := indexes[itemField{item, field}]; found {
			return &results[i]
		}
		return &results[indexes[itemField{item, ""}]]
	}
	for _, edit := range edits {
		result := resultFor(edit.Address, edit.Property)
		result.Written = append(result.Written, edit)
	}
	for _, finding := range findings {
		result := &results[0]
		if len(finding.Addresses) > 0 {
			result = resultFor(finding.Addresses[0], strings.TrimPrefix(finding.Path, "/properties/"))
		}
		result.Findings = append(result.Findings, finding)
	}
	return results
}
