package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func canaryToken() (string, error) { return canary, nil }

// cloudFinder sends the requests for both clouds to one address.
func cloudFinder(address string) *Finder {
	under := func(path string) (*url.URL, error) { return url.Parse(address + "/" + path) }
	return &Finder{
		Retry: fastRetries,
		GCS: func() (GCSAccount, error) {
			endpoint, err := under("storage/v1")
			return GCSAccount{Endpoint: endpoint, Token: canaryToken}, err
		},
		Azure: func() (AzureAccount, error) {
			return AzureAccount{Endpoint: under, SAS: url.Values{"sig": {canary}}}, nil
		},
	}
}

// fakeClouds has the same objects under gs://states/ and azurerm://acme/states/. Each holds its own key.
// It lists two keys a page.
func fakeClouds(keys ...string) http.HandlerFunc {
	page := func(r *http.Request, tokenName string) (listed []string, next string) {
		listed = slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
			rest, hasPrefix := strings.CutPrefix(key, r.FormValue("prefix"))
			return !hasPrefix || r.FormValue("delimiter") == "/" && strings.Contains(rest, "/")
		})
		start, _ := strconv.Atoi(r.FormValue(tokenName))
		if len(listed) > start+2 {
			return listed[start : start+2], strconv.Itoa(start + 2)
		}
		return listed[start:], ""
	}
	object := func(w http.ResponseWriter, r *http.Request) { respond(200, r.PathValue("key"))(w, r) }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /storage/v1/b/states/o/{key}", object)
	mux.HandleFunc("GET /acme/states/{key...}", object)
	mux.HandleFunc("GET /storage/v1/b/states/o", func(w http.ResponseWriter, r *http.Request) {
		listed, next := page(r, "pageToken")
		var items []map[string]string
		for _, key := range listed {
			items = append(items, map[string]string{"name": key})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"kind": "storage#objects", "items": items, "nextPageToken": next})
	})
	mux.HandleFunc("GET /acme/states", func(w http.ResponseWriter, r *http.Request) {
		listed, next := page(r, "marker")
		fmt.Fprint(w, "\ufeff<?xml version=\"1.0\" encoding=\"utf-8\"?><EnumerationResults><Blobs>")
		for _, key := range listed {
			fmt.Fprintf(w, "<Blob><Name>%s</Name></Blob>", html.EscapeString(key))
		}
		fmt.Fprint(w, "<Blob><Name>live</Name><Properties><ResourceType>directory</ResourceType></Properties></Blob>")
		fmt.Fprintf(w, "</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", next)
	})
	return mux.ServeHTTP
}

var cloudRoots = []string{"gs://states/", "azurerm://acme/states/"}

func TestCloudPatterns(t *testing.T) {
	const odd = "b &é+%20.tfstate"
	server, _ := serve(t, fakeClouds("app.tfstate", "app.tfstateenv:dev", odd,
		"live/a/default.tfstate", "live/a/default.tflock", "live/b/c/prod.tfstate"))
	finder := cloudFinder(server.URL)
	for _, root := range cloudRoots {
		for pattern, keys := range map[string][]string{
			"*":            {"app.tfstate", "app.tfstateenv:dev", odd},
			"app.tfstate*": {"app.tfstate", "app.tfstateenv:dev"},
			"b &é+*":       {odd},
			"live/*/*":     {"live/a/default.tfstate"},
			"live/**":      {"live/a/default.tfstate", "live/b/c/prod.tfstate"},
		} {
			var want []string
			for _, key := range keys {
				want = append(want, root+key)
				if got, err := read(t, finder, root+key); got != key || err != nil {
					t.Errorf("%s holds %q, %v", root+key, got, err)
				}
			}
			wantLocations(t, finder, root+pattern, want...)
		}
		if _, err := finder.Find(t.Context(), root+"none*"); !errors.Is(err, ErrNoMatch) {
			t.Errorf("%s: got %v, want no match", root, err)
		}
	}
}

func TestCloudListingIsWholeOrFails(t *testing.T) {
	endless := map[string]string{
		cloudRoots[0]: `{"kind": "storage#objects", "nextPageToken": "same", "items": [{"name": "a"}]}`,
		cloudRoots[1]: `<EnumerationResults><NextMarker>same</NextMarker></EnumerationResults>`,
	}
	for _, root := range cloudRoots {
		fake := fakeClouds("a", "b", "c")
		server, _ := serve(t, inSequence(fake, cutOff, respond(503, ""), fake))
		wantLocations(t, cloudFinder(server.URL), root+"*", root+"a", root+"b", root+"c")

		for _, test := range []struct {
			handler http.HandlerFunc
			want    string
		}{
			{inSequence(fake, respond(403, canary)), "access is denied"},
			{respond(200, endless[root]), "only part"},
			{respond(200, "<html>"+canary+"</html>"), "did not come from"},
			{respond(200, "{}"), "did not come from"},
			{respond(200, ""), "did not come from"},
		} {
			server, _ = serve(t, test.handler)
			wantFailure(t, cloudFinder(server.URL), root+"*", test.want)
		}
	}
}

func TestCloudFailures(t *testing.T) {
	other, reached := serve(t, whole)
	azureError := func(status int, code string) http.HandlerFunc {
		return respond(status, canary, "X-Ms-Error-Code", code)
	}
	for _, test := range []struct {
		location string
		handler  http.HandlerFunc
		want     string
	}{
		{"gs://states/a", respond(401, canary), "GOOGLE_OAUTH_ACCESS_TOKEN"},
		{"gs://states/a", respond(403, canary), "storage.objects.get"},
		{"gs://states/a", respond(404, canary), "default.tfstate"},
		{"gs://states/a", respond(400, canary), "GOOGLE_ENCRYPTION_KEY"},
		{"gs://states/a", respond(304, ""), "304"},
		{"gs://states/a", redirect(other.URL), "the server answered 30"},
		{"gs://states/..", whole, `".."`},
		{"gs://../a", whole, "a bucket's name"},
		{"gs://states/a?key=" + canary, whole, "gs://BUCKET/KEY"},
		{"azurerm://acme/states/a", azureError(404, "BlobNotFound"), "KEYenv:WORKSPACE"},
		{"azurerm://acme/states/a", azureError(404, "ContainerNotFound"), "no such container"},
		{"azurerm://acme/states/a", azureError(403, "AuthenticationFailed"), "ARM_ACCESS_KEY"},
		{"azurerm://acme/states/a", azureError(403, canary), "Storage Blob Data Reader"},
		{"azurerm://acme/states/a", redirect(other.URL), "the server answered 30"},
		{"azurerm://acme/states/a?sig=" + canary, whole, azureForm},
		{"azurerm://acme/states", whole, azureForm},
		{"azurerm://acme/st*/a", whole, azureForm},
		{"azurerm://acme.example/states/a", whole, azureForm},
		{"azurerm://acme/states/../../other/states/a", whole, `".."`},
		{`azurerm://acme/states/..\..\other`, whole, `".."`},
	} {
		server, _ := serve(t, test.handler)
		wantFailure(t, cloudFinder(server.URL), test.location, test.want)
	}
	if reached.Load() > 0 {
		t.Error("a redirect was followed")
	}
}

func FuzzListingPage(f *testing.F) {
	f.Add(`{"kind": "storage#objects", "nextPageToken": "a", "items": [{"name": "a"}]}`)
	f.Add(`<EnumerationResults><Blobs><Blob><Name>a</Name></Blob></Blobs></EnumerationResults>`)
	f.Fuzz(func(t *testing.T, body string) {
		_, gcsErr := decodeGCSPage(strings.NewReader(body))
		_, azureErr := decodeAzurePage(strings.NewReader(body))
		if gcsErr == nil && !strings.Contains(body, "{") ||
			azureErr == nil && !strings.Contains(body, "EnumerationResults") {
			t.Errorf("%q passed for a listing", body)
		}
	})
}
