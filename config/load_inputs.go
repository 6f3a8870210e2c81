package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

var errLinkedElsewhere = errors.New(
	"it is a link to a file of another type; give both the same extension, or make a copy")

// input is a file to read.
type input struct {
	path          string // as a user would type it
	namedDirectly bool   // the user named the file itself, not its directory
}

// inputList collects files. A file that several paths lead to is listed once.
type inputList struct {
	inputs   []input
	seen     map[string]int
	findings kinds.Findings
}

func findInputs(paths []string) ([]input, kinds.Findings) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	list := inputList{seen: map[string]int{}}
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil:
			list.findings = append(list.findings, unreadable(path, err))
		case info.IsDir():
			list.addDirectory(path)
		case !info.Mode().IsRegular() || !isBlueprintName(path):
			list.findings = append(list.findings, kinds.Errorf(kinds.CodeNoBlueprint, "Not a blueprint file",
				"%s is not a file whose name ends in .hcl, .yaml, .yml or .json. Name one, "+
					"or a directory that holds some.", words.Quote(path)))
		default:
			list.add(input{path: filepath.Clean(path), namedDirectly: true})
		}
	}
	return list.inputs, list.findings
}

func isBlueprintName(name string) bool { return isHCLName(name) || formatOf(name) != "" }

func isHCLName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".hcl") }

func (l *inputList) addDirectory(directory string) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		l.findings = append(l.findings, unreadable(directory, err))
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || !isBlueprintName(entry.Name()) {
			continue
		}
		path := filepath.Join(directory, entry.Name())
		if info, err := os.Stat(path); err != nil {
			l.findings = append(l.findings, unreadable(path, err))
		} else if info.Mode().IsRegular() {
			l.add(input{path: path})
		}
	}
}

func (l *inputList) add(file input) {
	identity, err := filepath.Abs(file.path)
	if err == nil {
		identity, err = filepath.EvalSymlinks(identity)
	}
	if err != nil {
		identity = file.path // reading it will say what is wrong
	}
	// Otherwise a pull request could link to any file, and have its lines quoted in syntax errors.
	if !isBlueprintName(identity) || formatOf(identity) != formatOf(file.path) {
		l.findings = append(l.findings, unreadable(file.path, errLinkedElsewhere))
		return
	}
	if i, ok := l.seen[identity]; ok {
		l.inputs[i].namedDirectly = l.inputs[i].namedDirectly || file.namedDirectly
		return
	}
	l.seen[identity] = len(l.inputs)
	l.inputs = append(l.inputs, file)
}

func unreadable(path string, err error) kinds.Finding {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	finding := kinds.Errorf(codeOf(err, kinds.CodeUnreadableFile), "Cannot read file", "%s cannot be read: %v.",
		words.Quote(path), err)
	if encoding, ok := errors.AsType[*encodingError](err); ok {
		return finding.At(kinds.Range{File: path, Line: encoding.line, Column: 1})
	}
	return finding
}

func noBlueprint(paths []string) kinds.Finding {
	where := "the working directory"
	if len(paths) > 1 || len(paths) == 1 && paths[0] != "." {
		where = words.Visible(words.List(paths, 5))
	}
	return kinds.Errorf(kinds.CodeNoBlueprint, "No blueprint",
		"No .hcl, .yaml, .yml or .json file in %s declares anything; sub-directories are not searched. "+
			"Name the file or directory to read, or start one with \"terrantula init\".", where)
}
