package actions

import (
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// prepareTriggers renders the triggers of the planned runs, and records which runs share one. It returns those
// that write files, by the id of their first run.
func (p *preparation) prepareTriggers() (map[string]FileWriter, error) {
	writers := map[string]FileWriter{}
	if len(p.runs) == 0 {
		return writers, nil
	}
	triggers, err := p.triggers(p.reader, p.runs)
	if err != nil {
		return nil, err
	}
	claims, err := p.claims()
	if err != nil {
		return nil, err
	}
	indexes := make([]int, len(p.runs))
	for i := range indexes {
		indexes[i] = i
	}
	for _, group := range lists.GroupBy(indexes, func(i int) string {
		if shared, ok := triggers[i].(Shared); ok {
			return shared.Destination()
		}
		return p.runs[i].ID
	}) {
		first := p.runs[group[0]]
		parts := make([]Trigger, len(group))
		for i, index := range group {
			parts[i] = triggers[index]
			if len(group) > 1 {
				p.runs[index].FirstRun = first.ID
			}
		}
		trigger, err := joined(parts)
		if err != nil {
			return nil, err
		}
		if shared, ok := trigger.(Shared); ok {
			first.Claim = shared.Claim()
			if other := claims[first.Claim]; other != nil {
				return nil, p.refuseClaim(first, other)
			}
			claims[first.Claim] = first
		}
		if writer, ok := trigger.(FileWriter); ok {
			writers[first.ID] = writer
		}
	}
	return writers, nil
}

// claims returns the runs of every environment whose triggers are at work, by what they have claimed.
func (p *preparation) claims() (map[string]*state.Run, error) {
	runs, err := p.reader.UnfinishedRuns()
	claims := map[string]*state.Run{}
	for _, run := range runs {
		if run.Claim != "" && !run.WaitsForScan() {
			claims[run.Claim] = run
		}
	}
	return claims, err
}

func (p *preparation) refuseClaim(run, other *state.Run) error {
	holder := "run " + other.ID + " of " + words.Quote(other.Action)
	if other.Env != p.Env {
		holder = "a run in another environment"
	}
	return kinds.Refuse(kinds.Conflict, "%s is in use by %s; wait for that, or put {{ run.id }} into the name",
		run.Claim, holder)
}
