package actions

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/query"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// BatchRequest asks for a run of an instance Action on each entity for which an expression holds.
type BatchRequest struct {
	Action     string      `json:"action"`
	Where      string      `json:"where"`
	Limit      int         `json:"limit,omitzero"` // the most runs to start; 0 is no limit
	Parameters value.Value `json:"parameters,omitzero"`
	// ID and Digest come from a preview, and make the batch fail if it would differ from that preview.
	ID     string `json:"id,omitzero"`
	Digest string `json:"digest,omitzero"`
	DryRun bool   `json:"dryRun,omitzero"`
}

// Matches yields, by name and many at a time, the entities of a type for which a BatchRequest's expression holds.
type Matches func(entityType string) iter.Seq2[[]*state.Entity, error]

// LeftOut is an entity that matches a batch's expression, but gets no run.
type LeftOut struct {
	Address kinds.Address `json:"address"`
	Reason  string        `json:"reason"`
}

// PreviewBatch returns what a batch would do. If any of its runs could not start, it returns an error.
func (r *Runner) PreviewBatch(
	ctx context.Context, reader state.Reader, request BatchRequest, matches Matches,
) (*Preview, error) {
	switch {
	case strings.TrimSpace(request.Where) == "":
		return nil, kinds.Refuse(kinds.Malformed, `a batch needs an expression in "where"; true selects every entity`)
	case request.Limit < 0:
		return nil, kinds.Refuse(kinds.Malformed, "a batch's limit cannot be negative")
	}
	p, err := r.newPreparation(reader, request.Action, request.ID)
	if err != nil {
		return nil, err
	}
	if p.action.AssociatedWith.Scope != kinds.InstanceScope {
		return nil, kinds.Refuse(kinds.Invalid, "%s is for the collection, so it takes no -where",
			p.action.Address())
	}
	if err := p.checkUnused(p.runID(0)); err != nil {
		return nil, err
	}
	if err := p.setParameters(request.Parameters); err != nil {
		return nil, err
	}
	subjects, leftOut, err := p.chooseSubjects(ctx, matches(p.action.AssociatedWith.EntityType), request.Limit)
	if err != nil {
		return nil, err
	}
	if err := p.planRuns(ctx, subjects); err != nil {
		return nil, err
	}
	preview, err := p.preview()
	if err == nil {
		preview.BatchID, preview.LeftOut = p.id, leftOut
	}
	return preview, err
}

// runID derives the id of a run from that of its batch, so that a preview and its start agree.
func (p *preparation) runID(index int) string {
	return uuid.NewSHA1(uuid.MustParse(p.id), []byte(strconv.Itoa(index))).String()
}

// chooseSubjects takes the first matches that the Action can run on. The others do not count for the limit.
func (p *preparation) chooseSubjects(
	ctx context.Context, matches iter.Seq2[[]*state.Entity, error], limit int,
) (subjects []*state.Entity, leftOut []LeftOut, _ error) {
	for entities, err := range matches {
		if err != nil {
			return nil, nil, err
		}
		reasons, err := p.failWhen(ctx, entities)
		if err != nil {
			return nil, nil, err
		}
		for i, entity := range entities {
			if other := p.busy[entity.ID]; other != nil {
				reasons[i] = "it is busy with run " + other.ID + " of " + words.Quote(other.Action)
			}
			if reasons[i] != "" {
				leftOut = append(leftOut, LeftOut{entity.Address(), reasons[i]})
				continue
			}
			subjects = append(subjects, entity)
			if len(subjects) == limit {
				return subjects, leftOut, nil
			}
		}
	}
	return subjects, leftOut, nil
}

// failWhen returns, for each entity, how it fails the Action's "when", or "".
func (p *preparation) failWhen(ctx context.Context, entities []*state.Entity) ([]string, error) {
	reasons := make([]string, len(entities))
	when, err := p.view.When(p.action)
	if err != nil {
		return nil, kinds.Refuse(kinds.Invalid, `the "when" of %s is not valid. %s`, p.action.Address(), err)
	} else if when == nil {
		return reasons, nil
	}
	selves, err := p.view.Batches().Selves(when, entities)
	if err != nil {
		return nil, err
	}
	limited, cancel := expr.WithTimeLimit(ctx)
	defer cancel()
	shown := "`" + words.Visible(words.Clip(strings.Join(strings.Fields(when.Text), " "), 200)) + "`"
	for i, outcome := range when.Test(limited, selves) {
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(outcome.Err, query.ErrNull):
			reasons[i] = "it needs " + shown + ", which uses a value that is null"
		case outcome.Err != nil:
			return nil, kinds.Refuse(kinds.Invalid,
				`the "when" of %s fails for %s. %s`, p.action.Address(), entities[i].Address(), outcome.Err)
		case !outcome.Holds:
			reasons[i] = "it needs " + shown + ", which is false"
		}
	}
	return reasons, nil
}

func (p *preparation) planRuns(ctx context.Context, subjects []*state.Entity) error {
	metrics, err := p.loadSubjects(subjects)
	if err != nil {
		return err
	}
	for i, subject := range subjects {
		d, err := p.newDraftRun(p.runID(i))
		if err != nil {
			return err
		}
		d.run.Batch = p.id
		// This keeps the runs in order in lists, and for round-robin placement.
		d.run.CreatedAt = d.run.CreatedAt.Add(time.Duration(i) * time.Microsecond)
		d.run.UpdatedAt = d.run.CreatedAt
		d.setSubject(subject, metrics[i])
		if err := d.plan(); err != nil {
			return refuseBatch(d.run, err)
		}
		if err := d.countForLaterRuns(); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// refuseBatch adds to the refusal of a run which entity of its batch it is about.
func refuseBatch(run *state.Run, err error) error {
	if run.Batch == "" || kinds.ReasonOf(err) == "" {
		return err
	}
	return kinds.Refuse(kinds.ReasonOf(err), "no run was started, because the one on %s cannot start: %s",
		kinds.EntityAddress(run.EntityType, run.EntityName), err)
}
