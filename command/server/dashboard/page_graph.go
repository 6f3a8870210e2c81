package dashboard

import (
	"cmp"
	"slices"

	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
	"terrantula/config/lists"
)

type overviewPage struct {
	*browse.Overview
	Sources  sourcesPanel
	Pictures []picture    // none if no types are related, or if a list was chosen
	Related  []listedType // the types in the pictures, for a narrow screen that they do not fit
	Undrawn  []listedType // the types in no picture
	Empty    []listedType // the types that are left out because they have no entities
	// Arrows counts the relationship types between the types that are shown.
	Arrows        int
	TooManyArrows bool
	Draw          string // "all" or "none" if the visitor has chosen
	MaxCounted    int
	With          func(pairs ...string) string
}

// Tiles returns the mismatches to count. Missing entities are counted even if there are none.
func (p overviewPage) Tiles() []browse.UnmatchedGroup {
	if len(p.Unmatched) > 0 && p.Unmatched[0].Mismatch == browse.Missing {
		return p.Unmatched
	}
	return append([]browse.UnmatchedGroup{{Mismatch: browse.Missing}}, p.Unmatched...)
}

// listedType is a type in a list, with the arrows that would leave it.
type listedType struct {
	browse.TypeCounts
	Arrows []listedArrow
}

type listedArrow struct{ Label, To string }

// maxArrows is the most arrows that are drawn by default. A picture with more fills several screens, and the first
// screen is mostly blank.
const maxArrows = 50

func showOverview(v *visit) error {
	overview, err := v.browse().Overview(v.Context())
	if err != nil {
		return err
	}
	page := overviewPage{
		Overview: overview, Sources: v.sourcesPanel(overview.Coverage), MaxCounted: browse.MaxCounted,
		Draw: v.query.Get("draw"), With: v.with,
	}
	isShown := map[string]bool{}
	for _, counts := range overview.Types {
		isShown[counts.Name] = counts.Entities > 0 || v.query.Get("empty") == "show"
	}
	relationships := lists.Filter(overview.RelationshipTypes, func(t *kinds.RelationshipType) bool {
		return isShown[t.From] && isShown[t.To]
	})
	page.Arrows = len(relationships)
	page.TooManyArrows = page.Arrows > maxArrows && page.Draw == ""
	isDrawn, arrows := map[string]bool{}, map[string][]listedArrow{}
	for _, t := range relationships {
		isDrawn[t.From], isDrawn[t.To] = true, true
		arrows[t.From] = append(arrows[t.From], listedArrow{arrowLabel(t.Name, t.From, t.To), t.To})
	}
	var drawn []browse.TypeCounts
	for _, counts := range overview.Types {
		switch listed := (listedType{counts, arrows[counts.Name]}); {
		case !isShown[counts.Name]:
			page.Empty = append(page.Empty, listed)
		case isDrawn[counts.Name] && !page.TooManyArrows && page.Draw != "none":
			drawn, page.Related = append(drawn, counts), append(page.Related, listed)
		default:
			page.Undrawn = append(page.Undrawn, listed)
		}
	}
	troubledFirst := func(a, b listedType) int { return cmp.Compare(b.Drifted+b.Missing, a.Drifted+a.Missing) }
	slices.SortStableFunc(page.Undrawn, troubledFirst)
	slices.SortStableFunc(page.Related, troubledFirst)
	if len(drawn) > 0 {
		page.Pictures = picturesOf(drawn, relationships)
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

// AllInactive reports whether none of the group's relationships is active.
func (g linkGroup) AllInactive() bool {
	isActive := func(link browse.Link) bool { return !link.Inactive }
	return len(g.Links) == g.Total && !slices.ContainsFunc(g.Links, isActive)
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

type impactPage struct {
	*browse.ImpactPage
	Pager pager
}

func showImpact(v *visit) error {
	const pageSize = 200
	offset, err := v.readNumber("offset")
	if err != nil {
		return err
	}
	impact, err := v.browse().Impact(v.Context(), v.query.Get("type"), v.query.Get("name"), offset, pageSize)
	if err != nil {
		return err
	}
	page := impactPage{impact, v.offsetPager(offset, pageSize, offset+pageSize < impact.Total)}
	return v.render("impact", "Impact of "+impact.Of.Name, page)
}
