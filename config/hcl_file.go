package config

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
	"terrantula/config/prescan"
	"terrantula/config/words"
)

const (
	// chunkBytes is roughly how much is parsed at once. The tokens and tree take a hundred times the memory of
	// their source, and parsing is fastest while they fit in the CPU cache.
	chunkBytes = 4 << 10
	// maxSyntaxErrors is how many errors are shown for a file. Later ones tend to be caused by the first.
	maxSyntaxErrors = 10
)

// hclFile is an HCL file that has been divided into top-level statements, but not yet parsed.
type hclFile struct {
	input
	source []byte
	prescan.Outline
	readErrors  kinds.Findings // why it cannot be parsed
	isBlueprint bool           // it has at least one blueprint block
	chunks      []*chunk
	lines       *lineIndex // nil until a line is asked for
}

// chunk is a run of statements that are parsed together.
type chunk struct {
	file          *hclFile
	statements    []prescan.Statement
	isDefinitions bool // the statements are variable and locals blocks
	readByScope   bool // newScope has parsed them without error
	syntaxErrors  kinds.Findings
	contents
}

func openHCL(in input) *hclFile {
	source, err := readText(in.path)
	if err != nil {
		return &hclFile{input: in, readErrors: kinds.Findings{unreadable(in.path, err)}}
	}
	return outlineHCL(in, source, chunkBytes)
}

func outlineHCL(in input, source []byte, bytesPerChunk int) *hclFile {
	// The source is dropped, because without reliable lines it cannot be searched for secrets.
	if line := loneCarriageReturn(source); line > 0 {
		return &hclFile{input: in, readErrors: kinds.Findings{kinds.Errorf(kinds.CodeSyntax, "Invalid line end",
			"A line ends in a carriage return alone. Save the file with LF or CRLF line ends.").
			At(kinds.Range{File: in.path, Line: line, Column: 1})}}
	}
	outline, exceeded := prescan.File(source)
	f := &hclFile{input: in, source: source, Outline: outline}
	if exceeded != nil {
		if errors.Is(exceeded.Err, prescan.ErrBlockTooLarge) {
			f.source = nil // too much to search for secrets, so none of it is shown
		}
		f.readErrors = kinds.Findings{
			kinds.Errorf(kinds.CodeLimit, "File exceeds a limit", "%s", words.Sentence(exceeded.Error())).
				At(kinds.Range{File: in.path, Line: exceeded.Line, Column: 1})}
		return f
	}
	f.isBlueprint = isBlueprintHCL(f.Statements)
	first := 0
	for i, statement := range f.Statements {
		defines := isDefinition(statement.Keyword)
		if statement.End-f.Statements[first].Start >= bytesPerChunk || i == len(f.Statements)-1 ||
			defines != isDefinition(f.Statements[i+1].Keyword) {
			f.chunks = append(f.chunks, &chunk{file: f, statements: f.Statements[first : i+1], isDefinitions: defines})
			first = i + 1
		}
	}
	return f
}

// isBlueprintHCL reports whether a file belongs to a blueprint. Variable and locals blocks count only if the file
// has no other blocks, because Terragrunt's and Packer's files have them too.
func isBlueprintHCL(statements []prescan.Statement) bool {
	defines, foreign := false, false
	for _, statement := range statements {
		switch {
		case isDefinition(statement.Keyword):
			defines = true
		case topLevel[statement.Keyword] != nil:
			return true
		case statement.Keyword != "":
			foreign = true
		}
	}
	return defines && !foreign
}

// definitions parses the variable and locals blocks. It reports complete as false if an error may hide some of
// them.
func (f *hclFile) definitions() (blocks []*hclsyntax.Block, complete bool) {
	complete = len(f.readErrors) == 0 && !f.Broken
	for _, c := range f.chunks {
		if !c.isDefinitions || !f.isBlueprint {
			continue
		}
		body, diagnostics := c.parse()
		c.readByScope = !diagnostics.HasErrors() && len(body.Attributes) == 0
		if !c.readByScope {
			complete = false // chunk.translate will report the error
			continue
		}
		blocks = append(blocks, body.Blocks...)
	}
	return blocks, complete
}

func (c *chunk) parse() (*hclsyntax.Body, hcl.Diagnostics) {
	return c.file.parse(c.statements[0], c.statements[len(c.statements)-1])
}

// parse parses the source from first to last. The tree's ranges are those of the whole file.
func (f *hclFile) parse(first, last prescan.Statement) (body *hclsyntax.Body, diagnostics hcl.Diagnostics) {
	start := hcl.Pos{Line: first.Line, Column: 1, Byte: first.Start}
	unexplained := func(detail string) hcl.Diagnostics {
		return hcl.Diagnostics{{
			Severity: hcl.DiagError,
			Summary:  "Invalid syntax",
			Detail:   detail,
			Subject:  &hcl.Range{Filename: f.path, Start: start, End: start},
		}}
	}
	defer func() {
		if cause := recover(); cause != nil {
			body = nil
			diagnostics = unexplained(fmt.Sprintf("The parser failed on or after this line: %v.", cause))
		}
	}()
	parsed, diagnostics := hclsyntax.ParseConfig(f.source[first.Start:last.End], f.path, start)
	if f.Broken && last == f.Statements[len(f.Statements)-1] && !diagnostics.HasErrors() {
		diagnostics = unexplained("The brackets or quotes after this line do not match.")
	}
	body = parsed.Body.(*hclsyntax.Body)
	if !diagnostics.HasErrors() {
		f.normalizeHeredocs(body, f.source[first.Start:last.End])
	}
	return body, diagnostics
}

func (c *chunk) translate(ctx context.Context, shared *scope) {
	if c.readByScope {
		return
	}
	body, diagnostics := c.parse()
	if diagnostics.HasErrors() {
		c.syntaxErrors = fromDiagnostics(kinds.CodeSyntax, diagnostics, maxSyntaxErrors, hclDetail)
		return
	}
	if !c.file.isBlueprint {
		return
	}
	for _, attribute := range inSourceOrder(body.Attributes) {
		c.report(kinds.Errorf(kinds.CodeUnknownField, "Argument outside a block",
			"Only blocks go at the top of a file. Move %s into the block that it belongs to.",
			quoteBrief(attribute.Name)).At(startOf(attribute.NameRange)))
	}
	names := shared.contextFor(c.file.path)
	texts := textCaches.Get().(*textCache)
	defer textCaches.Put(texts)
	for _, block := range body.Blocks {
		t := translator{ctx: ctx, source: c.file.source, scope: shared, names: names, texts: texts}
		t.topLevelBlock(block, &c.contents)
	}
	c.findings.Sort()
}

// addTo adds the file's declarations to all, or else the findings that explain why it has none.
func (f *hclFile) addTo(all *contents) {
	switch syntax := f.syntaxErrors(); {
	case len(f.readErrors)+len(syntax) > 0:
		all.report(slices.Concat(f.readErrors, syntax)...)
	case !f.isBlueprint:
		all.report(f.notABlueprint())
		all.ignoredFiles = append(all.ignoredFiles, f.path)
	default:
		for _, c := range f.chunks {
			all.add(&c.contents)
		}
	}
}

func (f *hclFile) syntaxErrors() kinds.Findings {
	var findings kinds.Findings
	for _, c := range f.chunks {
		findings = append(findings, c.syntaxErrors...)
	}
	findings = findings[:min(len(findings), maxSyntaxErrors)]
	for i, finding := range findings {
		// The parser's messages quote the source, which may be a secret.
		if line, ok := f.line(finding.Range.Line); !ok {
			findings[i].Detail = "The line is not shown, because it may hold a secret. " +
				"Check its quotes, escapes and brackets."
		} else if cause := whitespaceCause(finding.Summary, line); cause != "" {
			findings[i].Detail = cause
			return findings[:i+1]
		}
	}
	return findings
}

func (f *hclFile) notABlueprint() kinds.Finding {
	hint := ""
	at := kinds.Range{File: f.path, Line: 1, Column: 1}
	for _, statement := range f.Statements {
		if closest := words.Closest(statement.Keyword, topLevelNames); closest != "" {
			hint = fmt.Sprintf(" Did you mean %q for %s?", closest, quoteBrief(statement.Keyword))
			break
		}
	}
	if f.namedDirectly {
		return kinds.Errorf(kinds.CodeNoBlueprint, "Not a blueprint file",
			"%s has no blueprint block, such as entity_type or entity.%s", words.Quote(f.path), hint).At(at)
	}
	return kinds.Warningf(kinds.CodeIgnoredFiles, "File ignored",
		"%s has no blueprint block, so it is not read.%s", words.Quote(f.path), hint).At(at)
}
