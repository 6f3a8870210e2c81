package views

import (
	"strconv"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift"
)

// Sources writes a table of drift sources, and why each failing one fails.
func (t *Text) Sources(sources []drift.SourceStatus) {
	header := []string{"NAME", "STATUS", "STATES", "LAST ATTEMPT", "LAST SUCCESS"}
	none := "This environment has no sources. Declare a drift_source in the blueprint, and apply it."
	writeTable(t, sources, none, header, func(source drift.SourceStatus) []string {
		return []string{
			source.Name, source.Status, strconv.Itoa(source.States),
			timestampOrNever(source.LastAttemptAt), timestampOrNever(source.LastSuccessAt),
		}
	})
	for _, source := range sources {
		if source.Error != nil {
			t.Linef("\n%s", t.wrap(source.Name+": "+*source.Error))
		}
	}
}

func timestampOrNever(at *time.Time) string {
	if at == nil {
		return "never"
	}
	return timestamp(*at)
}

// FailingSources warns of each source that is failing, because what it would have found is in no list or count.
func (t *Text) FailingSources(sources []drift.SourceStatus, commands Commands) {
	var warnings kinds.Findings
	for _, source := range sources {
		if source.Error == nil {
			continue
		}
		warnings = append(warnings, kinds.Warningf(kinds.CodeSourceFailed, "A drift source is failing",
			"This result may be out of date, because source %s fails (last success: %s). %s",
			words.Quote(source.Name), timestampOrNever(source.LastSuccessAt), *source.Error))
	}
	t.Findings(warnings, nil)
	if len(warnings) > 0 {
		t.Linef("\nTo see how each source is:\n  %s", commands.Line("drift sources"))
	}
}

// Tracked writes a table of entities with the states that hold them.
func (t *Text) Tracked(tracked []drift.Tracked) {
	header := []string{"ENTITY", "STATUS", "SOURCE", "LAST SEEN"}
	writeTable(t, tracked, "No scan or import has seen an entity yet.", header, func(one drift.Tracked) []string {
		return []string{one.Address.Type + " " + one.Address.Name, one.Status, one.Source, timestamp(one.LastSeenAt)}
	})
}

// Forgotten lists the entities that are no longer tracked.
func (t *Text) Forgotten(forgotten []drift.Tracked) {
	writeResolved(t, forgotten, "No entity is missing or unwatched.", func(one *drift.Tracked) {
		t.Linef("Forgot %s, which was %s. It stays in the catalog.", one.Address, one.Status)
	})
}

// AfterImport says what to do next. newFile is where an export can go; it is "" if there is a blueprint already.
func (t *Text) AfterImport(newFile string, commands Commands, stateArgs []string) {
	t.Linef("\nTo look at the catalog:\n  %s", commands.Line("entities list"))
	if newFile == "" {
		t.Linef("To print all of it as code, and copy the new items into your blueprint:\n  %s",
			commands.Line("export"))
	} else {
		t.Linef("To keep it as code:\n  %s > %s", commands.Line("export"), shellQuote(newFile))
	}
	t.Linef("After Terraform has run again, to see what has changed:\n  %s", commands.Line("drift scan", stateArgs...))
}
