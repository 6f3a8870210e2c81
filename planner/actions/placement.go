package actions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// place chooses a member for each recommendation: the best one that has room and with which the run breaks no rule.
// It returns why there is none, or "".
//
// Rules can be judged only once every member is chosen. So if no member fits a later recommendation, an earlier one
// goes on to its next member.
func (p *preparation) place(recommendations []value.Value) (string, error) {
	if len(recommendations) == 0 {
		return p.whyRulesRefuse()
	}
	recommendation := recommendations[0]
	cell := p.view.Cell(recommendation.Get("cell").Scalar())
	entityType := p.view.EntityType(cell.EntityType)
	where, err := p.renderWhere(recommendation.Get("where"))
	if err != nil {
		return "", err
	}
	edge := p.edgeToFit(entityType)
	capacity, err := planner.NewCapacityCheck(p.reader, p.run.Env, cell.Name)
	if err != nil {
		return "", err
	}
	sortBy := recommendation.Get("sortBy").Scalar()
	if metrics := entityType.MetricNames(); sortBy == "" && len(metrics) > 0 {
		sortBy = metrics[0]
	}
	members, err := capacity.Members(sortBy)
	if err != nil {
		return "", err
	}
	p.rank(members, cell.PlacementPolicy, recommendation.Get("order").Scalar() == "desc")
	var ruledOut []string
	for _, member := range members {
		reason := mismatch(member.Entity, entityType, where)
		if reason == "" {
			reason, err = capacity.WhyFull(member.Entity, edge)
		}
		if reason == "" && err == nil {
			p.choose(recommendation, member.Entity)
			trials := p.trials
			reason, err = p.place(recommendations[1:])
			if p.trials == trials { // no rule was judged, so another member here would fare no better
				return reason, err
			}
		}
		if reason == "" || err != nil {
			return "", err
		}
		ruledOut = append(ruledOut, member.Name+": "+words.Clip(reason, 1000))
	}
	return whyNoPlace(cell, ruledOut), nil
}

func (p *preparation) choose(recommendation value.Value, member *state.Entity) {
	chosen := value.Object().
		With("id", value.Text(member.ID)).
		With("name", value.Text(member.Name)).
		With("properties", member.Properties.OrEmptyObject())
	p.values = p.values.With("recommendations",
		p.values.Get("recommendations").With(recommendation.Get("name").Scalar(), chosen))
}

// maxTrials bounds the search, which grows with the product of the cells' sizes.
const maxTrials = 20_000

// whyRulesRefuse plans the run with the members that are chosen so far, and returns the rules that it would break.
func (p *preparation) whyRulesRefuse() (string, error) {
	if !p.view.HasRules() {
		return "", nil
	}
	p.trials++
	if p.trials > maxTrials {
		return "", kinds.Refuse(kinds.Invalid, "%s cannot run: the first %d placements all break a rule. "+
			"Narrow its recommendations with where", p.action.Address(), maxTrials)
	}
	trial := *p
	trial.run = new(*p.run)
	if trial.planOperation(Request{}) != nil {
		return "", nil //nolint:nilerr // the same step reports it after the conditions, whose errors say more
	}
	plan, err := trial.planSuccess()
	if err != nil {
		return "", err
	}
	broken := lists.Filter(plan.Findings, func(f kinds.Finding) bool { return f.Summary == planner.RuleBroken })
	return strings.TrimSuffix(kinds.Findings(broken).Error(), "."), nil
}

func whyNoPlace(cell *kinds.Cell, ruledOut []string) string {
	const shown = 50
	if len(ruledOut) == 0 {
		return fmt.Sprintf("there is no place in %s, which has no members in this environment", cell.Address())
	}
	if len(ruledOut) > shown {
		ruledOut = append(ruledOut[:shown], fmt.Sprintf("and %d more", len(ruledOut)-shown))
	}
	return fmt.Sprintf("there is no place in %s. %s", cell.Address(), strings.Join(ruledOut, "; "))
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
