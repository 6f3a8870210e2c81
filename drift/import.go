package drift

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// Import turns mapped states into items, and sends them through the planner.
type Import struct {
	Project state.ProjectKey
	Env     string
	Read    *mapping.Result
	// Adopt, if set, limits the import to creating these unmanaged entities, with their edges.
	Adopt    *EntitySelection
	Replace  bool   // delete what was imported from these states and is no longer in them
	Force    bool   // record what the states hold even if that exceeds a limit
	ByServer bool   // as in a Scan
	Digest   string // as in a Request
	Confined bool   // as in an Input
}

// Preview returns what the import would change.
func (job Import) Preview(reader state.Reader) (*planner.Plan, error) {
	input, err := job.input(reader)
	if err != nil {
		return nil, err
	}
	return planner.Preview(reader, input)
}

// Apply imports, and then records what a scan would, except that it opens no events. The caller unpacks the plan's
// values once the transaction is over.
func (job Import) Apply(tx state.Tx, stamp planner.Stamp) (*planner.Plan, planner.PackedValues, error) {
	input, err := job.input(tx)
	if err != nil {
		return nil, nil, err
	}
	plan, err := planner.Apply(tx, input, stamp)
	if err != nil || !plan.Applied {
		return plan, nil, err
	}
	packed := plan.PackValues()
	s, err := Scan{Env: job.Env, Read: job.Read, ByServer: job.ByServer}.run(tx, stamp, false)
	if err != nil {
		return nil, nil, err
	}
	if err := s.deferNews(); err != nil {
		return nil, nil, err
	}
	return plan, packed, s.write(tx)
}

// importer builds the request of one import.
type importer struct {
	*matcher
	job     Import
	request *kinds.Request
	destroy []kinds.Address

	wanted  map[kinds.Address]bool // the entities to adopt, unless that is all
	created map[state.EntityKey]bool
	stubs   map[kinds.Address]bool
	taken   []kinds.Address // entities that another state held before

	targetChanges       []targetChange
	edges               map[kinds.Address]bool // the edges in the request
	mappedRelationships map[string]bool        // caches isMappedRelationship
	// relinked has the names of the stored entities whose links are made anew, by type and id.
	relinked map[string]map[string]string
	// outsideMaps has the ids of the entities whose resource is in a state, but in none of this import's maps.
	outsideMaps map[string]bool
}

func (job Import) input(reader state.Reader) (planner.Input, error) {
	m, err := newMatcher(reader, job.Env, job.Read)
	if err != nil {
		return planner.Input{}, err
	}
	im := &importer{
		matcher: m, job: job, request: &kinds.Request{Atomic: true, Digest: job.Digest},
		created: map[state.EntityKey]bool{}, stubs: map[kinds.Address]bool{}, edges: map[kinds.Address]bool{},
		relinked: map[string]map[string]string{}, outsideMaps: map[string]bool{},
	}
	visit := im.importEntity
	if job.Adopt != nil {
		if im.wanted, err = job.Adopt.set(); err != nil {
			return planner.Input{}, err
		}
		visit = im.adoptEntity
	}
	if err := m.eachEntity(nil, visit); err != nil {
		return planner.Input{}, err
	}
	for _, step := range []func() error{im.checkAdopted, im.changeTargets, im.changeLinks} {
		if err := step(); err != nil {
			return planner.Input{}, err
		}
	}
	im.addFindings()
	return planner.Input{
		Request: im.request, Project: job.Project, Env: job.Env, Confined: job.Confined,
		Patch: &planner.Patch{By: state.ByImport, Hide: m.hideStoredSecrets}, AllowViolations: job.Force,
		Destroy: im.destroy, DestroyCause: planner.Replace,
	}, nil
}

// wasImported reports whether an import created the record, and no blueprint has declared it since.
func wasImported(content *state.Content) bool {
	return content.Provenance[state.ExistenceKey].By == state.ByImport
}

func (im *importer) note(findings ...kinds.Finding) {
	im.request.Findings = append(im.request.Findings, findings...)
}

func (im *importer) add(item kinds.Item, problems ...kinds.Finding) {
	for i := range problems {
		problems[i] = problems[i].About(item.Address())
	}
	im.request.Items = append(im.request.Items, kinds.Declaration{Item: item, Problems: problems})
}

// typeStub returns the wire form of a type that takes any property.
func typeStub(address kinds.Address, fields ...value.Member) value.Value {
	return value.Object(fields...).With("kind", value.Text(address.Kind.String())).With("name", value.Text(address.Name))
}

// addStub declares a type that the catalog lacks, once.
func (im *importer) addStub(address kinds.Address, fields ...value.Member) {
	if !im.stubs[address] {
		im.stubs[address] = true
		stub := kinds.Declare(typeStub(address, fields...), kinds.Range{}, kinds.WireSpelling)
		im.request.Items = append(im.request.Items, stub)
	}
}

func (im *importer) importEntity(entity *trackedEntity) {
	// A vanished state may be only a partial checkout, so it makes an import delete nothing.
	hasVanished := entity.has(state.Vanished)
	if hasVanished {
		entity.matches = entity.matches[:entity.observed]
	}
	if len(entity.matches) > 0 {
		im.addEntity(entity)
	}
	switch {
	case entity.stored == nil:
	case entity.observed > 0:
		im.noteTakeover(entity)
		if !hasVanished && !slices.ContainsFunc(entity.unchecked, im.isInUnreadState) {
			im.relink(entity.stored)
		}
	case !entity.isMissing():
		im.outsideMaps[entity.stored.ID] = entity.isInReadState
	case im.job.Replace && entity.isChecked && !hasVanished && wasImported(&entity.stored.Content):
		im.destroy = append(im.destroy, entity.key.Address())
	}
}

func (im *importer) isInUnreadState(origin state.EntityOrigin) bool {
	return len(im.readsOf(origin.TerraformKey)) == 0
}

// noteTakeover notes an entity whose states are all new to it, unless it is one more map that adds to it.
func (im *importer) noteTakeover(entity *trackedEntity) {
	lastSeen := im.lastSeen[entity.stored.ID]
	if lastSeen == nil || len(entity.unchecked) > 0 {
		return
	}
	for _, origin := range lastSeen.Origins() {
		if slices.ContainsFunc(entity.matches[:entity.observed], func(one match) bool {
			return one.TerraformKey == origin.TerraformKey
		}) {
			return
		}
	}
	im.taken = append(im.taken, entity.key.Address())
}

// addEntity adds the patch that brings an entity in line with its matches.
func (im *importer) addEntity(entity *trackedEntity) {
	key := entity.key
	if im.view.EntityType(key.Type) == nil {
		im.addStub(kinds.Named(kinds.KindEntityType, key.Type))
	}
	if entity.stored == nil {
		im.created[key] = true
	}
	fields := fieldsOf(entity.matches)
	members := slices.Grow(obsoleteProperties(entity), len(fields)) // a first import keeps all, so leave none spare
	for _, f := range fields {
		c := im.compareField(entity, f, toImport)
		if len(im.ambiguities) == 0 { // otherwise these only repeat that error, for every field
			im.note(c.warnings...)
		}
		secrets := im.removableSecrets(entity, f, c.valueType)
		switch {
		case f.isRelationship && c.differences != nil:
			im.targetChanges = append(im.targetChanges, targetChange{key, f.name, entity.edges[f.name], c.actual.Texts()})
		case !f.isRelationship && (c.differences != nil || c.catalog.IsNull() || len(secrets) > 0):
			kept := secrets.remove(c.valueType, c.catalog)
			members = append(members, value.Member{Key: f.name, Value: c.from.comparer(f, c.valueType).accepted(c.actual, kept)})
		}
	}
	for _, one := range entity.matches {
		one.noteWithheld(one.Observation)
	}
	item := &kinds.Entity{Type: key.Type, Name: key.Name, Properties: value.Object(members...)}
	if item.Properties.Size() > kinds.MaxItemBytes {
		im.add(item, kinds.Errorf(kinds.CodeLimit, "Item too large",
			"The limit for one item is 1 MiB, and the attributes of %s take more. "+
				`Declare a drift_source whose map lists the "properties" that you need.`, entity.matches[0].Address))
	} else {
		im.add(item)
	}
}

// obsoleteProperties returns a null for each property that no origin gives, and that either an earlier
// import took from an attribute which is now gone, or is now sensitive and not declared by a blueprint.
func obsoleteProperties(entity *trackedEntity) []value.Member {
	if entity.stored == nil {
		return nil
	}
	var removals []value.Member
	for name := range entity.stored.Properties.Members() {
		mark, _ := entity.stored.PropertyMark(name)
		isGiven, wouldBeGiven := false, false
		for i := range entity.matches {
			one := &entity.matches[i]
			_, gives := one.properties.Lookup(name)
			isGiven = isGiven || gives
			wouldBeGiven = wouldBeGiven || one.rule().Open && mark.By == state.ByImport ||
				slices.Contains(one.Withheld, name) && !mark.Declared
		}
		isGivenElsewhere := func(origin state.EntityOrigin) bool {
			return origin.Status != state.Left && slices.Contains(origin.Fields, name)
		}
		if wouldBeGiven && !isGiven && !slices.ContainsFunc(entity.origins, isGivenElsewhere) {
			removals = append(removals, value.Member{Key: name})
		}
	}
	return removals
}

func (im *importer) addFindings() {
	for _, st := range im.states {
		if st.Failure != nil {
			im.note(*st.Failure)
		} else if len(st.Observations) == 0 {
			im.note(kinds.Warningf(kinds.CodeNoMatch, "Nothing to import", "%s has %s, and none is mapped to an entity.",
				mapping.LocationOf(st.Tag), words.Count(len(st.Unmapped)+len(st.Nameless), "managed instance")))
		}
		im.note(im.serialWarning(st)...)
	}
	for _, from := range im.sources {
		im.note(from.Warnings...)
	}
	for _, a := range im.ambiguities {
		if im.job.Adopt == nil || slices.ContainsFunc(a.entities, im.isCreated) {
			finding := im.ambiguityWarning(a)
			finding.Code, finding.Severity = kinds.CodeDuplicate, kinds.Error
			im.note(finding)
		}
	}
	im.noteRenames()
	if len(im.taken) > 0 {
		im.note(kinds.Warningf(kinds.CodeTakesOver, "Entities come from another state",
			`Another state last held %s. If they are different things of the same name, `+
				`give the map a "name" that tells them apart.`, listAddresses(im.taken)).About(im.taken...))
	}
	if withheld := im.withheldFields(); len(withheld) > 0 {
		im.note(kinds.Warningf(kinds.CodeWithheld, "Sensitive values are left out",
			"These are not imported: %s.", words.List(withheld, 100)))
	}
}

func (im *importer) isCreated(address kinds.Address) bool { return im.created[keyOf(address)] }

func (im *importer) noteRenames() {
	renames := slices.DeleteFunc(im.renames(), func(rename Rename) bool { return !im.isCreated(rename.To) })
	switch {
	case len(renames) == 0:
	case im.job.Adopt == nil:
		im.note(renameWarning(renames, "This import creates a new entity for it."))
	default:
		finding := renameWarning(renames, "Adopting it would create a duplicate.")
		finding.Severity = kinds.Error
		im.note(finding)
	}
}
