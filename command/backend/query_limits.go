package backend

import (
	"context"
	"time"

	"terrantula/config/kinds"
)

// QueryLimits keeps the expressions of a server's users from tying it up. Only a few queries run at once, and each
// has a time limit, which includes its wait.
type QueryLimits struct {
	time  time.Duration
	slots chan struct{}
}

// maxExpressionBytes is the most that the expressions of one limited query may have together.
const maxExpressionBytes = 8 << 10

// NewQueryLimits returns limits to share among all the backends of a server.
func NewQueryLimits(timeLimit time.Duration, atOnce int) *QueryLimits {
	return &QueryLimits{timeLimit, make(chan struct{}, atOnce)}
}

// WithinLimits runs a query that evaluates the given text from a user, under the backend's limits if it has any.
func WithinLimits[T any](
	ctx context.Context, l *Local, expressions string, query func(context.Context, Snapshot) (T, error),
) (result T, err error) {
	err = l.QueryLimits.run(ctx, expressions, func(ctx context.Context) (err error) {
		result, err = ReadSnapshot(ctx, l, func(s Snapshot) (T, error) { return query(ctx, s) })
		return err
	})
	return result, err
}

// run calls work under the limits, which may be nil.
func (limits *QueryLimits) run(ctx context.Context, expressions string, work func(context.Context) error) (err error) {
	if limits == nil || expressions == "" {
		return work(ctx)
	}
	if len(expressions) > maxExpressionBytes {
		return kinds.Refuse(kinds.Malformed, "a server's limit for the expressions of one query is 8 KiB")
	}
	tooSlow := kinds.Refuse(kinds.Invalid, "the query did not end within the server's limit of %s; "+
		"give an entity type, simplify its expressions, or try again when fewer queries run", limits.time)
	ctx, cancel := context.WithTimeoutCause(ctx, limits.time, tooSlow)
	defer cancel()
	select {
	case limits.slots <- struct{}{}:
		defer func() { <-limits.slots }()
		err = work(ctx)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return err
}
