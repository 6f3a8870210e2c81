package config

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/document"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

var (
	wrapperFields  = []string{"apiVersion", "kind", "metadata", "spec"}
	metadataFields = []string{"name", "labels"}
)

// item declares a flat or wrapped document.
func (r *documentReader) item(d document.Document) {
	if !r.checkDocument(d) {
		return
	}
	at := r.rangeAt(d.Position)
	wire := d.Value
	var problems kinds.Findings
	if isWrapped(wire) {
		wire, problems = unwrap(wire)
	}
	declaration := kinds.Declare(maskSecretValue(wire), at, kinds.WireSpelling)
	if source, ok := declaration.Item.(*kinds.DriftSource); ok {
		problems = append(problems, checkMappings(source)...)
	}
	if declaration.Item == nil && wire.Shape() == value.ObjectShape && !has(wire, "kind") {
		declaration.Problems[0] = missingKind(d.Value).At(at)
	}
	for i := range problems {
		problems[i] = problems[i].At(at)
		if declaration.Item != nil {
			problems[i].Addresses = []kinds.Address{declaration.Address()}
		}
	}
	declaration.Problems = append(problems, declaration.Problems...)
	r.items = append(r.items, declaration)
}

func isWrapped(v value.Value) bool {
	return has(v, "apiVersion") || has(v, "metadata", "spec") && !has(v, "name", "entityType", "relationshipType")
}

// unwrap returns the flat form of a document that has "metadata" and "spec". A field in the wrong place is an
// error, but it is kept so that it is not also reported as missing.
func unwrap(v value.Value) (flat value.Value, problems kinds.Findings) {
	if version := v.Get("apiVersion"); version.IsNull() {
		problems = append(problems, kinds.Errorf(kinds.CodeMissingField, "Missing required field",
			`A document with "metadata" or "spec" needs "apiVersion": %q.`, apiVersion))
	} else if version.Scalar() != apiVersion {
		problems = append(problems, kinds.Errorf(kinds.CodeInvalidField, "Invalid value",
			`%s is not a valid "apiVersion". Did you mean %q?`, value.Brief(version), apiVersion).In("apiVersion"))
	}
	var members []value.Member
	for key, val := range v.Members() {
		switch {
		case key == "metadata" || key == "spec":
			if !val.IsNull() && val.Shape() != value.ObjectShape {
				problems = append(problems, kinds.Errorf(kinds.CodeInvalidField, "Invalid value",
					"The value of %q must be an object, not %s.", key, val.Shape()).In(key))
			}
		case !slices.Contains(wrapperFields, key):
			problems = append(problems, unknownField("A document with an apiVersion", key, wrapperFields,
				` The name and labels go inside "metadata", and the rest inside "spec".`))
			if slices.Contains([]string{"name", "entityType", "relationshipType"}, key) {
				members = append(members, value.Member{Key: key, Value: val})
			}
		}
	}
	for key, val := range v.Get("spec").Members() {
		if key == "kind" || has(v.Get("metadata"), key) && slices.Contains(metadataFields, key) {
			problems = append(problems, kinds.Errorf(kinds.CodeDuplicate, "Repeated key",
				`%q goes outside "spec". Remove it here.`, key).In("spec", key))
		} else {
			members = append(members, value.Member{Key: key, Value: val})
		}
	}
	for key, val := range v.Get("metadata").Members() {
		if !slices.Contains(metadataFields, key) {
			problems = append(problems, unknownField(`"metadata"`, key, metadataFields,
				` It holds "name" and "labels"; the rest goes inside "spec".`).In("metadata"))
		} else if key != "name" || v.Get("kind").Scalar() != kinds.KindRelationship.String() {
			members = append(members, value.Member{Key: key, Value: val})
		}
	}
	return value.Object(members...).With("kind", v.Get("kind")), problems
}

func unknownField(owner, key string, known []string, otherwise string) kinds.Finding {
	return kinds.Errorf(kinds.CodeUnknownField, "Unknown field", "%s has no field %s.%s",
		owner, quoteBrief(key), cmp.Or(words.DidYouMean(key, known), otherwise)).In(key)
}

func missingKind(v value.Value) kinds.Finding {
	for key := range v.Members() {
		if resembles(strings.TrimFunc(key, isNotLetter), "kind") {
			return unknownField("An item", key, nil, ` Did you mean "kind"?`)
		}
	}
	hint := words.Choices("", itemKinds)
	if has(v, "relationshipType") {
		hint = ` Did you mean "kind": "Relationship"?`
	} else if has(v, "entityType") {
		hint = ` Did you mean "kind": "Entity"?`
	}
	return kinds.Errorf(kinds.CodeMissingField, "Missing required field", `An item needs "kind".%s`, hint)
}

// maskSecretValue keeps a value out of messages when a missing space, as in
// {value:abc}, has made it part of a key.
func maskSecretValue(wire value.Value) value.Value {
	if wire.Get("kind").Scalar() != kinds.KindSecret.String() {
		return wire
	}
	for key := range wire.Members() {
		if rest, found := strings.CutPrefix(key, "value"); found && strings.ContainsAny(rest, ":= ") {
			wire = wire.With(key, value.Value{}).With("value", value.Bool(true))
		}
	}
	return wire
}
