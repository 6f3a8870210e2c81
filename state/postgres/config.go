package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"terrantula/config/words"
)

// These apply unless the URL says otherwise.
const (
	defaultPoolSize       = 16
	defaultConnectTimeout = 10 * time.Second
)

var passwordParameter = regexp.MustCompile(`(?i)password=[^&]*`)

// parseURL parses a connection URL and applies the defaults. Its errors never quote any part of a password.
func parseURL(url string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	scheme = strings.ToLower(scheme)
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("a PostgreSQL catalog needs a URL like postgres://USER@HOST/DATABASE")
	}
	errNotEncoded := errors.New("the PostgreSQL URL cannot be read; " +
		"percent-encode any of @ / ? # % and spaces in its user and password")
	hostEnd := strings.IndexAny(rest+"/", "/?#")
	if strings.Contains(rest[hostEnd:], "@") || strings.Count(rest, "@") > 1 {
		return nil, errNotEncoded // otherwise part of the password would be parsed as a host or a database
	}
	config, err := pgxpool.ParseConfig(scheme + "://" + rest)
	if err != nil {
		public := passwordParameter.ReplaceAllString(rest[strings.Index(rest, "@")+1:], "password=")
		if _, err := pgxpool.ParseConfig(scheme + "://" + public); err != nil {
			return nil, fmt.Errorf("the PostgreSQL URL is invalid: %s", words.Visible(err.Error()))
		}
		return nil, errNotEncoded
	}
	if !strings.Contains(rest, "pool_max_conns=") {
		config.MaxConns = defaultPoolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = defaultConnectTimeout
	}
	if err := applyClientParameters(&config.ConnConfig.Config); err != nil {
		return nil, fmt.Errorf("the PostgreSQL URL is invalid: %w", err)
	}
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	// A named statement belongs to a session, which a pooler may hand to another client after each transaction.
	if config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.AfterConnect = checkEncoding
	// No ping is needed, because a transaction that gets a dead connection is retried.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	return config, nil
}

func checkEncoding(_ context.Context, conn *pgx.Conn) error {
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s; create one with ENCODING 'UTF8'", encoding)
	}
	return nil
}
