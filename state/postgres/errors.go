package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"terrantula/state"
)

var (
	// ErrLocked is wrapped by the error of an Update that waited for the whole lock timeout.
	ErrLocked = errors.New("locked by another process")

	errEnded = errors.New("the transaction has ended")
	// errFormatChanged makes a transaction retry, because the tables have changed since they were last checked.
	errFormatChanged = errors.New("its tables are incomplete or keep changing")
)

// The SQLSTATE codes that get special handling.
const (
	protocolViolation     = "08P01" // PgBouncer gives all of its own errors this code
	readOnly              = "25006" // as on a standby, after a failover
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

// explain adds the catalog's location to an error, and a remedy if one is known. It returns nil for nil.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	var remedy string
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		remedy = "; use the host name that is in the certificate, and set sslrootcert to the CA's certificate file"
	case hasCode(err, insufficientPrivilege, noUsableSchema):
		remedy = `; to write, its role must own the schema "terrantula" or be allowed to create it, ` +
			`and to read it needs USAGE and SELECT there`
	case hasCode(err, invalidPassword):
		remedy = "; give the password in PGPASSWORD, in ~/.pgpass or in the URL"
	case hasCode(err, undefinedDatabase):
		remedy = "; check its name, or create it"
	case hasCode(err, protocolViolation) && strings.Contains(err.Error(), "statement pooling"):
		remedy = "; set the pooler's pool_mode to transaction or session"
	}
	isUnavailable := isOutage(err)
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok && !errors.Is(err, context.Canceled) {
		err, isUnavailable = lastAttempt(failed), true
	}
	if isUnavailable {
		err = state.Unavailable(err)
	}
	return fmt.Errorf("cannot use the catalog %s: %w%s", s.location, err, remedy)
}

// isOutage reports whether the server refused a statement because of its own condition. The classes are those of
// connections, of resources such as the disk, and of an operator's intervention.
func isOutage(err error) bool {
	reply, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc([]string{"08", "53", "57", readOnly}, func(prefix string) bool {
		return strings.HasPrefix(reply.Code, prefix)
	})
}

// lastAttempt returns the error of the last connection attempt. The driver lists every attempt on its own line, and
// the first usually says only that the server does not support TLS.
func lastAttempt(failed *pgconn.ConnectError) error {
	attempts := failed.Unwrap().Error()
	return fmt.Errorf("cannot connect as %q: %s",
		failed.Config.User, attempts[strings.LastIndexByte(attempts, '\n')+1:])
}
