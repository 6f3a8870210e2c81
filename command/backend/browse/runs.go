package browse

import (
	"context"
	"slices"
	"time"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/state"
)

// RunGroup is a run on its own, or the runs of a batch.
type RunGroup struct {
	Runs     []*state.Run // newest first
	Statuses []StatusCount
	Links    []RunLink
	Partial  bool // the batch may have more runs, on the page before or after
}

// StatusCount counts the runs that have a status.
type StatusCount struct {
	Status state.RunStatus
	Runs   int
}

// RunLink is what a run's trigger has opened, such as a pull request.
type RunLink struct{ Noun, URL string }

// linkOf returns the zero link if the trigger has opened nothing.
func linkOf(run *state.Run) RunLink {
	trigger, _ := kinds.TriggerTypeOf(run.Trigger)
	if url := run.Metadata.Get("url").Scalar(); trigger.Opens != "" && url != "" {
		return RunLink{trigger.Opens, url}
	}
	return RunLink{}
}

func (g *RunGroup) add(run *state.Run) {
	g.Runs = append(g.Runs, run)
	i := slices.IndexFunc(g.Statuses, func(count StatusCount) bool { return count.Status == run.Status })
	if i < 0 {
		i, g.Statuses = len(g.Statuses), append(g.Statuses, StatusCount{Status: run.Status})
	}
	g.Statuses[i].Runs++
	if link := linkOf(run); link.URL != "" && !slices.Contains(g.Links, link) {
		g.Links = append(g.Links, link)
	}
}

// RunList is a page of runs, newest first.
type RunList struct {
	Groups []*RunGroup
	Next   *state.RunCursor // where the next page starts, if there is one
}

// Runs returns up to limit groups. A very large batch is spread over several pages.
func (c Catalog) Runs(ctx context.Context, after state.RunCursor, limit int) (*RunList, error) {
	const maxRead = 2000
	return read(ctx, c, func(s snapshot) (*RunList, error) {
		list, batches, seen := &RunList{}, map[string]*RunGroup{}, 0
		previous, err := s.Reader.RunsByPrefix(s.Env, after.ID, 1)
		if err != nil {
			return nil, err
		}
		continuesBatch := func(run *state.Run) bool {
			return after.ID != "" && len(previous) > 0 && run.Batch != "" && run.Batch == previous[0].Batch
		}
		var last state.RunCursor
		for run, err := range s.Reader.Runs(state.RunQuery{Env: s.Env, After: after}) {
			if err != nil {
				return nil, err
			}
			group := batches[run.Batch]
			if seen == maxRead || group == nil && len(list.Groups) == limit {
				if group != nil {
					group.Partial = true
				}
				list.Next = &last
				break
			}
			if group == nil {
				group = &RunGroup{Partial: continuesBatch(run)}
				list.Groups = append(list.Groups, group)
			}
			if run.Batch != "" {
				batches[run.Batch] = group
			}
			group.add(run)
			last, seen = state.RunCursor{CreatedAt: run.CreatedAt, ID: run.ID}, seen+1
		}
		return list, nil
	})
}

// BatchOf returns all runs that were started together with the one whose id starts with prefix.
func (c Catalog) BatchOf(ctx context.Context, prefix string) (*RunGroup, error) {
	// Batches have no index, but the runs of one are created a microsecond apart.
	const longestBatch = time.Second
	return read(ctx, c, func(s snapshot) (*RunGroup, error) {
		one, _, err := s.FindRun(prefix)
		if err != nil {
			return nil, err
		}
		group := &RunGroup{}
		start := state.RunCursor{CreatedAt: one.CreatedAt.Add(longestBatch), ID: one.ID}
		for run, err := range s.Reader.Runs(state.RunQuery{Env: s.Env, After: start}) {
			if err != nil {
				return nil, err
			}
			if one.CreatedAt.Sub(run.CreatedAt) > longestBatch {
				break
			}
			if run.ID == one.ID || one.Batch != "" && run.Batch == one.Batch {
				group.add(run)
			}
		}
		return group, nil
	})
}

// RunPage is a run, with the current records of its entity and of the entities that it was placed on.
type RunPage struct {
	backend.Run
	EntityID        string
	CurrentEntities CurrentEntities
}

// RunPage returns the run whose id starts with prefix.
func (c Catalog) RunPage(ctx context.Context, prefix string) (*RunPage, error) {
	return read(ctx, c, func(s snapshot) (*RunPage, error) {
		run, entityID, err := s.FindRun(prefix)
		if err != nil {
			return nil, err
		}
		ids := []string{entityID}
		for _, chosen := range run.Recommendations.Members() {
			ids = append(ids, chosen.Get("id").Scalar())
		}
		current, err := s.currentEntities(ids)
		return &RunPage{run, entityID, current}, err
	})
}
