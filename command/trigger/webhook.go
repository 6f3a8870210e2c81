package trigger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner/actions"
	"terrantula/state"
	"terrantula/state/network"
)

const (
	attemptTimeout = 30 * time.Second
	maxWait        = time.Minute
)

// webhook sends one HTTP request, with retries. No message quotes its URL, which may be a secret.
type webhook struct {
	method, url string
	header      http.Header
	body        []byte
	maxAttempts int
	backoff     network.Backoff
	// awaitsCallback means that a 2xx response only starts the work, and a callback ends the run.
	awaitsCallback bool
	client         *http.Client
}

func newWebhook(n Network, f *actions.Fields) (actions.Trigger, error) {
	w := renderWebhook(f)
	address, err := url.Parse(w.url)
	if err != nil || !kinds.IsHTTPURL(w.url) {
		return nil, errors.New("its url is not an http(s) URL")
	}
	if !httpguts.ValidHeaderFieldName(w.method) {
		return nil, errors.New("its method is not an HTTP method")
	}
	for name := range w.header {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, errors.New("one of its headers has a name that HTTP does not allow")
		}
	}
	w.client = &http.Client{
		Transport: n.Transport,
		Timeout:   attemptTimeout,
		// Following a redirect would send the secrets to whichever host it names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return w, n.allow(address)
}

func renderWebhook(f *actions.Fields) *webhook {
	growth := f.Text("retry.backoff", actions.AsIs)
	if growth != "" && growth != "exponential" && growth != "fixed" {
		f.Fail("retry.backoff", errors.New("it must be exponential or fixed"))
	}
	w := &webhook{
		method:      strings.ToUpper(cmp.Or(f.Text("method", actions.InLine), http.MethodPost)),
		url:         f.Text("url", actions.InURL),
		header:      http.Header{},
		body:        renderPayload(f),
		maxAttempts: f.Int("retry.maxAttempts", 3, 1, kinds.MaxWebhookAttempts),
		backoff: network.Backoff{
			First: time.Duration(f.Int("retry.initialDelayMs", 1000, 0, kinds.MaxWebhookDelayMs)) * time.Millisecond,
			Max:   maxWait,
			Fixed: growth == "fixed",
		},
		awaitsCallback: f.Uses("run.callbackUrl"),
	}
	if w.body != nil {
		w.header.Set("Content-Type", "application/json")
	}
	for name := range f.Template("headers").Members() {
		w.header.Set(name, f.Text("headers."+name, actions.InLine))
	}
	w.header.Set("Idempotency-Key", f.Run.ID)
	setAuthHeader(f, w.header)
	return w
}

// renderPayload returns the request's body. A payload that is text is taken to be JSON already.
func renderPayload(f *actions.Fields) []byte {
	switch {
	case f.Template("payload").IsNull():
		return nil
	case f.IsText("payload"):
		return []byte(f.Text("payload", actions.InJSONString))
	}
	return f.Value("payload").AppendJSON(nil)
}

func setAuthHeader(f *actions.Fields, header http.Header) {
	required := func(name string) string {
		text := f.Text("auth."+name, actions.InLine)
		if text == "" {
			f.Fail("auth", fmt.Errorf("it needs %s", words.Quote(name)))
		}
		return text
	}
	switch f.Template("auth").Get("type").Scalar() {
	case "bearer", "":
		if !f.Template("auth").IsNull() {
			header.Set("Authorization", "Bearer "+required("token"))
		}
	case "basic":
		(&http.Request{Header: header}).SetBasicAuth(required("username"), required("password"))
	case "header":
		header.Set(required("name"), required("value"))
	default:
		f.Fail("auth", errors.New("its type must be bearer, basic or header"))
	}
}

// attempt is the result of one request.
type attempt struct {
	status  int
	failure string // "" on success
	retry   bool
	wait    time.Duration // from Retry-After
}

// Fire may repeat a request that did arrive. The receiver can detect that by its Idempotency-Key header.
func (w *webhook) Fire(ctx context.Context) (actions.Progress, error) {
	for count := 1; ; count++ {
		a := w.send(ctx)
		metadata := value.Object().With("attempts", value.Int(count))
		if a.status != 0 {
			metadata = metadata.With("statusCode", value.Int(a.status))
		}
		switch {
		case a.failure == "" && w.awaitsCallback:
			return actions.Progress{Status: state.Running, Metadata: metadata}, nil
		case a.failure == "":
			return actions.Progress{Status: state.Succeeded, Metadata: metadata}, nil
		case ctx.Err() != nil:
			return actions.Progress{}, errors.New("the webhook was interrupted")
		case !a.retry || count >= w.maxAttempts:
			reason := fmt.Sprintf("the webhook failed on attempt %d: %s", count, a.failure)
			return actions.Progress{Status: state.Failed, Metadata: metadata, Error: reason}, nil
		}
		if err := w.backoff.Wait(ctx, count, a.wait); err != nil {
			return actions.Progress{}, errors.New("the webhook was interrupted")
		}
	}
}

func (w *webhook) send(ctx context.Context) attempt {
	request, err := http.NewRequestWithContext(ctx, w.method, w.url, bytes.NewReader(w.body))
	if err != nil {
		return attempt{failure: "its request is invalid"}
	}
	request.Header = w.header.Clone()
	response, err := w.client.Do(request)
	if refused, ok := errors.AsType[*network.NotAllowedError](err); ok {
		return attempt{failure: refused.Error()}
	} else if timeout, ok := errors.AsType[*url.Error](err); ok && timeout.Timeout() {
		return attempt{failure: "the receiver did not answer in time", retry: true}
	} else if err != nil {
		return attempt{failure: "the receiver could not be reached", retry: true}
	}
	defer response.Body.Close()
	a := attempt{status: response.StatusCode}
	a.retry = a.status >= http.StatusInternalServerError || a.status == http.StatusTooManyRequests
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
