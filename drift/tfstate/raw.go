package tfstate

import (
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// rootResourceKeys are the first keys that Terraform writes for a resource of the root module. In any other module it
// writes "module" before them.
var rootResourceKeys = []string{"mode", "type", "name"}

// readRawResource reads one element of a version 4 state's "resources".
//
// The keys that make up the address may follow "instances", and a resource of the root module has no "module" key at
// all. So instances are kept in r.pending until all four keys have been read or the resource ends. To bound memory,
// they are also released once there are many of them and the keys so far are in the order that Terraform writes for
// the root module.
func (r *reader) readRawResource() error {
	var (
		res       resource
		keys      = make([]string, 0, 4)
		streaming bool
	)
	emit := func(instance node) error { return r.emitRaw(&res, instance) }
	startStreaming := func() error {
		streaming = true
		if strings.HasPrefix(string(res.mode), sopsPrefix) {
			return errSOPS
		}
		if err := res.deriveAddress(); err != nil {
			return r.malformed(err.Error())
		}
		return r.pending.drain(emit)
	}
	readInstance := func() error {
		instance, err := r.readNode()
		if err != nil {
			return err
		}
		if !streaming && (len(keys) == 4 || r.pending.isLarge() && slices.Equal(keys, rootResourceKeys)) {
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
			res.mode = tfjson.ResourceMode(mode)
		case "type":
			res.typeName, err = r.readText(key)
		case "name":
			res.name, err = r.readText(key)
		case "module":
			res.module, err = r.readText(key)
			if streaming && res.module != "" {
				return r.malformed(`a large resource gives "module" after "instances"; ` +
					`use the state as Terraform wrote it`)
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

func (r *reader) emitRaw(res *resource, instance node) error {
	if res.mode == ephemeralMode {
		return nil
	}
	if instance.kind() != '{' {
		return r.malformed("an instance is not an object")
	}
	var indexKey, deposed, flat, absolute, relative node
	body := content{format: rawFormat}
	for key, value := range instance.members() {
		switch string(key) {
		case "index_key":
			indexKey = value
		case "deposed":
			deposed = value
		case "attributes":
			body.attributes = value
		case "attributes_flat":
			flat = value
		case "sensitive_attributes":
			body.marks = value
		case "dependencies":
			absolute = value
		case "depends_on":
			relative = value
		}
	}
	if body.attributes.kind() == 'n' {
		body.attributes = flat
		body.format = flatFormat
	}
	dependencies, err := r.dependencies.resolve(res.modulePath, absolute, relative)
	if err != nil {
		return r.malformed(err.Error())
	}
	return r.emit(res, indexKey, dependencies, body, !deposed.isEmpty())
}
