// Package tfstate reads Terraform and OpenTofu states, raw or as `show -json`
// prints them, as a stream of resource instances, and says which of their
// values are sensitive.
//
// No error from this package quotes the content of a state.
package tfstate

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Header identifies a raw state. The output of `show -json` has neither a
// lineage nor a serial.
type Header struct {
	Lineage   string
	Serial    uint64
	HasSerial bool
}

// Read streams r and calls visit for each instance of a managed resource or data source, in file order. It calls it
// once for the root outputs, even if there are none. Pass the instances to a Tracer to learn what is sensitive.
//
// It returns an error unless the whole input was a complete, valid state. A problem may only become apparent at the
// last byte, so after an error the caller must discard what it collected. An error from visit is returned as is.
func Read(r io.Reader, visit func(*Instance) error) (Header, error) {
	text, err := openText(r)
	if err != nil {
		return Header{}, err
	}
	// Terraform accepts a repeated key, and takes the later value.
	decoder := jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true))
	state := reader{stream: stream{decoder}, visit: visit}
	top, err := state.readDocument()
	switch {
	case state.visitErr != nil:
		return Header{}, state.visitErr
	case err != nil:
		return Header{}, explainSyntax(err)
	}
	header, err := top.identify()
	if err != nil {
		return Header{}, err
	}
	if err := state.expectEnd(text); err != nil {
		return Header{}, err
	}
	if !state.hasVisitedOutputs {
		if err := state.emitOutputs(nil); err != nil {
			return Header{}, err
		}
	}
	return header, nil
}

// reader is one pass over one state.
type reader struct {
	stream
	visit    func(*Instance) error
	visitErr error
	visited  int

	hasVisitedOutputs bool

	// These are reused, so that memory does not grow with the state.
	instance     Instance
	pending      pendingInstances
	dependencies dependencyCache
}

// readDocument reads the top-level object. The key that names the format may
// come last, so instances are visited before the format is certain.
func (r *reader) readDocument() (*document, error) {
	if kind := r.PeekKind(); kind != '{' {
		if _, err := r.ReadToken(); err != nil {
			return nil, err
		}
		return nil, errNotState
	}
	top := &document{keys: map[string]bool{}}
	return top, r.eachMember("the state", func(key string) (err error) {
		kind := r.PeekKind()
		if kind == 'n' {
			return r.SkipValue()
		}
		top.recordKey(key)
		switch {
		case key == "version":
			top.version, err = r.readCopy()
		case key == "format_version":
			top.formatVersion, err = r.readCopy()
		case key == "lineage":
			top.lineage, err = r.readCopy()
		case key == "serial":
			top.serial, err = r.readCopy()
		case key == "resources" && (top.isVersion4() || top.version == nil && kind == '['):
			err = r.eachElement(`"resources"`, func() error {
				top.hasResources = true
				return r.readRawResource()
			})
		case key == "values" && top.version == nil && (top.formatVersion != nil || kind == '{'):
			before := r.visited
			err = r.readShowValues()
			top.hasShownInstances = r.visited > before
		case key == "outputs" && top.formatVersion == nil && (top.isVersion4() || top.version == nil && kind == '{'):
			err = r.readOutputs()
		case key == "modules" && kind == '[' && !top.isVersion4():
			top.hasLegacyResources, err = r.skipLegacyModules()
		default:
			top.skippedResources = top.skippedResources || key == "resources"
			top.skippedValues = top.skippedValues || key == "values"
			err = r.SkipValue()
		}
		return err
	})
}

// skipLegacyModules reports whether the modules of a state from before
// Terraform 0.12 hold a resource. Those of a backend pointer hold none.
func (r *reader) skipLegacyModules() (found bool, err error) {
	err = r.eachElement(`"modules"`, func() error {
		if r.PeekKind() != '{' {
			return r.SkipValue()
		}
		return r.eachMember("a module", func(key string) error {
			if key != "resources" || r.PeekKind() != '{' {
				return r.SkipValue()
			}
			return r.eachMember(`"resources"`, func(string) error {
				found = true
				return r.SkipValue()
			})
		})
	})
	return found, err
}

// emit calls the visitor with one instance of the resource.
func (r *reader) emit(res *resource, indexKey node, dependencies []string, content content, isDeposed bool) error {
	if err := r.instance.reset(res, indexKey, dependencies, content); err != nil {
		return r.malformed(err.Error())
	}
	r.instance.IsDeposed = isDeposed
	r.visited++
	r.visitErr = r.visit(&r.instance)
	return r.visitErr
}
