package config

import (
	"fmt"
	"strings"
	"testing"

	"terrantula/config/kinds"
)

func TestUploadIsReadAsANamedFile(t *testing.T) {
	request, _ := ParseUpload(t.Context(), "body", []byte("\uFEFFblueprint: {name: b, prune: true}\ndeletions: [{kind: Cell, name: c}]\n"+
		"moves: [{entityType: T, from: a, to: b}]\nitems:\n- apiVersion: terrantula.io/v1\n  kind: Relationship\n  metadata: {name: ignored}\n  spec: {relationshipType: r, from: a, to: b}"))
	if len(request.Findings) > 0 || len(request.Items[0].Problems) > 0 {
		t.Fatal(request.Findings, request.Items[0].Problems)
	}
	got := fmt.Sprint(request.Excerpt, request.Blueprint.Prune, request.Deletions[0].Address, request.Moves[0].To, request.Items[0].Address(), request.Items[0].Range)
	if want := "true true cell.c entity.T.b relationship.r.a.b body line 5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUploadFormats(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"body", "{kind: Secret, name: a}", ""},
		{"body", "[\n\t{\"kind\": \"Secret\", \"name\": \"a\"}\n]", ""},
		{"body", `{"kind": "Secret", "name": "a",}`, "JSON"},
		{"a.yaml", `{"kind": "Secret", "name": "a",}`, ""},
		{"body", "# a fleet\n\nentity \"T\" \"a\" {}\n", "HCL"},
		{"a.HCL", "", "HCL"},
		{"body", "name: caf\xe9", "encoding"},
	} {
		request, _ := ParseUpload(t.Context(), c.name, []byte(c.text))
		if got := fmt.Sprint([]kinds.Finding(request.Findings)); !strings.Contains(got, c.want) || request.Findings.Has(kinds.Error) != (c.want != "") {
			t.Errorf("%s %q: %s, want %q", c.name, c.text, got, c.want)
		}
	}
}

func TestUploadShowsOnlyItsOwnLines(t *testing.T) {
	const onDisk = "testdata/every_field.json"
	_, files := ParseUpload(t.Context(), "body", []byte("kind: Cell\nname: c\n"))
	if line, _ := files.Line("body", 2); line != "name: c" {
		t.Errorf("line 2 is %q", line)
	}
	if _, shown := new(Files).Line(onDisk, 1); !shown {
		t.Fatal("the file on disk has no line to show")
	}
	if line, shown := files.Line(onDisk, 1); shown {
		t.Errorf("a file on disk was read: %q", line)
	}
}
