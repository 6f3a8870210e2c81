package tfstate

import (
	"bytes"
	"errors"
	"slices"
)

// dependencyCache remembers the last list, which the instances of a resource repeat.
type dependencyCache struct {
	modulePath         string
	absolute, relative node
	resolved           []string
}

// resolve returns, sorted, the resources that the two lists name. Addresses in
// the second start at the module, as those of early Terraform 0.12 do.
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
	c.modulePath, c.resolved = modulePath, slices.Clip(slices.Compact(resolved))
	c.absolute, c.relative = append(c.absolute[:0], absolute...), append(c.relative[:0], relative...)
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

// referencedResource drops the keys from a reference. Old states also refer to
// modules and variables, which are no resources.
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
