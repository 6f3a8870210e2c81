package kinds

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"terrantula/config/value"
	"terrantula/config/words"
)

// The formats of a notification.
const (
	JSONFormat  = "json"
	SlackFormat = "slack"
)

// The news that a notify can ask for.
const (
	OnOpened          = "opened"
	OnMissing         = "missing"
	OnUnmanaged       = "unmanaged"
	OnSourceFailed    = "source-failed"
	OnSourceRecovered = "source-recovered"
)

var allNews = []string{OnOpened, OnMissing, OnUnmanaged, OnSourceFailed, OnSourceRecovered}

// Notify says where the news of a drift source's scans goes. URL, Headers, Auth and Retry are those of a webhook.
type Notify struct {
	Name    string      `json:"name"`
	URL     string      `json:"url"`
	Format  string      `json:"format,omitzero"` // "" is JSONFormat
	On      []string    `json:"on,omitempty"`    // none is all
	Headers value.Value `json:"headers,omitzero"`
	Auth    value.Value `json:"auth,omitzero"`
	Retry   value.Value `json:"retry,omitzero"`
}

// Wants reports whether the notify asks for this news.
func (n Notify) Wants(news string) bool { return len(n.On) == 0 || slices.Contains(n.On, news) }

// Webhook returns the trigger that sends the notify's messages, without a payload.
func (n Notify) Webhook() value.Value {
	return value.Object().With("type", value.Text("webhook")).With("url", value.Text(n.URL)).
		With("headers", n.Headers).With("auth", n.Auth).With("retry", n.Retry)
}

// Equal reports whether two notifies are declared alike.
func (n Notify) Equal(other Notify) bool {
	return n.Name == other.Name && n.Format == other.Format && slices.Equal(n.On, other.On) &&
		n.Webhook().Equal(other.Webhook())
}

// SecretsUsed returns a reference for each placeholder of a secret. Its path starts at the notify.
func (n Notify) SecretsUsed() []Reference {
	var references []Reference
	for path, pointer := range Placeholders(n.Webhook()) {
		if name, ok := strings.CutPrefix(path, "secrets."); ok {
			references = append(references, Reference{Named(KindSecret, name), pointer})
		}
	}
	return references
}

// FindNotify returns the notify with this name, or nil. The source may be nil.
func (s *DriftSource) FindNotify(name string) *Notify {
	for i := 0; s != nil && i < len(s.Notify); i++ {
		if s.Notify[i].Name == name {
			return &s.Notify[i]
		}
	}
	return nil
}

func decodeNotify(f *fields, seen map[string]bool) Notify {
	n := Notify{Name: f.uniqueName(seen), URL: f.template("url"), On: f.news("on")}
	// A URL with a placeholder is checked when it is used. No message quotes it, since it may be a secret.
	if n.URL != "" && !strings.Contains(n.URL, "{{") && n.URL != Hidden && !IsHTTPURL(n.URL) {
		f.invalid("url", `The value of "url" must be an http(s) URL, or a secret that holds one: "{{ secrets.NAME }}".`)
	}
	if format := f.oneOf("format", JSONFormat, SlackFormat); format != JSONFormat {
		n.Format = format
	}
	f.nested("headers", "set of headers", func(f *fields) {
		n.Headers = value.Object()
		for name := range f.object.Members() {
			if !httpguts.ValidHeaderFieldName(name) {
				f.invalid(name, "A header's name has a character that HTTP does not allow, such as a space or a colon.")
			}
			n.Headers = n.Headers.With(name, value.Text(f.template(name)))
		}
	})
	f.nested("auth", "auth", func(f *fields) { n.Auth = f.webhookAuth() })
	f.nested("retry", "retry", func(f *fields) {
		n.Retry = f.object
		f.between("maxAttempts", 1, MaxWebhookAttempts)
		f.oneOf("backoff", "exponential", "fixed")
		f.between("initialDelayMs", 0, MaxWebhookDelayMs)
		f.rejectRest()
	})
	f.rejectRest()
	return n
}

// IsHTTPURL reports whether a webhook can be sent to this address.
func IsHTTPURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
}

// template reads required text whose only placeholders are secrets. Its messages do not quote the text.
func (f *fields) template(key string) string {
	if shape := f.object.Get(key).Shape(); shape >= value.ListShape {
		f.value(key)
		f.invalid(key, "The value of %s must be text, not %s.", words.Quote(key), shape)
		return ""
	}
	if f.object.Get(key).Equal(value.Text("")) {
		f.invalid(key, "The value of %s cannot be empty.", words.Quote(key))
	}
	text := f.required().text(key)
	for path := range Placeholders(value.Text(text)) {
		if !strings.HasPrefix(path, "secrets.") {
			f.invalid(key, "A notify's placeholders can only name secrets, as in {{ secrets.NAME }}.")
			break
		}
	}
	return text
}

func (f *fields) news(key string) []string {
	given := f.typed(key, textListType)
	if !given.IsNull() && given.Len() == 0 {
		f.invalid(key, "The list in %s is empty, so nothing would be sent. Leave it out for all news.", f.quote(key))
	}
	for i, news := range given.Texts() {
		if !slices.Contains(allNews, news) {
			f.fail(Errorf(CodeInvalidField, "Invalid value", "%s is not news that a scan can have.%s",
				value.Brief(value.Text(news)), words.Choices(news, allNews)), key, strconv.Itoa(i))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(given.Texts())))
}

func (f *fields) webhookAuth() value.Value {
	types := TriggerFieldNames(webhookAuthTypes)
	chosen := f.oneOf("type", types...)
	if f.described != nil { // which keys it needs depends on the type
		for _, variant := range webhookAuthTypes {
			f.described.addTexts(TriggerFieldNames(variant.Fields)...)
		}
		return f.object
	}
	if chosen == "" && !f.object.Get("type").IsNull() {
		return f.object
	}
	auth := f.object
	for _, key := range TriggerFieldNames(webhookAuthTypes[slices.Index(types, cmp.Or(chosen, types[0]))].Fields) {
		if key != "type" {
			auth = auth.With(key, value.Text(f.template(key)))
		}
	}
	f.rejectRest()
	return auth
}

// between checks an optional whole number, which must be given as a number.
func (f *fields) between(key string, least, most int) {
	if f.typed(key, value.Type{Base: value.IntegerType}).IsNull() {
		return
	}
	if n, ok := f.object.Get(key).AsInt(); !ok || n < least || n > most {
		f.invalid(key, "The value of %s must be a number from %d to %d.", f.quote(key), least, most)
	}
}
