package config

import (
	"bytes"
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"terrantula/config/document"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

const (
	apiGroup   = "terrantula"
	apiVersion = apiGroup + ".io/v1"
)

// documentClass is what a document is meant to be, even if it has mistakes.
type documentClass int

const (
	unrecognizedDocument documentClass = iota // data, or another tool's settings
	foreignDocument                           // it has another tool's apiVersion
	itemDocument                              // flat or wrapped
	requestDocument
)

var (
	itemKinds     = kinds.ItemKinds()
	requestLists  = []string{"items", "deletions", "moves"}
	requestFields = []string{"items", "deletions", "moves", "blueprint", "force", "dryRun"}
)

// classify decides what a document is. When in doubt it treats the document as part of the blueprint, because
// ignoring a mistyped item would look like a request to delete it. It inspects only the top level of the value,
// whose aliases may form a cycle.
func classify(v value.Value, listed []document.Document) documentClass {
	if version := v.Get("apiVersion"); !version.IsNull() && !isOurVersion(version.Scalar()) {
		return foreignDocument
	}
	switch {
	case isItem(v):
		return itemDocument
	case isRequest(v, listed):
		return requestDocument
	}
	return unrecognizedDocument
}

func isOurVersion(version string) bool {
	group, _, _ := strings.Cut(strings.ReplaceAll(version, "/", "."), ".")
	return resembles(group, apiGroup)
}

func resembles(word string, candidates ...string) bool {
	return slices.Contains(candidates, word) || words.Closest(word, candidates) != ""
}

func has(v value.Value, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, found := v.Lookup(key)
		return found
	})
}

func isItem(v value.Value) bool {
	if version := v.Get("apiVersion"); !version.IsNull() {
		return isOurVersion(version.Scalar())
	}
	if has(v, "entityType", "relationshipType") || has(v, "kind") && has(v, "name") {
		return true
	}
	kind := v.Get("kind").Scalar()
	if resembles(kind, itemKinds...) && (kinds.KindNamed(kind) != 0 || has(v, "metadata", "spec")) {
		return true
	}
	for key, val := range v.Members() {
		// Trimming removes any curly quotes.
		key := strings.TrimFunc(key, isNotLetter)
		text := strings.TrimFunc(val.Scalar(), isNotLetter)
		if kinds.KindNamed(text) != 0 && resembles(key, "kind") || resembles(key, "apiVersion") && isOurVersion(text) {
			return true
		}
	}
	return v.Shape() == value.TextShape && missingSpaces.MatchString(v.Scalar())
}

// missingSpaces matches a YAML document that parsed as one long string because it has no spaces after its colons.
var missingSpaces = regexp.MustCompile(`\bkind\W+(?:` + strings.Join(itemKinds, "|") + `)\b`)

func isNotLetter(r rune) bool { return !unicode.IsLetter(r) }

// isRequest distinguishes a request from other data that happens to have "items".
func isRequest(v value.Value, listed []document.Document) bool {
	if slices.ContainsFunc(listed, func(d document.Document) bool { return isItem(d.Value) }) {
		return true
	}
	onlyOurFields := v.Shape() == value.ObjectShape
	for key, val := range v.Members() {
		onlyOurFields = onlyOurFields && slices.Contains(requestFields, key)
		if val.Len() > 0 && resembles(key, requestLists...) && (isItem(val) || isItem(val.Index(0))) {
			return true
		}
	}
	isMove := func(d document.Document) bool { return d.List == "moves" && has(d.Value, "from", "to") }
	isDeletion := func(d document.Document) bool { return d.List == "deletions" && has(d.Value, "kind", "name") }
	isEmpty := len(listed) == 0 && slices.ContainsFunc(requestLists, func(key string) bool {
		return v.Get(key).Shape() == value.ListShape
	})
	return onlyOurFields && (isEmpty || has(v, "blueprint") || slices.ContainsFunc(listed, isMove) ||
		slices.ContainsFunc(listed, isDeletion))
}

// blueprintKeywords are lower-case words of which every blueprint document contains at least one.
var blueprintKeywords = []string{"kind", "entitytype", "relationshiptype", apiGroup, "deletions", "moves", "blueprint"}

// mentionsBlueprintKeyword reports whether a text might be part of a blueprint. It is for text that exceeds a
// limit, and so cannot be parsed and classified.
func mentionsBlueprintKeyword(text []byte) bool {
	text = bytes.ToLower(text)
	return bytes.IndexByte(text, 0) >= 0 || // UTF-16, in which no word would be found
		slices.ContainsFunc(blueprintKeywords, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

var stateStart = regexp.MustCompile(`\A\x{FEFF}?\s*\{[^{}\[\]]*"terraform_version"\s*:`)

// isLargeForeignFile reports whether a file that is too large to load is certainly not part of a blueprint.
func isLargeForeignFile(ctx context.Context, path string) bool {
	const overlap = 32 // longer than any of ourWords
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	window := make([]byte, 1<<20)
	for offset := int64(0); ctx.Err() == nil; offset += int64(len(window) - overlap) {
		n, err := file.ReadAt(window, offset)
		switch {
		case offset == 0 && stateStart.Match(window[:n]):
			return true
		case mentionsBlueprintKeyword(window[:n]):
			return false
		case err != nil:
			return err == io.EOF
		}
	}
	return false
}
