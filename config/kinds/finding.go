package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terrantula/config/value"
)

// Severity says what a finding does to an apply.
type Severity string

// The severities.
const (
	Error       Severity = "error"       // stops it
	Destructive Severity = "destructive" // stops it unless it is forced
	Warning     Severity = "warning"
)

// Range is a place in a file. Lines and columns count from 1.
type Range struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// String returns "FILE line N".
func (r Range) String() string { return fmt.Sprintf("%s line %d", r.File, r.Line) }

// Compare orders ranges by file and position.
func (r Range) Compare(other Range) int {
	return cmp.Or(strings.Compare(r.File, other.File), cmp.Compare(r.Line, other.Line),
		cmp.Compare(r.Column, other.Column))
}

// Finding is one thing to tell the user about a request or a scan.
type Finding struct {
	Code      Code      `json:"code"`
	Severity  Severity  `json:"severity"`
	Summary   string    `json:"summary"` // the same text for every finding of one sort
	Detail    string    `json:"detail"`  // what, why and how to fix
	Addresses []Address `json:"addresses"`
	Range     *Range    `json:"range"`
	// Path is a JSON pointer into the wire form of the item that starts at Range. A request keeps only one range
	// for each item, and config.Files uses Path to find the exact position.
	Path string `json:"path,omitempty"`
	// Suggestion is HCL to paste into a blueprint. It may have several lines, and follows Detail.
	Suggestion string `json:"suggestion,omitempty"`
}

// Errorf returns an error finding with no range.
func Errorf(code Code, summary, detail string, args ...any) Finding {
	return Finding{Code: code, Severity: Error, Summary: summary, Detail: fmt.Sprintf(detail, args...)}
}

// Warningf returns a warning with no range.
func Warningf(code Code, summary, detail string, args ...any) Finding {
	return Finding{Code: code, Severity: Warning, Summary: summary, Detail: fmt.Sprintf(detail, args...)}
}

// At returns a copy of the finding with the range r. The zero Range leaves it unchanged.
func (f Finding) At(r Range) Finding {
	if r.File != "" {
		f.Range = &r
	}
	return f
}

// In returns a copy of the finding with steps added to the front of its Path.
func (f Finding) In(steps ...string) Finding {
	f.Path = value.Pointer(steps...) + f.Path
	return f
}

// About returns the finding with the addresses that it concerns.
func (f Finding) About(addresses ...Address) Finding {
	f.Addresses = addresses
	return f
}

// Findings is a list of findings. It implements error, so a list that holds errors can be returned as one.
type Findings []Finding

// Has reports whether any finding has the severity.
func (fs Findings) Has(severity Severity) bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == severity })
}

// Sort puts findings without a range first, and the rest in file order.
func (fs Findings) Sort() {
	slices.SortStableFunc(fs, func(a, b Finding) int {
		return cmp.Or(a.Range, &Range{}).Compare(*cmp.Or(b.Range, &Range{}))
	})
}

// Error joins the details of the first few errors.
func (fs Findings) Error() string {
	const shown = 5
	var details []string
	for _, f := range fs {
		if f.Severity == Error {
			details = append(details, f.Detail)
		}
	}
	if len(details) > shown {
		details = append(details[:shown], fmt.Sprintf("(%d more errors.)", len(details)-shown))
	}
	return strings.Join(details, " ")
}

// FailOn turns the findings with these codes into errors.
func (fs Findings) FailOn(codes []Code) {
	for i := range fs {
		if slices.Contains(codes, fs[i].Code) {
			fs[i].Severity = Error
		}
	}
}
