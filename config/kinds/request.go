package kinds

import "terrantula/config/value"

// Request is what a plan or apply is asked to do. Blueprint files, the HTTP API
// and saved plans are all converted to a Request.
type Request struct {
	Items     []Declaration
	Deletions []Deletion
	Moves     []Move
	Blueprint *Blueprint

	Force   bool // allows destructive schema edits
	Prune   bool // prunes even if the blueprint does not ask to, and ignores its prune limit
	DryRun  bool
	Atomic  bool      // one failed item means that nothing is written
	Targets []Address // if any, only these and what they depend on
	FailOn  []Code    // warnings that count as errors
	Digest  string    // if set, the request is refused unless its changes have this digest

	// FilesNamed means that individual files were given instead of directories. Other files beside them may
	// declare more items, so pruning is not allowed.
	FilesNamed bool
	// IgnoredFiles lists the files that have a blueprint's extension but no blueprint content.
	IgnoredFiles []string
	// Findings holds the findings from reading the request that belong to no item. An error among them fails the
	// request.
	Findings Findings
}

// Deletion asks for a schema item, a drift source or a blueprint's settings to be deleted.
type Deletion struct {
	Address Address
	Range   Range
}

// DeclareDeletion reads {kind, name}. It rejects an entity or relationship, with a message that says how to delete
// one.
func DeclareDeletion(wire value.Value, at Range) (Deletion, Findings) {
	deletion := Deletion{Range: at}
	if kind := KindNamed(wire.Get("kind").Scalar()); kind.IsData() {
		return deletion, Findings{NotDeletable(article(kind.Noun())).At(at)}
	}
	problems := decodePart(wire, "deletion", at, WireSpelling, func(f *fields) {
		kind := f.required().oneOf("kind", append(ItemKinds(), KindBlueprint.String())...)
		deletion.Address = Named(KindNamed(kind), f.name("name"))
	})
	return deletion, problems
}

// NotDeletable returns the finding for a deletion that names an entity or relationship.
func NotDeletable(what string) Finding {
	return Errorf(CodeInvalidDeletion, "Only schema can be removed this way",
		`%s is not a schema item or drift source. `+
			`Use "terrantula entities delete" or "terrantula relationships delete" (over HTTP, the DELETE routes), `+
			`or name the blueprint and let pruning remove what it no longer declares.`,
		what)
}
