package actions

import (
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/value"
	"terrantula/state"
)

// Wherever a value lands, whoever reads that gets the value back and nothing more.
func FuzzValuesStayText(f *testing.F) {
	for _, seed := range []string{`"}`, "${x} %{y}", "{x}$", "a&b=c#d/../e f", "{{ secrets.s }}", "\\\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = value.Normalize(text)
		if text == "" || !utf8.ValidString(text) {
			return
		}
		s := scope{values: value.Object().With("v", value.Text(text)), private: map[string]string{"secrets.s": "CANARY"}}
		fill := func(template string, escape Escaper) string {
			filled, _ := s.text(value.Text(template), escape)
			return filled
		}
		if document, err := value.ParseJSON(fill(`{"a": "<{{ v }}"}`, inJSON)); err != nil || document.Get("a").Scalar() != value.Normalize("<"+text) {
			t.Errorf("in JSON: %s, %v", document, err)
		}
		expression, diagnostics := hclsyntax.ParseExpression([]byte(fill(`"{{ v }}{{ v }}"`, inVariables)), "", hcl.InitialPos)
		if val, problems := expression.Value(nil); diagnostics.HasErrors() || problems.HasErrors() || val.AsString() != value.Normalize(text+text) {
			t.Errorf("in HCL: %#v", val)
		}
		if filled := fill("https://host/a?q={{ v }}", InURL); filled != "" {
			if address, err := url.Parse(filled); err != nil || len(address.Query()) != 1 || address.Query().Get("q") != text {
				t.Errorf("in a URL: %s", filled)
			}
		}
	})
}

func TestSealedValuesAndTokensAreBoundToTheirPlace(t *testing.T) {
	key, project := Key(func() string { return "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=" }), state.DefaultProject
	sealed, err := key.Seal(project, "prod", "s", "value")
	if err != nil {
		t.Fatal(err)
	}
	for env, opens := range map[string]bool{"prod": true, "staging": false} {
		secrets, _ := key.decryptSecrets(oneSecret{value: state.SecretValue{Env: env, Name: "s", Sealed: sealed}}, project, env, value.Text("{{ secrets.s }}"))
		if (secrets["s"] == "value") != opens {
			t.Errorf("in %s it reads %q", env, secrets["s"])
		}
	}
	token, _ := key.callbackToken(project, "prod", "run", 100)
	accepts := func(token, env string, now int64) bool {
		return key.AcceptsCallback(token, project, env, "run", time.Unix(now, 0))
	}
	if !accepts(token, "prod", 100) || accepts(token, "prod", 101) || accepts(token, "staging", 100) || accepts(strings.Replace(token, "100", "999", 1), "prod", 101) {
		t.Error("a callback token is not held to its run and its time")
	}
}

type oneSecret struct {
	state.Reader
	value state.SecretValue
}

func (o oneSecret) SecretValues() ([]*state.SecretValue, error) {
	return []*state.SecretValue{&o.value}, nil
}

func TestUnquotedYAMLTakesOnlyWhatNeedsNoEscape(t *testing.T) {
	for text, want := range map[string]string{`a\b`: `a\b`, "-5": "-5", "a@b": "a@b", "- x": "", "@x": "", " x": "", "a\nb": "", "a: b": ""} {
		if got, err := inYAML(Insertion{text: text, before: "key: "}); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestTextStaysTextInFiles(t *testing.T) {
	values, _ := value.ParseJSON(`{"v": "1.30", "no": "no", "e": "", "n": 3, "w": "word", "c": "a,\"b", "f": "=1"}`)
	for _, c := range [][3]string{
		{"a.yaml", "a: {{ v }} # {{ v }}\n{{ no }}: [{{ w }}, {{ n }}, {{ e }}]\n", "a: \"1.30\" # 1.30\n\"no\": [word, 3, \"\"]\n"},
		{"a.yml", "a: v{{ v }}\nb: '{{ v }}'\n---\nc: |\n  d: {{ v }}\ne: {{ v }}0", "a: v1.30\nb: '1.30'\n---\nc: |\n  d: 1.30\ne: \"1.300\""},
		{"a.json", `{"a": {{ v }}, "b": "x: {{ v }},", "c": [{{ n }}]}`, `{"a": "1.30", "b": "x: 1.30,", "c": [3]}`},
		{"a.tfvars", "a = {{ v }}\nb = \"= {{ v }},\"\nc = {{ n }}\nd = <<E\ne = {{ v }}\nE\n", "a = \"1.30\"\nb = \"= 1.30,\"\nc = 3\nd = <<E\ne = 1.30\nE\n"},
		{"a.csv", "{{ c }},\"x{{ c }}\",x{{ f }}\n", "\"a,\"\"b\",\"xa,\"\"b\",x=1\n"},
		{"a.csv", "a,\"{{ f }}\"", ""},
		{"a.csv", "a,x{{ c }}", ""},
	} {
		if got, err := (scope{values: values}).fileText(value.Text(c[1]), c[0]); got != c[2] || (err == nil) != (c[2] != "") {
			t.Errorf("%q gave %q, %v", c[1], got, err)
		}
	}
}

func TestValuesStayTextInBodiesAndPointers(t *testing.T) {
	s := scope{values: value.Object().With("v", value.Text("/merge~"))}
	if got, _ := s.text(value.Text("See {{ v }}\n{{ v }}"), InMarkdown); got != "See /merge~\n\\/merge~" {
		t.Errorf("in a body: %q", got)
	}
	if got, _ := s.text(value.Text("/a/{{ v }}/b"), InPointer); got != "/a/~1merge~0/b" {
		t.Errorf("in a pointer: %q", got)
	}
}

func TestRedactKnowsEachSpelling(t *testing.T) {
	got := redact(`a"b& c, a\"b& c, a\"b\u0026 c, a%22b%26%20c, a%22b%26+c, YSJiJiBj`, []string{"", "a", `a"b& c`})
	if want := "(secret), (secret), (secret), (secret), (secret), (secret)"; got != want {
		t.Errorf("got %s", got)
	}
}
