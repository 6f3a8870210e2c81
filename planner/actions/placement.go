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

// recommend chooses a member for each recommendation: the best one that has room and with which the run breaks no rule.
func (d *draftRun) recommend() (err error) {
	if len(d.action.Recommendations) == 0 {
		return nil
	}
	if d.placer == nil {
		d.placer, err = d.newPlacer()
		if err != nil {
			return err
		}
	}
	d.placer.trials, d.placer.chosen = 0, make([]choice, len(d.action.Recommendations))
	reason, err := d.place(0)
	if reason != "" && len(d.runs) > 0 { // the reasons that were remembered are about other entities
		d.placer.trials = 0
		clear(d.placer.ruledOut)
		reason, err = d.place(0)
	}
	if err == nil && reason != "" {
		return kinds.Refuse(kinds.Invalid, "%s", reason)
	}
	return err
}

// countForLaterRuns makes the placement of the rest of a batch count this run.
func (d *draftRun) countForLaterRuns() error {
	if d.placer == nil {
		return nil
	}
	for _, chosen := range d.placer.chosen {
		d.placer.capacity.Reserve(chosen.member, chosen.edge, d.run.CreatedAt)
	}
	for _, forecast := range d.placer.forecasts {
		if err := forecast.Add(d.success()); err != nil {
			return err
		}
	}
	return nil
}

func (d *draftRun) success() planner.Input {
	e := d.newEffects()
	e.add(d.run, state.Succeeded, d.presentEdge())
	e.RulesOnlyWarn = false
	return e.Input
}

// place chooses the members for the recommendations from an index on. It returns why there are none, or "".
//
// Rules can be judged only once every member is chosen. So if no member fits a later recommendation, an earlier one
// goes on to its next member.
func (d *draftRun) place(index int) (string, error) {
	if index == len(d.action.Recommendations) {
		return d.whyRulesRefuse()
	}
	recommendation, pl := d.action.Recommendations[index], d.placer
	cell := d.view.Cell(recommendation.Get("cell").Scalar())
	entityType := d.view.EntityType(cell.EntityType)
	where, err := d.renderWhere(recommendation.Get("where"))
	if err != nil {
		return "", err
	}
	edge := d.edgeToFit(entityType)
	signature, rulesAreAlike, err := d.signature()
	if err != nil {
		return "", err
	}
	key := needs{index, where.String(), edge.State + edge.Properties.String(), signature}
	if pl.ruledOut[key] == nil {
		pl.ruledOut[key] = map[*planner.Member]string{}
	}
	known, members := pl.ruledOut[key], pl.members[index]
	d.rank(members, cell.PlacementPolicy, recommendation.Get("order").Scalar() == "desc")
	reasons := make([]string, 0, min(len(members), maxReasons))
	for _, member := range members {
		reason := known[member]
		if present := d.presentEdge(); present != nil && present.ToID == member.ID {
			reason = "it is the present target"
		} else if reason == "" {
			reason = mismatch(member.Entity, entityType, where)
			if reason == "" {
				reason, err = pl.capacity.WhyFull(member.Entity, edge)
			}
			known[member] = reason
		}
		if reason == "" && err == nil {
			d.choose(index, choice{member.Entity, edge})
			trials := pl.trials
			reason, err = d.place(index + 1)
			if pl.trials == trials { // no rule was judged, so another member here would fare no better
				return reason, err
			} else if rulesAreAlike {
				known[member] = reason
			}
		}
		if reason == "" || err != nil {
			return "", err
		}
		if len(reasons) < maxReasons {
			reasons = append(reasons, member.Name+": "+words.Clip(reason, 1000))
		}
	}
	return whyNoPlace(cell, reasons, len(members)), nil
}

// signature returns what the rules read of the run's entity, and whether their verdict on a member follows from that.
func (d *draftRun) signature() (signature string, decides bool, _ error) {
	if d.run.Batch == "" || len(d.placer.forecasts) == 0 || len(d.action.Recommendations) > 1 {
		return "", false, nil
	}
	for path := range kinds.Placeholders(d.action.Operation) {
		if !strings.HasPrefix(path, "recommendations.") && !strings.HasPrefix(path, "parameters.") {
			return "", false, nil
		}
	}
	return d.placer.forecasts[0].Signature(d.subject, d.action.MovedType())
}

func (d *draftRun) choose(index int, chosen choice) {
	d.placer.chosen[index] = chosen
	member := value.Object().
		With("id", value.Text(chosen.member.ID)).
		With("name", value.Text(chosen.member.Name)).
		With("properties", chosen.member.Properties.OrEmptyObject())
	name := d.action.Recommendations[index].Get("name").Scalar()
	d.values = d.values.With("recommendations", d.values.Get("recommendations").With(name, member))
}

// maxTrials bounds the search for one run, which grows with the product of the cells' sizes.
const maxTrials = 20_000

// whyRulesRefuse plans the run with the members that are chosen so far, and returns the rules that it would break.
func (d *draftRun) whyRulesRefuse() (string, error) {
	if len(d.placer.forecasts) == 0 {
		return "", nil
	}
	d.placer.trials++
	if d.placer.trials > maxTrials {
		return "", kinds.Refuse(kinds.Invalid, "%s cannot run: the first %d placements all break a rule. "+
			"Narrow its recommendations with where", d.action.Address(), maxTrials)
	}
	trial := *d
	trial.run = new(*d.run)
	if trial.planOperation() != nil {
		return "", nil //nolint:nilerr // the same step reports it after the conditions, whose errors say more
	}
	for _, forecast := range d.placer.forecasts {
		if broken, err := forecast.BrokenRules(trial.success()); err != nil || len(broken) > 0 {
			return strings.TrimSuffix(broken.Error(), "."), err
		}
	}
	return "", nil
}

const maxReasons = 50

func whyNoPlace(cell *kinds.Cell, reasons []string, members int) string {
	if members == 0 {
		return fmt.Sprintf("there is no place in %s, which has no members in this environment", cell.Address())
	}
	if members > len(reasons) {
		reasons = append(reasons, fmt.Sprintf("and %d more", members-len(reasons)))
	}
	return fmt.Sprintf("there is no place in %s. %s", cell.Address(), strings.Join(reasons, "; "))
}

// renderWhere renders a `where`. It drops the entries that use an optional parameter which was not given.
func (d *draftRun) renderWhere(where value.Value) (value.Value, error) {
	for key, template := range where.Members() {
		for path := range kinds.Placeholders(template) {
			name, isParameter := strings.CutPrefix(path, "parameters.")
			given := d.values.Get("parameters").Get(name)
			omitted := given.IsNull() || given.Equal(value.Text(""))
			if isParameter && d.action.Parameters.Find(name) != nil && omitted {
				where = where.With(key, value.Value{})
			}
		}
	}
	return d.renderPart("where", where)
}

// edgeToFit returns the edge that a member must have room for. That is the edge which the operation creates or
// moves, if it points to the member's type. Otherwise it is an edge that the type's first counting metric counts.
func (d *draftRun) edgeToFit(member *kinds.EntityType) state.Relationship {
	if present := d.presentEdge(); present != nil && d.view.RelationshipType(present.Type).To == member.Name {
		return state.Relationship{Type: present.Type, Content: present.Content}
	}
	template := d.action.Operation.Get("createRelationship")
	if t := d.view.RelationshipType(template.Get("relationshipType").Scalar()); t != nil && t.To == member.Name {
		onSuccess := cmp.Or(template.Get("onSuccess").Scalar(), t.Initial())
		edge := state.Relationship{Type: t.Name, Content: state.Content{State: onSuccess}}
		for _, property := range t.Properties {
			edge.Properties = edge.Properties.With(property.Name, property.Default)
		}
		for name, property := range template.Get("properties").Members() {
			// A property that uses the recommendation cannot be rendered yet. The plan checks it later.
			if v, err := d.render(property); err == nil {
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

// rank sorts members so that the best is first. Their names break ties.
func (d *draftRun) rank(members []*planner.Member, policy string, descending bool) {
	if policy == kinds.Random {
		// The run's id is the seed, so that a preview and its run agree.
		random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(d.run.ID))))
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		return
	}
	compare := func(a, b *planner.Member) (order int) {
		switch {
		case policy == kinds.RoundRobin:
			order = a.LastChosenAt.Compare(b.LastChosenAt)
		case a.Load.Equal(b.Load):
		case descending:
			order = value.Compare(b.Load, a.Load)
		default:
			order = value.Compare(a.Load, b.Load)
		}
		if order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	}
	// In a batch only the member that the last run chose is out of place, for which this sort is the quicker.
	slices.SortStableFunc(members, compare)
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
