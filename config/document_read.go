package config

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"terrantula/config/document"
	"terrantula/config/kinds"
	"terrantula/config/words"
)

// formatOf returns the format that a file's name promises, or "" if it is neither YAML nor JSON.
func formatOf(path string) document.Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml":
		return document.YAML
	case ".json":
		return document.JSON
	}
	return ""
}

// readDocuments returns what a YAML or JSON file declares.
func readDocuments(ctx context.Context, in input) contents {
	text, err := readText(in.path)
	switch {
	case errors.Is(err, errFileTooLarge) && !in.named && isLargeForeignFile(ctx, in.path):
		return contents{passedOver: []string{in.path}}
	case err != nil:
		return contents{findings: kinds.Findings{unreadable(in.path, err)}}
	}
	return declareDocuments(ctx, in, text, formatOf(in.path))
}

// documentReader gathers what the documents of one file declare.
type documentReader struct {
	input
	contents
	// listed holds the elements of a request's lists until the request itself shows whose they are.
	listed    []document.Document
	ours      bool
	shapeless []document.Position // the first few documents that nobody seems to own
}

func declareDocuments(ctx context.Context, in input, text []byte, format document.Format) contents {
	r := documentReader{input: in}
	err := document.Read(ctx, text, format, r.take)
	problem, isPlaced := errors.AsType[*document.Error](err)
	switch {
	case isPlaced && problem.Code == kinds.CodeLimit && !in.named && !mentionsOurFields(text):
		return contents{passedOver: []string{in.path}}
	case isPlaced:
		return contents{findings: kinds.Findings{r.finding(problem)}}
	case err != nil:
		return contents{findings: kinds.Findings{unreadable(in.path, err)}}
	case !r.ours && in.named:
		r.report(r.nothingOfOurs(text))
	case !r.ours:
		r.passedOver = []string{in.path}
	default:
		for _, at := range r.shapeless {
			r.report(kinds.Warningf(kinds.CodeIgnoredFiles, "Document passed over",
				`This document has no "kind", so it declares nothing, though others in the file do. Give it one, or move it to another file.`).At(r.rangeAt(at)))
		}
	}
	r.findings.Sort()
	return r.contents
}

func (r *documentReader) take(d document.Document) {
	const shapelessShown = 5
	if d.List != "" {
		if d.Tree = nil; len(r.listed) <= kinds.MaxItems {
			r.listed = append(r.listed, d)
		}
		return
	}
	listed := r.listed
	r.listed = nil
	switch shapeOf(d.Value, listed) {
	case itemShape:
		r.ours = true
		r.item(d)
	case requestShape:
		r.ours = true
		r.requestDocument(d, listed)
	case foreignShape:
		r.warnOfOurKind(d)
	case noShape:
		if d.Value.Len() > 0 && len(r.shapeless) < shapelessShown {
			r.shapeless = append(r.shapeless, d.Position)
		}
	}
}

// warnOfOurKind speaks up when a foreign apiVersion is more likely a slip than another tool's.
func (r *documentReader) warnOfOurKind(d document.Document) {
	if kind := kinds.KindNamed(d.Value.Get("kind").Scalar()); kind != 0 && kind != kinds.KindSecret && !strings.Contains(d.Value.Get("apiVersion").Scalar(), ".") {
		r.report(kinds.Warningf(kinds.CodeIgnoredFiles, "Document passed over",
			"This %s has another tool's apiVersion, so it is not read. If it belongs in the catalog, write %q.", kind, apiVersion).At(r.rangeAt(d.Position)).In("apiVersion"))
	}
}

func (r *documentReader) nothingOfOurs(text []byte) kinds.Finding {
	why := `A document needs a "kind" such as EntityType or Entity, or a list of "items"; one with another tool's apiVersion is not read.`
	if len(bytes.TrimSpace(text)) == 0 {
		why = "It is empty."
	}
	return kinds.Errorf(kinds.CodeNoBlueprint, "Not a blueprint file", "%s has no document of a blueprint. %s", words.Quote(r.path), why).
		At(kinds.Range{File: r.path, Line: 1, Column: 1})
}

func (r *documentReader) rangeAt(at document.Position) kinds.Range { return rangeIn(r.path, at) }

func rangeIn(path string, at document.Position) kinds.Range {
	return kinds.Range{File: path, Line: at.Line, Column: at.Column}
}

func positionOf(at kinds.Range) document.Position {
	return document.Position{Line: at.Line, Column: at.Column}
}

var documentSummaries = map[kinds.Code]string{
	kinds.CodeSyntax:       "Invalid syntax",
	kinds.CodeLimit:        "File exceeds a limit",
	kinds.CodeDuplicate:    "Repeated key",
	kinds.CodeInvalidField: "Invalid value",
}

func (r *documentReader) finding(problem *document.Error) kinds.Finding {
	return kinds.Errorf(problem.Code, documentSummaries[problem.Code], "%s", words.Sentence(problem.Cause)).At(r.rangeAt(problem.Position))
}

// isSound reports what reading found in a document of ours, and whether its value can be used.
func (r *documentReader) isSound(d document.Document) bool {
	if d.Doubt != nil {
		r.report(kinds.Warningf(d.Doubt.Code, "Doubtful text", "%s", words.Sentence(d.Doubt.Cause)).At(r.rangeAt(d.Doubt.Position)))
	}
	if d.Problem == nil {
		return true
	}
	// Every user of a faulty anchor has its problem.
	if last := len(r.findings) - 1; last < 0 || r.findings[last].Range == nil || *r.findings[last].Range != r.rangeAt(d.Problem.Position) {
		r.report(r.finding(d.Problem))
	}
	return false
}
