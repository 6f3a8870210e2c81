package drift_test

import (
	"fmt"
	"reflect"
	"testing"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/planner"
)

// The planner cannot import this package, so it has a list of its own of an event's fields.
func TestThePlannerKnowsEachFieldOfAnEvent(t *testing.T) {
	warnings := func(field string) int {
		request := &kinds.Request{}
		for _, text := range []string{
			`{"kind": "EntityType", "name": "T"}`,
			fmt.Sprintf(`{"kind": "Action", "name": "A", "associatedWith": {"entityType": "T"}, "operation": {"type": "transition-entity"},
				"trigger": {"type": "noop"}, "conditions": [{"field": "drift.%s", "operator": "exists"}]}`, field),
		} {
			wire, err := value.ParseJSON(text)
			if err != nil {
				t.Fatal(err)
			}
			request.Items = append(request.Items, kinds.Declare(wire, kinds.Range{}, kinds.WireSpelling))
		}
		findings, err := planner.Validate(request, kinds.Default)
		if err != nil {
			t.Fatal(err)
		}
		return len(findings)
	}
	for field := range reflect.TypeFor[drift.Event]().Fields() {
		if name := field.Tag.Get("json"); warnings(name) != 0 {
			t.Errorf("a plan warns of drift.%s", name)
		}
	}
	if warnings("nothing") != 1 {
		t.Error("a plan does not warn of drift.nothing")
	}
}
