package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/command/forge"
	"terrantula/config/value"
	"terrantula/planner/actions"
	"terrantula/state"
)

// pullRequest opens a pull request. The run succeeds when it is merged, and fails if it is closed.
type pullRequest struct{ proposal *forge.Proposal }

func newPullRequest(n Network, f *actions.Fields) (actions.Trigger, error) {
	runID := cmp.Or(f.Run.FirstRun, f.Run.ID)
	proposal := &forge.Proposal{
		Forge:     cmp.Or(f.Text("forge", actions.InLine), forge.GitHub),
		APIURL:    f.Text("apiUrl", actions.InURL),
		Repo:      f.Text("repo", actions.InPath),
		Base:      f.Text("base", actions.InLine),
		Branch:    cmp.Or(f.Text("branch", actions.InLine), "terrantula/"+runID),
		Title:     cmp.Or(f.Text("title", actions.InLine), strings.TrimSpace(f.Run.Action+" "+f.Run.EntityName)),
		Body:      f.Text("body", actions.InMarkdown),
		Token:     f.Text("auth.token", actions.InLine),
		Files:     renderFiles(f),
		RunID:     runID,
		Transport: n.Transport,
	}
	if err := proposal.Check(); err != nil {
		return nil, err
	}
	address, err := url.Parse(cmp.Or(proposal.APIURL, "https://api.github.com"))
	if err != nil {
		return nil, err
	}
	return pullRequest{proposal}, n.allow(address)
}

func renderFiles(f *actions.Fields) []forge.File {
	var files []forge.File
	for i := range f.Template("files").Elements() {
		field := fmt.Sprint("files.", i)
		path := f.Text(field+".path", actions.InPath)
		repeated := slices.ContainsFunc(files, func(other forge.File) bool { return other.Path == path })
		if repeated || !isInsideRepository(path) {
			f.Fail(field+".path", fmt.Errorf("%s must be a path inside the repository that no other file has",
				value.Brief(value.Text(path))))
		}
		files = append(files, forge.File{Path: path, Content: renderContent(f, field+".content", path)})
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
		return f.Text(field, actions.InFile(path))
	}
	content := f.Value(field)
	if content.Shape() < value.ListShape {
		return content.Scalar()
	}
	document := jsontext.Value(content.AppendJSON(nil))
	f.Fail(field, document.Indent(jsontext.WithIndent("  ")))
	return string(document) + "\n"
}

// Files implements actions.FileWriter.
func (p pullRequest) Files() []actions.File {
	files := make([]actions.File, len(p.proposal.Files))
	for i, file := range p.proposal.Files {
		files[i] = actions.File{Path: file.Path, Content: file.Content}
	}
	return files
}

func (p pullRequest) Fire(ctx context.Context) (actions.Progress, error) {
	opened, err := p.proposal.Open(ctx)
	if err != nil && !forge.IsTransient(err) && ctx.Err() == nil {
		return actions.Progress{Status: state.Failed, Error: err.Error()}, nil
	}
	return p.progress(opened), err
}

func (p pullRequest) Poll(ctx context.Context, metadata value.Value) (actions.Progress, error) {
	number, _ := metadata.Get("number").AsInt()
	found, err := p.proposal.Find(ctx, number)
	return p.progress(found), err
}

func (p pullRequest) Stop(ctx context.Context, metadata value.Value) error {
	if number, opened := metadata.Get("number").AsInt(); opened {
		return p.proposal.Close(ctx, number)
	}
	return nil
}

func (p pullRequest) progress(request *forge.PullRequest) actions.Progress {
	progress := actions.Progress{Status: state.Running}
	if request == nil {
		return progress
	}
	progress.Metadata = value.Object().
		With("number", value.Int(request.Number)).
		With("url", value.Text(request.URL)).
		With("branch", value.Text(p.proposal.Branch))
	switch request.State {
	case forge.PullMerged:
		progress.Status = state.Succeeded
	case forge.PullClosed:
		progress.Status = state.Failed
		progress.Error = fmt.Sprintf("pull request %d was closed without being merged", request.Number)
	}
	return progress
}
