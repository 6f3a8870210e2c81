package state

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Encoding is how every store spells a record, so the records' JSON tags are part of each
// one's format. It skips the search for duplicate names, which no record has, and lets
// a file's or an actor's name through even if it is not UTF-8.
var Encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
