package actions

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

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

// escaper makes a value safe where it lands. It is told what comes before it, and if it is the whole text.
type escaper func(val placed) (string, error)

type placed struct {
	path, text string
	before     string
	alone      bool
}

func (s scope) public() scope { return scope{values: s.values} }

func (s scope) resolve(path string) (value.Value, error) {
	if text, ok := s.private[path]; ok {
		return value.Verbatim(text), nil
	} else if planner.IsPrivatePath(path) {
		return value.Value{}, fmt.Errorf("{{ %s }} may only be used in a trigger's auth, headers, url and payload", words.Visible(path))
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
		text, err := s.text(template, asIs)
		return value.Verbatim(text), err
	}
	return template, nil
}

// text fills in one text, in one pass: what is put in is never looked at again.
func (s scope) text(template value.Value, escape escaper) (string, error) {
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
		escaped, err := escape(placed{path, plain(val), out.String(), alone})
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

func asIs(v placed) (string, error) { return v.text, nil }

// inURL lets a value be the whole address, or the start of one if it is ours. Anywhere else it is one component.
func inURL(v placed) (string, error) {
	switch {
	case v.alone, v.before == "" && (planner.IsPrivatePath(v.path) || v.path == "run.callbackUrl"):
		return v.text, nil
	case v.text == "." || v.text == "..":
		return "", errors.New("would climb in the URL's path")
	}
	return strings.ReplaceAll(url.QueryEscape(v.text), "+", "%20"), nil
}

func inLine(v placed) (string, error) {
	if strings.ContainsFunc(v.text, unicode.IsControl) {
		return "", errors.New("holds a line break or another control character, which cannot go there")
	}
	return v.text, nil
}

// inPath keeps a value within one step of a path, unless it is the whole path.
func inPath(v placed) (string, error) {
	if !v.alone && strings.ContainsAny(v.text, `/\`) || slices.Contains(strings.Split(v.text, "/"), "..") {
		return "", errors.New("would lead to another directory")
	}
	return inLine(v)
}

func inJSONString(v placed) (string, error) {
	quoted := value.Verbatim(v.text).String()
	return quoted[1 : len(quoted)-1], nil
}

func inHCLString(v placed) (string, error) {
	quoted := words.Quote(v.text)
	// At its ends, a value could join its neighbours to open a template.
	inner := quoted[1 : len(quoted)-1]
	if rest, opens := strings.CutPrefix(inner, "{"); opens {
		inner = `\u007b` + rest
	}
	if last := len(inner) - 1; last >= 0 && (inner[last] == '$' || inner[last] == '%') {
		inner = fmt.Sprintf(`%s\u%04x`, inner[:last], inner[last])
	}
	return inner, nil
}

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "<", "&lt;", "\n", " ", "\r", " ", "@", "@<!-- -->")

func inMarkdown(v placed) (string, error) { return markdownEscaper.Replace(v.text), nil }

// inYAML escapes within double quotes. Elsewhere YAML has no escapes, so a value must need none.
func inYAML(v placed) (string, error) {
	line := v.before[strings.LastIndex(v.before, "\n")+1:]
	if strings.Count(line, `"`)%2 == 1 {
		return inJSONString(v)
	}
	spaced := v.text + " "
	if strings.ContainsAny(v.text, "#{}[],&*!|>'\"%`") || strings.ContainsFunc(v.text, func(r rune) bool { return !unicode.IsPrint(r) }) ||
		strings.Contains(spaced, ": ") || strings.TrimSpace(v.text) != v.text ||
		slices.ContainsFunc([]string{"- ", "? ", "@", "---", "..."}, func(opening string) bool { return strings.HasPrefix(spaced, opening) }) {
		return "", errors.New("would change the YAML around it; put the placeholder in double quotes")
	}
	return v.text, nil
}

// inFile escapes for a quoted string of the file's language, if that is one we know.
func inFile(name string) escaper {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return inJSONString
	case ".tf", ".tfvars", ".tofu", ".hcl":
		return inHCLString
	case ".yaml", ".yml":
		return inYAML
	}
	return asIs
}
