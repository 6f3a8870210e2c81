package dashboard

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// tableRows is the length of a page of a table.
const tableRows = 50

type searchPage struct {
	*browse.SearchResult
	browse.Schema
	Query    url.Values
	Filtered bool
	Mistake  string // in the expression
	// The links to this search as a file, and to one that also looks in values.
	Download, InValues string
	Type               *kinds.EntityType // if one is chosen
	States             []string
	Columns            []string // the properties that have a column each
	// Which of the other columns have anything in them.
	HasCells, HasGauges bool
	Pager               pager
}

// keySeparator joins a cursor's type and name. No name has a control character.
const keySeparator = "\t"

func (v *visit) readSearch() browse.Search {
	q := v.query
	return browse.Search{
		EntityFilter: backend.EntityFilter{EntityType: q.Get("type"), State: q.Get("state"), Cell: q.Get("cell")},
		Text:         q.Get("q"), InValues: q.Get("in") == "values",
		Drifted: q.Get("show") == "drifted", Missing: q.Get("show") == "missing",
	}
}

func (v *visit) search(limit int) (*searchPage, error) {
	q, search := v.query, v.readSearch()
	search.Limit = limit
	search.After.Type, search.After.Name, _ = strings.Cut(q.Get("after"), keySeparator)
	page := &searchPage{Query: q, Filtered: q.Get("q")+q.Get("state")+q.Get("cell")+q.Get("show") != ""}
	_, filters, _ := strings.Cut(v.with("after", ""), "?")
	page.Download, page.InValues = "entities.csv?"+filters, v.with("in", "values", "after", "")
	var err error
	page.SearchResult, err = v.browse().Search(v.Context(), search)
	if reason := kinds.ReasonOf(err); reason == kinds.Malformed || reason == kinds.Invalid {
		// The search box stays, so that the expression can be corrected.
		v.status = http.StatusBadRequest
		page.Mistake, page.SearchResult = words.Sentence(err.Error()), &browse.SearchResult{}
	} else if err != nil {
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
