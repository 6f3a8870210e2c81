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
		if document, err := value.ParseJSON(fill(`{"a": "<{{ v }}"}`, InFile("a.json"))); err != nil || document.Get("a").Scalar() != value.Normalize("<"+text) {
			t.Errorf("in JSON: %s, %v", document, err)
		}
		expression, diagnostics := hclsyntax.ParseExpression([]byte(fill(`"{{ v }}{{ v }}"`, InFile("a.tfvars"))), "", hcl.InitialPos)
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

func TestRedactKnowsEachSpelling(t *testing.T) {
	got := redact(`a"b& c, a\"b& c, a\"b\u0026 c, a%22b%26%20c, a%22b%26+c, YSJiJiBj`, []string{"", "a", `a"b& c`})
	if want := "(secret), (secret), (secret), (secret), (secret), (secret)"; got != want {
		t.Errorf("got %s", got)
	}
}
