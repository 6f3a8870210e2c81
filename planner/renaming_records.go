package planner

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// renameStep applies one move to records, in place. Each method for a record reports whether it changed it.
//
// A step swaps the two names. Nothing that matters has the new name when a request moves to it, but leftovers may:
// an event about a property that was removed, or a mark that has outlived its value. And a rollback may find the old
// name in use again. With a swap, no two records ever collide, and the inverse move restores every record exactly.
type renameStep struct {
	state.Move
	by *item
	// isOneWay is set if the new name is a state that every entity type has, which so cannot be given away.
	isOneWay bool
	swaps    int // how many names it has changed so far

	// wildcardSources are the drift sources whose "*" map has given an entity that the step is about.
	wildcardSources map[scoped]bool
}

type renameSteps []*renameStep

func newRenameStep(from, to kinds.MoveAddress) *renameStep {
	s := &renameStep{Move: state.Move{From: from, To: to}, wildcardSources: map[scoped]bool{}}
	s.isOneWay = to.Item.Kind == kinds.KindEntityType && to.Part == kinds.StatePart &&
		(to.PartName == kinds.StateActive || to.PartName == kinds.StateFailed)
	return s
}

// movesItem reports whether the step renames a whole item of a kind.
func (s *renameStep) movesItem(kind kinds.Kind) bool {
	return s.From.Part == "" && s.From.Item.Kind == kind
}

// movesPart reports whether the step renames a property or a state of a type.
func (s *renameStep) movesPart(part kinds.Part, kind kinds.Kind, typeName string) bool {
	return s.From.Part == part && s.From.Item.Kind == kind && s.From.Item.Name == typeName
}

// isAbout reports whether the step renames a type, or one of its parts.
func (s *renameStep) isAbout(kind kinds.Kind, typeName string) bool {
	return s.From.Item.Kind == kind && (s.From.Item.Name == typeName || s.To.Item.Name == typeName)
}

func (s *renameStep) swap(name string) string {
	switch {
	case name == s.From.Name():
		name = s.To.Name()
	case name == s.To.Name() && !s.isOneWay:
		name = s.From.Name()
	default:
		return name
	}
	s.swaps++
	return name
}

// item returns the name that an item of a kind has after the step.
func (s *renameStep) item(kind kinds.Kind, name string) string {
	if s.movesItem(kind) {
		return s.swap(name)
	}
	return name
}

// swapAfter swaps a name that follows a prefix.
func (s *renameStep) swapAfter(prefix, text string) string {
	if name, ok := strings.CutPrefix(text, prefix); ok {
		return prefix + s.swap(name)
	}
	return text
}

func (s *renameStep) swapKeys(object value.Value) value.Value {
	if !hasKey(object, s.From.Name()) && !hasKey(object, s.To.Name()) {
		return object
	}
	members := make([]value.Member, 0, object.Len())
	for key, member := range object.Members() {
		members = append(members, value.Member{Key: s.swap(key), Value: member})
	}
	return value.Object(members...)
}

// swapText swaps the names that an object has under some of its keys.
func (s *renameStep) swapText(object value.Value, keys ...string) value.Value {
	for _, key := range keys {
		if name := object.Get(key).Scalar(); name != "" {
			object = object.With(key, value.Text(s.swap(name)))
		}
	}
	return object
}

// swapPointer swaps the first step of a JSON pointer.
func (s *renameStep) swapPointer(pointer string) string {
	steps := value.PointerSteps(pointer)
	if len(steps) == 0 || steps[0] != s.From.Name() && steps[0] != s.To.Name() {
		return pointer
	}
	steps[0] = s.swap(steps[0])
	return value.Pointer(steps...)
}

func (s *renameStep) swapMarks(marks state.Provenance, prefix string) {
	from, to := prefix+s.From.Name(), prefix+s.To.Name()
	fromMark, hasFrom := marks[from]
	toMark, hasTo := marks[to]
	delete(marks, from)
	delete(marks, to)
	if hasFrom {
		marks[to] = fromMark
		s.swaps++
	}
	if hasTo {
		marks[from] = toMark
		s.swaps++
	}
}

func replaceEach(texts []string, replace func(string) string) {
	for i := range texts {
		texts[i] = replace(texts[i])
	}
}

func (s *renameStep) content(kind kinds.Kind, typeName string, content *state.Content) {
	switch {
	case s.movesPart(kinds.StatePart, kind, typeName):
		content.State = s.swap(content.State)
	case s.movesPart(kinds.PropertyPart, kind, typeName):
		content.Properties = s.swapKeys(content.Properties)
		s.swapMarks(content.Provenance, state.PropertyPrefix)
	}
}

func (s *renameStep) entity(entity *state.Entity) bool {
	before := s.swaps
	entity.Type = s.item(kinds.KindEntityType, entity.Type)
	s.content(kinds.KindEntityType, entity.Type, &entity.Content)
	switch {
	case s.movesItem(kinds.KindCell):
		replaceEach(entity.Cells, s.swap)
		slices.Sort(entity.Cells)
		s.swapMarks(entity.Provenance, state.CellPrefix)
	case s.movesItem(kinds.KindRelationshipType) && len(entity.Provenance) > 0:
		prefixes := map[string]bool{}
		for _, name := range []string{s.From.Name(), s.To.Name()} {
			for _, key := range entity.RemovedEdgeKeys(name) {
				prefixes[strings.TrimSuffix(key, name)] = true
			}
		}
		for prefix := range prefixes {
			s.swapMarks(entity.Provenance, prefix)
		}
	}
	return s.swaps > before
}

func (s *renameStep) edge(edge *state.Relationship) bool {
	before := s.swaps
	edge.Type = s.item(kinds.KindRelationshipType, edge.Type)
	s.content(kinds.KindRelationshipType, edge.Type, &edge.Content)
	return s.swaps > before
}

// event takes the type that the event's entity has before the step. Closed events are rewritten too, because marks
// refer to accepted ones.
func (s *renameStep) event(entityType string, event *state.Event) bool {
	before := s.swaps
	switch isEdges := event.IsAboutRelationship(); {
	case isEdges && s.movesItem(kinds.KindRelationshipType):
		event.Field = s.swap(event.Field)
		for i := 0; s.swaps > before && i < len(event.Differences); i++ {
			event.Differences[i].Pointer = value.Pointer(state.RelationshipPath(event.Field))
		}
	case !isEdges && s.movesPart(kinds.PropertyPart, kinds.KindEntityType, entityType):
		event.Field = s.swap(event.Field)
		event.AlsoSets = s.swapKeys(event.AlsoSets)
		replaceEach(event.Ignore, s.swapPointer)
		replaceEach(event.Excluded, s.swapPointer)
		for i := range event.Differences {
			event.Differences[i].Pointer = s.swapPointer(event.Differences[i].Pointer)
		}
	}
	return s.swaps > before
}

func (s *renameStep) lastSeen(entityType string, lastSeen *state.LastSeen) bool {
	before := s.swaps
	origins := append([]state.EntityOrigin{lastSeen.EntityOrigin}, lastSeen.Others...) // these share their Fields
	for _, origin := range origins {
		s.fieldPaths(entityType, origin.Fields)
		mayBeWildcard := origin.Map == kinds.AnyMap || origin.Map == "" // format 1 did not store the map
		if mayBeWildcard && origin.Source != "" && s.isAbout(kinds.KindEntityType, entityType) {
			s.wildcardSources[scoped{lastSeen.Env, kinds.Named(kinds.KindDriftSource, origin.Source)}] = true
		}
	}
	return s.swaps > before
}

// fieldPaths rewrites, in place, the paths by which a scan names the fields of an entity.
func (s *renameStep) fieldPaths(entityType string, paths []string) {
	switch {
	case s.movesItem(kinds.KindRelationshipType):
		replaceEach(paths, func(path string) string { return s.swapAfter(state.RelationshipPath(""), path) })
	case s.movesPart(kinds.PropertyPart, kinds.KindEntityType, entityType):
		replaceEach(paths, s.swap)
	}
}

// run rewrites what an unfinished run will write. Its trigger and scope are a template and the values for it, which
// still fit each other.
func (s *renameStep) run(run *state.Run) bool {
	before := s.swaps
	run.EntityType = s.item(kinds.KindEntityType, run.EntityType)
	run.Operation = s.operation(kinds.KindEntityType, run.EntityType, run.Operation)
	if edge := run.Edge; edge != nil {
		edge.Type = s.item(kinds.KindRelationshipType, edge.Type)
		if s.movesPart(kinds.StatePart, kinds.KindRelationshipType, edge.Type) {
			edge.OnTrigger, edge.OnSuccess = s.swap(edge.OnTrigger), s.swap(edge.OnSuccess)
		}
		created := s.operation(kinds.KindRelationshipType, edge.Type, run.Operation.Get("createRelationship"))
		if s.movesItem(kinds.KindRelationshipType) {
			created = s.swapText(created, "relationshipType")
		}
		run.Operation = run.Operation.With("createRelationship", created)
	}
	if run.Move != nil && s.movesItem(kinds.KindRelationshipType) {
		run.Move.Type = s.swap(run.Move.Type)
		run.Operation = s.swapText(run.Operation, "relationshipType")
	}
	if run.Observation != nil {
		s.fieldPaths(run.EntityType, run.Observation.Seen)
	}
	return s.swaps > before
}

// operationStates are the keys of an operation, or of its createRelationship, that name a state.
var operationStates = []string{"onTrigger", "onSuccess", "onFailure"}

func (s *renameStep) operation(kind kinds.Kind, typeName string, operation value.Value) value.Value {
	switch {
	case s.movesPart(kinds.StatePart, kind, typeName):
		return s.swapText(operation, operationStates...)
	case s.movesPart(kinds.PropertyPart, kind, typeName):
		return operation.With("properties", s.swapKeys(operation.Get("properties")))
	}
	return operation
}

func (s *renameStep) unmanaged(record *state.Unmanaged) bool {
	before := s.swaps
	for i := range record.Entities {
		entity := &record.Entities[i]
		entity.Address.Type = s.item(kinds.KindEntityType, entity.Address.Type)
		entity.RenamedFrom.Type = s.item(kinds.KindEntityType, entity.RenamedFrom.Type)
	}
	slices.SortStableFunc(record.Entities, func(a, b state.UnmanagedEntity) int { return a.Address.Compare(b.Address) })
	return s.swaps > before
}

func (s *renameStep) deletedEntity(record *state.DeletedEntity) bool {
	before := s.swaps
	record.Type = s.item(kinds.KindEntityType, record.Type)
	return s.swaps > before
}

// newName returns the name that a stored item has after all steps.
func (steps renameSteps) newName(kind kinds.Kind, name string) string {
	for _, s := range steps {
		name = s.item(kind, name)
	}
	return name
}

// storedName is the inverse of newName.
func (steps renameSteps) storedName(kind kinds.Kind, name string) string {
	for _, s := range slices.Backward(steps) {
		name = s.item(kind, name)
	}
	return name
}
