package kinds

import (
	"regexp"
	"slices"

	"terrantula/config/value"
)

// Hidden stands for a notify's URL, header or credential that a blueprint has written out.
const Hidden = "REDACTED"

// onlySecrets matches a text that gives nothing away.
var onlySecrets = regexp.MustCompile(`^(?i:(?:bearer|basic|token) )?(?:\{\{[^{}]*\}\})+$`)

// RedactedText returns Hidden, unless a notify's text consists of placeholders.
func RedactedText(text string) string {
	if onlySecrets.MatchString(text) {
		return text
	}
	return Hidden
}

// MapConfidential applies a function to the URL, headers and credentials of each notify in a drift source's wire
// form. The function gets the notify's name, and the steps from the notify to the text.
func MapConfidential(source value.Value, change func(notify, text string, steps ...string) string) value.Value {
	var notifies []value.Value
	for _, notify := range source.Get("notify").Elements() {
		name := notify.Get("name").Scalar()
		notify = notify.With("url", value.Text(change(name, notify.Get("url").Scalar(), "url")))
		for _, field := range []string{"headers", "auth"} {
			object := notify.Get(field)
			for key, text := range notify.Get(field).Members() {
				if field == "headers" || key != "type" && key != "name" {
					object = object.With(key, value.Text(change(name, text.Scalar(), field, key)))
				}
			}
			notify = notify.With(field, object)
		}
		notifies = append(notifies, notify)
	}
	if notifies == nil {
		return source
	}
	return source.With("notify", value.List(notifies...))
}

// ConfidentialText returns the text that MapConfidential would pass with this name and these steps, or "".
func ConfidentialText(source value.Value, notify string, steps ...string) string {
	for _, found := range source.Get("notify").Elements() {
		if found.Get("name").Scalar() != notify {
			continue
		}
		for _, step := range steps {
			found = found.Get(step)
		}
		return found.Scalar()
	}
	return ""
}

// Redact is the change for MapConfidential that hides what is written out.
func Redact(_, text string, _ ...string) string { return RedactedText(text) }

// WithConfidential is MapConfidential for a decoded source, which it does not change.
func (s *DriftSource) WithConfidential(change func(notify, text string, steps ...string) string) *DriftSource {
	if len(s.Notify) == 0 {
		return s
	}
	changed := *s
	changed.Notify = slices.Clone(s.Notify)
	for i, wire := range MapConfidential(s.Wire(), change).Get("notify").Elements() {
		notify := &changed.Notify[i]
		notify.URL, notify.Headers, notify.Auth = wire.Get("url").Scalar(), wire.Get("headers"), wire.Get("auth")
	}
	return &changed
}
