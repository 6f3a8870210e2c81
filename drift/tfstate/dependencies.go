package tfstate

import (
	"bytes"
	"errors"
	"slices"
)

// dependencyCache caches the last list of dependencies, because the instances of a resource usually share one.
type dependencyCache struct {
	modulePath         string
	absolute, relative node
	resolved           []string
}

// resolve returns the sorted addresses of the resources in both lists. Those in the second list are relative to the
// module, as early Terraform 0.12 wrote them.
func (c *dependencyCache) resolve(modulePath string, absolute, relative node) ([]string, error) {
	if modulePath == c.modulePath && bytes.Equal(absolute, c.absolute) && bytes.Equal(relative, c.relative) {
		return c.resolved, nil
	}
	resolved, err := appendDependencies(nil, "", absolute)
	if err != nil {
		return nil, err
	}
	if resolved, err = appendDependencies(resolved, modulePath, relative); err != nil {
		return nil, err
	}
	slices.Sort(resolved)
	c.modulePath = modulePath
	c.resolved = slices.Clip(slices.Compact(resolved))
	c.absolute = append(c.absolute[:0], absolute...)
	c.relative = append(c.relative[:0], relative...)
	return c.resolved, nil
}

var errDependencies = errors.New("an instance's dependencies are not a list of text")

func appendDependencies(resolved []string, modulePath string, list node) ([]string, error) {
	if !list.isOrNull('[') {
		return nil, errDependencies
	}
	for _, reference := range list.elements() {
		if reference.kind() != '"' {
			return nil, errDependencies
		}
		if address, ok := referencedResource(string(reference.text())); ok {
			resolved = append(resolved, modulePath+address)
		}
	}
	return resolved, nil
}

// referencedResource returns a reference without its instance and module keys. It returns false for a reference to a
// module or a variable, which old states also list.
func referencedResource(reference string) (string, bool) {
	path, _, rest := cutModule(reference)
	typeName, _, rest := cutStep(rest)
	if typeName == "data" {
		path += "data."
		typeName, _, rest = cutStep(rest)
	}
	name, _, _ := cutStep(rest)
	if name == "" || typeName == "var" || typeName == "local" {
		return "", false
	}
	return path + typeName + "." + name, true
}
