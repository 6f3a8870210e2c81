package config

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// Whatever a target is called and however the old one is written, the edited blueprint declares it.
func TestRetargetDeclaresTheTarget(t *testing.T) {
	const block = "relationship \"r\" {\r\n  from = \"a\"\r\n  to = %s # kept\r\n}\r\n"
	forms := [][2]string{
		{"a.hcl", fmt.Sprintf(block, `"old"`)},
		{"a.hcl", fmt.Sprintf(block, `entity.T.old`)},
		{"a.hcl", fmt.Sprintf(block, `entity["T"]["old"]`)},
		{"a.hcl", fmt.Sprintf(block, `entity[upper("t")].old`)},
		{"a.yaml", "kind: Relationship\nrelationshipType: r\nfrom: a\nto: old # kept\n"},
		{"a.json", `{"kind": "Relationship", "relationshipType": "r", "from": "a", "to": "old"}`},
	}
	names := rapid.OneOf(
		rapid.StringMatching(`[a1é$%{}"'\\#:.\[ -]{1,6}`), rapid.SampledFrom([]string{"null", "true", "for", "1.10"}),
	).Filter(func(name string) bool { return kinds.CheckName(name) == nil })
	rapid.Check(t, func(r *rapid.T) {
		form, name := rapid.SampledFrom(forms).Draw(r, "form"), names.Draw(r, "name")
		inDirectory(t, map[string]string{form[0]: form[1]})
		request := Load(t.Context(), Options{})
		edits, manual := RetargetEdits(request, []Targets{{EdgeSource: EdgeSource{"r", "a"}, To: []string{name}}})
		made, findings := WriteBack(t.Context(), Options{}, request, edits)
		if len(made) != 1 || len(manual)+len(findings) > 0 {
			r.Fatalf("made %v: %v %v", made, manual, findings)
		}
		if got := Load(t.Context(), Options{}).Items[0].Address(); got != kinds.RelationshipAddress("r", "a", name) {
			r.Fatalf("the blueprint declares %s", got)
		}
	})
}

func TestWriteBackSavesNothingThatReadsBackDifferently(t *testing.T) {
	const text = "relationship \"r\" {\n  from = \"a\"\n  to = \"old\"\n}\n"
	for name, c := range map[string]struct{ onDisk, to string }{
		"the result does not load": {text, " padded"},
		"the file has changed":     {strings.Replace(text, `"a"`, `"b"`, 1), "new"},
	} {
		inDirectory(t, map[string]string{"a.hcl": text})
		request := Load(t.Context(), Options{})
		inDirectory(t, map[string]string{"a.hcl": c.onDisk})
		made, findings := WriteBack(t.Context(), Options{}, request,
			[]Edit{NewEdit(request.Items[0].Address(), value.Text(c.to), "to")})
		if got := readFile(t, "a.hcl"); got != c.onDisk || len(made) != 0 || len(findings) != 1 {
			t.Errorf("%s: got %q, %v", name, got, findings)
		}
	}
}
