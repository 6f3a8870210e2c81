package document

import (
	"context"

	"terrantula/config/value"
)

// DecodeWithTree reads a text as one value, as jsondecode and yamldecode do, and says where its parts are written.
// The text must have no byte order mark.
func DecodeWithTree(text []byte, format Format) (value.Value, *Node, error) {
	decode := DecodeYAML
	if format == JSON {
		decode = value.ParseJSON
	}
	val, err := decode(string(text))
	if err != nil {
		return value.Value{}, nil, err
	}
	if format.of(text) == JSON {
		return val, jsonTree(text, startOfText, false), nil
	}
	text = asYAML11(text)
	whole := piece{text: text, rest: text, line: 1}.parse(context.Background())
	if len(whole.roots) == 0 {
		return val, &Node{Position: startOfText.Position, Format: YAML}, nil
	}
	if err := newConverter(0).link(whole); err != nil {
		return value.Value{}, nil, err
	}
	return val, (&yamlLocator{text: text}).node(whole.roots[0], false), nil
}
