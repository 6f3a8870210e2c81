package source

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

const (
	tfcToken      = canary + ".atlasv1.token"
	workspacePath = "/api/v2/organizations/acme/workspaces/prod"
	versionPath   = "/api/v2/workspaces/ws-1/current-state-version"
	hostedPath    = "/api/state-versions/sv-1/hosted_state"
)

// tfcAPI stands in for the "Show workspace" and "Fetch the current state version" endpoints.
func tfcAPI(downloadURL string) http.HandlerFunc {
	mux := http.NewServeMux()
	mux.Handle("GET "+workspacePath, respond(200, `{"data": {"id": "ws-1", "type": "workspaces", "attributes": {"name": "prod"}}}`))
	mux.Handle("GET "+versionPath, respond(200, fmt.Sprintf(
		`{"data": {"id": "sv-1", "type": "state-versions", "attributes": {"serial": 7, "hosted-state-download-url": %q}}}`, downloadURL)))
	mux.Handle("GET "+hostedPath, whole)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+tfcToken {
			respond(401, `{"errors": [{"status": "401", "title": "unauthorized"}]}`)(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	}
}

func except(path string, special, usual http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path {
			special(w, r)
		} else {
			usual(w, r)
		}
	}
}

func tfcFinder(t *testing.T, api *httptest.Server) *Finder {
	address, err := url.Parse(api.URL)
	if err != nil {
		t.Fatal(err)
	}
	return &Finder{Retry: fastRetries, Transport: api.Client().Transport, TFC: func() (TFCAccount, error) { return TFCAccount{address, tfcToken}, nil }}
}

func TestTFCTokenStaysOnItsHost(t *testing.T) {
	archive, _ := serve(t, anonymous(t))
	for _, handler := range []http.HandlerFunc{
		tfcAPI(hostedPath),
		tfcAPI(archive.URL),
		except(hostedPath, redirect(archive.URL), tfcAPI(hostedPath)),
	} {
		api, _ := serve(t, handler)
		wantContent(t, tfcFinder(t, api), "tfc://acme/prod")
	}
	wantFailure(t, tfcFinder(t, serveTLS(t, tfcAPI(archive.URL))), "tfc://acme/prod", "without TLS")
}

func TestTFCRetriesItsAPI(t *testing.T) {
	usual := tfcAPI(hostedPath)
	limited := respond(429, "", "X-RateLimit-Reset", "not a number")
	api, _ := serve(t, except(versionPath, inSequence(limited, cutOff, respond(500, ""), usual), usual))
	wantContent(t, tfcFinder(t, api), "tfc://acme/prod")
}

func TestTFCFailures(t *testing.T) {
	detail := `{"errors": [{"title": "` + canary + `"}]}`
	for _, test := range []struct {
		path    string
		handler http.HandlerFunc
		want    string
	}{
		{workspacePath, respond(401, detail), "TF_TOKEN_"},
		{workspacePath, respond(404, detail), "no such workspace"},
		{workspacePath, respond(422, detail), "422"},
		{workspacePath, respond(200, "<html>"+canary), "TFE_ADDRESS"},
		{workspacePath, respond(200, `{"data": null}`), "TFE_ADDRESS"},
		{workspacePath, respond(200, `{"data": {"id": "../x", "type": "workspaces"}}`), "TFE_ADDRESS"},
		{versionPath, respond(200, `{"data": {"id": "ws-1", "type": "workspaces"}}`), "TFE_ADDRESS"},
		{versionPath, respond(404, detail), "no state yet"},
		{versionPath, tfcAPI(""), "cannot be downloaded"},
		{versionPath, tfcAPI("/%zz" + canary), "TFE_ADDRESS"},
		{hostedPath, respond(403, detail), "permission"},
	} {
		api, _ := serve(t, except(test.path, test.handler, tfcAPI(hostedPath)))
		wantFailure(t, tfcFinder(t, api), "tfc://acme/prod", test.want)
	}
}
