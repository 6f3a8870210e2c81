package drift_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/drift/source"
)

// observeCopies maps a state in which the copies of a secret come before the secret.
func observeCopies(t *testing.T, maps ...kinds.Mapping) *mapping.Result {
	t.Helper()
	const copies = `{"code":"CANARY-123456","spec":{"args":["CANARY-123456"],"replicas":2},"by":{"CANARY-123456":1}}`
	state := stateOf("l", "app.a "+copies, "app.b "+copies, `db.a {"password":"CANARY-123456"}`)
	observer := mapping.Observer{
		Finder: &source.Finder{Stdin: strings.NewReader(state)}, Links: true, Logger: hclog.NewNullLogger(),
	}
	return observer.Observe(t.Context(), []mapping.Source{
		{DriftSource: kinds.DriftSource{State: value.Text(source.Stdin), Maps: maps}},
	})
}

func TestWhatAClientSendsHasNoSecret(t *testing.T) {
	properties := func(text string) value.Value { return value.Object().With("p", value.Text(text)) }
	for name, m := range map[string]kinds.Mapping{
		"every attribute":  {},
		"a name":           {Name: "self.code"},
		"a computed value": {Properties: properties(`{ for i, arg in self.spec.args : i => "${arg}!" }`)},
		"a computed key":   {Properties: properties(`{ (self.code) = 1 }`)},
		"a set":            {Properties: properties(`[toset(self.spec.args)]`)},
		"a merged object":  {Properties: properties(`merge(self.spec, self.by)`)},
		"elements":         {ForEach: "self.spec.args"},
		"keys":             {ForEach: "self.by"},
		"an edge":          {Relationships: []kinds.MappedRelationship{{RelationshipType: "r", To: "self.spec.args"}}},
	} {
		m.ResourceType, m.EntityType = "app", "App"
		read := observeCopies(t, m)
		sent, err := json.Marshal(read)
		if err != nil || read.States[0].Failure != nil || strings.Contains(string(sent), "CANARY") ||
			!strings.Contains(string(sent), `"withheld`) && !strings.Contains(string(sent), `"nameless"`) {
			t.Errorf("%s: got %s, %v", name, sent, err)
		}
	}
}

func TestAnOldServerGetsNoPropertyWithAWithheldPart(t *testing.T) {
	old, err := drift.ResultForOldServer(observeCopies(t, kinds.Mapping{ResourceType: "app", EntityType: "App"}))
	if err != nil {
		t.Fatal(err)
	}
	want := mapping.Observation{Name: "a", Address: "app.a", Properties: []byte("{}"), Withheld: []string{"by", "code", "spec"}}
	if diff := cmp.Diff(want, old.States[0].Observations[0]); diff != "" {
		t.Error(diff)
	}
}
