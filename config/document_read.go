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

// formatOf returns the format that a file's extension indicates, or "" if it is neither YAML nor JSON.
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
	case errors.Is(err, errFileTooLarge) && !in.namedDirectly && isLargeForeignFile(ctx, in.path):
		return contents{ignoredFiles: []string{in.path}}
	case err != nil:
		return contents{findings: kinds.Findings{unreadable(in.path, err)}}
	}
	return declareDocuments(ctx, in, text, formatOf(in.path))
}

// documentReader gathers what the documents of one file declare.
type documentReader struct {
	input
	contents
	// listed holds the elements of lists such as "items". They arrive before the enclosing document, which decides
	// whether they belong to a request.
	listed       []document.Document
	isBlueprint  bool
	unrecognized []document.Position // the first few documents of no known kind
}

func declareDocuments(ctx context.Context, in input, text []byte, format document.Format) contents {
	r := documentReader{input: in}
	err := document.Read(ctx, text, format, r.addDocument)
	problem, isPlaced := errors.AsType[*document.Error](err)
	switch {
	case isPlaced && problem.Code == kinds.CodeLimit && !in.namedDirectly && !mentionsBlueprintKeyword(text):
		return contents{ignoredFiles: []string{in.path}}
	case isPlaced:
		return contents{findings: kinds.Findings{r.finding(problem)}}
	case err != nil:
		return contents{findings: kinds.Findings{unreadable(in.path, err)}}
	case !r.isBlueprint && in.namedDirectly:
		r.report(r.notABlueprint(text))
	case !r.isBlueprint:
		r.ignoredFiles = []string{in.path}
	default:
		for _, at := range r.unrecognized {
			r.report(kinds.Warningf(kinds.CodeIgnoredFiles, "Document ignored",
				`This document has no "kind", so it declares nothing, though others in the file do. Give it one, `+
					`or move it to another file.`).At(r.rangeAt(at)))
		}
	}
	r.findings.Sort()
	return r.contents
}

func (r *documentReader) addDocument(d document.Document) {
	const maxUnrecognized = 5
	if d.List != "" {
		d.Tree = nil
		if len(r.listed) <= kinds.MaxItems {
			r.listed = append(r.listed, d)
		}
		return
	}
	listed := r.listed
	r.listed = nil
	switch classify(d.Value, listed) {
	case itemDocument:
		r.isBlueprint = true
		r.item(d)
	case requestDocument:
		r.isBlueprint = true
		r.declareRequest(d, listed)
	case foreignDocument:
		r.warnAboutAPIVersion(d)
	case unrecognizedDocument:
		if d.Value.Len() > 0 && len(r.unrecognized) < maxUnrecognized {
			r.unrecognized = append(r.unrecognized, d.Position)
		}
	}
}

// warnAboutAPIVersion warns about a document that has one of our kinds and an apiVersion that is more likely a
// typo than another tool's.
func (r *documentReader) warnAboutAPIVersion(d document.Document) {
	kind := kinds.KindNamed(d.Value.Get("kind").Scalar())
	if kind != 0 && kind != kinds.KindSecret && !strings.Contains(d.Value.Get("apiVersion").Scalar(), ".") {
		r.report(kinds.Warningf(kinds.CodeIgnoredFiles, "Document ignored",
			"This %s has another tool's apiVersion, so it is not read. If it belongs in the catalog, write %q.", kind,
			apiVersion).At(r.rangeAt(d.Position)).In("apiVersion"))
	}
}

func (r *documentReader) notABlueprint(text []byte) kinds.Finding {
	why := `A document needs a "kind" such as EntityType or Entity, or a list of "items"; ` +
		`one with another tool's apiVersion is not read.`
	if len(bytes.TrimSpace(text)) == 0 {
		why = "It is empty."
	}
	return kinds.Errorf(kinds.CodeNoBlueprint, "Not a blueprint file",
		"%s contains no blueprint document. %s", words.Quote(r.path), why).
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
	return kinds.Errorf(problem.Code, documentSummaries[problem.Code], "%s",
		words.Sentence(problem.Cause)).At(r.rangeAt(problem.Position))
}

// checkDocument reports the problem and warning that the parser found, and returns whether the value is usable.
func (r *documentReader) checkDocument(d document.Document) bool {
	if d.Warning != nil {
		r.report(kinds.Warningf(d.Warning.Code, "Possible mistake", "%s",
			words.Sentence(d.Warning.Cause)).At(r.rangeAt(d.Warning.Position)))
	}
	if d.Problem == nil {
		return true
	}
	// Every alias of an invalid anchor carries the same problem, so report it only once.
	last := len(r.findings) - 1
	if last < 0 || r.findings[last].Range == nil || *r.findings[last].Range != r.rangeAt(d.Problem.Position) {
		r.report(r.finding(d.Problem))
	}
	return false
}
