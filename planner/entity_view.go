package planner

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/query"
	"terrantula/config/value"
	"terrantula/state"
)

// entityView builds the value of "self" for entities of one environment, as the draft would leave them. It reads only
// what an expression uses, with one call to the store for each step of a path, however many entities there are.
type entityView struct {
	*draft
	env        string
	cells      *membership           // nil until an expression uses member_of
	neighbours map[viewKey]cty.Value // caches the values of neighbours, which many entities share
}

type viewKey struct {
	reads    *query.Reads
	entityID string
}

func (d *draft) entityView(env string) *entityView {
	return &entityView{draft: d, env: env, neighbours: map[viewKey]cty.Value{}}
}

// queryScope returns the schema as it will be, for expressions over entities of one type, or of any if that is "".
func (d *draft) queryScope(env, entityType string) *query.Scope {
	return &query.Scope{
		EntityTypes:       d.schema().entityTypes,
		RelationshipTypes: d.schema().relationshipTypes,
		Self:              entityType,
		Env:               env,
	}
}

var null = cty.NullVal(cty.DynamicPseudoType)

// values returns the value of each entity.
func (v *entityView) values(reads *query.Reads, entities []*entityEdit) []cty.Value {
	for _, edge := range reads.Edges {
		v.loadNeighbours(edge, entities)
	}
	var metrics []value.Value
	if reads.Uses(query.Metrics) || len(reads.Metrics) > 0 {
		metrics = v.metricsOf(entities, reads.MetricsOf)
	}
	values := make([]cty.Value, len(entities))
	for i, entity := range entities {
		fields := map[string]cty.Value{}
		for _, name := range reads.Fields {
			fields[name] = v.plainField(entity.after, name)
		}
		t := v.entityType(entity.after.Type)
		if reads.Uses(query.Properties) {
			fields[query.Properties] = objectWith(entity.after.Properties,
				append(t.Properties.Names(), entity.after.Properties.Keys()...))
		} else if len(reads.Properties) > 0 {
			fields[query.Properties] = objectWith(entity.after.Properties, reads.Properties)
		}
		if metrics != nil {
			fields[query.Metrics] = objectWith(metrics[i], t.MetricNames())
		}
		v.addNeighbours(fields, reads.Edges, entity)
		values[i] = cty.ObjectVal(fields)
	}
	return values
}

// objectWith returns these members of an object. One that is absent is null.
func objectWith(object value.Value, names []string) cty.Value {
	members := make(map[string]cty.Value, len(names))
	for _, name := range names {
		members[name] = expr.ToCty(object.Get(name))
	}
	return cty.ObjectVal(members)
}

func (v *entityView) plainField(entity *state.Entity, name string) cty.Value {
	switch name {
	case query.ID:
		return cty.StringVal(entity.ID)
	case query.Type:
		return cty.StringVal(entity.Type)
	case query.Name:
		return cty.StringVal(entity.Name)
	case query.State:
		return cty.StringVal(entity.State)
	case query.Labels:
		return expr.ToCty(entity.Labels.OrEmptyObject())
	case query.Cells:
		return expr.ToCty(value.TextList(entity.Cells))
	case query.MemberOf:
		return expr.ToCty(value.TextList(v.memberOf(entity)))
	}
	return null
}

func (v *entityView) memberOf(entity *state.Entity) []string {
	if v.cells == nil {
		v.cells = v.membership(v.env)
	}
	return slices.Compact(slices.Sorted(slices.Values(v.cells.cellsOf(entity))))
}

// isOnlyCounted reports whether the store's count of the edges is enough, so that they need not be read.
func isOnlyCounted(edge *query.Edge) bool { return edge.Incoming && edge.IsEmpty() }

// loadNeighbours reads the entities' edges of one type and direction, and caches the values of their other ends.
func (v *entityView) loadNeighbours(edge *query.Edge, entities []*entityEdit) {
	if isOnlyCounted(edge) {
		v.loadIncomingCounts(edge.Type.Name, entities)
		return
	}
	v.loadEdgesOnce(v.env, edge.Type, edge.Incoming, entities)
	var uncached []*entityEdit
	for _, entity := range entities {
		for _, neighbour := range neighboursOf(entity, edge.Type, edge.Incoming) {
			key := viewKey{&edge.Reads, neighbour.after.ID}
			if _, isCached := v.neighbours[key]; !isCached {
				v.neighbours[key] = null
				uncached = append(uncached, neighbour)
			}
		}
	}
	for i, val := range v.values(&edge.Reads, uncached) {
		v.neighbours[viewKey{&edge.Reads, uncached[i].after.ID}] = val
	}
}

// edgeSet names the edges of one type at one entity, in one direction.
type edgeSet struct {
	entity           *entityEdit
	relationshipType string
	incoming         bool
}

// loadEdgesOnce loads the entities' edges of a type in one direction, unless an earlier call has.
func (d *draft) loadEdgesOnce(env string, t *kinds.RelationshipType, incoming bool, entities []*entityEdit) {
	nearType, load := t.From, d.loadEdgesFrom
	if incoming {
		nearType, load = t.To, d.loadEdgesInto
	}
	entities = lists.Filter(entities, func(entity *entityEdit) bool {
		return entity.before != nil && entity.latest().Type == nearType && !d.loadedEdges[edgeSet{entity, t.Name, incoming}]
	})
	for _, entity := range entities {
		d.loadedEdges[edgeSet{entity, t.Name, incoming}] = true
	}
	if len(entities) > 0 {
		load(env, t.Name, entities)
	}
}

// neighboursOf returns, by name, the other ends of an entity's loaded edges that will count for cardinality.
func neighboursOf(entity *entityEdit, t *kinds.RelationshipType, incoming bool) []*entityEdit {
	edges := entity.out
	if incoming {
		edges = entity.in
	}
	var neighbours []*entityEdit
	for _, edge := range edges {
		other := edge.to
		if incoming {
			other = edge.from
		}
		if isCounted(t, edge.after) && other.after != nil {
			neighbours = append(neighbours, other)
		}
	}
	slices.SortFunc(neighbours, func(a, b *entityEdit) int { return strings.Compare(a.after.Name, b.after.Name) })
	return neighbours
}

// addNeighbours adds the fields "to" and "from".
func (v *entityView) addNeighbours(fields map[string]cty.Value, edges []*query.Edge, entity *entityEdit) {
	for _, incoming := range []bool{false, true} {
		var byType map[string]cty.Value
		for _, edge := range edges {
			if edge.Incoming != incoming {
				continue
			}
			if byType == nil {
				byType = map[string]cty.Value{}
			}
			byType[edge.Type.Name] = v.neighbourValue(edge, entity)
		}
		if byType != nil && incoming {
			fields[query.From] = cty.ObjectVal(byType)
		} else if byType != nil {
			fields[query.To] = cty.ObjectVal(byType)
		}
	}
}

func (v *entityView) neighbourValue(edge *query.Edge, entity *entityEdit) cty.Value {
	var values []cty.Value
	if isOnlyCounted(edge) {
		values = slices.Repeat([]cty.Value{cty.EmptyObjectVal}, v.countedInto(entity, edge.Type))
	} else {
		for _, neighbour := range neighboursOf(entity, edge.Type, edge.Incoming) {
			values = append(values, v.neighbours[viewKey{&edge.Reads, neighbour.after.ID}])
		}
	}
	switch {
	case !edge.IsSingle():
		return cty.TupleVal(values)
	case len(values) == 0:
		return null
	}
	return values[0] // there are more only after the cardinality was narrowed, which a plan and an audit report
}

// countedInto returns how many edges that count will arrive at an entity.
func (v *entityView) countedInto(entity *entityEdit, t *kinds.RelationshipType) (count int) {
	for edgeState, n := range v.incomingCounts[incomingKey{t.Name, entity.latest().ID}] {
		if t.Counts(edgeState) {
			count += n
		}
	}
	for _, edge := range entity.in {
		if isCounted(t, edge.before) {
			count--
		}
		if isCounted(t, edge.after) {
			count++
		}
	}
	return count
}
