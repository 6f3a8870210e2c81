package config

import (
	"context"
	"os"
	"sort"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
)

// Files reads blueprint files again, to show findings in them. Each file is read once, when first needed. The zero
// value is ready to use. It is not safe for concurrent use.
type Files struct {
	opened     map[string]sourceFile
	memoryOnly bool // never read from disk; only the files in opened exist
}

// sourceFile is what Files needs from a file of any syntax.
type sourceFile interface {
	narrow(findings []*kinds.Finding)
	line(number int) (string, bool)
}

func (f *Files) open(path string) sourceFile {
	if f.opened == nil {
		f.opened = map[string]sourceFile{}
	}
	if f.opened[path] == nil && f.memoryOnly {
		return &hclFile{}
	} else if f.opened[path] == nil {
		f.opened[path] = openSource(path)
	}
	return f.opened[path]
}

func openSource(path string) sourceFile {
	// A range may come from a saved plan or a server, and so name any file.
	switch info, err := os.Stat(path); {
	case err != nil || !info.Mode().IsRegular() || !isBlueprintName(path):
		return &hclFile{}
	case isHCLName(path):
		return openHCL(input{path: path})
	}
	return openDocuments(path)
}

// Narrow moves each finding from the start of its block or document to the place
// that its Path points to, or as near as the file allows. It gives the finding a
// new Range and leaves the old one, which may be shared, as it was.
func (f *Files) Narrow(findings kinds.Findings) {
	byFile := map[string][]*kinds.Finding{}
	for i := range findings {
		if finding := &findings[i]; finding.Range != nil && finding.Path != "" {
			byFile[finding.Range.File] = append(byFile[finding.Range.File], finding)
		}
	}
	for path, own := range byFile {
		f.open(path).narrow(own)
	}
}

func (f *hclFile) narrow(findings []*kinds.Finding) {
	var statements []int
	byStatement := map[int][]*kinds.Finding{}
	for _, finding := range findings {
		if i := f.statementAt(finding.Range.Line); i >= 0 {
			if byStatement[i] == nil {
				statements = append(statements, i)
			}
			byStatement[i] = append(byStatement[i], finding)
		}
	}
	lists.InParallel(context.Background(), len(statements), func(i int) {
		statement := f.Statements[statements[i]]
		body, diagnostics := f.parse(statement, statement)
		if diagnostics.HasErrors() || len(body.Blocks) == 0 {
			return
		}
		block := body.Blocks[0]
		search := locator{}
		for _, finding := range byStatement[statements[i]] {
			if startOf(block.TypeRange) == *finding.Range {
				*finding = finding.At(startOf(search.locate(block, value.PointerSteps(finding.Path)).at))
			}
		}
	})
}

// Line returns a line of a file, for a snippet. It reports false if there is
// no such line, or if the line may hold a secret's value or credentials.
func (f *Files) Line(file string, line int) (string, bool) { return f.open(file).line(line) }

// statementAt returns the index of the last statement that starts at or before a line, or -1.
func (f *hclFile) statementAt(line int) int {
	return sort.Search(len(f.Statements), func(i int) bool { return f.Statements[i].Line > line }) - 1
}
