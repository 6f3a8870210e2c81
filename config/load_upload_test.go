package config

import (
	"fmt"
	"strings"
	"testing"

	"terrantula/config/kinds"
)

func TestUploadIsReadAsANamedFile(t *testing.T) {
	request, _ := ParseUpload(t.Context(), "body",
		[]byte("\uFEFFblueprint: {name: b, prune: true}\ndeletions: [{kind: Cell, name: c}]\n"+
			"moves: [{entityType: T, from: a, to: b}]\nitems:\n- apiVersion: terrantula.io/v1\n  kind: "+
			"Relationship\n  metadata: {name: ignored}\n  spec: {relationshipType: r, from: a, to: b}"))
	if len(request.Findings) > 0 || len(request.Items[0].Problems) > 0 {
		t.Fatal(request.Findings, request.Items[0].Problems)
	}
	got := fmt.Sprint(request.FilesNamed, request.Blueprint.Prune, request.Deletions[0].Address, request.Moves[0].To,
		request.Items[0].Address(), request.Items[0].Range)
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
		{"body", "/* a\nfleet */\nentity \"T\" \"a\" {}\n", "HCL"},
		{"body", "{\"kind\": \"Secret\", \"name\": \"a\"}\r\n---\r\n{\"kind\": \"Secret\", \"name\": \"b\"}", ""},
		{"prod.tfstate", "{\n  \"version\": 4,\n  \"terraform_version\": \"1.9.0\"\n}", "import-terraform"},
		{"show.json", `{"format_version":"1.0","terraform_version":"1.9.0","values":{}}`, "import-terraform"},
		{"body", "items: []", "lists are empty"},
		{"a.HCL", "", "HCL"},
		{"body", "name: caf\xe9", "encoding"},
	} {
		request, _ := ParseUpload(t.Context(), c.name, []byte(c.text))
		got := fmt.Sprint([]kinds.Finding(request.Findings))
		if !strings.Contains(got, c.want) || request.Findings.Has(kinds.Error) != (c.want != "") {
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

func TestMayHoldSecret(t *testing.T) {
	for text, want := range map[string]bool{
		"kind: Secret\nname: s\nvalue: hunter2\n bad: [":                            true,
		"kind: Secert\nname: s\nvaleu: hunter2":                                     true,
		"apiVersion: v1\nkind: Secret\nstringData: {a: hunter2}":                    true,
		`[{"kind": "Secret", "name": "s", "value": "hunter2"}]`:                     true,
		`secret "s" { value = "hunter2" }`:                                          true,
		`{kind: DriftSource, name: d, state: "https://u:hunter2@h"}`:                true,
		`{"version": 4, "terraform_version": "1.9.0", "outputs": {"a": "hunter2"}}`: true,

		"kind: Secret\r\nname: s\r\ndescription: Opens doors\r\n\r\n---\r\nkind: Cell\r\nentityType: T\r\n": false,
		"kind: Action\nconditions: [{value: 1}]\nauth: {token: \"{{ secrets.s }}\"}":                        false,
		"kind: Entity\n bad: [": false,
	} {
		if MayHoldSecret([]byte(text)) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}
