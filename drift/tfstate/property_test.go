package tfstate

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"terrantula/config/value"
	"terrantula/config/words"
)

// TestMain fixes rapid's seed; -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var fixtures = []string{"raw.json", "show.json"}

// shuffled writes value as JSON with its keys in a drawn order.
func shuffled(t *rapid.T, val value.Value, space string) string {
	var parts []string
	switch val.Shape() {
	case value.ListShape:
		for _, element := range val.Elements() {
			parts = append(parts, shuffled(t, element, space))
		}
		return "[" + space + strings.Join(parts, space+","+space) + space + "]"
	case value.ObjectShape:
		for _, key := range rapid.Permutation(val.Keys()).Draw(t, "keys") {
			parts = append(parts, value.Text(key).String()+space+":"+space+shuffled(t, val.Get(key), space))
		}
		return "{" + space + strings.Join(parts, space+","+space) + space + "}"
	default:
		return val.String()
	}
}

func TestKeyOrderAndLayoutDoNotMatter(t *testing.T) {
	byAddress := cmpopts.SortSlices(func(a, b instanceSummary) bool { return a.Address < b.Address })
	for _, name := range fixtures {
		want := mustRead(t, fixture(t, name))
		state, err := value.ParseJSON(fixture(t, name))
		expectEqual(t, nil, err)
		rapid.Check(t, func(t *rapid.T) {
			got, _, err := readAll(strings.NewReader(shuffled(t, state, rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space"))))
			if diff := cmp.Diff(want, got, byAddress); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
		})
	}
}

func TestEveryTruncationFails(t *testing.T) {
	for _, name := range fixtures {
		state := strings.TrimSpace(fixture(t, name))
		for length := range len(state) {
			_, err := Read(strings.NewReader(state[:length]), func(*Instance) error { return nil })
			if err == nil || !strings.Contains(err.Error(), "a write may be in progress") {
				t.Fatalf("%s cut at %d: got %v", name, length, err)
			}
		}
	}
}

func TestModuleKeysRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringOf(rapid.RuneFrom([]rune("$%{}\"\\.[]a\n\u00a0é\U000e0001"))).Draw(t, "key")
		path, quoted, rest := cutModule("module.a[" + words.Quote(key) + "].module.b[0].x.y")
		if got, ok := unquoteKey(quoted); !ok || got != key || path != "module.a.module.b." || rest != "x.y" {
			t.Fatalf("got %q, %q, %q", path, got, rest)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, name := range fixtures {
		f.Add(fixture(f, name))
	}
	f.Add(rawInstance("a", `"attributes_flat":{"a.0.token":"x"},"depends_on":["a.b[0]"]`))
	f.Add(`{"version":3,"backend":{},"modules":[{"resources":{}}]}`)
	f.Fuzz(func(t *testing.T, state string) {
		_, _, err := readWith(strings.NewReader(state), everything)
		if err == nil && state[0] == '{' && !jsontext.Value(state).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Error("invalid JSON was taken for a state")
		}
	})
}

// FuzzAttribute checks that this package decodes a value as value.ParseJSON does.
func FuzzAttribute(f *testing.F) {
	f.Add(`{"a":["\\\"",1e2,{ }],"token":"x://u:p%41@h?token=1","b":"{\"name\":\"secret\",\"value\":\"12345678\"}"}`)
	f.Add(`"- name: DB_PASS\n  value: 'x' # y\nkind: Secret\ndata: {a: 1, token: \"b\"}\nPwd = c;"`)
	f.Add(`{"value":[1],"type":["tuple",["number"]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		want, err := value.ParseJSON(text)
		if err != nil {
			return
		}
		mustRead(t, rawInstance("a", `"attributes":{"a":`+text+`}`))
		got := mustRead(t, shownState(`"resources":[{"mode":"managed","type":"a","name":"b","values":{"a":`+text+`}}]`))
		expectEqual(t, want.String(), got[0].Values["a"])
	})
}

func FuzzReadAtmos(f *testing.F) {
	f.Add(`{"dev":{"components":{"terraform":{"a":{"component":"b","metadata":{"enabled":true},"vars":{"token":"x"}}}}}}`)
	f.Add(`{"dev":{"components":{"terraform":{"a":null,"b":{"metadata":{"type":"abstract"}}},"helmfile":[]}}}`)
	f.Fuzz(func(t *testing.T, stacks string) {
		var tracer Tracer
		_, err := ReadAtmos(strings.NewReader(stacks), func(i *Instance) error {
			tracer.Add(i, &Selection{all: true})
			return nil
		})
		if err == nil && stacks[0] == '{' && !jsontext.Value(stacks).IsValid() {
			t.Error("invalid JSON was taken for stacks")
		}
		_ = tracer.Each(func(i *Instance) error {
			for _, name := range i.Names() {
				_, _, _ = i.Attribute(name) // it may exceed a limit, but must not panic
			}
			return nil
		})
	})
}
