package planner

import (
	"iter"
	"slices"

	"terrantula/config/kinds"
	"terrantula/state"
)

// draft is a working copy of the records that have been read, each as it is stored and as it will be. It
// grows with the request, not with the catalog.
//
// The first read error is recorded in err, and a failed read looks as if it found nothing. That keeps error
// handling out of the rules, but a draft with an error must be discarded.
type draft struct {
	reader  state.Reader
	err     error
	project *state.Project // nil if it is new
	envs    []string
	// renaming, if set, holds the moves of the schema that reader shows as made.
	renaming *renaming

	definitions       map[scoped]*definitionEdit
	index             *schemaIndex // see schema
	storedEdgeTypesAt edgeTypeIndex

	entities     []*entityEdit
	loadedOfType map[typeKey][]*entityEdit // those entities again
	entityByID   map[string]*entityEdit
	entityByKey  map[scopedKey]*entityEdit // by the name that the entity will have
	edges        []*edgeEdit
	edgeByKey    map[state.RelationshipKey]*edgeEdit

	entitiesOfType map[scoped][]*entityEdit
	edgesOfType    map[scoped][]*edgeEdit
	runs           map[string][]*state.Run // the unfinished ones, by environment
	runOn          map[string]*state.Run   // those of the environment that is planned, by the id of their entity
	incomingCounts map[incomingKey]map[string]int
	loadedEdges    map[edgeSet]bool
	memberships    map[string]*membership // by environment
	hasSecretValue map[scoped]bool        // nil until it is needed
}

// scoped is an address within an environment. The environment is "" for schema, which all environments share.
type scoped struct {
	env string
	kinds.Address
}

// typeKey is an entity type within an environment.
type typeKey struct{ env, entityType string }

type scopedKey struct {
	env string
	state.EntityKey
}

// editCause says why a record is edited.
type editCause struct {
	cause Cause
	by    *item // the declaration, move or deletion behind it
}

// isDeclaration reports whether a declared item made the edit. Only such an item is blamed for a broken
// limit.
func (w editCause) isDeclaration() bool {
	return w.cause == Declared && w.by != nil && w.by.Item != nil
}

func newDraft(reader state.Reader) *draft {
	d := &draft{
		reader: reader, definitions: map[scoped]*definitionEdit{}, runs: map[string][]*state.Run{},
		storedEdgeTypesAt: edgeTypeIndex{},
	}
	d.dropData()
	var err error
	d.project, err = reader.Project()
	d.recordError(err)
	envs, err := reader.Environments()
	d.recordError(err)
	for _, env := range envs {
		d.envs = append(d.envs, env.Name)
	}
	if !slices.Contains(d.envs, kinds.Default) {
		d.envs = append(d.envs, kinds.Default)
	}
	d.loadDefinitions()
	return d
}

// dropData forgets the entities and edges. A draft that only reads uses it to work through a fleet in batches.
func (d *draft) dropData() {
	d.entities, d.edges = nil, nil
	d.loadedOfType = map[typeKey][]*entityEdit{}
	d.memberships = map[string]*membership{}
	d.entityByID = map[string]*entityEdit{}
	d.entityByKey = map[scopedKey]*entityEdit{}
	d.edgeByKey = map[state.RelationshipKey]*edgeEdit{}
	d.entitiesOfType = map[scoped][]*entityEdit{}
	d.edgesOfType = map[scoped][]*edgeEdit{}
	d.incomingCounts = map[incomingKey]map[string]int{}
	d.loadedEdges = map[edgeSet]bool{}
}

// withoutData returns a draft that shares the definitions, which neither may then edit, and has no entities or edges.
func (d *draft) withoutData() *draft {
	d.schema() // so that the copies share it
	empty := *d
	empty.dropData()
	return &empty
}

func (d *draft) recordError(err error) {
	if d.err == nil {
		d.err = err
	}
}

// records iterates over one of a Reader's sequences, and records its error in the draft.
func records[Record any](d *draft, stored iter.Seq2[*Record, error]) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		for record, err := range stored {
			d.recordError(err)
			if err != nil || !yield(record) {
				return
			}
		}
	}
}

func isEmpty[Record any](d *draft, stored iter.Seq2[*Record, error]) bool {
	for range records(d, stored) {
		return false
	}
	return true
}
