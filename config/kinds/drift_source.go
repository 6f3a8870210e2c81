package kinds

import (
	"cmp"
	"strconv"
	"strings"

	"terrantula/config/value"
)

// SourceType is the one type of drift source, and the prefix of every source's tag.
const SourceType = "bare-tf"

// DriftSource says where an environment's Terraform state is, and how its
// resources map to entities.
type DriftSource struct {
	Meta
	Type  string    `json:"type"`
	State string    `json:"state"`
	Maps  []Mapping `json:"maps,omitempty"`
	// Bindings holds the values that the expressions use, under "var", "local" and "terrantula".
	Bindings value.Value `json:"bindings,omitzero"`
}

// Mapping maps one resource type to one entity type. Its expressions are HCL source text.
type Mapping struct {
	ResourceType string      `json:"resourceType"`
	EntityType   string      `json:"entityType"`
	Where        string      `json:"where,omitzero"`
	Name         string      `json:"name,omitzero"`
	Properties   value.Value `json:"properties,omitzero"` // property name to expression; null for the default
	Ignore       []string    `json:"ignore,omitempty"`
}

// Address implements Item.
func (s *DriftSource) Address() Address { return Named(KindDriftSource, s.Name) }

// Wire implements Item.
func (s *DriftSource) Wire() value.Value { return wireOf(s) }

// References implements Definition.
func (s *DriftSource) References() []Reference {
	references := make([]Reference, len(s.Maps))
	for i, mapping := range s.Maps {
		references[i] = referenceTo(KindEntityType, mapping.EntityType, "maps", strconv.Itoa(i), "entityType")
	}
	return references
}

// PublicLocation returns a state's location less any credentials, query or
// fragment. It works on the text, so that a URL that does not parse is cleaned too.
func PublicLocation(location string) string {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL {
		return location
	}
	hostEnd := strings.IndexAny(rest+"/", "/?#")
	if at := strings.LastIndex(rest[:hostEnd], "@"); at >= 0 {
		rest = rest[at+1:]
	} else if at := strings.LastIndex(rest, "@"); at >= 0 && !isHostPort(rest[:hostEnd]) {
		rest = rest[at+1:] // a password with an unescaped slash or question mark
	}
	if scheme != "s3" { // where these are ordinary in a key
		rest = rest[:strings.IndexAny(rest+"?", "?#")]
	}
	return scheme + "://" + rest
}

// Redacted stands in a location for the credentials or query that have been left out.
const Redacted = "REDACTED@"

// RedactedLocation is PublicLocation with a sign of whether anything was left out.
func RedactedLocation(location string) string {
	if public := PublicLocation(location); public != location {
		return strings.Replace(public, "://", "://"+Redacted, 1)
	}
	return location
}

// RedactedWire returns a wire form that is fit to be shown.
func RedactedWire(wire value.Value) value.Value {
	if wire.Get("kind").Scalar() != KindDriftSource.String() {
		return wire
	}
	return wire.With("state", value.Text(RedactedLocation(wire.Get("state").Scalar())))
}

func isHostPort(text string) bool {
	_, port, _ := strings.Cut(text[strings.LastIndex(text, "]")+1:], ":")
	return strings.Trim(port, "0123456789") == ""
}

func decodeDriftSource(f *fields) Item {
	source := &DriftSource{
		Meta: f.meta(), Type: cmp.Or(f.oneOf("type", SourceType), SourceType),
		State: f.required().text("state"),
	}
	if bindings := f.freeObject("bindings"); bindings.Len() > 0 {
		source.Bindings = bindings
	}
	if f.object.Get("state").Equal(value.Text("")) {
		f.invalid("state", "The state's location cannot be empty.")
	}
	f.each("maps", "map", func(f *fields) {
		mapping := Mapping{
			ResourceType: f.name("resourceType"), EntityType: f.name("entityType"),
			Where: f.text("where"), Name: f.text("name"), Properties: f.typed("properties", textMapType),
			Ignore: f.typed("ignore", textListType).Texts(),
		}
		for i, pointer := range mapping.Ignore {
			if !strings.HasPrefix(pointer, "/") {
				f.fail(Errorf(CodeInvalidField, "Invalid value", `%s is not a JSON pointer. Start it with a slash, as in "/tags/LastModified".`,
					value.Brief(value.Text(pointer))), "ignore", strconv.Itoa(i))
			}
		}
		f.rejectRest()
		source.Maps = append(source.Maps, mapping)
	})
	return source
}
