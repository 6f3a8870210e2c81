package kinds

import (
	"fmt"
	"slices"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// SheetRow says which row of a CSV an item, or one value in it, comes from.
type SheetRow struct {
	Path string `json:"path,omitzero"` // a JSON pointer into the item; "" for the whole
	File string `json:"file,omitzero"` // "" if the text was not a file's
	Line int    `json:"line"`
	// Notation is set if the value is text whose meaning as a number depends on it.
	Notation value.Notation `json:"notation,omitzero"`
}

// Sentence returns the words that add the row to a finding's detail.
func (r SheetRow) Sentence() string {
	if r.File == "" {
		return fmt.Sprintf(" See line %d of the CSV text.", r.Line)
	}
	return fmt.Sprintf(" See %s line %d.", words.Visible(words.Clip(r.File, 200)), r.Line)
}

// SheetRows lists the row of an item, if it has one, and then those of its values that differ from it.
type SheetRows []SheetRow

// Explain adds to an error the row of the value that it is about, or else the item's row.
func (rows SheetRows) Explain(finding Finding) Finding {
	if finding.Severity != Error || len(finding.Addresses) > 1 {
		return finding
	}
	for _, row := range slices.Backward(rows) {
		if row.Path == "" || strings.HasPrefix(finding.Path+"/", row.Path+"/") {
			if !strings.Contains(finding.Detail, row.Sentence()) {
				finding.Detail += row.Sentence()
			}
			break
		}
	}
	return finding
}

// ApplyNotations returns an item's wire form, in which each text from a sheet has its notation.
func (rows SheetRows) ApplyNotations(wire value.Value) value.Value {
	var notations map[string]value.Notation
	for _, row := range rows {
		if row.Notation == "" {
			continue
		} else if notations == nil {
			notations = map[string]value.Notation{}
		}
		notations[row.Path] = row.Notation
	}
	if notations == nil {
		return wire
	}
	return wire.ReplaceTexts(func(steps []string, text value.Value) value.Value {
		return text.WithNotation(notations[value.Pointer(steps...)])
	})
}
