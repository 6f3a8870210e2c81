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
	return cmp.Or(strings.Compare(r.File, other.File), cmp.Compare(r.Line, other.Line), cmp.Compare(r.Column, other.Column))
}

// Finding is one thing to tell the user about a request or a scan.
type Finding struct {
	Code      Code      `json:"code"`
	Severity  Severity  `json:"severity"`
	Summary   string    `json:"summary"` // constant for one kind of trouble
	Detail    string    `json:"detail"`  // what, why and how to fix
	Addresses []Address `json:"addresses"`
	Range     *Range    `json:"range"`
	// Path points into the wire form of the item that starts at Range. Requests
	// keep one range per item; whoever has the files narrows it by this path.
	Path string `json:"path,omitempty"`
}

// Errorf returns an error finding with no place yet.
func Errorf(code Code, summary, detail string, args ...any) Finding {
	return Finding{Code: code, Severity: Error, Summary: summary, Detail: fmt.Sprintf(detail, args...)}
}

// Warningf returns a warning with no place yet.
func Warningf(code Code, summary, detail string, args ...any) Finding {
	return Finding{Code: code, Severity: Warning, Summary: summary, Detail: fmt.Sprintf(detail, args...)}
}

// At returns the finding placed at r; the zero Range places it nowhere.
func (f Finding) At(r Range) Finding {
	if r.File != "" {
		f.Range = &r
	}
	return f
}

// In returns the finding narrowed to a field of its item.
func (f Finding) In(steps ...string) Finding {
	f.Path = value.Pointer(steps...) + f.Path
	return f
}

// About returns the finding with the addresses that it concerns.
func (f Finding) About(addresses ...Address) Finding {
	f.Addresses = addresses
	return f
}

// Findings is a list of findings. One that holds errors can travel as an error.
type Findings []Finding

// Has reports whether any finding has the severity.
func (fs Findings) Has(severity Severity) bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == severity })
}

// Sort puts findings without a place first, and the rest in file order.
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
