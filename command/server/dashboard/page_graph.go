package dashboard

import (
	"cmp"
	"slices"

	"terrantula/command/backend/browse"
)

type overviewPage struct {
	*browse.Overview
	Pictures []picture          // none if there are no relationship types, or too many
	Loose    []browse.TypeTally // the types in no picture; those with drifted or missing entities come first
	Crowded  bool
	Tallied  int
}

// maxArrows is the most arrows that are drawn by default. A picture with more fills several screens, and the first
// screen is mostly blank.
const maxArrows = 50

func showOverview(v *visit) error {
	overview, err := v.browse().Overview(v.Context())
	if err != nil {
		return err
	}
	page := overviewPage{Overview: overview, Tallied: browse.MaxTallied}
	page.Crowded = len(overview.RelationshipTypes) > maxArrows && v.query.Get("draw") != "all"
	related := map[string]bool{}
	for _, t := range overview.RelationshipTypes {
		related[t.From], related[t.To] = true, true
	}
	var drawn []browse.TypeTally
	for _, tally := range overview.Types {
		if related[tally.Name] && !page.Crowded {
			drawn = append(drawn, tally)
		} else {
			page.Loose = append(page.Loose, tally)
		}
	}
	slices.SortStableFunc(page.Loose, func(a, b browse.TypeTally) int { return cmp.Compare(b.Drifted+b.Missing, a.Drifted+a.Missing) })
	if len(drawn) > 0 {
		page.Pictures = picturesOf(drawn, overview.RelationshipTypes)
	}
	return v.render("overview", "Graph", page)
}

func showType(v *visit) error {
	if v.query.Get("type") == "" {
		return v.redirect("graph")
	}
	const pageSize = 60
	page, err := v.search(pageSize)
	if err != nil {
		return err
	}
	return v.render("type", page.Type.Name, page)
}

type neighboursPage struct {
	*browse.Neighbourhood
	Arriving, Leaving []side
}

// side is a group of links together with their entity, which the URL of the full list needs.
type side struct {
	browse.Links
	Of *browse.Summary
}

// Label returns the text on the group's arrow.
func (s side) Label() string {
	if s.Arriving {
		return arrowLabel(s.RelationshipType, s.OtherType, s.Of.EntityType)
	}
	return arrowLabel(s.RelationshipType, s.Of.EntityType, s.OtherType)
}

func sidesOf(around *browse.Neighbourhood) (sides []side) {
	for _, links := range around.Sides {
		sides = append(sides, side{links, &around.Summary})
	}
	return sides
}

// perWing is roughly how many neighbours are drawn on each side of an entity.
const perWing = 8

func showNeighbours(v *visit) error {
	around, err := v.browse().Neighbourhood(v.Context(), v.query.Get("type"), v.query.Get("name"), browse.Side{}, 0, perWing)
	if err != nil {
		return err
	}
	return v.render("neighbours", around.Name, neighboursPage{around, wingOf(around, true), wingOf(around, false)})
}

// wingOf returns the groups of links in one direction, shortened so that they share the space on that side.
func wingOf(around *browse.Neighbourhood, arriving bool) []side {
	const fewest = 3
	wing := slices.DeleteFunc(sidesOf(around), func(s side) bool { return s.Arriving != arriving })
	for i := range wing {
		links := &wing[i].Links.Links
		*links = (*links)[:min(len(*links), max(fewest, perWing/len(wing)))]
	}
	return wing
}

type relationshipsPage struct {
	side
	Pager pager
}

func listRelationships(v *visit) error {
	only := browse.Side{RelationshipType: v.query.Get("relationship"), Arriving: v.query.Get("direction") == "in"}
	offset, err := v.readNumber("offset")
	if only.RelationshipType == "" || err != nil {
		return cmp.Or(err, damaged("relationship"))
	}
	around, err := v.browse().Neighbourhood(v.Context(), v.query.Get("type"), v.query.Get("name"), only, offset, tableRows)
	if err != nil {
		return err
	}
	page := relationshipsPage{side: side{browse.Links{Side: only}, &around.Summary}}
	if len(around.Sides) > 0 {
		page.Links = around.Sides[0]
	}
	page.Pager = v.offsetPager(offset, tableRows, offset+tableRows < page.Total)
	return v.render("relationships", around.Name, page)
}
