package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"terrantula/config/confine"
	"terrantula/config/expr"
	"terrantula/config/words"
)

// dataFiles reads the files that expressions ask for, and caches them so that each is read once.
type dataFiles struct {
	evaluator *expr.Evaluator
	unsaved   map[string][]byte // the text to use in place of a file, by its path with links resolved

	mutex sync.Mutex
	texts map[dataFile]cty.Value
	paths map[string]string // by text, a path as it was asked for
}

type dataFile struct {
	path     string // with links resolved
	encoding string // as it was named, or ""
}

// functions returns file, fileexists and fileset for the blueprint files in a directory.
func (d *dataFiles) functions(directory string) map[string]function.Function {
	roots := sync.OnceValues(func() (*confine.Roots, error) { return confine.New(directory, ".") })
	type implementation func(*confine.Roots, []cty.Value) (cty.Value, error)
	pathFunction := func(
		result cty.Type, call implementation, optional *function.Parameter, names ...string,
	) function.Function {
		spec := &function.Spec{Type: function.StaticReturnType(result), VarParam: optional}
		for _, name := range names {
			spec.Params = append(spec.Params, function.Parameter{Name: name, Type: cty.String})
		}
		spec.Impl = func(args []cty.Value, _ cty.Type) (value cty.Value, err error) {
			within, err := roots()
			if err == nil {
				value, err = call(within, args)
			}
			return value, describeReadError(args[0].AsString(), err)
		}
		return function.New(spec)
	}
	return map[string]function.Function{
		"file":       pathFunction(cty.String, d.read, &function.Parameter{Name: "encoding", Type: cty.String}, "path"),
		"fileexists": pathFunction(cty.Bool, fileExists, nil, "path"),
		"fileset":    pathFunction(cty.Set(cty.String), listFiles, nil, "path", "pattern"),
	}
}

func describeReadError(path string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file beside the blueprint file or in the working directory")
	} else if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	} else if encoding, ok := errors.AsType[*encodingError](err); ok {
		err = fmt.Errorf(`line %d: %w, or name its encoding, as in file(%q, "windows-1252")`,
			encoding.line, err, words.Clip(path, 100))
	}
	return fmt.Errorf("%q cannot be read: %w", words.Clip(path, 200), err)
}

// stateField recognizes a Terraform state or plan under any file name. It is needed because a settings file may
// have a "terraform_version" field too.
var stateField = regexp.MustCompile(`\A\s*\{[^{}\[\]]*"(?:lineage|format_version)"\s*:`)

func (d *dataFiles) read(roots *confine.Roots, args []cty.Value) (cty.Value, error) {
	if len(args) > 2 {
		return cty.NilVal, errors.New("file takes a path, and at most an encoding")
	}
	path := args[0].AsString()
	file, err := roots.Open(path)
	if err != nil {
		return cty.NilVal, err
	}
	defer file.Close()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	identity := dataFile{path: filepath.Clean(file.Name())}
	if len(args) == 2 {
		identity.encoding = args[1].AsString()
	}
	if known, ok := d.texts[identity]; ok {
		return known, nil
	}
	content, err := readOpened(file)
	if err != nil {
		return cty.NilVal, err
	}
	// This comes before the named encoding, which could disguise a state as other characters.
	text, err := decodeText(content)
	if isState(text) {
		return cty.NilVal, confine.ErrState
	}
	if identity.encoding != "" {
		text, err = decodeAs(identity.encoding, content)
	}
	if err != nil {
		return cty.NilVal, err
	}
	if edited, isUnsaved := d.unsaved[identity.path]; isUnsaved {
		text = edited
	}
	if isState(text) {
		return cty.NilVal, confine.ErrState
	}
	if d.texts == nil {
		d.texts, d.paths = map[dataFile]cty.Value{}, map[string]string{}
	}
	d.evaluator.AddDataBytes(len(text))
	result := cty.StringVal(string(text))
	d.texts[identity] = result
	if other, ok := d.paths[result.AsString()]; !ok || path < other {
		d.paths[result.AsString()] = path
	}
	return result, nil
}

func isState(text []byte) bool { return stateStart.Match(text) && stateField.Match(text) }

// decodeAs returns content as UTF-8. A byte order mark overrides the name.
func decodeAs(name string, content []byte) ([]byte, error) {
	named, err := encodingOf(content, name)
	if err != nil {
		return nil, err
	}
	text, err := named.NewDecoder().Bytes(content)
	if err != nil {
		return nil, err
	}
	// A decoder gives U+FFFD for what it cannot read, and a NUL means that the file's characters are wider.
	if at := bytes.IndexAny(text, "\uFFFD\x00"); at >= 0 {
		return nil, fmt.Errorf("line %d is not in the encoding %q; name the right one, or save the file as UTF-8",
			1+bytes.Count(text[:at], []byte("\n")), name)
	}
	return text, nil
}

// pathOf returns the path of a file that holds the text, or "".
func (d *dataFiles) pathOf(text string) string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.paths[text]
}

func fileExists(roots *confine.Roots, args []cty.Value) (cty.Value, error) {
	exists, err := roots.Exists(args[0].AsString())
	return cty.BoolVal(exists), err
}

func listFiles(roots *confine.Roots, args []cty.Value) (cty.Value, error) {
	paths, err := roots.Glob(args[0].AsString(), args[1].AsString())
	if len(paths) == 0 {
		return cty.SetValEmpty(cty.String), err
	}
	elements := make([]cty.Value, len(paths))
	for i, path := range paths {
		elements[i] = cty.StringVal(path)
	}
	return cty.SetVal(elements), err
}
