package dashboard

import (
	"cmp"
	"slices"

	"terrantula/command/backend/browse"
)

type overviewPage struct {
	*browse.Overview
	Pictures      []picture           // none if there are no relationship types, or too many
	Undrawn       []browse.TypeCounts // the types in no picture; those with drifted or missing entities come first
	TooManyArrows bool
	MaxCounted    int
}

// maxArrows is the most arrows that are drawn by default. A picture with more fills several screens, and the first
// screen is mostly blank.
const maxArrows = 50

func showOverview(v *visit) error {
	overview, err := v.browse().Overview(v.Context())
	if err != nil {
		return err
	}
	page := overviewPage{Overview: overview, MaxCounted: browse.MaxCounted}
	page.TooManyArrows = len(overview.RelationshipTypes) > maxArrows && v.query.Get("draw") != "all"
	related := map[string]bool{}
	for _, t := range overview.RelationshipTypes {
		related[t.From], related[t.To] = true, true
	}
	var drawn []browse.TypeCounts
	for _, counts := range overview.Types {
		if related[counts.Name] && !page.TooManyArrows {
			drawn = append(drawn, counts)
		} else {
			page.Undrawn = append(page.Undrawn, counts)
		}
	}
	slices.SortStableFunc(page.Undrawn, func(a, b browse.TypeCounts) int {
		return cmp.Compare(b.Drifted+b.Missing, a.Drifted+a.Missing)
	})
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
	Incoming, Outgoing []linkGroup
}

// linkGroup is a group of links together with their entity, which the URL of the full list needs.
type linkGroup struct {
	browse.LinkGroup
	Of *browse.Summary
}

// Label returns the text on the group's arrow.
func (g linkGroup) Label() string {
	if g.Incoming {
		return arrowLabel(g.RelationshipType, g.OtherType, g.Of.EntityType)
	}
	return arrowLabel(g.RelationshipType, g.Of.EntityType, g.OtherType)
}

func linkGroupsOf(neighbourhood *browse.Neighbourhood) (groups []linkGroup) {
	for _, links := range neighbourhood.Groups {
		groups = append(groups, linkGroup{links, &neighbourhood.Summary})
	}
	return groups
}

// neighboursPerSide is roughly how many neighbours are drawn on each side of an entity.
const neighboursPerSide = 8

func showNeighbours(v *visit) error {
	neighbourhood, err := v.browse().Neighbourhood(v.Context(), v.query.Get("type"), v.query.Get("name"),
		browse.GroupKey{}, 0, neighboursPerSide)
	if err != nil {
		return err
	}
	return v.render("neighbours", neighbourhood.Name, neighboursPage{
		Neighbourhood: neighbourhood,
		Incoming:      groupsInDirection(neighbourhood, true),
		Outgoing:      groupsInDirection(neighbourhood, false),
	})
}

// groupsInDirection returns the groups of links in one direction, shortened so that they share the space on that side.
func groupsInDirection(neighbourhood *browse.Neighbourhood, incoming bool) []linkGroup {
	const fewest = 3
	groups := slices.DeleteFunc(linkGroupsOf(neighbourhood), func(g linkGroup) bool { return g.Incoming != incoming })
	for i := range groups {
		shown := min(len(groups[i].Links), max(fewest, neighboursPerSide/len(groups)))
		groups[i].Links = groups[i].Links[:shown]
	}
	return groups
}

type relationshipsPage struct {
	linkGroup
	Pager pager
}

func listRelationships(v *visit) error {
	only := browse.GroupKey{RelationshipType: v.query.Get("relationship"), Incoming: v.query.Get("direction") == "in"}
	offset, err := v.readNumber("offset")
	if only.RelationshipType == "" || err != nil {
		return cmp.Or(err, badParameter("relationship"))
	}
	neighbourhood, err := v.browse().Neighbourhood(v.Context(), v.query.Get("type"), v.query.Get("name"), only, offset,
		tableRows)
	if err != nil {
		return err
	}
	page := relationshipsPage{linkGroup: linkGroup{browse.LinkGroup{GroupKey: only}, &neighbourhood.Summary}}
	if len(neighbourhood.Groups) > 0 {
		page.LinkGroup = neighbourhood.Groups[0]
	}
	page.Pager = v.offsetPager(offset, tableRows, offset+tableRows < page.Total)
	return v.render("relationships", neighbourhood.Name, page)
}
