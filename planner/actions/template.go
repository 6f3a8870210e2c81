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

// scope is what placeholders can name.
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
	val, reached := walk(s.values, path)
	if val.IsNull() {
		return val, fmt.Errorf("{{ %s }} has no value.%s", words.Visible(path), reached.remedy(path))
	}
	return val, nil
}

type deadEnd struct {
	at   value.Value
	rest string
}

func (end deadEnd) remedy(path string) string {
	step, _, _ := strings.Cut(end.rest, ".")
	switch hint := words.DidYouMean(step, end.at.Keys()); {
	case step == "drift" && end.rest == path:
		return " Run the Action for a drift event, by giving that event's id."
	case hint == "" && path == "parameters."+end.rest:
		return " Give that parameter, or declare it with a default."
	default:
		return hint
	}
}

// walk follows a dotted path. A key may hold dots itself, so the longest that fits is taken.
func walk(val value.Value, path string) (value.Value, deadEnd) {
	for end := len(path); end > 0; end = strings.LastIndex(path[:end], ".") {
		next := val.Get(path[:end])
		if index, err := strconv.Atoi(path[:end]); err == nil && val.Shape() == value.ListShape {
			next = val.Index(index)
		}
		if !next.IsNull() && end == len(path) {
			return next, deadEnd{}
		} else if !next.IsNull() {
			return walk(next, path[end+1:])
		}
	}
	return value.Value{}, deadEnd{val, path}
}

// render fills in every text of a value. A lone placeholder keeps its value's type.
func (s scope) render(template value.Value) (value.Value, error) {
	var members []value.Member
	var elements []value.Value
	for key, member := range template.Members() {
		rendered, err := s.render(member)
		if err != nil {
			return rendered, err
		}
		members = append(members, value.Member{Key: key, Value: rendered})
	}
	for _, element := range template.Elements() {
		rendered, err := s.render(element)
		if err != nil {
			return rendered, err
		}
		elements = append(elements, rendered)
	}
	switch path, lone := kinds.LonePlaceholder(template.Scalar()); {
	case members != nil:
		return value.Object(members...), nil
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

// text fills in one text, in one pass: what is put in is never looked at again.
func (s scope) text(template value.Value, escape Escaper) (string, error) {
	var out strings.Builder
	_, alone := kinds.LonePlaceholder(template.Scalar())
	for rest := template.Scalar(); ; {
		before, path, after, found := kinds.CutPlaceholder(rest)
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		val, err := s.resolve(path)
		if err != nil {
			return "", err
		}
		escaped, err := escape(Insertion{path, plain(val), out.String(), alone})
		if err != nil {
			return "", fmt.Errorf("{{ %s }} %w", words.Visible(path), err)
		}
		out.WriteString(escaped)
		rest = after
	}
}

func plain(val value.Value) string {
	if val.Shape() == value.TextShape {
		return val.Scalar()
	}
	return val.String()
}
