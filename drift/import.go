package drift

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// Import turns readings into items, and sends them through the planner.
type Import struct {
	Project  state.ProjectKey
	Env      string
	States   []*mapping.MappedState
	Replace  bool   // delete what was imported from these states and is no longer in them
	Digest   string // as in a Request
	Confined bool   // as in an Input
}

// Plan returns what the import would change.
func (job Import) Plan(reader state.Reader) (*planner.Plan, error) {
	input, err := job.input(reader)
	if err != nil {
		return nil, err
	}
	return planner.Preview(reader, input)
}

// Apply imports, and then records what a scan would: where each entity was seen,
// which are missing, and which events no longer hold.
func (job Import) Apply(tx state.Tx, stamp planner.Stamp) (*planner.Plan, error) {
	input, err := job.input(tx)
	if err != nil {
		return nil, err
	}
	plan, err := planner.Apply(tx, input, stamp)
	if err != nil || !plan.Applied {
		return plan, err
	}
	s, err := newScan(tx, job.Env, job.States, stamp)
	if err != nil {
		return nil, err
	}
	return plan, s.run(tx)
}

// importer builds the request of one import.
type importer struct {
	*matcher
	request  *kinds.Request
	stubs    map[kinds.Address]bool
	sources  map[string]map[string]string // the names of the stored entities that were observed, by type and id
	withheld map[string]bool
	taken    []kinds.Address
}

func (job Import) input(reader state.Reader) (planner.Input, error) {
	c, err := newMatcher(reader, job.Env, job.States)
	if err != nil {
		return planner.Input{}, err
	}
	im := &importer{
		matcher: c, request: &kinds.Request{Atomic: true, Digest: job.Digest},
		stubs: map[kinds.Address]bool{}, sources: map[string]map[string]string{}, withheld: map[string]bool{},
	}
	input := planner.Input{
		Request: im.request, Project: job.Project, Env: job.Env, Confined: job.Confined,
		Patch: &planner.Patch{By: state.ByImport}, DestroyCause: planner.Replace,
	}
	if err := c.eachEntity(im.addEntity); err != nil {
		return input, err
	}
	if input.Destroy, err = im.staleLinks(im.addLinks()); err != nil {
		return input, err
	}
	im.addFindings()
	missing, err := c.missing()
	for _, entity := range missing {
		if job.Replace && wasImported(&entity.Content) {
			input.Destroy = append(input.Destroy, entity.Address())
		}
	}
	return input, err
}

// wasImported reports whether an import created the record, and no blueprint has declared it since.
func wasImported(content *state.Content) bool {
	return content.Provenance[state.ExistenceKey].By == state.ByImport
}

func (im *importer) add(item kinds.Item, problems ...kinds.Finding) {
	for i := range problems {
		problems[i] = problems[i].About(item.Address())
	}
	im.request.Items = append(im.request.Items, kinds.Declaration{Item: item, Problems: problems})
}

// addStub declares an open type, unless the catalog or the request has one of that name.
func (im *importer) addStub(exists bool, address kinds.Address, fields ...value.Member) {
	if exists || im.stubs[address] {
		return
	}
	im.stubs[address] = true
	wire := value.Object(fields...).With("kind", value.Text(address.Kind.String())).With("name", value.Text(address.Name))
	im.request.Items = append(im.request.Items, kinds.Declare(wire, kinds.Range{}, kinds.WireSpelling))
}

func (im *importer) addEntity(stored *state.Entity, matches []match) error {
	first := matches[0]
	key := first.KeyOf(first.Observation)
	im.addStub(im.view.EntityType(key.Type) != nil, kinds.Named(kinds.KindEntityType, key.Type))
	var problems kinds.Findings
	var members []value.Member
	for _, m := range matches {
		// Two sources may each map a part of one instance.
		if m.TerraformKey != first.TerraformKey || m.Address != first.Address {
			problems = append(problems, kinds.Errorf(kinds.CodeDuplicate, "Two states map to one entity",
				`%s in %s and %s in %s both map to %s. Declare a drift_source for each state whose map has a "name" that tells them apart, such as name = "${resource.source}/${resource.address}".`,
				first.Address, first.Tag, m.Address, m.Tag, key.Address()))
		}
		members = append(members, im.properties(key.Type, stored, m, matches)...)
		for _, name := range m.Withheld {
			im.withheld[key.Type+"."+name] = true
		}
	}
	entity := &kinds.Entity{Type: key.Type, Name: key.Name, Properties: value.Object(members...)}
	if entity.Properties.Size() > kinds.MaxItemBytes {
		problems = append(problems, kinds.Errorf(kinds.CodeLimit, "Item too large",
			"The limit for one item is 1 MiB, and the attributes of %s take more. Declare a drift_source whose map picks the properties that you need.", first.Address))
	}
	im.add(entity, problems...)
	if stored != nil {
		if im.sources[key.Type] == nil {
			im.sources[key.Type] = map[string]string{}
		}
		im.sources[key.Type][stored.ID] = key.Name
		if was := im.lastSeen[stored.ID]; was != nil && was.TerraformKey != first.TerraformKey {
			im.taken = append(im.taken, key.Address())
		}
	}
	return nil
}

// properties returns the patch that brings an entity in line with one of the sights of it.
func (im *importer) properties(entityType string, stored *state.Entity, m match, all []match) []value.Member {
	var held value.Value
	var patch []value.Member
	if stored != nil {
		held = stored.Properties
	}
	// What an earlier import took from an attribute that is gone, or now sensitive, goes too.
	for name := range held.Members() {
		mark, _ := stored.PropertyMark(name)
		if mark.By == state.ByImport && (m.rule().Open || slices.Contains(m.Withheld, name)) && !anyObserves(all, name) {
			patch = append(patch, value.Member{Key: name})
		}
	}
	for name, actual := range m.values.Members() {
		t, catalog := im.typeOf(entityType, name), held.Get(name)
		if catalog.IsNull() || len(differences(name, t, catalog, actual, m.ignoreRules())) > 0 {
			patch = append(patch, value.Member{Key: name, Value: convertObserved(t, m.ignoreRules().under(name).restoreIgnored(t, actual, catalog))})
		}
	}
	return patch
}

func anyObserves(matches []match, property string) bool {
	return slices.ContainsFunc(matches, func(s match) bool {
		_, observed := s.values.Lookup(property)
		return observed
	})
}

func linkType(from, to string) string { return from + "_uses_" + to }

// addLinks declares the relationships that the readings found, and returns their addresses.
func (im *importer) addLinks() map[kinds.Address]bool {
	links := map[kinds.Address]bool{}
	for _, st := range im.states {
		for _, link := range st.Links {
			from, to := st.KeyOf(&st.Observations[link.From]), st.KeyOf(&st.Observations[link.To])
			edge := &kinds.Relationship{Type: linkType(from.Type, to.Type), From: from.Name, To: to.Name, FromType: from.Type, ToType: to.Type}
			if links[edge.Address()] {
				continue
			}
			links[edge.Address()] = true
			im.addStub(im.view.RelationshipType(edge.Type) != nil, kinds.Named(kinds.KindRelationshipType, edge.Type),
				value.Member{Key: "from", Value: value.Text(from.Type)}, value.Member{Key: "to", Value: value.Text(to.Type)})
			im.add(edge)
		}
	}
	return links
}

// staleLinks returns the links that an import made from the observed entities and that no longer hold.
func (im *importer) staleLinks(current map[kinds.Address]bool) ([]kinds.Address, error) {
	var stale []kinds.Address
	for _, definition := range im.view.Definitions(kinds.KindRelationshipType) {
		t := definition.(*kinds.RelationshipType)
		if t.Name != linkType(t.From, t.To) {
			continue
		}
		names := im.sources[t.From]
		edges, err := im.reader.RelationshipsFrom(im.env, t.Name, slices.Sorted(maps.Keys(names)))
		if err != nil {
			return nil, err
		}
		for batch := range slices.Chunk(lists.Filter(edges, func(edge *state.Relationship) bool { return wasImported(&edge.Content) }), batchSize) {
			ids := make([]string, len(batch))
			for i, edge := range batch {
				ids[i] = edge.ToID
			}
			targets, err := state.ExistingEntities(im.reader, ids)
			if err != nil {
				return nil, err
			}
			for i, edge := range batch {
				if address := kinds.RelationshipAddress(t.Name, names[edge.FromID], targets[i].Name); !current[address] && !im.isUnmapped(targets[i]) {
					stale = append(stale, address)
				}
			}
		}
	}
	return stale, nil
}

func (im *importer) addFindings() {
	note := func(finding kinds.Finding) { im.request.Findings = append(im.request.Findings, finding) }
	for _, st := range im.states {
		maps.Copy(im.withheld, st.withheld)
		if st.Failure != nil {
			note(*st.Failure)
		} else if len(st.Observations) == 0 {
			note(kinds.Warningf(kinds.CodeNoMatch, "Nothing to import", "%s has %s, and none is mapped to an entity.",
				mapping.LocationOf(st.Tag), words.Count(len(st.Unmapped)+len(st.Nameless), "managed instance")))
		}
		if finding := im.serialWarning(st); finding != nil {
			note(*finding)
		}
	}
	if len(im.taken) > 0 {
		note(kinds.Warningf(kinds.CodeTakesOver, "Entities come from another state",
			`Another state last held %s. If they are different things of the same name, give the map a "name" that tells them apart.`,
			words.List(im.taken, 5)).About(im.taken...))
	}
	if len(im.withheld) > 0 {
		note(kinds.Warningf(kinds.CodeWithheld, "Sensitive values are left out", "These are not imported: %s.",
			words.List(slices.Sorted(maps.Keys(im.withheld)), 100)))
	}
}
