package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	invalidPassword       = "28P01"
	undefinedDatabase     = "3D000"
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

// explain says which catalog an error, if any, is about, and what to do where that is known.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	var remedy string
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case untrusted:
		remedy = "; name the host as its certificate does, and the authority's file in sslrootcert"
	case hasCode(err, insufficientPrivilege, noUsableSchema):
		remedy = `; to write, its role must own the schema "terrantula" or be allowed to create it, and to read it needs USAGE and SELECT there`
	case hasCode(err, invalidPassword):
		remedy = "; give the password in PGPASSWORD, in ~/.pgpass or in the URL"
	case hasCode(err, undefinedDatabase):
		remedy = "; check its name, or create it"
	}
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok && !errors.Is(err, context.Canceled) {
		err = lastAttempt(failed)
	}
	return fmt.Errorf("cannot use the catalog %s: %w%s", s.location, err, remedy)
}

// lastAttempt words the failure that counts. The driver lists every attempt on a line
// of its own, and as a rule the first is only a server's lack of TLS.
func lastAttempt(failed *pgconn.ConnectError) error {
	attempts := failed.Unwrap().Error()
	return fmt.Errorf("cannot connect as %q: %s", failed.Config.User, attempts[strings.LastIndexByte(attempts, '\n')+1:])
}
