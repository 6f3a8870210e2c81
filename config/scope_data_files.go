package config

import (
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
	unsaved   map[string][]byte // the text to use in place of a file, keyed like byPath

	mutex  sync.Mutex
	byPath map[string]*dataFile // keyed by the path with links resolved
}

type dataFile struct {
	path string // as it was first asked for
	text cty.Value
}

// functions returns file and fileset for the blueprint files in a directory.
func (d *dataFiles) functions(directory string) map[string]function.Function {
	roots := sync.OnceValues(func() (*confine.Roots, error) { return confine.New(directory, ".") })
	type implementation func(*confine.Roots, []cty.Value) (cty.Value, error)
	pathFunction := func(result cty.Type, call implementation, names ...string) function.Function {
		spec := &function.Spec{Type: function.StaticReturnType(result)}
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
		"file":    pathFunction(cty.String, d.read, "path"),
		"fileset": pathFunction(cty.Set(cty.String), listFiles, "path", "pattern"),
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
		err = fmt.Errorf("line %d: %w", encoding.line, err)
	}
	return fmt.Errorf("%q cannot be read: %w", words.Clip(path, 200), err)
}

// stateField recognizes a Terraform state or plan under any file name. It is needed because a settings file may
// have a "terraform_version" field too.
var stateField = regexp.MustCompile(`\A\s*\{[^{}\[\]]*"(?:lineage|format_version)"\s*:`)

func (d *dataFiles) read(roots *confine.Roots, args []cty.Value) (cty.Value, error) {
	path := args[0].AsString()
	file, err := roots.Open(path)
	if err != nil {
		return cty.NilVal, err
	}
	defer file.Close()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	identity := filepath.Clean(file.Name())
	if known := d.byPath[identity]; known != nil {
		return known.text, nil
	}
	text, err := readOpened(file)
	if err != nil {
		return cty.NilVal, err
	}
	if edited, isUnsaved := d.unsaved[identity]; isUnsaved {
		text = edited
	}
	if stateStart.Match(text) && stateField.Match(text) {
		return cty.NilVal, confine.ErrState
	}
	if d.byPath == nil {
		d.byPath = map[string]*dataFile{}
	}
	d.evaluator.AddDataBytes(len(text))
	d.byPath[identity] = &dataFile{path, cty.StringVal(string(text))}
	return d.byPath[identity].text, nil
}

// pathOf returns the path of a file that holds the text, or "".
func (d *dataFiles) pathOf(text string) (path string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, file := range d.byPath {
		if file.text.AsString() == text && (path == "" || file.path < path) {
			path = file.path
		}
	}
	return path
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
