package forge

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"terrantula/config/edit"
)

// File is one entry of a Proposal's files. It deletes a file, edits it, or else creates or replaces it with Content.
// A path may have several entries, which are applied in turn.
type File struct {
	Path, Content string
	Delete        bool
	Edits         []edit.Operation
}

// IsWhole reports whether the entry gives the file's content, and so needs nothing from the base.
func (f File) IsWhole() bool { return !f.Delete && len(f.Edits) == 0 }

// ByPath returns one change for each path, as far as it is known without the base: no edit has been applied.
func (p *Proposal) ByPath() []FileChange {
	var changes []FileChange
	indexes := map[string]int{}
	for _, file := range p.Files {
		if _, seen := indexes[file.Path]; !seen {
			indexes[file.Path] = len(changes)
			changes = append(changes,
				FileChange{Path: file.Path, After: file.Content, Deleted: file.Delete, Whole: file.IsWhole()})
		}
		change := &changes[indexes[file.Path]]
		change.edits = append(change.edits, file.Edits...)
	}
	return changes
}

// FileChange is what a Proposal does to one file of its base.
type FileChange struct {
	Path, After string
	Deleted     bool
	Whole       bool // nothing in After comes from the base

	// Diff is a unified diff without context. Only a preview has it, and only for a file that exists and stays.
	Diff string

	edits []edit.Operation
	blob  *blob // nil if the base has no such file
}

// Existed reports whether the base has the file.
func (c FileChange) Existed() bool { return c.blob != nil }

// verb names the change as Gitea and GitLab do.
func (c FileChange) verb() string {
	switch {
	case c.Deleted:
		return "delete"
	case c.Existed():
		return "update"
	}
	return "create"
}

// blob is what a commit has at a path.
type blob struct {
	id     string
	mode   string // only where push needs it
	isFile bool   // and not a directory, a symbolic link or a submodule
}

// changes applies the proposal's files to a commit of the base. It reads the content of a file that is replaced
// only for a preview.
func (r *proposer) changes(ctx context.Context, parent commit, isPreview bool) ([]FileChange, error) {
	changes := r.proposal.ByPath()
	for i := range changes {
		c := &changes[i]
		r.step = step(fmt.Sprintf("change %q of the branch %q", c.Path, r.base))
		found, err := r.repository.blob(ctx, parent, c.Path)
		switch {
		case isNotFound(err) && c.Whole:
		case isNotFound(err):
			return nil, &failure{cause: "there is no such file", remedy: "check its path, and base"}
		case err != nil:
			return nil, err
		case !found.isFile:
			return nil, &failure{cause: "it is a directory, a link or a submodule", remedy: "name a file"}
		default:
			c.blob = &found
		}
		var before []byte
		needsContent := c.Existed() && !c.Deleted && (isPreview || !c.Whole)
		if needsContent {
			before, err = r.repository.content(ctx, parent, c.Path, found)
			if err != nil {
				return nil, err
			}
		}
		if err := c.applyEdits(before, isPreview); err != nil {
			return nil, err
		}
		if needsContent && c.Whole {
			old := strings.ToValidUTF8(string(before), "\uFFFD")
			c.Diff, err = edit.UnifiedDiff(c.Path, old, udiff.Lines(old, c.After))
			if err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// applyEdits says why a file does not parse only in a preview. The parser's error may quote the file, and any other
// error is stored with the run.
func (c *FileChange) applyEdits(text []byte, isPreview bool) error {
	const remedy = "correct the file on that branch, or the Action's files"
	if len(c.edits) == 0 {
		return nil
	}
	format := edit.FormatOf(c.Path)
	if c.Whole {
		text = []byte(c.After)
	}
	if !utf8.Valid(text) {
		return &failure{cause: "it is not UTF-8", remedy: "save it as that"}
	}
	file, err := edit.Open(text, edit.Options{Format: format})
	if err != nil && isPreview {
		return &failure{cause: strings.TrimSuffix(err.Error(), "."), remedy: remedy}
	} else if err != nil {
		return &failure{cause: "it cannot be read as " + string(format), remedy: "a dry run says why"}
	}
	edited, err := file.Edit(c.edits)
	if err != nil {
		return &failure{cause: err.Error(), remedy: remedy}
	}
	c.After = string(edited.Text)
	if isPreview && !c.Whole {
		c.Diff, err = edited.Diff(c.Path)
	}
	return err
}

// conflicts reports whether an open pull request cannot be merged because its base has changed. Gitea says the same
// of a request that it is still checking, so there one of the files must also differ from the merge base.
func (r *proposer) conflicts(ctx context.Context, found pull) (bool, error) {
	if !found.unmergeable || found.mergeBase == "" {
		return found.unmergeable, nil
	}
	for _, change := range r.proposal.ByPath() {
		var ids [2]string
		for i, at := range []string{found.mergeBase, found.baseTip} {
			version, err := r.repository.blob(ctx, commit{id: at}, change.Path)
			if err != nil && !isNotFound(err) {
				return false, err
			}
			ids[i] = version.id
		}
		if ids[0] != ids[1] {
			return true, nil
		}
	}
	return false, nil
}
