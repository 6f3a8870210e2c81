package config

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// translator turns one top-level block into its wire form. It never stops at an error: a field that fails gets a
// placeholder, so that the rest of the block can still be validated.
type translator struct {
	ctx    context.Context
	source []byte
	scope  *scope
	names  *hcl.EvalContext // nil while a for_each block is only being checked
	texts  *textCache

	forEach  *forEachBlock // if the block has for_each
	bindings *bindings     // if it is a drift source or an entity type

	path      []string // the wire path of the field that is being translated
	problems  kinds.Findings
	failed    map[string]bool // the paths of the placeholders
	envUsedAt *hcl.Range      // the first evaluated expression that depends on terrantula.env

	bytesUsed       int                // the total size of the evaluated values
	cancelTimeLimit context.CancelFunc // nil until something is evaluated
}

func (t *translator) fail(at hcl.Range, problem kinds.Finding) {
	t.problems = append(t.problems, problem.At(startOf(at)))
}

// placeholder records that a field failed, and returns a value to use instead. The value includes the position, so
// that two broken relationships do not look like duplicates.
func (t *translator) placeholder(at hcl.Range, path ...string) value.Value {
	if t.failed == nil {
		t.failed = map[string]bool{}
	}
	pointer := value.Pointer(slices.Concat(t.path, path)...)
	t.failed[pointer], t.failed[dependentField[pointer]] = true, true
	return value.Text("(" + startOf(at).String() + ")")
}

// enter appends steps to the path. It returns the previous length, to be passed to leave.
func (t *translator) enter(steps ...string) int {
	t.path = append(t.path, steps...)
	return len(t.path) - len(steps)
}

func (t *translator) leave(length int) { t.path = t.path[:length] }

func (t *translator) body(block *hclsyntax.Block, grammar *blockType) wireObject {
	members := make(wireObject, 0, len(grammar.labels)+len(block.Body.Attributes)+3)
	if len(block.Labels) != len(grammar.labels) {
		t.fail(block.TypeRange, wrongLabels(block, grammar))
	}
	for i, key := range grammar.labels {
		if key == "name" && t.forEach != nil {
			continue // under for_each, the label names the block and not its items
		}
		if i < len(block.Labels) {
			members.set([]string{key}, value.Text(t.texts.intern(block.Labels[i])))
		} else {
			members.set([]string{key}, t.placeholder(block.TypeRange, key))
		}
	}
	for _, attribute := range inSourceOrder(block.Body.Attributes) {
		switch f := grammar.field(attribute.Name); {
		case f != nil && f.form == readSeparately:
		case attribute.Name == "name" && t.forEach != nil && grammar.isLabel("name"):
			t.argument(&field{path: []string{"name"}}, attribute.Expr, &members)
		case f != nil && !f.isBlock():
			t.argument(f, attribute.Expr, &members)
		case f == nil && grammar.keepsUnknown(attribute.Name):
			t.argument(&field{path: []string{attribute.Name}}, attribute.Expr, &members)
		default:
			t.reportUnknownField(block, grammar, attribute.Name, attribute.NameRange, false, &members)
		}
	}
	t.nestedBlocks(block, grammar, &members)
	if grammar == metricBlock {
		t.completeMetric(block, &members)
	}
	return members
}

func inSourceOrder(attributes hclsyntax.Attributes) []*hclsyntax.Attribute {
	list := slices.AppendSeq(make([]*hclsyntax.Attribute, 0, len(attributes)), maps.Values(attributes))
	slices.SortFunc(list, func(a, b *hclsyntax.Attribute) int {
		return a.NameRange.Start.Byte - b.NameRange.Start.Byte
	})
	return list
}

func (t *translator) argument(f *field, e hclsyntax.Expression, members *wireObject) {
	defer t.leave(t.enter(f.path...))
	var val value.Value
	ok := true
	switch f.form {
	case reference:
		val, ok = t.namesIn(e, f.target)
	case relationshipEnd:
		var entityType value.Value
		val, entityType, ok = t.entity(e)
		members.set([]string{f.name + "Type"}, entityType)
	case anyAddress, moveAddress:
		val, ok = t.address(e, f.form == moveAddress)
	case typeName:
		val, ok = t.typeName(e)
	case mappingSource:
		val, ok = t.mappingSource(e)
	case mappingSources:
		val, ok = t.objectOf(e, t.mappingSource)
	case normalizers:
		val, ok = t.objectOf(e, t.normalizerSource)
	case secretValue:
		val = value.Bool(true) // kinds.Declare rejects any value here
	default:
		val, ok = t.value(e)
		if ok {
			val = t.toWireKeys(val, f, e.Range())
		}
	}
	if !ok {
		val = t.placeholder(e.Range())
	}
	members.set(f.path, val)
}

// toWireKeys renames the known keys of an evaluated object from their HCL names to their wire names.
func (t *translator) toWireKeys(val value.Value, f *field, at hcl.Range) value.Value {
	if f.inner == nil || val.Shape() != value.ObjectShape {
		return val
	}
	members := make([]value.Member, 0, val.Len())
	for key, member := range val.Members() {
		if f.form == keyedObjects {
			member = t.toWireKeys(member, &field{form: keyedObject, inner: f.inner}, at)
		} else if known := f.inner.field(key); known != nil {
			key = known.path[0]
			member = t.toWireKeys(member, known, at)
		} else if meant := f.inner.fieldByWireName(key); meant != nil {
			t.fail(at,
				kinds.Errorf(kinds.CodeUnknownField, "Unknown field", "In HCL, %s is written %q.", quoteBrief(key),
					meant.name))
		}
		members = append(members, value.Member{Key: key, Value: member})
	}
	return value.Object(members...)
}

func (t *translator) nestedBlocks(parent *hclsyntax.Block, grammar *blockType, members *wireObject) {
	for _, block := range parent.Body.Blocks {
		if f := grammar.field(block.Type); f == nil || !f.isBlock() {
			t.reportUnknownField(parent, grammar, block.Type, block.TypeRange, true, members)
		}
	}
	for i := range grammar.fields {
		f := &grammar.fields[i]
		switch blocks := blocksOf(parent, f); {
		case len(blocks) == 0:
		case f.form == singleBlock:
			members.set(f.path, t.nested(blocks[0], f, f.path...))
			for _, extra := range blocks[1:] {
				t.fail(extra.TypeRange, kinds.Errorf(kinds.CodeDuplicate, "Duplicate block",
					"There is already a %q block on line %d, and only one is allowed. Remove one.", f.name,
					blocks[0].TypeRange.Start.Line))
			}
		default:
			elements := make([]value.Value, len(blocks))
			for i, block := range blocks {
				elements[i] = t.nested(block, f, f.path[0], strconv.Itoa(i))
			}
			members.set(f.path, value.List(elements...))
		}
	}
}

func (t *translator) nested(block *hclsyntax.Block, f *field, steps ...string) value.Value {
	defer t.leave(t.enter(steps...))
	if f.inner == mapBlock {
		t.bindings.mapForEach = block.Body.Attributes[forEachArgument]
	}
	return value.Object(t.body(block, f.inner)...)
}

// blocksOf returns the nested blocks for the field f, in the order of the wire form.
func blocksOf(parent *hclsyntax.Block, f *field) []*hclsyntax.Block {
	var blocks []*hclsyntax.Block
	for _, block := range parent.Body.Blocks {
		if f.isBlock() && block.Type == f.name {
			blocks = append(blocks, block)
		}
	}
	if f.form == sortedBlock {
		slices.SortStableFunc(blocks, func(a, b *hclsyntax.Block) int {
			return strings.Compare(firstLabel(a), firstLabel(b))
		})
	}
	return blocks
}

func firstLabel(block *hclsyntax.Block) string {
	if len(block.Labels) == 0 {
		return ""
	}
	return value.Normalize(block.Labels[0])
}

// completeMetric adds the type of source that a metric's arguments imply.
func (t *translator) completeMetric(block *hclsyntax.Block, members *wireObject) {
	has := func(name string) bool { return block.Body.Attributes[name] != nil }
	counts := has("relationship_type") || has("states")
	switch source := members.get("source"); {
	case has("property") && counts, has("source") && (has("property") || counts):
		t.fail(block.TypeRange, kinds.Errorf(kinds.CodeInvalidField, "Conflicting arguments",
			`A metric has one source: "relationship_type" with "states", or "property", or "source". `+
				`Remove the others.`))
		members.set([]string{"source"}, t.placeholder(block.TypeRange, "source"))
	case has("source"):
	case !source.Get("property").IsNull():
		members.set([]string{"source", "type"}, value.Text("property"))
	case !source.Get("filter").IsNull():
		members.set([]string{"source", "type"}, value.Text("derived"))
		members.set([]string{"source", "derivedFrom"}, value.Text("relationship-count"))
	}
}

// wireObject is an object of the wire form that is being built.
type wireObject []value.Member

func (o wireObject) index(key string) int {
	return slices.IndexFunc(o, func(m value.Member) bool { return m.Key == key })
}

func (o wireObject) get(key string) value.Value {
	if i := o.index(key); i >= 0 {
		return o[i].Value
	}
	return value.Value{}
}

// set puts val at path. A null value means absent, and is skipped.
func (o *wireObject) set(path []string, val value.Value) {
	if val.IsNull() {
		return
	}
	i := o.index(path[0])
	if i < 0 {
		i = len(*o)
		*o = append(*o, value.Member{Key: path[0]})
	}
	(*o)[i].Value = withPath((*o)[i].Value, path[1:], val)
}

func withPath(object value.Value, path []string, val value.Value) value.Value {
	if len(path) == 0 {
		return val
	}
	return object.With(path[0], withPath(object.Get(path[0]), path[1:], val))
}
