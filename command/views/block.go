package views

import (
	"slices"
	"strconv"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
)

// block is an item's wire form arranged as its HCL is written, so that a diff
// reads like the blueprint.
type block struct {
	header     string
	id         string // matches the old and new versions of a block: the header, and its index among equal headers
	attributes value.Value
	blocks     []block
}

func blockHeader(address kinds.Address) string {
	steps := address.Steps()
	if address.Kind == kinds.KindRelationship {
		steps = steps[:1]
	}
	header := []byte(address.Kind.Block())
	for _, step := range steps {
		header = words.AppendQuote(append(header, ' '), step)
	}
	return string(header)
}

// nestedBlocks are the wire fields of definitions that HCL writes as blocks,
// with the block's type and the field that becomes its label.
var nestedBlocks = map[string][2]string{
	"properties":      {"property", "name"},
	"metrics":         {"metric", "name"},
	"parameters":      {"parameter", "name"},
	"recommendations": {"recommendation", "name"},
	"maps":            {"map", "resourceType"},
	"notify":          {"notify", "name"},
	"rules":           {"rule", "name"},
	"constraints":     {"constraint"},
	"conditions":      {"condition"},
	"operation":       {"operation", "type"},
	"trigger":         {"trigger", "type"},
}

// blockOf converts an item's wire form to a block. It omits the fields that the header already shows.
func blockOf(address kinds.Address, wire value.Value, keepName bool) block {
	b := block{header: blockHeader(address)}
	attributes := make([]value.Member, 0, wire.Len())
	for key, val := range wire.Members() {
		nested, isBlock := nestedBlocks[key]
		switch {
		case key == "kind" || key == "name" && !keepName || val.Shape() >= value.ListShape && val.Len() == 0:
		case address.Kind.IsData() && (key == "entityType" || key == "relationshipType"):
		case isBlock && !address.Kind.IsData():
			b.nest(nested[0], nested[1], val)
		default:
			attributes = appendAttribute(attributes, key, val)
		}
	}
	if !wire.IsNull() {
		b.attributes = value.Object(attributes...)
	}
	return b
}

func (b *block) nest(blockType, label string, val value.Value) {
	if val.Shape() != value.ListShape {
		val = value.List(val)
	}
	seen := map[string]int{}
	for _, body := range val.Elements() {
		header := blockType
		if label != "" {
			header += " " + words.Quote(body.Get(label).Scalar())
		}
		seen[header]++
		nested := block{header: header, id: header + strconv.Itoa(seen[header])}
		var attributes []value.Member
		for key, val := range body.With(label, value.Value{}).Members() {
			if blockType == "map" && key == "relationships" {
				nested.nest("relationship", "relationshipType", val)
			} else {
				attributes = appendAttribute(attributes, key, val)
			}
		}
		nested.attributes = value.Object(attributes...)
		b.blocks = append(b.blocks, nested)
	}
}

func (b block) equal(other block) bool {
	return b.id == other.id && b.attributes.Equal(other.attributes) &&
		slices.EqualFunc(b.blocks, other.blocks, block.equal)
}

// appendAttribute appends a field under its HCL name, and flattens the wrapper objects that only the wire form has.
func appendAttribute(attributes []value.Member, key string, val value.Value) []value.Member {
	if key == "source" {
		metric := kinds.Metric{Source: val}
		if metric.Reads() != "" {
			return appendAttribute(attributes, "property", val.Get("property"))
		} else if metric.IsComputed() {
			key, val = "associatedWith", val.Get("filter")
		}
	}
	if key == "membership" {
		val = val.Get("derivedFrom")
	}
	if key != "associatedWith" {
		if strings.ToLower(key) != key {
			key = words.SnakeCase(key)
		}
		return append(attributes, value.Member{Key: key, Value: val})
	}
	for key, val := range val.Members() {
		attributes = appendAttribute(attributes, key, val)
	}
	return attributes
}

func (b *block) find(id string) block {
	if i := slices.IndexFunc(b.blocks, func(nested block) bool { return nested.id == id }); i >= 0 {
		return b.blocks[i]
	}
	return block{}
}

// reordered returns the headers of the nested blocks that have changed places. That can
// matter: placement goes by a type's first metric.
func reordered(before, after block) (headers []string) {
	kept := func(blocks []block, other *block) []block {
		return lists.Filter(blocks, func(nested block) bool { return other.find(nested.id).id != "" })
	}
	was := kept(before.blocks, &after)
	for i, nested := range kept(after.blocks, &before) {
		if nested.id != was[i].id {
			headers = append(headers, nested.header)
		}
	}
	return headers
}
