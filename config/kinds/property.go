package kinds

import (
	"slices"
	"strconv"
	"strings"
)

// Property is a typed property of an entity or relationship, or an Action's parameter.
type Property struct {
	Name        string  `json:"name"`
	Type        Type    `json:"type"`
	Title       string  `json:"title,omitzero"`
	Description string  `json:"description,omitzero"`
	Required    bool    `json:"required,omitzero"`
	Default     Value   `json:"default,omitzero"`
	Enum        []Value `json:"enum,omitempty"`
}

// Accept returns v as the property stores it; null means absent.
func (p *Property) Accept(v Value, origin Origin) (Value, *ConversionError) {
	keepsEmptyText := p.Type.Base == StringType && !p.Required && len(p.Enum) == 0
	if v.Shape() == TextShape && v.scalar == "" && !keepsEmptyText {
		return Value{}, nil
	}
	v, failure := p.Type.Convert(v, origin)
	if failure != nil || v.IsNull() || len(p.Enum) == 0 {
		return v, failure
	}
	if slices.ContainsFunc(p.Enum, func(allowed Value) bool { return p.Type.Same(allowed, v) }) {
		return v, nil
	}
	var spelled, texts []string
	for _, allowed := range p.Enum {
		spelled, texts = append(spelled, Brief(allowed)), append(texts, allowed.scalar)
	}
	hint := ""
	if v.Shape() == TextShape {
		hint = DidYouMean(v.scalar, texts)
	}
	return v, misfit("%s is not one of %s.%s", Brief(v), Some(spelled, 12), hint)
}

// Misfit words a failure of Accept as a finding about the property.
func (p *Property) Misfit(failure *ConversionError) Finding {
	return Errorf(CodeInvalidProperty, "Invalid property value", "Property %s is of type %s: %s",
		Quote(p.Name), Clip(Visible(p.Type.String()), 80), EndSentence(failure.Error())).In(failure.Steps...).In("properties", p.Name)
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
	p := Property{Name: f.uniqueName(seen), Title: f.text("title"), Description: f.text("description"), Required: f.flag("required")}
	if spelled := f.required().typed("type", textType); !spelled.IsNull() {
		var err error
		if p.Type, err = ParseType(spelled.scalar); err != nil {
			p.Type = Type{}
			f.fail(Errorf(CodeInvalidField, "Invalid type", "%s", Sentence(err.Error())), "type")
		}
	}
	for i, element := range f.typed("enum", Type{Base: ListOf}).Elements() {
		if allowed, failure := p.Type.Convert(element, Declared); failure != nil {
			f.fail(Errorf(CodeInvalidField, "Invalid value", "A choice does not fit the type: %s", EndSentence(failure.Error())), "enum", strconv.Itoa(i))
		} else if !allowed.IsNull() {
			p.Enum = append(p.Enum, allowed)
		}
	}
	var failure *ConversionError
	if p.Default, failure = p.Accept(f.value("default"), Declared); failure != nil {
		f.invalid("default", "The default does not fit: %s", EndSentence(failure.Error()))
	}
	f.rejectRest()
	return p
}
