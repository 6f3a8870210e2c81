package value

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"terrantula/config/words"
)

// ParseType reads a type such as "map(list(string))" in HCL's or the wire's spelling.
func ParseType(text string) (Type, error) {
	parser := typeParser{rest: Normalize(text)}
	t, err := parser.parse(MaxDepth)
	if err == nil && strings.TrimSpace(parser.rest) != "" {
		err = parser.expected("the end of the type")
	}
	return t, err
}

type typeParser struct{ rest string }

func (p *typeParser) parse(depthLeft int) (Type, error) {
	if depthLeft == 0 {
		return Type{}, ErrTooDeep
	}
	word := p.word()
	if word == "bool" {
		word = "boolean"
	}
	index := slices.Index(baseNames, word)
	switch {
	case word == "":
		return Type{}, p.expected("a type such as string")
	case index < 0 && word != "optional":
		hint := words.Choices(word, append([]string{"bool"}, baseNames...))
		return Type{}, errors.New("there is no type " + Brief(Text(word)) + "." + hint)
	case index >= 0 && Base(index) < ListOf:
		return Type{Base: Base(index)}, nil
	case !p.take("("):
		return Type{}, fmt.Errorf("%s needs an argument, as in list(string), map(any) or object({ size = number })",
			word)
	}
	t, err := p.argument(index, depthLeft-1)
	if err == nil && !p.take(")") {
		err = p.expected(`")"`)
	}
	return t, err
}

func (p *typeParser) argument(index, depthLeft int) (Type, error) {
	if index == int(ObjectOf) {
		return p.object(depthLeft)
	}
	element, err := p.parse(depthLeft)
	// Terraform's optional(T) is accepted and means T, since every attribute is optional here.
	if index < 0 {
		return element, err
	}
	return Type{Base: Base(index), element: &element}, err
}

func (p *typeParser) object(depthLeft int) (Type, error) {
	if !p.take("{") {
		return Type{}, p.expected(`"{"`)
	}
	t := Type{Base: ObjectOf}
	seen := map[string]bool{}
	for !p.take("}") {
		name, err := p.attributeName()
		if err != nil {
			return Type{}, err
		}
		if seen[name] {
			return Type{}, fmt.Errorf("the attribute %s is listed twice", words.Quote(name))
		}
		seen[name] = true
		child, err := p.parse(depthLeft)
		if err != nil {
			return Type{}, err
		}
		t.attributes = append(t.attributes, attribute{name, child})
		p.take(",")
	}
	slices.SortFunc(t.attributes, func(a, b attribute) int { return strings.Compare(a.name, b.name) })
	return t, nil
}

func (p *typeParser) attributeName() (string, error) {
	name := p.word()
	if name == "" {
		quoted, err := strconv.QuotedPrefix(p.rest)
		if err != nil {
			return "", p.expected("an attribute's name")
		}
		name, _ = strconv.Unquote(quoted) // QuotedPrefix has validated it
		p.rest = p.rest[len(quoted):]
	}
	if !p.take("=") && !p.take(":") {
		return "", p.expected(`"="`)
	}
	return Normalize(name), nil
}

func (p *typeParser) word() string {
	p.rest = strings.TrimSpace(p.rest)
	end := strings.IndexFunc(p.rest, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`(){}[],=:"`, r)
	})
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return word
}

func (p *typeParser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

func (p *typeParser) expected(what string) error {
	if p.rest == "" {
		return fmt.Errorf("expected %s, but the type ends there", what)
	}
	return fmt.Errorf("expected %s at %s", what, Brief(Text(p.rest)))
}
