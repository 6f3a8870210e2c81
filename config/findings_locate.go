package config

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/expr"
	"terrantula/config/words"
)

// location is the position in a block that a path into the item's wire form refers to.
type location struct {
	at    hcl.Range            // the key, argument, element or block that is nearest
	value hclsyntax.Expression // what is written there, if the whole path was followed
}

// locator finds the HCL source for a path into the wire form, using the grammar table. It indexes the objects that
// it visits, because one block can have thousands of findings.
type locator struct {
	keys map[*hclsyntax.ObjectConsExpr]map[string]hclsyntax.ObjectConsItem
}

func (l *locator) locate(block *hclsyntax.Block, path []string) location {
	if grammar := topLevel[block.Type]; grammar != nil {
		return l.inBlock(block, grammar, path)
	}
	return location{at: block.TypeRange}
}

func (l *locator) inBlock(block *hclsyntax.Block, grammar *blockType, path []string) location {
	if len(path) == 0 {
		return location{at: block.TypeRange}
	}
	for i := range grammar.fields {
		f := &grammar.fields[i]
		rest, matches := f.cut(path)
		if !matches {
			continue
		}
		if attribute := block.Body.Attributes[f.name]; attribute != nil {
			return l.inValue(location{attribute.NameRange, attribute.Expr}, rest)
		}
		if nested, rest := pickBlock(blocksOf(block, f), f, rest); nested != nil {
			return l.inBlock(nested, f.inner, rest)
		}
	}
	if attribute := block.Body.Attributes[path[0]]; attribute != nil {
		return l.inValue(location{attribute.NameRange, attribute.Expr}, path[1:])
	}
	return location{at: block.TypeRange}
}

// cut reports whether path leads to f, and returns the steps that remain.
func (f *field) cut(path []string) ([]string, bool) {
	if f.form == relationshipEnd && path[0] == f.name+"Type" {
		return path[1:], true
	}
	shared := min(len(path), len(f.path))
	return path[shared:], slices.Equal(path[:shared], f.path[:shared])
}

// pickBlock returns the block that the path's first step gives, by index or by label.
func pickBlock(blocks []*hclsyntax.Block, f *field, path []string) (*hclsyntax.Block, []string) {
	if len(blocks) == 0 {
		return nil, nil
	}
	if f.form == singleBlock || len(path) == 0 {
		return blocks[0], path
	}
	i, err := strconv.Atoi(path[0])
	if err != nil {
		i = slices.IndexFunc(blocks, func(block *hclsyntax.Block) bool { return firstLabel(block) == path[0] })
	}
	if i < 0 || i >= len(blocks) {
		return nil, nil
	}
	return blocks[i], path[1:]
}

func (l *locator) inValue(from location, path []string) location {
	if len(path) == 0 {
		return from
	}
	switch e := from.value.(type) {
	case *hclsyntax.ParenthesesExpr:
		return l.inValue(location{from.at, e.Expression}, path)
	case *hclsyntax.ObjectConsExpr:
		for _, key := range []string{path[0], words.SnakeCase(path[0])} {
			if item, ok := l.items(e)[key]; ok {
				return l.inValue(location{item.KeyExpr.Range(), item.ValueExpr}, path[1:])
			}
		}
	case *hclsyntax.TupleConsExpr:
		if i, err := strconv.Atoi(path[0]); err == nil && 0 <= i && i < len(e.Exprs) {
			return l.inValue(location{e.Exprs[i].Range(), e.Exprs[i]}, path[1:])
		}
	}
	return location{at: from.at}
}

func (l *locator) items(object *hclsyntax.ObjectConsExpr) map[string]hclsyntax.ObjectConsItem {
	if l.keys == nil {
		l.keys = map[*hclsyntax.ObjectConsExpr]map[string]hclsyntax.ObjectConsItem{}
	}
	if l.keys[object] == nil {
		l.keys[object] = make(map[string]hclsyntax.ObjectConsItem, len(object.Items))
		for _, item := range object.Items {
			if key, ok := expr.LiteralKey(item.KeyExpr); ok {
				l.keys[object][key] = item
			}
		}
	}
	return l.keys[object]
}
