package tfstate

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// shownChange is terraform-json's change of a resource with its untyped fields left as JSON, like shownResource.
type shownChange struct {
	tfjson.ResourceChange
	Index  jsontext.Value `json:"index"`
	Change struct {
		tfjson.Change
		Before          jsontext.Value `json:"before"`
		After           jsontext.Value `json:"after"`
		AfterUnknown    jsontext.Value `json:"after_unknown"`
		BeforeSensitive jsontext.Value `json:"before_sensitive"`
		AfterSensitive  jsontext.Value `json:"after_sensitive"`
	} `json:"change"`
}

// plannedInstance is what the parts of a plan say of one address.
//
// "prior_state" is not the state that is stored now. It has been refreshed, and its moves have been made. So the state
// before takes its addresses from "previous_address", and its values from "resource_drift" where the refresh found
// others, since an apply stores those too. "planned_values" is not read, because it lacks the data sources that were
// read already, and all that -target leaves out. What no change mentions stays as "prior_state" has it.
type plannedInstance struct {
	prior           *Instance
	change, refresh *change
}

// change has nil for a side on which the instance does not exist.
type change struct {
	before, after *Instance
	isImport      bool
}

func (p *planReader) readChange(isRefresh bool) error {
	text, err := p.readNode()
	if err != nil {
		return err
	}
	var shown shownChange
	if json.Unmarshal(text, &shown, shownOptions) != nil || len(shown.Change.Actions) == 0 {
		return p.malformed("a change is not as `show -json` prints it")
	}
	if shown.Mode == ephemeralMode {
		return nil
	}
	before, after, err := shown.instances()
	if err != nil {
		return p.malformed(err.Error())
	}
	found := &change{before: existing(before), after: existing(after), isImport: shown.Change.Importing != nil}
	planned := p.at(after.Address)
	switch {
	case shown.DeposedKey != "":
		p.others = append(p.others, before)
	case isRefresh:
		planned.refresh = found
	case planned.change != nil:
		return p.malformed("an instance has two changes")
	default:
		planned.change, planned.prior = found, nil
	}
	return nil
}

func existing(i *Instance) *Instance {
	if i.content.attributes.kind() == 'n' {
		return nil
	}
	return i
}

func (c *shownChange) instances() (before, after *Instance, err error) {
	res, key := resource{mode: c.Mode, module: c.ModuleAddress, typeName: c.Type, name: c.Name}, node(c.Index)
	after, err = newShownInstance(res, key, node(c.Change.After), node(c.Change.AfterSensitive))
	if err != nil {
		return nil, nil, err
	}
	after.resource.planned.Unknown = marksFromValues(node(c.Change.AfterUnknown), value.MaxDepth+1)
	if c.PreviousAddress != "" {
		if res, key, err = parseAddress(c.PreviousAddress); err != nil {
			return nil, nil, err
		}
	}
	before, err = newShownInstance(res, key, node(c.Change.Before), node(c.Change.BeforeSensitive))
	return before, after, err
}

func newShownInstance(res resource, key, attributes, marks node) (*Instance, error) {
	if err := res.deriveAddress(); err != nil {
		return nil, err
	}
	i := &Instance{}
	return i, i.reset(&res, key, nil, content{format: showFormat, attributes: attributes, marks: marks})
}

// parseAddress takes an instance's address apart.
func parseAddress(address string) (res resource, key node, _ error) {
	_, _, local := cutModule(address)
	res.module, res.mode = moduleOf(address), tfjson.ManagedResourceMode
	if strings.HasPrefix(LabelOf(address), kinds.DataMapPrefix) {
		res.mode, local = tfjson.DataResourceMode, local[len(kinds.DataMapPrefix):]
	}
	res.typeName, _, local = cutStep(local)
	name, written, rest := cutStep(local)
	res.name = name
	if index, err := strconv.Atoi(written); rest == "" && err == nil {
		return res, node(strconv.Itoa(index)), nil
	}
	if text, isText := unquoteKey(written); rest == "" && isText {
		return res, value.Text(text).AppendJSON(nil), nil
	}
	if rest+written != "" {
		return res, nil, errors.New(`a "previous_address" is not the address of an instance`)
	}
	return res, nil, nil
}

// versions returns the instance as it is before and after the plan, once if those are the same.
func (p *plannedInstance) versions() (all []*Instance) {
	refreshed, after := p.prior, p.prior
	if p.change != nil {
		refreshed, after = p.change.before, p.change.after
	}
	before := refreshed
	switch {
	case p.change != nil && p.change.isImport:
		before = nil
	case p.refresh != nil:
		before = p.refresh.before
	}
	if before != nil && after != nil && isSameVersion(before, after) {
		before = after
	}
	if after != nil {
		after.resource.planned.After = true
		if before != nil && before.Address != after.Address {
			after.resource.planned.MovedFrom = before.Address
		}
		all = append(all, after)
	}
	if before != nil {
		before.resource.planned.Before = true
		if before != after {
			all = append(all, before)
		}
	}
	return all
}

func isSameVersion(a, b *Instance) bool {
	return a.Address == b.Address && cmp.Or(a.Planned().Unknown, b.Planned().Unknown) == nil &&
		bytes.Equal(a.content.attributes, b.content.attributes) && bytes.Equal(a.content.marks, b.content.marks)
}
