package tfstate

import "bytes"

// yamlBlock is the lines below one key, or below the start of a document.
type yamlBlock struct {
	indent int // of the key
	scope  scope
	// siblings are of the mapping, or the element of a list, that is being read in this block.
	siblings  siblingFacts
	pairValue []byte // its "value", if that came before its "name"
}

// yamlSecrets returns the values that are secret by the keys above them.
//
// It follows indentation and is not a YAML parser, for two reasons. Much of this text is not valid YAML, such as a
// template, or a script that writes a file. And a parser is many times slower than the rest of reading a state.
func yamlSecrets(text []byte, in scope) (secrets [][]byte) {
	blocks := append(make([]yamlBlock, 0, 8), yamlBlock{indent: -1, scope: in})
	if bytes.Contains(text, []byte(" Secret")) || bytes.Contains(text, []byte(`"Secret"`)) {
		blocks[0].siblings.isSecretKind = hasSecretKind(text) // "data" usually comes before "kind"
	}
	for line := range bytes.Lines(text) {
		indent, startsElement, content := cutIndent(line)
		if len(content) == 0 || content[0] == '#' {
			key, val := cutYAMLKey(bytes.TrimLeft(content, "# "))
			if in.member(key, true).hides(val) { // a setting that is commented out
				secrets = append(secrets, val)
			}
			continue
		}
		key, val := cutYAMLKey(content)
		for blocks[len(blocks)-1].indent >= indent {
			blocks = blocks[:len(blocks)-1]
		}
		block := &blocks[len(blocks)-1]
		if startsElement {
			block.siblings.namesSecret, block.pairValue = false, nil
		}
		inLine := block.scope
		if key != nil {
			inLine = block.scope.member(key, len(val) > 0)
			block.siblings.add(block.scope.place, key, val)
			inLine.secrecy = max(inLine.secrecy, block.siblings.secrecyOf(key))
			if equalFold(key, "value") {
				block.pairValue = val
			} else if block.siblings.namesSecret && (scope{secrecy: textIsSecret}).hides(block.pairValue) {
				secrets, block.pairValue = append(secrets, block.pairValue), nil
			}
			blocks = append(blocks, yamlBlock{indent: indent, scope: inLine})
		}
		if inLine.hides(val) {
			secrets = append(secrets, val)
		}
	}
	return secrets
}

func hasSecretKind(text []byte) bool {
	var facts siblingFacts
	for line := range bytes.Lines(text) {
		key, val := cutYAMLKey(bytes.TrimSpace(line))
		facts.add(place{}, key, val)
	}
	return facts.isSecretKind
}

// cutIndent returns a line without its indentation, of which the dashes of a list are a part.
func cutIndent(line []byte) (indent int, startsElement bool, content []byte) {
	for len(line) > 0 && isSpace(line[len(line)-1]) {
		line = line[:len(line)-1]
	}
	for ; indent < len(line); indent++ {
		if line[indent] == '-' && (indent+1 == len(line) || line[indent+1] == ' ') {
			startsElement = true
		} else if !isSpace(line[indent]) {
			break
		}
	}
	return indent, startsElement, line[indent:]
}

// cutYAMLKey splits "key: value". The key is nil if there is none, and the value if it is empty or on later lines.
func cutYAMLKey(content []byte) (key, val []byte) {
	colon := bytes.IndexByte(content, ':')
	if colon > 0 && (colon+1 == len(content) || isSpace(content[colon+1])) {
		name, isQuoted := cutQuoted(content[:colon])
		if !isQuoted {
			name = bytes.TrimSpace(content[:colon])
		}
		if len(name) > 0 && bytes.IndexByte(name, ' ') < 0 {
			key, content = name, content[skipSpace(content, colon+1):]
		}
	}
	if quoted, ok := cutQuoted(content); ok {
		return key, quoted
	}
	if bytes.IndexByte(content, '#') > 0 {
		content, _, _ = bytes.Cut(content, []byte(" #"))
	}
	switch content = bytes.TrimSpace(content); string(content) {
	case "null", "~", "{}", "[]", "|", "|-", "|+", ">", ">-", ">+":
		return key, nil
	}
	if bytes.HasPrefix(content, []byte("# ")) {
		return key, nil
	}
	return key, content
}
