package mapping

import (
	"cmp"
	"io"
	"strings"

	"terrantula/config/kinds"
	"terrantula/drift/tfstate"
)

// decoder streams one document, and calls the function for each instance in it.
// It returns an error unless the document was complete and valid.
type decoder func(io.Reader, func(*tfstate.Instance) error) (tfstate.Header, error)

// formats has the decoder for each type of drift source.
var formats = map[string]decoder{
	kinds.SourceType:      tfstate.Read,
	kinds.AtmosSourceType: tfstate.ReadAtmos,
}

// format returns the source's type. A one-off source has the default.
func (s *Source) format() string { return cmp.Or(s.Type, kinds.SourceType) }

// tag names one of the source's states in events and reports: "bare-tf:prod.tfstate".
func (s *Source) tag(location string) string { return s.format() + ":" + location }

// LocationOf returns the location in a state's tag.
func LocationOf(tag string) string {
	_, location, _ := strings.Cut(tag, ":")
	return location
}

// IsAtmos reports whether a tag is that of Atmos stacks.
func IsAtmos(tag string) bool { return strings.HasPrefix(tag, kinds.AtmosSourceType+":") }

func isTag(tag string) bool {
	format, _, found := strings.Cut(tag, ":")
	return found && formats[format] != nil
}
