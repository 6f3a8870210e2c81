package kinds

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/value"
)

// WireRequest is the JSON form of a Request, as used by saved plans and the HTTP API.
type WireRequest struct {
	Items     []value.Value `json:"items"`
	Deletions []value.Value `json:"deletions,omitempty"`
	Moves     []value.Value `json:"moves,omitempty"`
	Blueprint value.Value   `json:"blueprint,omitzero"`

	Force   bool      `json:"force,omitzero"`
	Prune   bool      `json:"prune,omitzero"`
	DryRun  bool      `json:"dryRun,omitzero"`
	Atomic  bool      `json:"atomic,omitzero"`
	Targets []Address `json:"targets,omitempty"`
	FailOn  []Code    `json:"failOn,omitempty"`
	Digest  string    `json:"digest,omitzero"`

	Source wireSource `json:"source,omitzero"`
}

// wireSource holds what only a client that read the files knows. Its ranges have the same indexes as the request's
// lists.
type wireSource struct {
	Items        []Range           `json:"items,omitempty"`
	Deletions    []Range           `json:"deletions,omitempty"`
	Moves        []Range           `json:"moves,omitempty"`
	Problems     map[int]Findings  `json:"problems,omitempty"` // by item
	Rows         map[int]SheetRows `json:"rows,omitempty"`     // by item
	Findings     Findings          `json:"findings,omitempty"`
	FilesNamed   bool              `json:"excerpt,omitzero"`
	IgnoredFiles []string          `json:"passedOver,omitempty"`
}

// MarshalJSONTo writes the wire form.
func (r *Request) MarshalJSONTo(encoder *jsontext.Encoder) error {
	w := WireRequest{
		Force:   r.Force,
		Prune:   r.Prune,
		DryRun:  r.DryRun,
		Atomic:  r.Atomic,
		Targets: r.Targets,
		FailOn:  r.FailOn,
		Digest:  r.Digest,
		Source: wireSource{
			Problems:     map[int]Findings{},
			Rows:         map[int]SheetRows{},
			Findings:     r.Findings,
			FilesNamed:   r.FilesNamed,
			IgnoredFiles: r.IgnoredFiles,
		},
	}
	for i, declaration := range r.Items {
		var wire value.Value
		if declaration.Item != nil {
			wire = declaration.Item.Wire()
		}
		w.Items = append(w.Items, wire)
		w.Source.Items = append(w.Source.Items, declaration.Range)
		if len(declaration.Rows) > 0 {
			w.Source.Rows[i] = declaration.Rows
		}
		if len(declaration.Problems) > 0 {
			w.Source.Problems[i] = declaration.Problems
		}
	}
	for _, deletion := range r.Deletions {
		w.Deletions = append(w.Deletions, value.Object(
			value.Member{Key: "kind", Value: value.Text(deletion.Address.Kind.String())},
			value.Member{Key: "name", Value: value.Text(deletion.Address.Name)}))
		w.Source.Deletions = append(w.Source.Deletions, deletion.Range)
	}
	for _, move := range r.Moves {
		w.Moves = append(w.Moves, value.Object(
			value.Member{Key: "from", Value: value.Text(move.From.String())},
			value.Member{Key: "to", Value: value.Text(move.To.String())}))
		w.Source.Moves = append(w.Source.Moves, move.Range)
	}
	if b := r.Blueprint; b != nil {
		w.Blueprint = b.Wire().With("kind", value.Value{}).
			With("prune", value.Bool(b.Prune)).
			With("pruneLimit", value.Int(b.PruneLimit))
	}
	return json.MarshalEncode(encoder, w)
}

// UnmarshalJSONFrom reads the wire form. An invalid item becomes a Declaration with
// Problems; anything else that is wrong is an error.
func (r *Request) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var w WireRequest
	if err := json.UnmarshalDecode(decoder, &w); err != nil {
		return err
	}
	switch {
	case w.Items == nil:
		return Refuse(Malformed, `a request needs "items", which may be an empty list`)
	case len(w.Items) > MaxItems:
		return Refuse(Malformed, "the limit for one apply is 1,000,000 items")
	}
	for _, code := range w.FailOn {
		if !slices.Contains(FailOnCodes, code) {
			return Refuse(Malformed, "failOn: %s is not the code of a warning", value.Brief(value.Text(string(code))))
		}
	}
	*r = Request{
		Force:        w.Force,
		Prune:        w.Prune,
		DryRun:       w.DryRun,
		Atomic:       w.Atomic,
		Targets:      w.Targets,
		FailOn:       w.FailOn,
		Digest:       w.Digest,
		Items:        make([]Declaration, len(w.Items)),
		Findings:     w.Source.Findings,
		FilesNamed:   w.Source.FilesNamed,
		IgnoredFiles: w.Source.IgnoredFiles,
	}
	for i, wire := range w.Items {
		// Prefer the client's errors for an invalid item. The client saw the source, and sent only the part it
		// could read.
		r.Items[i] = Declare(w.Source.Rows[i].ApplyNotations(wire), rangeAt(w.Source.Items, i), WireSpelling)
		r.Items[i].Rows = w.Source.Rows[i]
		if w.Source.Problems[i].Has(Error) {
			r.Items[i].Problems = w.Source.Problems[i]
		} else {
			r.Items[i].Problems = append(r.Items[i].Problems, w.Source.Problems[i]...)
		}
	}
	return r.readParts(&w)
}

func (r *Request) readParts(w *WireRequest) (err error) {
	refuse := func(part string, problems Findings) {
		if len(problems) > 0 {
			err = cmp.Or(err, Refuse(Malformed, "%s: %s", part, problems))
		}
	}
	for i, wire := range w.Deletions {
		deletion, problems := DeclareDeletion(wire, rangeAt(w.Source.Deletions, i))
		r.Deletions = append(r.Deletions, deletion)
		refuse("deletions/"+strconv.Itoa(i), problems)
	}
	for i, wire := range w.Moves {
		move, problems := DeclareMove(wire, rangeAt(w.Source.Moves, i))
		r.Moves = append(r.Moves, move)
		refuse("moves/"+strconv.Itoa(i), problems)
	}
	if !w.Blueprint.IsNull() {
		var problems Findings
		r.Blueprint, problems = DeclareBlueprint(w.Blueprint, Range{}, WireSpelling)
		refuse("blueprint", problems)
	}
	return err
}

func rangeAt(ranges []Range, i int) Range {
	if i < len(ranges) {
		return ranges[i]
	}
	return Range{}
}
