package trigger

import (
	"maps"
	"slices"
	"testing"

	"terrantula/config/kinds"
)

func TestTablesAgree(t *testing.T) {
	var want []string
	for _, row := range kinds.TriggerTypes {
		if !row.DoesNothing {
			want = append(want, row.Name)
		}
		for _, name := range row.Confidential {
			if !slices.Contains(kinds.TriggerFieldNames(row.Fields), name) {
				t.Errorf("%s has no field %q, but calls it confidential", row.Name, name)
			}
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(constructors)); !slices.Equal(got, want) {
		t.Errorf("there are constructors for %q, but kinds.TriggerTypes needs them for %q", got, want)
	}
}
