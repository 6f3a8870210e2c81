package kinds

import (
	"strings"

	"terrantula/config/value"
)

// PublicLocation returns a state's location without any credentials, query or fragment. It works on the raw text,
// so that a URL that does not parse is cleaned too.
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
	if scheme != "s3" { // in an S3 key, ? and # are ordinary characters
		rest = rest[:strings.IndexAny(rest+"?", "?#")]
	}
	return scheme + "://" + rest
}

// Redacted marks a location from which credentials or a query have been removed.
const Redacted = "REDACTED@"

// RedactedLocation is like PublicLocation, but inserts Redacted if anything was removed.
func RedactedLocation(location string) string {
	if public := PublicLocation(location); public != location {
		return strings.Replace(public, "://", "://"+Redacted, 1)
	}
	return location
}

// RedactedWire returns an item's wire form with any credentials removed from a drift source's locations and notifies.
func RedactedWire(wire value.Value) value.Value {
	if wire.Get("kind").Scalar() != KindDriftSource.String() {
		return wire
	}
	return MapConfidential(wire, Redact).With("state", MapLocations(wire.Get("state"), RedactedLocation))
}

// MapLocations applies a function to each location in a source's "state". Text stays text, and a list a list.
func MapLocations(locations value.Value, change func(string) string) value.Value {
	if locations.Shape() != value.ListShape {
		return value.Text(change(locations.Scalar()))
	}
	changed := locations.Texts()
	for i := range changed {
		changed[i] = change(changed[i])
	}
	return value.TextList(changed)
}

func isHostPort(text string) bool {
	_, port, _ := strings.Cut(text[strings.LastIndex(text, "]")+1:], ":")
	return strings.Trim(port, "0123456789") == ""
}
