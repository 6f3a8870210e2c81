package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// unsupportedParameters ask for what the driver cannot do. Each may have only the values that ask for nothing, or that
// leave the choice to the client.
var unsupportedParameters = []struct {
	name    string
	allowed []string
}{
	{"gssencmode", []string{"disable", "prefer"}},
	{"gssdelegation", []string{"0"}},
	{"gsslib", []string{"gssapi"}},
	{"load_balance_hosts", []string{"disable"}},
	{"requirepeer", nil},
	{"requiressl", []string{"0"}},
	{"sslcompression", []string{"0", "1"}}, // no server since version 14 compresses
	{"sslcrl", nil},
	{"sslcrldir", nil},
	{"sslkeylogfile", nil},
}

var tlsVersions = map[string]uint16{
	"": 0, "TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12,
	"TLSv1.3": tls.VersionTLS13,
}

// applyClientParameters handles the parameters of a URL that libpq knows and the driver does not. The driver would
// send them to the server as settings, which the server refuses. Errors quote no value, since one may be a password.
func applyClientParameters(config *pgconn.Config) error {
	for _, parameter := range unsupportedParameters {
		if given := take(config, parameter.name); given != "" && !slices.Contains(parameter.allowed, given) {
			return fmt.Errorf("what its parameter %s asks for is not supported; remove it", parameter.name)
		}
	}
	fallbackName := take(config, "fallback_application_name")
	config.RuntimeParams["application_name"] = cmp.Or(take(config, "application_name"), fallbackName, "terrantula")
	return cmp.Or(applyKeepalives(config), applyTLSVersions(config), applyHostAddress(config))
}

// take removes a parameter from those that go to the server, and returns its value.
func take(config *pgconn.Config, name string) string {
	given := config.RuntimeParams[name]
	delete(config.RuntimeParams, name)
	return given
}

func applyKeepalives(config *pgconn.Config) error {
	var err error
	number := func(name, fallback string) int {
		parsed, parseErr := strconv.ParseUint(cmp.Or(take(config, name), fallback), 10, 31)
		if parseErr != nil {
			err = fmt.Errorf("%s must be a whole number", name)
		}
		return int(parsed)
	}
	dialer := &net.Dialer{
		Timeout:   config.ConnectTimeout,
		KeepAlive: -1, // off, unless KeepAliveConfig turns it on
		KeepAliveConfig: net.KeepAliveConfig{
			Enable:   number("keepalives", "1") != 0,
			Idle:     time.Duration(number("keepalives_idle", "0")) * time.Second,
			Interval: time.Duration(number("keepalives_interval", "0")) * time.Second,
			Count:    number("keepalives_count", "0"),
		},
	}
	config.DialFunc = dialer.DialContext
	return err
}

func applyTLSVersions(config *pgconn.Config) error {
	oldest, isOldestKnown := tlsVersions[take(config, "ssl_min_protocol_version")]
	newest, isNewestKnown := tlsVersions[take(config, "ssl_max_protocol_version")]
	if !isOldestKnown || !isNewestKnown {
		return errors.New("ssl_min_protocol_version and ssl_max_protocol_version take TLSv1.2 or TLSv1.3")
	}
	attempts := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		attempts = append(attempts, fallback.TLSConfig)
	}
	for _, secured := range attempts {
		if secured != nil {
			secured.MinVersion, secured.MaxVersion = max(secured.MinVersion, oldest), newest
		}
	}
	return nil
}

// applyHostAddress connects to hostaddr, and leaves the host's name for checking its certificate.
func applyHostAddress(config *pgconn.Config) error {
	address := take(config, "hostaddr")
	if address == "" {
		return nil
	}
	network, _ := pgconn.NetworkAddress(config.Host, config.Port)
	if _, err := netip.ParseAddr(address); err != nil || network != "tcp" {
		return errors.New("hostaddr must be one IP address, and needs a host name beside it")
	}
	config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	return nil
}
