package actions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// place picks the best member of a recommendation's cell that has room.
func (p *preparation) place(recommendation value.Value) (*state.Entity, error) {
	cell := p.view.Cell(recommendation.Get("cell").Scalar())
	entityType := p.view.EntityType(cell.EntityType)
	where, err := p.renderWhere(recommendation.Get("where"))
	if err != nil {
		return nil, err
	}
	edge := p.edgeToFit(entityType)
	capacity, err := planner.NewCapacityCheck(p.reader, p.run.Env, cell.Name)
	if err != nil {
		return nil, err
	}
	sortBy := recommendation.Get("sortBy").Scalar()
	if metrics := entityType.MetricNames(); sortBy == "" && len(metrics) > 0 {
		sortBy = metrics[0]
	}
	members, err := capacity.Members(sortBy)
	if err != nil {
		return nil, err
	}
	p.rank(members, cell.PlacementPolicy, recommendation.Get("order").Scalar() == "desc")
	var ruledOut []string
	for _, member := range members {
		reason := mismatch(member.Entity, entityType, where)
		if reason == "" {
			reason, err = capacity.WhyFull(member.Entity, edge)
			if reason == "" || err != nil {
				return member.Entity, err
			}
		}
		ruledOut = append(ruledOut, member.Name+": "+reason)
	}
	return nil, noPlace(cell, ruledOut)
}

func noPlace(cell *kinds.Cell, ruledOut []string) error {
	const shown = 50
	if len(ruledOut) == 0 {
		return kinds.Refuse(kinds.Invalid,
			"there is no place in %s, which has no members in this environment", cell.Address())
	}
	if len(ruledOut) > shown {
		ruledOut = append(ruledOut[:shown], fmt.Sprintf("and %d more", len(ruledOut)-shown))
	}
	return kinds.Refuse(kinds.Invalid, "there is no place in %s. %s", cell.Address(), strings.Join(ruledOut, "; "))
}

// renderWhere renders a `where`. It drops the entries that use an optional parameter which was not given.
func (p *preparation) renderWhere(where value.Value) (value.Value, error) {
	for key, template := range where.Members() {
		for path := range kinds.Placeholders(template) {
			name, isParameter := strings.CutPrefix(path, "parameters.")
			given := p.values.Get("parameters").Get(name)
			omitted := given.IsNull() || given.Equal(value.Text(""))
			if isParameter && p.action.Parameters.Find(name) != nil && omitted {
				where = where.With(key, value.Value{})
			}
		}
	}
	return p.renderPart("where", where)
}

// edgeToFit returns the edge that a member must have room for. That is the edge which the operation creates,
// if it points to the member's type. Otherwise it is an edge that the type's first counting metric counts.
func (p *preparation) edgeToFit(member *kinds.EntityType) state.Relationship {
	template := p.action.Operation.Get("createRelationship")
	if t := p.view.RelationshipType(template.Get("relationshipType").Scalar()); t != nil && t.To == member.Name {
		onSuccess := cmp.Or(template.Get("onSuccess").Scalar(), t.Initial())
		edge := state.Relationship{Type: t.Name, Content: state.Content{State: onSuccess}}
		for _, property := range t.Properties {
			edge.Properties = edge.Properties.With(property.Name, property.Default)
		}
		for name, property := range template.Get("properties").Members() {
			// A property that uses the recommendation cannot be rendered yet. The plan checks it later.
			if v, err := p.render(property); err == nil {
				edge.Properties = edge.Properties.With(name, v)
			}
		}
		return edge
	}
	for _, metric := range member.Metrics {
		if name, states := metric.Counts(); name != "" {
			counted := cmp.Or(append(states, kinds.StateActive)...)
			return state.Relationship{Type: name, Content: state.Content{State: counted}}
		}
	}
	return state.Relationship{}
}

// rank sorts members so that the best is first. They arrive sorted by name, which breaks ties.
func (p *preparation) rank(members []planner.Member, policy string, descending bool) {
	switch policy {
	case kinds.RoundRobin:
		slices.SortStableFunc(members, func(a, b planner.Member) int {
			return a.LastArrivalAt.Compare(b.LastArrivalAt)
		})
	case kinds.Random:
		// The run's id is the seed, so that a preview and its run agree.
		random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(p.run.ID))))
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	default:
		slices.SortStableFunc(members, func(a, b planner.Member) int {
			if descending {
				a, b = b, a
			}
			return value.Compare(a.Load, b.Load)
		})
	}
}

// mismatch says why a member is not active or does not satisfy `where`. It returns "" if it is eligible.
func mismatch(member *state.Entity, t *kinds.EntityType, where value.Value) string {
	if member.State != kinds.StateActive {
		return "it is " + words.Quote(member.State) + ", not active"
	}
	for name, wanted := range where.Members() {
		converted, _ := t.TypeOf(name).Convert(wanted, value.Observed) // on failure it returns wanted unchanged
		if actual := member.Properties.Get(name); !looselyEqual(actual, converted) {
			return fmt.Sprintf("its %s is %s, not %s", words.Visible(name), value.Brief(actual), value.Brief(wanted))
		}
	}
	return ""
}
