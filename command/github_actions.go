package command

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/words"
)

// maxStepSummary is GitHub's limit for one step.
const maxStepSummary = 1 << 20

func inGitHubActions(process Process) bool { return process.Getenv("GITHUB_ACTIONS") == "true" }

// commandEscaper is a writer that stops a GitHub Actions runner from treating our output as workflow commands.
//
// The runner obeys a line that starts with "::", and "##[" anywhere in a line. Both can come from a user's value.
// This writer replaces one character of each with a \u escape, which means the same inside a JSON, HCL or YAML
// string. The usual remedy, ::stop-commands::, would corrupt JSON on standard output.
type commandEscaper struct {
	io.Writer
	begun  bool // the line so far has something other than white space
	colon  bool // the line so far is one colon, apart from white space
	hashes int  // how many # came just before
}

func (d *commandEscaper) Write(p []byte) (int, error) {
	out := make([]byte, 0, len(p))
	for _, c := range p {
		switch {
		case c == ':' && d.colon:
			out = append(out, `\u003a`...)
		case c == '[' && d.hashes >= 2:
			out = append(out, `\u005b`...)
		default:
			out = append(out, c)
		}
		d.hashes++
		if c != '#' {
			d.hashes = 0
		}
		d.colon = c == ':' && !d.begun
		d.begun = c != '\n' && c != '\r' && (d.begun || c < utf8.RuneSelf && !unicode.IsSpace(rune(c)))
	}
	_, err := d.Writer.Write(out)
	return len(p), err
}

var (
	annotationData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", `##\u005b`)
	annotationProperty = strings.NewReplacer(
		"%", "%25", "\r", "%0D", "\n", "%0A", "##[", `##\u005b`, ":", "%3A", ",", "%2C")
)

// annotate writes findings as workflow commands, which GitHub shows at their lines.
func (s *session) annotate(findings kinds.Findings) {
	_ = s.diagnostics.Flush() // finish reports it
	shown, _ := views.MostSevere(findings)
	for _, finding := range shown {
		level, properties := "warning", ""
		if finding.Severity == kinds.Error {
			level = "error"
		}
		if at := finding.Range; at != nil {
			properties = fmt.Sprintf("file=%s,line=%d,col=%d,",
				annotationProperty.Replace(s.repositoryPath(at.File)), max(at.Line, 1), max(at.Column, 1))
		}
		lines := append([]string{words.Visible(finding.Detail)}, views.SuggestionLines(finding.Suggestion)...)
		_, _ = fmt.Fprintf(s.process.Stderr, "::%s %stitle=%s::%s\n", level, properties,
			annotationProperty.Replace(finding.Summary), annotationData.Replace(strings.Join(lines, "\n")))
	}
}

// repositoryPath returns a file's path from the root of the repository that holds it.
func (s *session) repositoryPath(file string) string {
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		resolved, _ := filepath.EvalSymlinks(path)
		return cmp.Or(resolved, path)
	}
	workspace := resolve(s.process.Getenv("GITHUB_WORKSPACE"))
	directory := resolve(filepath.Dir(file))
	// A repository may be checked out below the workspace.
	root := directory
	for ; root != workspace && root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			workspace = root
			break
		}
	}
	relative, err := filepath.Rel(workspace, filepath.Join(directory, filepath.Base(file)))
	if err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	return filepath.ToSlash(file)
}

// appendStepSummary adds the report to the job's page, in the room that is left there.
func (s *session) appendStepSummary(report *views.Markdown) error {
	const leastRoom = 8 << 10
	path := s.process.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && maxStepSummary-info.Size() < leastRoom {
		err = fmt.Errorf("%s is full", path)
	} else if err == nil {
		_, err = file.WriteString("\n" + report.Render(maxStepSummary-int(info.Size())-1))
	}
	return cmp.Or(err, file.Close())
}
