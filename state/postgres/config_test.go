package postgres

import (
	"crypto/tls"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestBadURLsAreExplainedWithoutTheirPassword(t *testing.T) {
	for url, want := range map[string]string{
		"mysql://ann:canary@127.0.0.1/db":                         "needs a URL like",
		"host=127.0.0.1 password=canary":                          "needs a URL like",
		"postgres://ann:1/canary@127.0.0.1/db":                    "percent-encode",
		"postgres://ann:1?canary@127.0.0.1/db":                    "percent-encode",
		"postgres://ann:a@canary@127.0.0.1/db":                    "percent-encode",
		"postgres://ann:canary%zz@127.0.0.1/db":                   "percent-encode",
		"postgres://ann:canary@127.0.0.1:port/db":                 "invalid",
		"postgres://ann:canary@127.0.0.1/db?sslmode=odd":          "sslmode",
		"postgresql://127.0.0.1/db?password=canary&sslmode=odd":   "sslmode",
		"postgres://127.0.0.1/db?gssencmode=require":              "gssencmode asks for is not supported",
		"postgres://127.0.0.1/db?sslcrl=canary":                   "sslcrl asks for is not supported",
		"postgres://127.0.0.1/db?keepalives_idle=canary":          "keepalives_idle must be a whole number",
		"postgres://127.0.0.1/db?hostaddr=canary":                 "hostaddr must be one IP address",
		"postgres://127.0.0.1/db?ssl_min_protocol_version=canary": "TLSv1.3",
	} {
		if _, err := New(url, Options{}); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "canary") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"", "/", "%", "@", "?a=", "#", " ", ":"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, start string) {
		_, err := parseURL("postgres://ann:" + start + "canary@127.0.0.1/db?sslmode=odd")
		if err == nil || strings.Contains(err.Error(), "canary") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnUntrustedCertificateHasARemedy(t *testing.T) {
	secured := httptest.NewTLSServer(nil) // only for its certificate
	secured.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if connection, err := listener.Accept(); err == nil {
			defer connection.Close()
			_, _ = io.ReadFull(connection, make([]byte, 8)) // the request for TLS
			_, _ = io.WriteString(connection, "S")
			_ = tls.Server(connection, secured.TLS).Handshake()
		}
	}()
	store, err := New("postgres://user@"+listener.Addr().String()+"/catalog?sslmode=verify-full", Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if _, err := store.Projects(t.Context()); err == nil || !strings.Contains(err.Error(), "sslrootcert") {
		t.Errorf("got %v", err)
	}
}
