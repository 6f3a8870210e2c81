package kinds_test

import (
	"testing"
	"unicode/utf8"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"acme", "a.b", `"\`, "${x} %%{y} $${z}", "0", "Zoë", "a\u00a0b", "true"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		_, _ = kinds.ParseAddress(name)
		name = value.Normalize(name)
		if kinds.CheckName(name) != nil {
			return
		}
		address := kinds.RelationshipAddress("a.b", name, name)
		if parsed, err := kinds.ParseAddress(address.String()); err != nil || parsed != address {
			t.Fatalf("%s reads as %#v, %v", address, parsed, err)
		}
	})
}

// Whatever is declared without an error must be stored and declared again unchanged.
func FuzzDeclare(f *testing.F) {
	for _, seed := range []string{
		`{"kind":"EntityType","name":"T","properties":[{"name":"p","type":"set(number)","default":["2",1]}],"metrics":[{"name":"m","source":{"type":"x"}}]}`,
		`{"kind":"Cell","name":"c","entityType":"T","membership":{"derivedFrom":{"property":"p"}}}`,
		`{"kind":"RelationshipType","name":"r","from":"T","to":"T","constraints":[{"property":"p","leq":"{{ ` +
			`to.metrics.m }}"}]}`,
		`{"kind":"Action","name":"a","associatedWith":{"entityType":"T"},"operation":{"type":"x"},"trigger":{"type":"noop","k":"{{ secrets.s }}"}}`,
		`{"kind":"Entity","entityType":"T","name":"e","cells":["b","a"],"labels":{"k":"v"}}`,
		`{"kind":"DriftSource","name":"s","state":"x","maps":[{"resourceType":"t","entityType":"T","properties":{}}]}`,
		`[]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		wire, err := value.ParseJSON(text)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		first := kinds.Declare(wire, kinds.Range{}, kinds.WireSpelling)
		if first.Problems.Has(kinds.Error) {
			return
		}
		wire = first.Item.Wire()
		again := kinds.Declare(wire, kinds.Range{}, kinds.WireSpelling)
		if len(again.Problems) > 0 || !again.Item.Wire().Equal(wire) {
			t.Fatalf("%s came back as %s: %v", wire, again.Item.Wire(), again.Problems)
		}
		if !first.Address().Kind.IsData() {
			if loaded, err := kinds.LoadDefinition(wire); err != nil || !loaded.Wire().Equal(wire) {
				t.Fatalf("%s does not load: %v", wire, err)
			}
		}
	})
}

func TestPublicLocation(t *testing.T) {
	for location, want := range map[string]string{
		"states/what?.tfstate":                 "states/what?.tfstate",
		"s3://bucket/a@b?.tfstate":             "s3://bucket/a@b?.tfstate",
		"https://host:8443/a@b?sig=secret#top": "https://host:8443/a@b",
		"tfc://acme/prod?token=secret":         "tfc://acme/prod",
		"s3://id:se/cret@bucket/key":           "s3://bucket/key",
		"https://user:secret@host/a":           "https://host/a",
		"https://user:se/c?ret@host/a":         "https://host/a",
	} {
		if got := kinds.PublicLocation(location); got != want {
			t.Errorf("PublicLocation(%q) = %q, want %q", location, got, want)
		}
	}
}
