package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// keepsUnknown reports whether an argument that the block does not list is kept as given.
func (b *blockType) keepsUnknown(name string) bool {
	return b.open && !b.isLabel(name) && b.fieldByWireName(name) == nil
}

func (b *blockType) isLabel(name string) bool {
	return slices.ContainsFunc(b.labels, func(label string) bool {
		return label == name || words.SnakeCase(label) == name
	})
}

// fieldByWireName returns the field that has name in its wire path, or nil.
func (b *blockType) fieldByWireName(name string) *field {
	matches := func(step string) bool { return step == name || words.SnakeCase(step) == name }
	for i, f := range b.fields {
		if slices.ContainsFunc(f.path, matches) {
			return &b.fields[i]
		}
	}
	return nil
}

// reportUnknownField reports an argument or block that its parent does not accept. If it looks like a mistyped
// field, that field gets a placeholder, so that it is not also reported as missing.
func (t *translator) reportUnknownField(
	parent *hclsyntax.Block, grammar *blockType, name string, at hcl.Range, isBlock bool, members *wireObject,
) {
	problem := kinds.Errorf(kinds.CodeUnknownField, "Unknown field",
		"A block of type %q has no argument %s.", parent.Type, quoteBrief(name))
	if isBlock {
		problem = kinds.Errorf(kinds.CodeUnknownBlock, "Unknown block",
			"A block of type %q holds no block %s.", parent.Type, quoteBrief(name))
	}
	meant, hint := guessField(parent, grammar, name, isBlock)
	problem.Detail += hint
	t.fail(at, problem)
	if meant != nil && (meant.isBlock() || parent.Body.Attributes[meant.name] == nil) {
		members.set(meant.path, t.placeholder(at, meant.path...))
	}
}

// unknownParts reports the unknown arguments and nested blocks of a block that takes only arguments and is not
// translated to an item, such as a variable block.
func unknownParts(block *hclsyntax.Block, grammar *blockType) kinds.Findings {
	var t translator
	for _, attribute := range inSourceOrder(block.Body.Attributes) {
		if grammar.field(attribute.Name) == nil {
			t.reportUnknownField(block, grammar, attribute.Name, attribute.NameRange, false, new(wireObject))
		}
	}
	t.nestedBlocks(block, grammar, new(wireObject))
	return t.problems
}

func guessField(parent *hclsyntax.Block, grammar *blockType, name string, isBlock bool) (*field, string) {
	switch {
	case name == forEachArgument && !isBlock:
		return nil, " Only entity and relationship blocks, and the maps of a drift source, take it."
	case name == "count" && grammar.field(forEachArgument) != nil:
		return nil, " To make many items, use for_each."
	case grammar.isLabel(name):
		return nil, " It is given by a label: " + header(parent.Type, grammar) + "."
	}
	meant := grammar.field(name)
	if meant == nil {
		meant = grammar.fieldByWireName(name)
	}
	if meant == nil {
		meant = grammar.field(words.Closest(name, grammar.names()))
	}
	switch {
	case meant == nil && parent.Type == "entity":
		return nil, ` Your own values go inside "properties".`
	case meant == nil:
		return nil, words.Choices(name, grammar.names())
	case meant.form == secretValue:
		return nil, " " + kinds.SecretValueError().Detail
	case meant.isBlock() == isBlock:
		return meant, fmt.Sprintf(" Did you mean %q?", meant.name)
	case meant.isBlock():
		return meant, " Write it as a block, without an equals sign: " + header(meant.name, meant.inner) + "."
	}
	return meant, " Write it as an argument, with an equals sign: " + meant.name + " = { ... }."
}

func wrongLabels(block *hclsyntax.Block, grammar *blockType) kinds.Finding {
	return kinds.Errorf(kinds.CodeInvalidField, "Wrong number of labels",
		"A block of type %q takes %s, and this one has %d. Write it as %s.",
		block.Type, words.Count(len(grammar.labels), "label"), len(block.Labels), header(block.Type, grammar))
}

// header shows how a block is written: entity "ENTITY_TYPE" "NAME" { ... }.
func header(name string, grammar *blockType) string {
	for _, label := range grammar.labels {
		name += ` "` + strings.ToUpper(words.SnakeCase(label)) + `"`
	}
	return name + " { ... }"
}
