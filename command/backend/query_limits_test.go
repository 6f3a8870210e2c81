package backend

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/bolt"
)

func TestAQueryIsRefusedPastItsLimits(t *testing.T) {
	catalog := &Local{
		Store: bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{}), Now: time.Now, NewID: uuid.NewString,
		Scope: Scope{state.DefaultProject, kinds.Default}, QueryLimits: NewQueryLimits(50*time.Millisecond, 1),
	}
	request := &kinds.Request{}
	for _, text := range []string{`{"kind": "EntityType", "name": "T"}`, `{"kind": "Entity", "entityType": "T", "name": "a"}`} {
		wire, err := value.ParseJSON(text)
		if err != nil {
			t.Fatal(err)
		}
		request.Items = append(request.Items, kinds.Declare(wire, kinds.Range{}, kinds.WireSpelling))
	}
	if _, err := catalog.Apply(context.Background(), request); err != nil {
		t.Fatal(err)
	}
	refused := func(where, want string) {
		t.Helper()
		_, err := catalog.Query(t.Context(), Query{EntityFilter: EntityFilter{Where: where}})
		if kinds.ReasonOf(err) == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
	refused(`[for a in range(999) : [for b in range(999) : [for c in range(999) : 1 if a + b + c == name]]] == []`, "50ms")
	refused(strings.Repeat("true && ", 2000)+"true", "8 KiB")
	catalog.QueryLimits.slots <- struct{}{}
	refused("true", "when fewer queries run")
	if all, err := catalog.Entities(t.Context(), EntityFilter{}); err != nil || len(all) != 1 {
		t.Errorf("a list without an expression: %v, %v", all, err)
	}
}
