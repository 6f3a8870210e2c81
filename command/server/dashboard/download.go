package dashboard

import (
	"maps"
	"slices"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/command/views"
	"terrantula/config/kinds"
)

// downloadEntities sends all results of a search as CSV, with a column for each property that any of them has.
func downloadEntities(v *visit) error {
	const maxValues = 5_000_000
	entities, err := v.browse().SearchAll(v.Context(), v.readSearch())
	if err != nil {
		return err
	}
	properties := map[string]bool{}
	for _, entity := range entities {
		for name := range entity.Properties.Members() {
			properties[name] = true
		}
	}
	if len(entities)*len(properties) > maxValues {
		return kinds.Refuse(kinds.Invalid, "the limit for a download is %s values, and this has %s for each of %s; "+
			`choose a type, or use "terrantula entities list -format csv" with -columns`,
			number(maxValues), count(len(properties), "property"), count(len(entities), "entity"))
	}
	list := views.EntityList{
		QueryResult: &backend.QueryResult{Entities: entities},
		Properties:  slices.SortedFunc(maps.Keys(properties), browse.CompareNames),
	}
	v.out.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.out.Header().Set("Content-Disposition", `attachment; filename="entities-`+v.catalog.Scope.Env+`.csv"`)
	_ = list.WriteCSV(v.out) // fails only if the browser has disconnected
	return nil
}
