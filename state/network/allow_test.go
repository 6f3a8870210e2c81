package network

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func allowList(t *testing.T, hosts ...string) *AllowList {
	t.Helper()
	list, err := NewAllowList(hosts)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// The transport is a function, so none of these addresses is dialled.
func TestGuard(t *testing.T) {
	list := allowList(t, "States.example", "api.example:8443", "tls.example:443", "::1", "[2001:DB8::1]:80")
	for address, want := range map[string]bool{
		"https://states.example/a":          true,
		"http://STATES.example:81":          true,
		"https://api.example:8443":          true,
		"https://tls.example":               true,
		"http://[0::1]:9":                   true,
		"http://[2001:db8::1]":              true,
		"https://[2001:db8::1]":             false,
		"https://api.example":               false,
		"http://tls.example":                false,
		"https://a.states.example":          false,
		"https://states.example.test":       false,
		"https://states.example@other.test": false,
		"https://apİ.example:8443":          false,
		"https://states.example:0":          false,
		"http://localhost":                  false,
		"http:///path":                      false,
	} {
		target, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		sent := false
		_, err = list.Guard(Sender(func(*http.Request) (*http.Response, error) {
			sent = true
			return nil, http.ErrNotSupported
		})).RoundTrip(&http.Request{URL: target}) //nolint:bodyclose // there is no response
		if _, refused := errors.AsType[*NotAllowedError](err); sent != want || refused == want {
			t.Errorf("%s: sent is %t, with the error %v", address, sent, err)
		}
	}
}

func TestRefusalIsExplainedAndNotRepeated(t *testing.T) {
	var none *AllowList
	attempts := 0
	client := http.Client{Transport: RetryPolicy{MinWait: time.Microsecond}.WithRetries(func(request *http.Request) (*http.Response, error) {
		attempts++
		return none.Guard(Sender(func(*http.Request) (*http.Response, error) { return nil, http.ErrNotSupported })).RoundTrip(request)
	})}
	_, err := client.Do(&http.Request{URL: &url.URL{Scheme: "https", Host: "hooks.example"}}) //nolint:bodyclose // there is no response
	if got := ExplainNetwork(err).Error(); attempts != 1 || !strings.Contains(got, `allow-list lacks "hooks.example:443"`) {
		t.Errorf("after %d attempts: %s", attempts, got)
	}
}

func TestMalformedAllowList(t *testing.T) {
	for _, entry := range []string{
		"", "*.example", "a.example,b.example", "a.example:", "a.example:65536", ":80", "https://me:canary@a.example",
		"s3://states", "gs://", "gs://states/key", "azurerm://acme/c?sig=canary",
	} {
		if _, err := NewAllowList([]string{entry}); err == nil || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q gave the error %v", entry, err)
		}
	}
}

func FuzzAllowList(f *testing.F) {
	for _, entry := range []string{"states", "A.example:443", "[::1]:80", "[::1]", "[", "gs://states"} {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		if list, err := NewAllowList([]string{entry}); err == nil && (list.Check(entry) != nil || list.Check("x"+entry) == nil) {
			t.Errorf("%q does not allow exactly itself", entry)
		}
	})
}
