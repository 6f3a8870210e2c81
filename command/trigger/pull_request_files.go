package trigger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/command/forge"
	"terrantula/config/edit"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner/actions"
)

// optionalBaseTimeout is how long a preview waits for a base that it can do without.
const optionalBaseTimeout = 10 * time.Second

func renderFiles(f *actions.Fields) []forge.File {
	var files []forge.File
	for i, entry := range f.Template("files").Elements() {
		field := fmt.Sprint("files.", i)
		f.Fail(field, kinds.CheckFileEntry(entry)) // loading does not check an environment's override
		file := forge.File{Path: f.Text(field+".path", actions.InPath), Delete: entry.Get("delete").IsTrue()}
		if !isInsideRepository(file.Path) {
			f.Fail(field+".path",
				fmt.Errorf("%s must be a path inside the repository", value.Brief(value.Text(file.Path))))
		}
		file.Content, file.Edits = renderContent(f, field+".content", file.Path), renderEdits(f, field, entry)
		files = append(files, file)
	}
	if len(files) == 0 {
		f.Fail("files", errors.New("a pull request needs at least one"))
	}
	return files
}

func isInsideRepository(path string) bool {
	return fs.ValidPath(path) && path != "." && !strings.Contains(path, `\`) &&
		!slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git")
}

// renderContent escapes text for the file's language, and writes a list or an object as indented JSON.
func renderContent(f *actions.Fields, field, path string) string {
	if f.IsText(field) {
		return f.FileText(field, path)
	}
	content := f.Value(field)
	if content.Shape() < value.ListShape {
		return content.Scalar()
	}
	document := jsontext.Value(content.AppendJSON(nil))
	f.Fail(field, document.Indent(jsontext.WithIndent("  ")))
	return string(document) + "\n"
}

func renderEdits(f *actions.Fields, field string, entry value.Value) []edit.Operation {
	var operations []edit.Operation
	add := func(verb edit.Verb, pointer string, template value.Value) {
		pointer, val := f.AtPointer(field+"."+string(verb), pointer, template)
		operations = append(operations, edit.Operation{Verb: verb, Pointer: pointer, Value: val})
	}
	for _, verb := range []edit.Verb{edit.Set, edit.Append} {
		for pointer, template := range entry.Get(string(verb)).Members() {
			add(verb, pointer, template)
		}
	}
	for _, pointer := range entry.Get("remove").Texts() {
		add(edit.Remove, pointer, value.Value{})
	}
	return operations
}

// DescribeFiles implements actions.FileWriter.
func (p pullRequest) DescribeFiles() string {
	var text []byte
	for _, file := range p.proposal.Files {
		text = fmt.Appendf(text, "%q %q %t %q", file.Path, file.Content, file.Delete, file.Edits)
	}
	return string(text)
}

// NeedsBase implements actions.FileWriter.
func (p pullRequest) NeedsBase() bool { return p.proposal.NeedsBase() }

// PreviewFiles implements actions.FileWriter.
func (p pullRequest) PreviewFiles(ctx context.Context) ([]actions.File, error) {
	if !p.NeedsBase() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, optionalBaseTimeout)
		defer cancel()
	}
	changes, err := p.proposal.Preview(ctx)
	baseError := ""
	if err != nil && p.NeedsBase() {
		return nil, err
	} else if err != nil {
		changes, baseError = p.proposal.ByPath(), err.Error()
	}
	files := make([]actions.File, len(changes))
	for i, change := range changes {
		files[i] = actions.File{Path: change.Path, Deleted: change.Deleted, BaseError: baseError}
		if change.Whole {
			files[i].Content = &change.After
		}
		if change.Existed() && !change.Deleted {
			files[i].Diff = &change.Diff
		}
	}
	return files, nil
}
