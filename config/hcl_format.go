package config

import (
	"bytes"
	"io"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// Reformat is a file whose layout is not the canonical one.
type Reformat struct {
	Path          string
	Before, After []byte
}

// Save writes the new layout, in the file's own encoding.
func (r Reformat) Save() error { return saveText(r.Path, "", r.Before, r.After) }

// Format returns the HCL files among the paths that formatting would change. It writes
// nothing. A file that does not parse is a finding; another tool's file is left alone.
func Format(paths []string) ([]Reformat, kinds.Findings) {
	inputs, findings := findInputs(paths)
	var changed []Reformat
	for _, in := range inputs {
		if !isHCLName(in.path) {
			if in.namedDirectly {
				findings = append(findings, kinds.Errorf(kinds.CodeNoBlueprint, "Not an HCL file",
					"Only HCL is formatted, and %s is not.", words.Quote(in.path)))
			}
			continue
		}
		file := openHCL(in)
		after, problems := file.formatted()
		findings = append(findings, problems...)
		if len(problems) == 0 && (file.isBlueprint || in.namedDirectly) && !bytes.Equal(after, file.source) {
			changed = append(changed, Reformat{in.path, file.source, after})
		}
	}
	return changed, findings
}

// FormatStream formats the HCL that r holds, which findings call name. After is nil if there is a finding.
func FormatStream(name string, r io.Reader) (Reformat, kinds.Findings) {
	source, err := readLimited(r, 0)
	if err == nil {
		source, err = decodeText(source)
	}
	if err != nil {
		return Reformat{Path: name}, kinds.Findings{unreadable(name, err)}
	}
	after, findings := outlineHCL(input{path: name}, source, chunkBytes).formatted()
	return Reformat{name, source, after}, findings
}

// formatted returns the file in canonical layout. It formats one chunk at a time, which is safe because alignment
// never crosses top-level blocks.
func (f *hclFile) formatted() ([]byte, kinds.Findings) {
	if len(f.readErrors) > 0 {
		return nil, f.readErrors
	}
	var out []byte
	start := 0
	for _, c := range f.chunks {
		last := c.statements[len(c.statements)-1]
		if _, diagnostics := c.parse(); diagnostics.HasErrors() {
			c.syntaxErrors = fromDiagnostics(kinds.CodeSyntax, diagnostics, maxSyntaxErrors, hclDetail)
			continue
		}
		out = append(out, hclwrite.Format(f.source[start:last.End])...)
		start = last.End
	}
	if syntax := f.syntaxErrors(); len(syntax) > 0 {
		return nil, syntax
	}
	return append(out, hclwrite.Format(f.source[start:])...), nil
}
