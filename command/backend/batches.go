package backend

import (
	"context"
	"errors"
	"iter"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/planner/actions"
	"terrantula/state"
)

// Batch is the runs of one Action that were previewed or started together.
type Batch struct {
	ID      string            `json:"id"`
	Runs    []Run             `json:"runs"` // by the name of their entity; the plan of each has only its own changes
	LeftOut []actions.LeftOut `json:"leftOut"`
	// LeftOutForNull counts the entities that were not selected because the expression used a null.
	LeftOutForNull int           `json:"leftOutForNull"`
	Plan           *planner.Plan `json:"plan"` // if all of them succeed
	Digest         string        `json:"digest"`
}

// RunBatch previews a run for each entity that an expression selects, or starts them all and fires their triggers. If
// any cannot start, it returns an error, and nothing is written or sent.
func (l *Local) RunBatch(ctx context.Context, request actions.BatchRequest) (*Batch, error) {
	batch := &Batch{}
	preview, err := l.start(ctx, request.DryRun, request.Digest, func(reader state.Reader) (*actions.Preview, error) {
		return l.runner().PreviewBatch(ctx, reader, request, func(entityType string) iter.Seq2[[]*state.Entity, error] {
			filter := EntityFilter{EntityType: entityType, Where: request.Where}
			return l.matches(ctx, reader, filter, &batch.LeftOutForNull)
		})
	})
	if err != nil {
		return nil, err
	}
	batch.ID, batch.LeftOut, batch.Plan, batch.Digest = preview.BatchID, preview.LeftOut, preview.Plan, preview.Digest
	batch.Runs, err = l.execute(ctx, preview, request.DryRun)
	if err != nil {
		return nil, err
	}
	splitPlan(batch.Plan, batch.Runs)
	return batch, nil
}

var errEnoughMatches = errors.New("no more matches are needed")

// matches yields the entities that pass a filter, under the limits for queries. It sets nulls to the number of those
// for which the filter used a null.
func (l *Local) matches(
	ctx context.Context, reader state.Reader, filter EntityFilter, nulls *int,
) iter.Seq2[[]*state.Entity, error] {
	return func(yield func([]*state.Entity, error) bool) {
		wantsMore := true
		err := l.QueryLimits.run(ctx, filter.Where, func(ctx context.Context) error {
			s, err := l.snapshot(reader)
			if err != nil {
				return err
			}
			candidates, err := s.Candidates(filter)
			if err != nil {
				return err
			}
			selection, err := s.newSelection(filter)
			if err != nil {
				return err
			}
			return selection.run(ctx, candidates, func(matches []*state.Entity) error {
				*nulls = selection.nulls
				wantsMore = yield(matches, nil)
				if !wantsMore {
					return errEnoughMatches
				}
				return nil
			})
		})
		if err != nil && wantsMore {
			yield(nil, err)
		}
	}
}

// splitPlan gives each run a plan with the changes and warnings about its entity, and the changes of the edges that
// leave it or go with it.
func splitPlan(whole *planner.Plan, runs []Run) {
	plans := map[string]*planner.Plan{}
	for i := range runs {
		runs[i].Plan = &planner.Plan{FormatVersion: whole.FormatVersion, Revision: whole.Revision}
		plans[runs[i].EntityName] = runs[i].Plan
	}
	for _, change := range whole.Changes {
		name := change.Address.Name
		if change.Cause == planner.Cascade && change.Because.Kind == kinds.KindEntity {
			name = change.Because.Name
		}
		if plan := plans[name]; plan != nil {
			plan.Changes = append(plan.Changes, change)
		}
	}
	for _, finding := range whole.Findings {
		for _, address := range finding.Addresses {
			if plan := plans[address.Name]; plan != nil && address.Type == runs[0].EntityType {
				plan.Findings = append(plan.Findings, finding)
			}
		}
	}
}
