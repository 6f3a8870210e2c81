package tfstate

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	tfjson "github.com/hashicorp/terraform-json"
)

// shownResource is terraform-json's resource with its untyped fields left as
// JSON, which keeps numbers exact and attributes undecoded until they are asked for.
type shownResource struct {
	tfjson.StateResource
	Index           jsontext.Value `json:"index"`
	AttributeValues jsontext.Value `json:"values"`
	DependsOn       jsontext.Value `json:"depends_on"`
	IdentityValues  jsontext.Value `json:"identity"`
}

// terraform-json has a struct tag that only the lenient rules of encoding/json
// accept.
var shownOptions = json.JoinOptions(jsonv1.ReportErrorsWithLegacySemantics(true), jsontext.AllowDuplicateNames(true))

// readShowValues reads the "values" of `show -json`.
func (r *reader) readShowValues() error {
	return r.eachMember(`"values"`, func(key string) error {
		switch key {
		case "root_module":
			return r.readShownModule(true)
		case "outputs":
			return r.readOutputs()
		}
		return r.SkipValue()
	})
}

// readShownModule reads a module and its child modules. A module's "address" comes after its resources. Before
// Terraform 0.13 a resource's own address omitted the module, so such resources are held until the module's address
// has been read.
func (r *reader) readShownModule(isRoot bool) error {
	var (
		address string
		pending pendingInstances
	)
	emit := func(shown node) error { return r.emitShown(address, shown) }
	readResource := func() error {
		shown, err := r.readNode()
		switch {
		case err != nil:
			return err
		case isRoot, address != "":
			return emit(shown)
		case pending.isEmpty() && strings.HasPrefix(string(shown.get("address").text()), "module."):
			return emit(shown)
		}
		pending.add(shown)
		return nil
	}
	err := r.eachMember("a module", func(key string) (err error) {
		switch key {
		case "resources":
			return r.eachElement(`"resources"`, readResource)
		case "child_modules":
			return r.eachElement(`"child_modules"`, func() error { return r.readShownModule(false) })
		case "address":
			address, err = r.readText(key)
			if err != nil || address == "" {
				return err
			}
			return pending.drain(emit)
		}
		return r.SkipValue()
	})
	if err == nil && !pending.isEmpty() {
		return r.malformed(`a child module has no "address"`)
	}
	return err
}

func (r *reader) emitShown(module string, text node) error {
	var shown shownResource
	if json.Unmarshal(text, &shown, shownOptions) != nil {
		return r.malformed("a resource is not as `show -json` prints it")
	}
	ownModule := moduleOf(shown.Address)
	res := resource{mode: shown.Mode, module: cmp.Or(module, ownModule), typeName: shown.Type, name: shown.Name}
	var relative node
	if ownModule == "" && module != "" {
		// Terraform 0.12 changed from relative to absolute dependencies without changing this format, so each
		// dependency is resolved both ways.
		relative = node(shown.DependsOn)
	}
	if err := res.deriveAddress(); err != nil {
		return r.malformed(err.Error())
	}
	if res.mode == ephemeralMode {
		return nil
	}
	dependencies, err := r.dependencies.resolve(res.modulePath, node(shown.DependsOn), relative)
	if err != nil {
		return r.malformed(err.Error())
	}
	body := content{format: showFormat, attributes: node(shown.AttributeValues), marks: node(shown.SensitiveValues)}
	return r.emit(&res, node(shown.Index), dependencies, body, shown.DeposedKey != "")
}
