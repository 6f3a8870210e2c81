package dashboard

import (
	"net/url"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// tableRows is the length of a page of a table.
const tableRows = 50

type searchPage struct {
	*browse.SearchResult
	browse.Schema
	Query    url.Values
	Filtered bool
	Type     *kinds.EntityType // if one is chosen
	States   []string
	Columns  []string // the properties that have a column each
	// Which of the other columns have anything in them.
	HasCells, HasGauges bool
	Pager               pager
}

// keySeparator joins a cursor's type and name. No name has a control character.
const keySeparator = "\t"

func (v *visit) search(limit int) (*searchPage, error) {
	q := v.query
	search := browse.Search{
		EntityFilter: backend.EntityFilter{
			EntityType: q.Get("type"), State: q.Get("state"), Cell: q.Get("cell"), Limit: limit,
		},
		Words: q.Get("q"), Drifted: q.Get("show") == "drifted", Missing: q.Get("show") == "missing",
	}
	search.After.Type, search.After.Name, _ = strings.Cut(q.Get("after"), keySeparator)
	page := &searchPage{Query: q, Filtered: q.Get("q")+q.Get("state")+q.Get("cell")+q.Get("show") != ""}
	var err error
	if page.SearchResult, err = v.browse().Search(v.Context(), search); err != nil {
		return nil, err
	}
	if page.Schema, err = v.browse().Schema(v.Context()); err != nil {
		return nil, err
	}
	for _, t := range page.EntityTypes {
		if t.Name == search.EntityType {
			page.Type = t
		}
		page.States = append(page.States, t.ValidStates()...)
	}
	if page.Type != nil {
		page.States = page.Type.ValidStates()
	}
	page.States = append(slices.Clip(page.States), search.State) // or the form would hide a filter that is in force
	page.States = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(page.States))), func(name string) bool {
		return name == ""
	})
	page.Pager = v.cursorPager("after", keyCursor(page.Next))
	return page, nil
}

func keyCursor(key *state.EntityKey) string {
	if key == nil {
		return ""
	}
	return key.Type + keySeparator + key.Name
}

func listEntities(v *visit) error {
	page, err := v.search(tableRows)
	if err != nil {
		return err
	}
	page.HasCells = slices.ContainsFunc(page.Entities, func(e browse.Summary) bool { return len(e.Cells) > 0 })
	page.HasGauges = slices.ContainsFunc(page.Entities, func(e browse.Summary) bool { return len(e.Gauges) > 0 })
	if page.Type != nil {
		page.Columns = columnsOf(page.Type)
	}
	return v.render("entities", "Entities", page)
}

// columnsOf picks the first few declared properties that fit a table's cell.
func columnsOf(t *kinds.EntityType) (names []string) {
	const most = 4
	for _, property := range t.Properties {
		if property.Type.Base < value.ListOf && property.Type.Base != value.JSONType && len(names) < most {
			names = append(names, property.Name)
		}
	}
	return names
}
