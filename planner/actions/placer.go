package actions

import (
	"terrantula/planner"
	"terrantula/state"
)

// placer holds what placement knows of the catalog, and of the runs that a batch has planned so far.
type placer struct {
	capacity *planner.CapacityCheck
	members  [][]*planner.Member // for each recommendation, as they were last ranked
	// forecasts are the catalogs in which a run must break no rule. The first has the earlier runs of the batch. If
	// there are unfinished runs, a second has those too, since they may or may not succeed.
	forecasts []*planner.Forecast
	// ruledOut remembers the members that an earlier run with the same needs could not take. Runs only fill members up,
	// so those stay ruled out, and a large batch need not try them again and again.
	ruledOut map[needs]map[*planner.Member]string

	// These are about the run that is being placed.
	chosen []choice
	trials int // how many placements have been judged by the rules
}

// needs is all that decides whether a member suits a run.
type needs struct {
	recommendation int
	where, edge    string
	signature      string // from Forecast.Signature
}

type choice struct {
	member *state.Entity
	edge   state.Relationship
}

func (p *preparation) newPlacer() (*placer, error) {
	capacity, err := planner.NewCapacityCheck(p.reader, p.Env)
	if err != nil {
		return nil, err
	}
	pl := &placer{capacity: capacity, ruledOut: map[needs]map[*planner.Member]string{}}
	for _, recommendation := range p.action.Recommendations {
		cell := p.view.Cell(recommendation.Get("cell").Scalar())
		sortBy := recommendation.Get("sortBy").Scalar()
		if metrics := p.view.EntityType(cell.EntityType).MetricNames(); sortBy == "" && len(metrics) > 0 {
			sortBy = metrics[0]
		}
		members, err := capacity.Members(cell.Name, sortBy)
		if err != nil {
			return nil, err
		}
		pl.members = append(pl.members, members)
	}
	if p.view.HasRules() {
		pl.forecasts, err = p.newForecasts()
	}
	return pl, err
}

func (p *preparation) newForecasts() ([]*planner.Forecast, error) {
	plain, err := planner.NewForecast(p.reader)
	if err != nil || len(p.unfinished) == 0 {
		return []*planner.Forecast{plain}, err
	}
	endings := make([]ending, len(p.unfinished))
	for i, run := range p.unfinished {
		endings[i] = ending{run: run, status: state.Succeeded}
	}
	success, err := p.effectsOfEnding(p.reader, p.view, endings)
	if err != nil {
		return nil, err
	}
	withUnfinished, err := planner.NewForecast(p.reader)
	if err != nil {
		return nil, err
	}
	return []*planner.Forecast{plain, withUnfinished}, withUnfinished.Add(success.Input)
}
