package tfstate

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	tfjson "github.com/hashicorp/terraform-json"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// ephemeralMode is that of a resource whose values Terraform does not store.
const ephemeralMode = "ephemeral"

// resource is what the instances of one resource have in common.
type resource struct {
	mode                   tfjson.ResourceMode
	module, typeName, name string
	planned                Planned // set in a plan, where each instance has a resource of its own

	// deriveAddress sets these.
	address    string // without an instance key
	modulePath string // without keys, ending in a dot; "" in the root
	moduleKey  string // the innermost for_each key, still quoted; "" if none
	local      string // type.name or data.type.name
}

func (r *resource) isManaged() bool { return r.mode == tfjson.ManagedResourceMode }

// deriveAddress validates the fields that were read from the state, and computes the address from them.
func (r *resource) deriveAddress() error {
	if r.mode == "" || r.typeName == "" || r.name == "" {
		return errors.New(`a resource lacks its "mode", "type" or "name"`)
	}
	// An unknown mode is an error, because ignoring the resource would make its entities look missing.
	if !r.isManaged() && r.mode != tfjson.DataResourceMode && r.mode != ephemeralMode {
		return errors.New(`a resource's "mode" is not "managed", "data" or "ephemeral"`)
	}
	r.local = r.typeName + "." + r.name
	if r.mode == tfjson.DataResourceMode {
		r.local = kinds.DataMapPrefix + r.local
	}
	r.address = r.local
	if r.module != "" {
		var rest string
		r.modulePath, r.moduleKey, rest = cutModule(r.module)
		if rest != "" {
			return errors.New(`a resource's "module" is not a module address`)
		}
		r.address = r.module + "." + r.local
	}
	if strings.ContainsFunc(r.address, unicode.IsControl) {
		return errors.New("a resource's address has a control character")
	}
	return nil
}

// instanceAddress returns the key of an instance and its full address.
func (r *resource) instanceAddress(indexKey node) (value.Value, string, error) {
	switch indexKey.kind() {
	case 'n':
		return value.Value{}, r.address, nil
	case '"':
		key := value.Text(string(indexKey.text()))
		return key, r.address + "[" + words.Quote(key.Scalar()) + "]", nil
	case '0':
		key, err := value.Number(string(indexKey))
		if _, isWhole := key.AsInt(); err == nil && isWhole {
			return key, r.address + "[" + key.Scalar() + "]", nil
		}
	}
	return value.Value{}, "", errors.New("an instance's key is neither text nor a whole number")
}

// cutStep cuts `name`, `name[0]` or `name["key"]` and the dot after it from an
// address. A quoted key can hold dots and brackets.
func cutStep(address string) (name, key, rest string) {
	end := strings.IndexAny(address, ".[")
	if end < 0 {
		return address, "", ""
	}
	name, rest = address[:end], address[end+1:]
	if address[end] == '.' {
		return name, "", rest
	}
	for at, quoted := 0, false; at < len(rest); at++ {
		switch c := rest[at]; {
		case quoted && c == '\\':
			at++
		case c == '"':
			quoted = !quoted
		case c == ']' && !quoted:
			return name, rest[:at], strings.TrimPrefix(rest[at+1:], ".")
		}
	}
	return name, "", address[end:]
}

// cutModule cuts the module steps from an address. It returns them without
// keys, each followed by a dot, and the innermost of their quoted keys.
func cutModule(address string) (path, quotedKey, rest string) {
	var steps strings.Builder
	for strings.HasPrefix(address, "module.") {
		var name, key string
		name, key, address = cutStep(address[len("module."):])
		steps.WriteString("module." + name + ".")
		if strings.HasPrefix(key, `"`) {
			quotedKey = key
		}
	}
	return steps.String(), quotedKey, address
}

// moduleOf returns the module of a resource's address, as it is rendered there.
func moduleOf(address string) string {
	_, _, rest := cutModule(address)
	return strings.TrimSuffix(address[:len(address)-len(rest)], ".")
}

var templateUnescaper = strings.NewReplacer("$${", "${", "%%{", "%{")

// unquoteKey is the inverse of words.Quote.
func unquoteKey(quoted string) (string, bool) {
	key, err := strconv.Unquote(templateUnescaper.Replace(quoted))
	return value.Normalize(key), err == nil
}

// LabelOf returns Instance.Label for the instance with this address.
func LabelOf(address string) string {
	_, _, local := cutModule(address)
	prefix := ""
	// A managed resource of type "data" would have one step less.
	if rest, found := strings.CutPrefix(local, kinds.DataMapPrefix); found && strings.Contains(rest, ".") {
		prefix, local = kinds.DataMapPrefix, rest
	}
	typeName, _, _ := cutStep(local)
	return prefix + typeName
}
