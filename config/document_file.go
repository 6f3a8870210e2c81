package config

import (
	"context"

	"terrantula/config/document"
	"terrantula/config/value"
)

// documentFile is a YAML or JSON file that is read again, to show findings in it or to edit it.
type documentFile struct {
	path       string
	source     []byte
	format     document.Format
	lineStarts []int  // nil until a line is asked for
	secret     []bool // by line
}

// openDocuments reads a YAML or JSON file. If it cannot be read, the result has no text.
func openDocuments(path string) *documentFile {
	source, _ := readText(path)
	return &documentFile{path: path, source: source, format: formatOf(path)}
}

func (f *documentFile) each(visit func(document.Document)) error {
	return document.Read(context.Background(), f.source, f.format, visit)
}

// followField finds the node for a path into an item's flat form, also looking under "metadata" and "spec" in a
// wrapped document. It returns the closest node, and whether the whole path was found.
func followField(v value.Value, tree *document.Node, steps []string) (*document.Node, bool) {
	node, taken := tree.Follow(steps...)
	for _, wrapper := range []string{"metadata", "spec"} {
		if inner := tree.Child(wrapper); inner != nil && isWrapped(v) {
			if other, further := inner.Follow(steps...); further > taken {
				node, taken = other, further
			}
		}
	}
	// The path may identify a property or metric by its name, as an HCL label does, instead of by its index.
	if taken < len(steps) && node.Shape == value.ListShape {
		if i := indexOfNamed(v, steps[:taken], steps[taken]); 0 <= i && i < len(node.Children) {
			node, _ = node.Children[i].Follow(steps[taken+1:]...)
		}
	}
	return node, taken == len(steps)
}

func indexOfNamed(v value.Value, steps []string, name string) int {
	if isWrapped(v) {
		v = v.Get("spec")
	}
	for _, step := range steps {
		v = v.Get(step)
	}
	for i, element := range v.Elements() {
		if element.Get("name").Scalar() == name {
			return i
		}
	}
	return -1
}
