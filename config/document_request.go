package config

import (
	"slices"

	"terrantula/config/document"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// flagOf maps the request fields that a file may not set to the flags that replace them. These are decisions for
// the person who applies the file.
var flagOf = map[string]string{"force": "-force", "dryRun": "-dry-run"}

// declareRequest reads a request document and the elements of its lists.
func (r *documentReader) declareRequest(d document.Document, listed []document.Document) {
	at := r.rangeAt(d.Position)
	if len(listed) > kinds.MaxItems {
		r.report(kinds.Errorf(kinds.CodeLimit, "Too many items",
			"The limit for one apply is 1,000,000 items. Split the blueprint.").At(at))
		return
	}
	r.items = slices.Grow(r.items, len(listed))
	for i := range listed {
		r.listElement(listed[i])
		listed[i] = document.Document{}
	}
	if !r.checkDocument(d) {
		return
	}
	for key, val := range d.Value.Members() {
		switch {
		case !slices.Contains(requestFields, key):
			r.report(unknownField("A request", key, requestFields, words.Choices("", requestFields[:4])).At(at))
		case val.IsNull():
		case key == "blueprint":
			r.blueprintField(d)
		case flagOf[key] != "":
			if !val.Equal(value.Bool(false)) {
				r.report(kinds.Errorf(kinds.CodeInvalidField, "Option in a file",
					"A file cannot set %q. Remove it, and pass %s when you mean it.", key, flagOf[key]).At(at).In(key))
			}
		case val.Shape() != value.ListShape:
			r.report(kinds.Errorf(kinds.CodeInvalidField, "Invalid value",
				"The value of %q must be a list, not %s.", key, val.Shape()).At(at).In(key))
		case val.Len() > 0: // the list came through an alias, and so was not streamed
			for i, node := range d.Tree().Child(key).Children {
				r.listElement(document.Document{Position: node.Position, Value: val.Index(i), List: key})
			}
		}
	}
}

func (r *documentReader) listElement(d document.Document) {
	switch at := r.rangeAt(d.Position); {
	case d.List == "items":
		r.item(d)
	case !r.checkDocument(d):
	case d.List == "deletions":
		deletion, problems := kinds.DeclareDeletion(d.Value, at)
		r.report(problems...)
		if len(problems) == 0 {
			r.deletions = append(r.deletions, deletion)
		}
	default:
		move, problems := kinds.DeclareMove(d.Value, at)
		r.report(problems...)
		if len(problems) == 0 {
			r.moves = append(r.moves, move)
		}
	}
}

func (r *documentReader) blueprintField(request document.Document) {
	blueprint, problems := kinds.DeclareBlueprint(request.Value.Get("blueprint"), r.rangeAt(request.Position),
		kinds.WireSpelling)
	for _, problem := range problems {
		r.report(problem.In("blueprint"))
	}
	r.blueprints = append(r.blueprints,
		kinds.Declaration{Item: blueprint, Range: r.rangeAt(request.Tree().Child("blueprint").Place())})
}
