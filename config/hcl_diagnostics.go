package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

const maxDetailLength = 500

// fromDiagnostics turns HCL's errors into findings. It keeps the first error of each line, and at most limit in
// all. The describe function supplies each finding's detail.
func fromDiagnostics(
	code kinds.Code, diagnostics hcl.Diagnostics, limit int, describe func(*hcl.Diagnostic) string,
) kinds.Findings {
	var findings kinds.Findings
	for _, diagnostic := range diagnostics {
		var at kinds.Range
		if diagnostic.Subject != nil {
			at = startOf(*diagnostic.Subject)
		}
		if slices.ContainsFunc(findings, func(f kinds.Finding) bool { return f.Range.Line == at.Line }) {
			continue
		}
		detail := strings.Join(strings.Fields(words.Clip(describe(diagnostic), maxDetailLength)), " ")
		finding := kinds.Errorf(codeOf(expr.Cause(diagnostic), code), words.Clip(diagnostic.Summary, 80), "%s",
			words.Visible(detail))
		finding.Range = &at
		findings = append(findings, finding)
		if len(findings) == limit {
			break
		}
	}
	findings.Sort()
	return findings
}

func hclDetail(diagnostic *hcl.Diagnostic) string { return diagnostic.Detail }

func isLimit(finding kinds.Finding) bool { return finding.Code == kinds.CodeLimit }

func codeOf(err error, otherwise kinds.Code) kinds.Code {
	if expr.IsLimit(err) || errors.Is(err, errFileTooLarge) {
		return kinds.CodeLimit
	}
	return otherwise
}

func startOf(r hcl.Range) kinds.Range {
	return kinds.Range{File: r.Filename, Line: r.Start.Line, Column: r.Start.Column}
}

// quoteBrief quotes the user's text for a message, and shortens it if it is long.
func quoteBrief(word string) string { return value.Brief(value.Text(word)) }
