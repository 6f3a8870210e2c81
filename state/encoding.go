package state

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Encoding is the JSON encoding of records in every store, so the records' JSON tags are part of each store's format.
// It skips the check for duplicate names, which no record has. It accepts invalid UTF-8, which a file's or an actor's
// name may contain.
var Encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true))
