package network

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// AllowList names the hosts and buckets that a server may reach. A nil one allows nothing.
// Names are compared as written and never resolved, so localhost is not 127.0.0.1.
type AllowList struct {
	entries map[endpoint]bool
}

// endpoint is a host or a bucket in canonical form. In an AllowList, port 0 means any port.
type endpoint struct {
	name string
	port uint16
}

// NewAllowList takes entries of the forms HOST, for any of its ports, HOST:PORT, BUCKET for one in S3,
// gs://BUCKET and azurerm://ACCOUNT.
func NewAllowList(hosts []string) (*AllowList, error) {
	list := &AllowList{entries: map[endpoint]bool{}}
	for i, written := range hosts {
		entry, ok := parseEndpoint(written)
		if !ok {
			if strings.ContainsAny(written, "/@?") { // a URL can hold credentials
				return nil, fmt.Errorf("entry %d of the allow-list looks like a URL; "+
					"write only its HOST, HOST:PORT or S3 BUCKET, or gs://BUCKET or azurerm://ACCOUNT", i+1)
			}
			return nil, fmt.Errorf("%q cannot be on the allow-list; "+
				"write one HOST, HOST:PORT or BUCKET, in ASCII and without wildcards", written)
		}
		list.entries[entry] = true
	}
	return list, nil
}

// Check returns a *NotAllowedError unless the list has this host or bucket, written as an entry is.
func (l *AllowList) Check(hostOrBucket string) error {
	target, ok := parseEndpoint(hostOrBucket)
	if ok && l != nil && (l.entries[target] || l.entries[endpoint{name: target.name}]) {
		return nil
	}
	return &NotAllowedError{Name: hostOrBucket}
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// CheckURL is Check for the host and port that a URL leads to.
func (l *AllowList) CheckURL(target *url.URL) error {
	return l.Check(net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), defaultPorts[target.Scheme])))
}

// Guard returns a transport that refuses requests to hosts that are not on the list, and passes the rest to
// next (http.DefaultTransport if nil). A client sends each redirect through its transport, so redirects are
// checked too. WithRetries does not repeat a refused request.
func (l *AllowList) Guard(next http.RoundTripper) http.RoundTripper {
	next = cmp.Or(next, http.DefaultTransport)
	return Sender(func(request *http.Request) (*http.Response, error) {
		if err := l.CheckURL(request.URL); err != nil {
			if request.Body != nil {
				request.Body.Close()
			}
			return nil, err
		}
		return next.RoundTrip(request)
	})
}

// NotAllowedError says that a host or bucket is not on an AllowList. Nothing was sent to it.
type NotAllowedError struct {
	Name string
}

func (e *NotAllowedError) Error() string {
	return fmt.Sprintf("the server's allow-list lacks %+.260q; ask whoever runs the server to add it", e.Name)
}

// Unwrap makes it a Problem, which ExplainNetwork passes on.
func (e *NotAllowedError) Unwrap() error { return Problem(e.Error()) }

// validName allows only ASCII. Outside it, two names that differ only in case can be different hosts.
var validName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

func parseEndpoint(text string) (endpoint, bool) {
	// The scheme stays in the name, so that a name that is allowed in one cloud allows nothing in another.
	if scheme, bucket, hasScheme := strings.Cut(text, "://"); hasScheme {
		scheme = strings.ToLower(scheme)
		isCloud := scheme == "gs" || scheme == "azurerm"
		return endpoint{name: strings.ToLower(text)}, isCloud && validName.MatchString(bucket)
	}
	name, port, err := net.SplitHostPort(text)
	var number uint64
	if err != nil {
		name = text
		if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			name = text[1 : len(text)-1]
		}
	} else {
		number, err = strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return endpoint{}, false
		}
	}
	if address, err := netip.ParseAddr(name); err == nil {
		return endpoint{address.String(), uint16(number)}, true
	}
	return endpoint{strings.ToLower(name), uint16(number)}, validName.MatchString(name)
}
