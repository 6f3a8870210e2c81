package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/document"
	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// setting is a value that is given for a variable: text from a command line, or else a value from a file.
type setting struct {
	origin string
	text   string
	value  cty.Value
}

func (vs *variables) read(ctx context.Context, given *setting, isText bool) (cty.Value, error) {
	switch {
	case given.value.Type() != cty.NilType:
		return given.value, nil
	case !utf8.ValidString(given.text):
		return cty.NilVal, errors.New("it is not valid UTF-8")
	case isText:
		return cty.StringVal(given.text), nil
	}
	e, err := parseExpression(given.text)
	if err == nil {
		val, diagnostics := vs.constant(ctx, e)
		if !diagnostics.HasErrors() {
			return val, nil
		}
		err = expr.Cause(diagnostics[0])
	}
	if !expr.IsLimit(err) { // HCL's message would quote the value, which may be a secret
		err = errors.New(
			`it is not an HCL constant; write one like ["a", "b"] or { a = 1 }, and quote it for the shell`)
	}
	return cty.NilVal, err
}

// readFile reads a -var-file. Its findings have no Range, so that none of its lines, which may hold secrets, is
// shown.
func (vs *variables) readFile(ctx context.Context, path string) {
	source, err := readText(path)
	if err != nil {
		finding := unreadable(path, err)
		finding.Range, vs.valuesIncomplete = nil, true
		vs.report(finding)
		return
	}
	vs.scope.evaluator.AddDataBytes(len(source))
	if strings.EqualFold(filepath.Ext(path), ".json") {
		vs.readJSON(ctx, path, source)
	} else {
		vs.readHCL(ctx, outlineHCL(input{path: path}, source, chunkBytes))
	}
}

func (vs *variables) reportFileError(code kinds.Code, at kinds.Range, reason string) {
	vs.valuesIncomplete = true
	vs.report(kinds.Errorf(code, "Invalid variables file", "%s: %s", words.Visible(at.String()),
		words.EndSentence(reason)))
}

func (vs *variables) readJSON(ctx context.Context, path string, source []byte) {
	values, err := value.ParseJSON(string(source))
	at := kinds.Range{File: path, Line: 1}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at.Line += bytes.Count(source[:min(int(syntax.ByteOffset), len(source))], []byte("\n"))
	}
	switch {
	case expr.IsLimit(err):
		vs.reportFileError(kinds.CodeLimit, at, err.Error())
	case errors.Is(err, jsontext.ErrDuplicateName):
		vs.reportFileError(kinds.CodeDuplicate, at, "a key is repeated. Remove one")
	case err != nil || values.Shape() != value.ObjectShape:
		cause := `this is not one JSON object, such as {"region": "eu"}`
		// The document reader gives a clearer message than ParseJSON.
		readErr := document.Read(ctx, source, document.JSON, func(document.Document) {})
		if problem, ok := errors.AsType[*document.Error](readErr); ok {
			at.Line, cause = problem.Line, problem.Cause
		}
		vs.reportFileError(kinds.CodeSyntax, at, cause)
	default:
		for name, val := range values.Members() {
			vs.set(name, &setting{origin: words.Visible(path), value: expr.ToCty(val)}, kinds.Warning)
		}
	}
}

func (vs *variables) readHCL(ctx context.Context, file *hclFile) {
	for _, readError := range file.readErrors {
		vs.reportFileError(readError.Code, *readError.Range, readError.Detail)
	}
	const form = `. Write each line as NAME = VALUE, with text in quotes and no names or functions`
	lines := map[string]int{}
	for _, c := range file.chunks {
		body, diagnostics := c.parse()
		if diagnostics.HasErrors() {
			first := fromDiagnostics(kinds.CodeSyntax, diagnostics, 1, hclDetail)[0]
			vs.reportFileError(first.Code, *first.Range, first.Summary+form)
			return
		}
		if len(body.Blocks) > 0 {
			vs.reportFileError(kinds.CodeSyntax, startOf(body.Blocks[0].TypeRange), "a block does not belong here"+form)
			return
		}
		for _, argument := range inSourceOrder(body.Attributes) {
			at := startOf(argument.NameRange)
			switch val, diagnostics := vs.constant(ctx, argument.Expr); {
			case lines[argument.Name] > 0:
				vs.reportFileError(kinds.CodeDuplicate, at,
					fmt.Sprintf("%s is already set on line %d. Remove one", quoteBrief(argument.Name),
						lines[argument.Name]))
			case !diagnostics.HasErrors():
				vs.set(argument.Name, &setting{origin: words.Visible(at.String()), value: val}, kinds.Warning)
			case expr.IsLimit(expr.Cause(diagnostics[0])):
				vs.reportFileError(kinds.CodeLimit, at, diagnostics[0].Detail)
			default:
				vs.reportFileError(kinds.CodeVariable, at, "the value is not a constant"+form)
			}
			lines[argument.Name] = at.Line
		}
	}
}
