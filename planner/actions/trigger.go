package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Trigger is the work outside the catalog that one run waits for.
type Trigger interface {
	// Fire starts it. After a crash it is called again, and must not start it twice.
	Fire(ctx context.Context) (Progress, error)
	// Poll says how it stands, given what Fire returned, if that is known.
	Poll(ctx context.Context, metadata value.Value) (Progress, error)
	// Stop withdraws it.
	Stop(ctx context.Context, metadata value.Value) error
}

// Progress is how a trigger stands. A Trigger's error means only that this is not known yet.
type Progress struct {
	Status   state.RunStatus // running, succeeded or failed
	Error    string
	Metadata value.Value
}

// Triggers makes triggers. It uses no network, and its errors hold no secrets.
type Triggers interface {
	Webhook(Webhook) (Trigger, error)
	PullRequest(PullRequest) (Trigger, error)
}

// Webhook is a webhook trigger with its templates filled in.
type Webhook struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	MaxAttempts int
	Delay       time.Duration
	Exponential bool
	// AwaitsCallback says that a 2xx only starts the work.
	AwaitsCallback bool
}

// PullRequest is a pull-request trigger with its templates filled in.
type PullRequest struct {
	RunID, Forge, APIURL, Repo string
	Base, Branch, Title, Body  string
	Token                      string
	Files                      []File
}

// File is one file of a pull request.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type noop struct{}

func (noop) Fire(context.Context) (Progress, error) { return Progress{Status: state.Succeeded}, nil }

func (noop) Poll(context.Context, value.Value) (Progress, error) {
	return Progress{Status: state.Running}, nil
}

func (noop) Stop(context.Context, value.Value) error { return nil }

// filler renders a trigger's fields, and keeps the first error.
type filler struct {
	scope
	fields value.Value
	err    error
}

func (f *filler) fail(field string, err error) {
	if err != nil && f.err == nil {
		f.err = kinds.Refuse(kinds.Invalid, "the trigger's %s: %s", field, err)
	}
}

// field renders the text at a dotted path. Only the fields that are sent in confidence see secrets.
func (f *filler) field(name string, escape escaper) string {
	template, _ := walk(f.fields, name)
	visible := f.public()
	if top, _, _ := strings.Cut(name, "."); planner.IsConfidentialField(top) {
		visible = f.scope
	}
	if template.Shape() >= value.ListShape {
		f.fail(name, fmt.Errorf("text is required, not %s", template.Shape()))
	}
	text, err := visible.text(template, escape)
	f.fail(name, err)
	return text
}

func (f *filler) count(name string, fallback, least, most int) int {
	given, _ := walk(f.fields, name)
	n, ok := given.AsInt()
	if given.IsNull() {
		return fallback
	} else if !ok || n < least || n > most {
		f.fail(name, fmt.Errorf("it must be a whole number from %d to %d", least, most))
	}
	return n
}

func (f *filler) webhook(runID string) Webhook {
	const maxAttempts, maxDelayMs = 10, 60_000
	backoff := f.field("retry.backoff", asIs)
	if backoff != "" && backoff != "exponential" && backoff != "fixed" {
		f.fail("retry.backoff", errors.New("it must be exponential or fixed"))
	}
	w := Webhook{
		Method: strings.ToUpper(cmp.Or(f.field("method", inLine), http.MethodPost)), URL: f.field("url", inURL), Header: http.Header{}, Body: f.payload(),
		MaxAttempts: f.count("retry.maxAttempts", 3, 1, maxAttempts), Exponential: backoff != "fixed",
		Delay: time.Duration(f.count("retry.initialDelayMs", 1000, 0, maxDelayMs)) * time.Millisecond, AwaitsCallback: uses(f.fields, "run.callbackUrl"),
	}
	if w.Body != nil {
		w.Header.Set("Content-Type", "application/json")
	}
	for name := range f.fields.Get("headers").Members() {
		w.Header.Set(name, f.field("headers."+name, inLine))
	}
	w.Header.Set("Idempotency-Key", runID)
	f.authorize(w.Header)
	return w
}

func uses(template value.Value, path string) bool {
	for used := range kinds.Placeholders(template) {
		if used == path {
			return true
		}
	}
	return false
}

// payload sends text as it is, since it is JSON that the author has spelled out.
func (f *filler) payload() []byte {
	template := f.fields.Get("payload")
	if _, lone := kinds.LonePlaceholder(template.Scalar()); template.Shape() == value.TextShape && !lone {
		return []byte(f.field("payload", inJSONString))
	} else if template.IsNull() {
		return nil
	}
	payload, err := f.render(template)
	f.fail("payload", err)
	return payload.AppendJSON(nil)
}

func (f *filler) authorize(header http.Header) {
	required := func(name string) string {
		text := f.field("auth."+name, inLine)
		if text == "" {
			f.fail("auth", fmt.Errorf("it needs %s", words.Quote(name)))
		}
		return text
	}
	switch f.fields.Get("auth").Get("type").Scalar() {
	case "bearer", "":
		if !f.fields.Get("auth").IsNull() {
			header.Set("Authorization", "Bearer "+required("token"))
		}
	case "basic":
		(&http.Request{Header: header}).SetBasicAuth(required("username"), required("password"))
	case "header":
		header.Set(required("name"), required("value"))
	default:
		f.fail("auth", errors.New("its type must be bearer, basic or header"))
	}
}

func (f *filler) pullRequest(run *state.Run) PullRequest {
	p := PullRequest{
		RunID: run.ID, Forge: cmp.Or(f.field("forge", inLine), "github"), APIURL: f.field("apiUrl", inURL), Repo: f.field("repo", inPath),
		Base: f.field("base", inLine), Branch: cmp.Or(f.field("branch", inLine), "terrantula/"+run.ID),
		Title: cmp.Or(f.field("title", inLine), strings.TrimSpace(run.Action+" "+run.EntityName)), Body: f.field("body", inMarkdown),
		Token: f.field("auth.token", inLine),
	}
	for i, file := range f.fields.Get("files").Elements() {
		field := fmt.Sprint("files.", i)
		path := f.field(field+".path", inPath)
		if !fs.ValidPath(path) || path == "." || strings.Contains(path, `\`) || slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git") ||
			slices.ContainsFunc(p.Files, func(other File) bool { return other.Path == path }) {
			f.fail(field+".path", fmt.Errorf("%s is not a path of its own inside the repository", value.Brief(value.Text(path))))
		}
		p.Files = append(p.Files, File{path, f.content(field+".content", path, file.Get("content"))})
	}
	if len(p.Files) == 0 {
		f.fail("files", errors.New("a pull request needs at least one"))
	}
	return p
}

func (f *filler) content(field, path string, template value.Value) string {
	if _, lone := kinds.LonePlaceholder(template.Scalar()); template.Shape() == value.TextShape && !lone {
		return f.field(field, inFile(path))
	}
	content, err := f.public().render(template)
	if f.fail(field, err); content.Shape() < value.ListShape {
		return content.Scalar()
	}
	document := jsontext.Value(content.AppendJSON(nil))
	f.fail(field, document.Indent(jsontext.WithIndent("  ")))
	return string(document) + "\n"
}
