package postgres

import (
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

var (
	// ErrLocked is in the error of an Update that waited for the whole lock timeout.
	ErrLocked = errors.New("locked by another process")
	// ErrOutcomeUnknown is in the error of an Update whose connection broke during its commit.
	ErrOutcomeUnknown = errors.New("the connection broke during the commit, so the change may or may not have been saved")

	errEnded = errors.New("the transaction has ended")
	// errFormatChanged starts a transaction again, since the tables are not as they were last seen.
	errFormatChanged = errors.New("its tables are incomplete or keep changing")
)

// The SQLSTATE codes that are told apart.
const (
	noUsableSchema        = "3F000"
	insufficientPrivilege = "42501"
	undefinedColumn       = "42703"
	undefinedTable        = "42P01"
	lockNotAvailable      = "55P03"
)

func hasCode(err error, codes ...string) bool {
	reply, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, reply.Code)
}
