// Package trigger carries out the triggers of Actions: webhooks and pull requests.
package trigger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/net/http/httpguts"

	"terrantula/config/value"
	"terrantula/planner/actions"
	"terrantula/state"
	"terrantula/state/network"
)

const (
	attemptTimeout = 30 * time.Second
	maxWait        = time.Minute
)

// Network makes triggers that go out through one transport.
type Network struct {
	Transport http.RoundTripper
	// Allowed, if set, is asked about a host before a run is stored. The Transport must enforce it too.
	Allowed func(*url.URL) error
}

func (n Network) allow(address *url.URL) error {
	if n.Allowed == nil {
		return nil
	}
	return n.Allowed(address)
}

// Webhook implements actions.Triggers. No message quotes the URL, which may be a secret.
func (n Network) Webhook(call actions.Webhook) (actions.Trigger, error) {
	address, err := url.Parse(call.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("its url is not an http(s) URL")
	}
	if !httpguts.ValidHeaderFieldName(call.Method) {
		return nil, errors.New("its method is not an HTTP method")
	}
	for name := range call.Header {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, errors.New("one of its headers has a name that HTTP does not allow")
		}
	}
	return &webhook{call, &http.Client{
		Transport: n.Transport, Timeout: attemptTimeout,
		// Following one would hand the secrets to whoever it names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, n.allow(address)
}

type webhook struct {
	actions.Webhook
	client *http.Client
}

// attempt is how one request went.
type attempt struct {
	status  int
	failure string
	retry   bool
	wait    time.Duration // as the receiver asks
}

// Fire may repeat a request that arrived; its Idempotency-Key lets the receiver tell.
func (w *webhook) Fire(ctx context.Context) (actions.Progress, error) {
	backoff := network.Backoff{First: w.Delay, Max: maxWait, Fixed: !w.Exponential}
	for count := 1; ; count++ {
		a := w.send(ctx)
		metadata := value.Object().With("attempts", value.Int(count))
		if a.status != 0 {
			metadata = metadata.With("statusCode", value.Int(a.status))
		}
		switch {
		case a.failure == "" && w.AwaitsCallback:
			return actions.Progress{Status: state.Running, Metadata: metadata}, nil
		case a.failure == "":
			return actions.Progress{Status: state.Succeeded, Metadata: metadata}, nil
		case ctx.Err() != nil:
			return actions.Progress{}, errors.New("the webhook was interrupted")
		case !a.retry || count >= w.MaxAttempts:
			return actions.Progress{Status: state.Failed, Metadata: metadata, Error: fmt.Sprintf("the webhook failed on attempt %d: %s", count, a.failure)}, nil
		}
		if err := backoff.Wait(ctx, count, a.wait); err != nil {
			return actions.Progress{}, errors.New("the webhook was interrupted")
		}
	}
}

func (w *webhook) send(ctx context.Context) attempt {
	request, err := http.NewRequestWithContext(ctx, w.Method, w.URL, bytes.NewReader(w.Body))
	if err != nil {
		return attempt{failure: "its request is invalid"}
	}
	request.Header = w.Header.Clone()
	response, err := w.client.Do(request)
	if refused, ok := errors.AsType[*network.NotAllowedError](err); ok {
		return attempt{failure: refused.Error()}
	} else if timeout, ok := errors.AsType[*url.Error](err); ok && timeout.Timeout() {
		return attempt{failure: "the receiver did not answer in time", retry: true}
	} else if err != nil {
		return attempt{failure: "the receiver could not be reached", retry: true}
	}
	defer response.Body.Close()
	a := attempt{status: response.StatusCode, retry: response.StatusCode >= 500 || response.StatusCode == http.StatusTooManyRequests}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		a.wait = time.Duration(seconds) * time.Second
	}
	if a.status/100 != 2 {
		a.failure = fmt.Sprintf("the receiver answered %d %s", a.status, http.StatusText(a.status))
	}
	return a
}

func (*webhook) Poll(context.Context, value.Value) (actions.Progress, error) {
	return actions.Progress{Status: state.Running}, nil
}

func (*webhook) Stop(context.Context, value.Value) error { return nil }
