package views

import (
	"fmt"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/state"
)

// previewLists returns the lists of a preview that are not empty, most important first.
func previewLists(preview *drift.Preview) []scanList {
	addresses := func(title string, m mark, all []kinds.Address) scanList {
		return scanList{title: title, noun: "entity", mark: m, count: len(all),
			entry: func(i int) string { return all[i].String() }}
	}
	changes := func(title string, effect drift.Effect) scanList {
		all := preview.WithEffect(effect)
		return scanList{title: title, noun: "field", mark: changed, count: len(all),
			entry: func(i int) string { return describePlannedChange(all[i]) }}
	}
	return lists.Filter([]scanList{
		addresses("Destroyed, and still in the catalog", removed, preview.Destroyed),
		changes("Drift that the plan opens", drift.Opens),
		changes("Drift that the plan changes", drift.Changes),
		addresses("Created, and not in the catalog", added, preview.Created),
		{title: "Renamed", noun: "rename", mark: changed, count: len(preview.Renamed), entry: func(i int) string {
			return preview.Renamed[i].From.String() + " -> " + preview.Renamed[i].To.String()
		}},
		changes("Drift that the plan resolves", drift.Resolves),
		{title: runsTitle, noun: "run", mark: changed, count: len(preview.Runs), entry: func(i int) string {
			run := preview.Runs[i]
			work := "is deleting it"
			if len(run.Changing) > 0 {
				work = "is changing " + strings.Join(run.Changing, ", ")
			}
			return describeRun(run.Address, run.ID, run.Action) + " " + work
		}},
		changes("Known only after apply", drift.Unknown),
	}, func(list scanList) bool { return list.count > 0 })
}

// describePlannedChange returns a change on one line, with the catalog's value unless one of the two sides has it.
// Of an object, it shows the first member that changes.
func describePlannedChange(change drift.PlannedChange) string {
	field, more := change.FieldPath, 0
	for change.Before.Shape() == value.ObjectShape && change.After.Shape() == value.ObjectShape {
		keys := lists.Filter(value.UnionKeys(change.Before, change.After), func(key string) bool {
			return !change.Before.Get(key).Equal(change.After.Get(key))
		})
		if len(keys) == 0 {
			break
		}
		field, more = field+"."+keys[0], more+len(keys)-1
		for _, side := range []*value.Value{&change.Before, &change.After, &change.CatalogValue} {
			*side = side.Get(keys[0])
		}
	}
	if more > 0 {
		field += fmt.Sprintf(" (+%d)", more)
	}
	separator, format := " = ", value.Value.String
	if change.Subject == state.RelationshipSubject {
		field, separator = strings.TrimPrefix(field, state.RelationshipPath("")), ": "
		format = func(targets value.Value) string { return formatTargets(targets.Texts(), targets.Len()) }
	}
	before, after := clipPair(format(change.Before), format(change.After))
	if change.Effect == drift.Unknown {
		after = "(known after apply)"
	}
	line := fmt.Sprintf("%s  %s%s%s -> %s", change.Address, field, separator, before, after)
	if !change.CatalogValue.Equal(change.Before) && change.Effect != drift.Resolves {
		catalog, _ := clipPair(format(change.CatalogValue), format(change.After))
		line += "  (catalog: " + catalog + ")"
	}
	return line
}

// DriftPreview writes what a Terraform plan would do. The verdict is separate, so that it can come last.
func (t *Text) DriftPreview(preview *drift.Preview) {
	for i, list := range previewLists(preview) {
		if i > 0 {
			t.Linef("")
		}
		t.Linef("%s:", list.title)
		for i := range min(maxListed, list.count) {
			t.Linef("  %s", words.Visible(list.entry(i)))
		}
		t.andMore(list.count, maxListed)
	}
}

// PreviewVerdict writes the last line of a preview.
func (t *Text) PreviewVerdict(preview *drift.Preview) {
	if len(previewLists(preview))+len(preview.Findings) > 0 {
		t.Linef("")
	}
	t.Linef("%s", t.paint(bold, previewVerdict(preview)))
}

func previewVerdict(preview *drift.Preview) string {
	var clauses []string
	add := func(verb string, count int, noun string) {
		if count > 0 {
			clauses = append(clauses, verb+" "+words.Count(count, noun))
		}
	}
	errorsWith := func(codes ...kinds.Code) kinds.Findings {
		return lists.Filter(preview.Findings, func(f kinds.Finding) bool {
			return f.Severity == kinds.Error && slices.Contains(codes, f.Code)
		})
	}
	if preview.Findings.Has(kinds.Error) && !preview.HasDrift() && len(preview.Runs) == 0 {
		return "Drift preview failed."
	}
	protected := len(errorsWith(kinds.CodeDestroysProtected))
	add("destroys", protected, "protected entity")
	add("exceeds", len(errorsWith(kinds.CodeOverLimit, kinds.CodeCardinality)), "limit")
	add("breaks", len(errorsWith(kinds.CodeRuleFailed)), "rule")
	add("opens drift in", len(preview.WithEffect(drift.Opens)), "field")
	add("changes drift in", len(preview.WithEffect(drift.Changes)), "field")
	add("creates", len(preview.Created), "entity")
	if protected > 0 {
		add("destroys", len(preview.Destroyed)-protected, "other entity")
	} else {
		add("destroys", len(preview.Destroyed), "entity")
	}
	add("renames", len(preview.Renamed), "entity")
	if len(clauses) == 0 {
		clauses = append(clauses, noDriftClause(preview))
	}
	add("resolves drift in", len(preview.WithEffect(drift.Resolves)), "field")
	add("does the work of", len(preview.Runs), "run")
	if unknown := len(preview.WithEffect(drift.Unknown)); unknown > 0 {
		clauses = append(clauses, "leaves "+words.Count(unknown, "field")+" unknown")
	}
	last := len(clauses) - 1
	if last == 0 {
		return "This Terraform plan " + clauses[0] + "."
	}
	return "This Terraform plan " + strings.Join(clauses[:last], ", ") + " and " + clauses[last] + "."
}

// noDriftClause claims less if something could not be compared.
func noDriftClause(preview *drift.Preview) string {
	isIncomplete := slices.ContainsFunc(preview.Findings, func(f kinds.Finding) bool {
		return f.Code == kinds.CodeUnknownEntity || f.Code == kinds.CodeNoMatch
	})
	if isIncomplete || len(preview.WithEffect(drift.Unknown)) > 0 {
		return "causes no known drift"
	}
	return "causes no drift"
}

// PreviewMarkdown reports the preview of a Terraform plan.
func PreviewMarkdown(preview *drift.Preview, lines SourceLines, footer Footer) *Markdown {
	m := &Markdown{summary: previewVerdict(preview), footer: footer.String()}
	all, rest := previewLists(preview), preview.Findings
	m.NothingToReport = len(all) == 0 && !slices.ContainsFunc(rest, func(f kinds.Finding) bool {
		return f.Code == kinds.CodeUnknownEntity
	})
	m.addFindings("Errors", extractFindings(&rest, ofSeverity(kinds.Error)), lines)
	for _, list := range all {
		m.add(list.section())
	}
	m.addFindings("Warnings", rest, lines)
	return m
}
