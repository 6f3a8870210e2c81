package actions

import (
	"fmt"
	"strconv"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
)

// scope holds the values that placeholders can refer to.
type scope struct {
	values value.Value
	// private holds the secrets and the callback token by their paths. Most fields cannot see it.
	private map[string]string
}

func (s scope) public() scope { return scope{values: s.values} }

func (s scope) resolve(path string) (value.Value, error) {
	if text, ok := s.private[path]; ok {
		return value.Verbatim(text), nil
	} else if planner.IsPrivatePath(path) {
		return value.Value{}, fmt.Errorf("{{ %s }} %s", words.Visible(path), planner.PrivatePathRule())
	}
	v, reached := lookup(s.values, path)
	if v.IsNull() {
		return v, fmt.Errorf("{{ %s }} has no value.%s", words.Visible(path), reached.remedy(path))
	}
	return v, nil
}

// lookupFailure is where lookup stopped: the last value that it reached, and the rest of the path.
type lookupFailure struct {
	at   value.Value
	rest string
}

func (end lookupFailure) remedy(path string) string {
	step, _, _ := strings.Cut(end.rest, ".")
	hint := words.DidYouMean(step, end.at.Keys())
	switch {
	case step == "drift" && end.rest == path:
		return " Run the Action for a drift event, by giving that event's id."
	case hint == "" && path == "parameters."+end.rest:
		return " Give that parameter, or declare it with a default."
	default:
		return hint
	}
}

// lookup follows a dotted path. A key may itself contain dots, so the longest key that exists is used.
func lookup(v value.Value, path string) (value.Value, lookupFailure) {
	for end := len(path); end > 0; end = strings.LastIndex(path[:end], ".") {
		next := v.Get(path[:end])
		if index, err := strconv.Atoi(path[:end]); err == nil && v.Shape() == value.ListShape {
			next = v.Index(index)
		}
		if !next.IsNull() && end == len(path) {
			return next, lookupFailure{}
		} else if !next.IsNull() {
			return lookup(next, path[end+1:])
		}
	}
	return value.Value{}, lookupFailure{v, path}
}

// render fills in every text and key of a value. A lone placeholder keeps its value's type.
func (s scope) render(template value.Value) (value.Value, error) {
	var members []value.Member
	var elements []value.Value
	for key, member := range template.Members() {
		rendered, err := s.render(member)
		if err != nil {
			return rendered, err
		}
		name, err := s.text(value.Verbatim(key), AsIs)
		if err != nil {
			return rendered, err
		}
		members = append(members, value.Member{Key: name, Value: rendered})
	}
	object := value.Object(members...)
	if object.Len() < len(members) {
		return object, fmt.Errorf("two of the keys %s become the same", words.List(template.Keys(), 10))
	}
	for _, element := range template.Elements() {
		rendered, err := s.render(element)
		if err != nil {
			return rendered, err
		}
		elements = append(elements, rendered)
	}
	path, lone := kinds.LonePlaceholder(template.Scalar())
	switch {
	case members != nil:
		return object, nil
	case elements != nil:
		return value.List(elements...), nil
	case lone:
		return s.resolve(path)
	case template.Shape() == value.TextShape:
		text, err := s.text(template, AsIs)
		return value.Verbatim(text), err
	}
	return template, nil
}

// text renders one text in a single pass, so placeholders inside an inserted value are not expanded.
func (s scope) text(template value.Value, escape Escaper) (string, error) {
	var out strings.Builder
	_, alone := kinds.LonePlaceholder(template.Scalar())
	for rest := template.Scalar(); ; {
		before, path, after, found := kinds.CutPlaceholder(rest)
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		v, err := s.resolve(path)
		if err != nil {
			return "", err
		}
		escaped, err := escape(Insertion{path, textOf(v), out.String(), after, v.Shape() == value.TextShape, alone})
		if err != nil {
			return "", fmt.Errorf("{{ %s }} %w", words.Visible(path), err)
		}
		out.WriteString(escaped)
		rest = after
	}
}

func textOf(v value.Value) string {
	if v.Shape() == value.TextShape {
		return v.Scalar()
	}
	return v.String()
}
