package tfstate

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// usualKeys is how Terraform begins a resource of the root module. In any
// other module it writes "module" before them.
var usualKeys = []string{"mode", "type", "name"}

// readRawResource reads one element of a version 4 state's "resources".
//
// The keys that make up the address may follow "instances", and a resource of the root module has no "module" key at
// all. So instances are kept in r.pending until all four keys have been read or the resource ends. To bound memory,
// they are also released once there are many of them and the keys so far are in the order that Terraform writes for
// the root module.
func (r *reader) readRawResource() error {
	var (
		of        resource
		keys      = make([]string, 0, 4)
		streaming bool
	)
	emit := func(instance node) error { return r.emitRaw(&of, instance) }
	startStreaming := func() error {
		streaming = true
		if err := of.complete(); err != nil {
			return r.malformed(err.Error())
		}
		return r.pending.drain(emit)
	}
	readInstance := func() error {
		instance, err := r.readNode()
		if err != nil {
			return err
		}
		if !streaming && (len(keys) == 4 || r.pending.isLarge() && slices.Equal(keys, usualKeys)) {
			if err := startStreaming(); err != nil {
				return err
			}
		}
		if streaming {
			return emit(instance)
		}
		r.pending.add(instance)
		return nil
	}
	err := r.eachMember("a resource", func(key string) (err error) {
		switch key {
		case "instances":
			return r.eachElement(`"instances"`, readInstance)
		case "mode":
			var mode string
			mode, err = r.readText(key)
			of.mode = tfjson.ResourceMode(mode)
		case "type":
			of.typeName, err = r.readText(key)
		case "name":
			of.name, err = r.readText(key)
		case "module":
			if of.module, err = r.readText(key); streaming && of.module != "" {
				return r.malformed(`a large resource gives "module" after "instances"; use the state as Terraform wrote it`)
			}
		default:
			return r.SkipValue()
		}
		keys = append(keys, key)
		return err
	})
	if err != nil || streaming {
		return err
	}
	return startStreaming()
}

func (r *reader) emitRaw(of *resource, instance node) error {
	if !of.isManaged() {
		return nil
	}
	if instance.kind() != '{' {
		return r.malformed("an instance is not an object")
	}
	var indexKey, deposed, flat, absolute, relative node
	held := content{format: rawFormat}
	for key, value := range instance.members() {
		switch string(key) {
		case "index_key":
			indexKey = value
		case "deposed":
			deposed = value
		case "attributes":
			held.attributes = value
		case "attributes_flat":
			flat = value
		case "sensitive_attributes":
			held.marks = value
		case "dependencies":
			absolute = value
		case "depends_on":
			relative = value
		}
	}
	if !deposed.isEmpty() {
		return nil
	}
	if held.attributes.kind() == 'n' {
		held.attributes, held.format = flat, flatFormat
	}
	dependencies, err := r.dependencies.resolve(of.modulePath, absolute, relative)
	if err != nil {
		return r.malformed(err.Error())
	}
	return r.emit(of, indexKey, dependencies, held)
}
