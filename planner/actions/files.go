package actions

import (
	"context"

	"terrantula/config/kinds"
)

// FileWriter is a Trigger that writes files, which the preview of its run shows.
type FileWriter interface {
	// DescribeFiles returns a text that differs if the files do, without using the network.
	DescribeFiles() string
	// NeedsBase reports whether what it writes depends on files that are there already.
	NeedsBase() bool
	// PreviewFiles compares the files with those that are there now. It fails only if it needs them.
	PreviewFiles(ctx context.Context) ([]File, error)
}

// File is one file that a trigger writes. It is shown and never stored, since Diff has lines of the repository.
type File struct {
	Path    string  `json:"path"`
	Content *string `json:"content,omitzero"` // if the file is given whole
	// Diff has the lines that change, in unified format, if the file exists and is not deleted. It may be empty.
	Diff    *string `json:"diff,omitzero"`
	Deleted bool    `json:"deleted,omitzero"`
	// BaseError says why a whole file could not be compared with the one that it may replace.
	BaseError string `json:"baseError,omitzero"`
}

// NeedsBase reports whether a run edits or deletes a file. It should then not start until ReadFiles has succeeded.
func (p *Preview) NeedsBase() bool {
	for _, writer := range p.writers {
		if writer.NeedsBase() {
			return true
		}
	}
	return false
}

// ReadFiles returns the files of each run, in the order of Runs. Of the runs that share a trigger, the first has
// them all. It uses the network, so it must not be called in a transaction.
func (p *Preview) ReadFiles(ctx context.Context) ([][]File, error) {
	files := make([][]File, len(p.Runs))
	for i, run := range p.Runs {
		writer := p.writers[run.ID]
		if writer == nil {
			continue
		}
		var err error
		files[i], err = writer.PreviewFiles(ctx)
		if ctx.Err() != nil {
			return files, ctx.Err()
		} else if err != nil {
			return files, kinds.Refuse(kinds.Invalid, "%s", err)
		}
	}
	return files, nil
}
