package kinds

import (
	"slices"
	"strconv"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// Property is a typed property of an entity or relationship, or an Action's parameter.
type Property struct {
	Name        string        `json:"name"`
	Type        value.Type    `json:"type"`
	Title       string        `json:"title,omitzero"`
	Description string        `json:"description,omitzero"`
	Required    bool          `json:"required,omitzero"`
	Default     value.Value   `json:"default,omitzero"`
	Enum        []value.Value `json:"enum,omitempty"`
}

// Convert returns v as the property stores it; null means absent.
func (p *Property) Convert(v value.Value, author value.Author) (value.Value, *value.ConversionError) {
	keepsEmptyText := p.Type.Base == value.StringType && !p.Required && len(p.Enum) == 0
	if v.Shape() == value.TextShape && v.Scalar() == "" && !keepsEmptyText {
		return value.Value{}, nil
	}
	v, failure := p.Type.Convert(v, author)
	if failure != nil || v.IsNull() || len(p.Enum) == 0 {
		return v, failure
	}
	if slices.ContainsFunc(p.Enum, func(allowed value.Value) bool { return p.Type.Same(allowed, v) }) {
		return v, nil
	}
	var spelled, texts []string
	for _, allowed := range p.Enum {
		spelled = append(spelled, value.Brief(allowed))
		texts = append(texts, allowed.Scalar())
	}
	hint := ""
	if v.Shape() == value.TextShape {
		hint = words.DidYouMean(v.Scalar(), texts)
	}
	return v, &value.ConversionError{Reason: value.Brief(v) + " is not one of " + words.List(spelled, 12) + "." + hint}
}

// InvalidValue turns an error from Convert into a finding about the property.
func (p *Property) InvalidValue(failure *value.ConversionError) Finding {
	return Errorf(CodeInvalidProperty, "Invalid property value", "Property %s is of type %s: %s",
		words.Quote(p.Name), words.Clip(words.Visible(p.Type.String()), 80), words.EndSentence(failure.Error())).
		In(failure.Steps...).In("properties", p.Name)
}

// Properties is a list of properties, sorted by name.
type Properties []Property

// Find returns the property with this name, or nil.
func (ps Properties) Find(name string) *Property {
	low, high := 0, len(ps)
	for low < high {
		switch middle := (low + high) / 2; {
		case ps[middle].Name == name:
			return &ps[middle]
		case ps[middle].Name < name:
			low = middle + 1
		default:
			high = middle
		}
	}
	return nil
}

// Names returns the names in order.
func (ps Properties) Names() []string {
	names := make([]string, len(ps))
	for i := range ps {
		names[i] = ps[i].Name
	}
	return names
}

func (f *fields) properties(key, noun string) Properties {
	var properties Properties
	seen := map[string]bool{}
	f.each(key, noun, func(f *fields) { properties = append(properties, f.property(seen)) })
	slices.SortStableFunc(properties, func(a, b Property) int { return strings.Compare(a.Name, b.Name) })
	return properties
}

func (f *fields) property(seen map[string]bool) Property {
	p := Property{
		Name:        f.uniqueName(seen),
		Title:       f.text("title"),
		Description: f.text("description"),
		Required:    f.flag("required"),
	}
	if spelled := f.required().typed("type", textType); !spelled.IsNull() {
		var err error
		if p.Type, err = value.ParseType(spelled.Scalar()); err != nil {
			p.Type = value.Type{}
			f.fail(Errorf(CodeInvalidField, "Invalid type", "%s", words.Sentence(err.Error())), "type")
		}
	}
	for i, element := range f.typed("enum", value.Type{Base: value.ListOf}).Elements() {
		if allowed, failure := p.Type.Convert(element, value.Declared); failure != nil {
			f.fail(Errorf(CodeInvalidField, "Invalid value",
				`A value in "enum" has the wrong type: %s`, words.EndSentence(failure.Error())), "enum",
				strconv.Itoa(i))
		} else if !allowed.IsNull() {
			p.Enum = append(p.Enum, allowed)
		}
	}
	var failure *value.ConversionError
	p.Default, failure = p.Convert(f.value("default"), value.Declared)
	if failure != nil {
		f.invalid("default", "The default is not valid: %s", words.EndSentence(failure.Error()))
	}
	f.rejectRest()
	return p
}
