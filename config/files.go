package config

import (
	"context"
	"os"
	"sort"

	"terrantula/config/kinds"
)

// Files reads blueprint files again, to show findings in them. Each is read
// once, when first needed. The zero value is ready, for one goroutine at a time.
type Files struct {
	opened map[string]*hclFile
}

func (f *Files) open(path string) *hclFile {
	if f.opened[path] == nil {
		if f.opened == nil {
			f.opened = map[string]*hclFile{}
		}
		f.opened[path] = &hclFile{}
		// A range may come from a saved plan or a server, and so name any file.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && isBlueprintName(path) {
			f.opened[path] = openHCL(input{path: path})
		}
	}
	return f.opened[path]
}

// Narrow moves each finding from the start of its block to the place that its
// Path points to, or as near as the file allows. It gives the finding a new
// Range and leaves the old one, which may be shared, as it was.
func (f *Files) Narrow(findings kinds.Findings) {
	type place struct {
		file      *hclFile
		statement int
	}
	var places []place
	byPlace := map[place][]*kinds.Finding{}
	for i := range findings {
		finding := &findings[i]
		if finding.Range == nil || finding.Path == "" {
			continue
		}
		file := f.open(finding.Range.File)
		if p := (place{file, file.statementAt(finding.Range.Line)}); p.statement >= 0 {
			if byPlace[p] == nil {
				places = append(places, p)
			}
			byPlace[p] = append(byPlace[p], finding)
		}
	}
	inParallel(context.Background(), len(places), func(i int) {
		statement := places[i].file.Statements[places[i].statement]
		body, diagnostics := places[i].file.parse(statement, statement)
		if diagnostics.HasErrors() || len(body.Blocks) == 0 {
			return
		}
		block, search := body.Blocks[0], locator{}
		for _, finding := range byPlace[places[i]] {
			if startOf(block.TypeRange) == *finding.Range {
				*finding = finding.At(startOf(search.locate(block, kinds.PointerSteps(finding.Path)).at))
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
