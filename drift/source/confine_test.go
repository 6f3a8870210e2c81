//go:build unix

package source

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"terrantula/state/network"
)

// confinedFiles names its directory after the canary, so that wantFailure reports any error that shows it.
func confinedFiles(t *testing.T) (finder *Finder, outside string) {
	inDirectoryWith(t, "out/there.tfstate", "out/.there.tfstate.lock.info",
		canary+"/a.tfstate", canary+"/.hidden", canary+"/[x]/b.tfstate", canary+"/busy/prod.tfstate", canary+"/busy/"+lockOfProd)
	outside, err := filepath.Abs("out")
	for link, target := range map[string]string{
		"near": "[x]/b.tfstate", "to-busy": "busy/prod.tfstate", "loop": "loop", "up": "../out",
		"relative": "../out/there.tfstate", "dangling": "../out/absent", "absolute": outside + "/there.tfstate",
	} {
		err = errors.Join(err, os.Symlink(target, canary+"/"+link))
	}
	if err := errors.Join(err, syscall.Mkfifo(canary+"/pipe", 0o600)); err != nil {
		t.Fatal(err)
	}
	return &Finder{Confine: &Confinement{Directory: canary}}, outside
}

func TestConfinedPathsInside(t *testing.T) {
	finder, _ := confinedFiles(t)
	for _, location := range []string{"a.tfstate", "./a.tfstate", "busy/../a.tfstate", "near", "./a.*"} {
		wantContent(t, finder, location)
	}
	wantLocations(t, finder, "./a.tfstate", "./a.tfstate")
	wantLocations(t, finder, "[x]/*", "[x]/b.tfstate")
	wantLocations(t, finder, "*/*", "[x]/b.tfstate", "busy/prod.tfstate") // not through "up", nor stuck in "pipe"
	for location, want := range map[string]string{
		"absent": "no such file", "busy": "is a directory", "pipe": "not a regular file", "loop": "links", Stdin: "no standard input",
		"busy/prod.tfstate": "remove busy/" + lockOfProd, "to-busy": "remove busy/" + lockOfProd,
	} {
		wantFailure(t, finder, location, want)
	}
	wantFailure(t, &Finder{Confine: &Confinement{Directory: canary + "/absent"}}, "a.tfstate", "no directory for this project")
	wantFailure(t, &Finder{Confine: &Confinement{}}, "out/there.tfstate", "no directory for this project")
}

func TestConfinedPathsRevealNothingOutside(t *testing.T) {
	finder, outside := confinedFiles(t)
	for _, location := range []string{
		"../out/there.tfstate", "../out/absent", "../out/*", "busy/../../out/there.tfstate", outside + "/there.tfstate", outside + "/*",
		"relative", "absolute", "dangling", "up/there.tfstate", "up/absent", "up/", "relative/", "dangling/", "rel*", "dang*",
	} {
		if _, err := read(t, finder, location); !errors.Is(err, errOutside) {
			t.Errorf("%s: got %v", location, err)
		}
	}
	wantFailure(t, finder, "up/*", "no file matches")
}

// confine allows the hosts of these servers, and these buckets.
func confine(t *testing.T, finder *Finder, names ...string) *Finder {
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, "http://")
	}
	allowed, err := network.NewAllowList(names)
	if err != nil {
		t.Fatal(err)
	}
	finder.Confine = &Confinement{Allowed: allowed}
	return finder
}

// A new row of locationTypes fails this test until it has an example here.
func TestEveryLocationTypeIsConfined(t *testing.T) {
	inDirectoryWith(t, "outside.tfstate")
	var dials atomic.Int32
	server := httptest.NewUnstartedServer(whole)
	server.Config.ConnState = func(net.Conn, http.ConnState) { dials.Add(1) }
	server.Start()
	defer server.Close()

	host := server.Listener.Addr().String()
	examples := map[string]struct{ location, refusal string }{
		"":           {"../outside.tfstate", "leads out of"},
		Stdin:        {Stdin, "no standard input"},
		"http://":    {"http://" + host, "allow-list lacks"},
		"https://":   {"https://" + host, "allow-list lacks"},
		"tfc://":     {"tfc://acme/prod", "allow-list lacks"},
		"s3://":      {"s3://states/prod", "allow-list lacks"},
		"gs://":      {"gs://states/prod", "allow-list lacks"},
		"azurerm://": {"azurerm://acme/states/prod", "allow-list lacks"},
	}
	if err := os.Mkdir("project", 0o700); err != nil {
		t.Fatal(err)
	}
	// Every account leads to the server above, so that a row which is not confined dials only that.
	finder := tfcFinder(t, server)
	finder.S3 = s3Finder(server.URL).S3
	finder.GCS, finder.Azure = cloudFinder(server.URL).GCS, cloudFinder(server.URL).Azure
	finder.URLTransport = func() (http.RoundTripper, error) { return server.Client().Transport, nil }
	finder.Stdin = strings.NewReader(content)
	confine(t, finder).Confine.Directory = "project"

	for prefix := range locationTypes {
		example, ok := examples[prefix]
		if !ok || typeOf(example.location) != prefix {
			t.Errorf("there is no example of a %q location", prefix)
			continue
		}
		wantFailure(t, finder, example.location, example.refusal)
		if dials.Swap(0) > 0 {
			t.Errorf("%s opened a connection", example.location)
		}
	}
}

func TestConfinedHosts(t *testing.T) {
	other, reached := serve(t, whole)
	front, _ := serve(t, redirect(other.URL))
	api, _ := serve(t, tfcAPI(other.URL))
	refusal := `allow-list lacks "` + other.Listener.Addr().String()

	wantFailure(t, confine(t, &Finder{}), other.URL+"?"+canary, refusal)
	wantFailure(t, confine(t, &Finder{}, front.URL), front.URL, refusal)
	wantFailure(t, confine(t, tfcFinder(t, other)), "tfc://acme/prod", refusal)
	wantFailure(t, confine(t, tfcFinder(t, api), api.URL), "tfc://acme/prod", refusal)
	if reached.Load() > 0 {
		t.Error("a host that is not allowed got a request")
	}
	wantContent(t, confine(t, &Finder{}, front.URL, other.URL), front.URL)
	wantContent(t, confine(t, tfcFinder(t, api), api.URL, other.URL), "tfc://acme/prod")
}

func TestConfinedBuckets(t *testing.T) {
	other, reached := serve(t, whole)
	endpoint, _ := serve(t, respond(http.StatusTemporaryRedirect, "", "Location", other.URL))
	wantFailure(t, confine(t, s3Finder(other.URL), "states"), "s3://secrets/*", `allow-list lacks "secrets"`)
	wantFailure(t, confine(t, s3Finder(endpoint.URL), "states"), "s3://states/a", "307")
	if reached.Load() > 0 {
		t.Error("a bucket or host that is not allowed got a request")
	}
	wantContent(t, confine(t, s3Finder(other.URL), "states"), "s3://states/a")
}

func TestNameAllowedInOneCloudAllowsNothingInAnother(t *testing.T) {
	server, _ := serve(t, whole)
	locations := map[string]string{
		"acme": "s3://acme/a", "gs://acme": "gs://acme/a", "azurerm://acme": "azurerm://acme/states/a",
	}
	for allowed := range locations {
		finder := cloudFinder(server.URL)
		finder.S3 = s3Finder(server.URL).S3
		confine(t, finder, allowed)
		for name, location := range locations {
			if name == allowed {
				wantContent(t, finder, location)
			} else {
				wantFailure(t, finder, location, `allow-list lacks "`+name+`"`)
			}
		}
	}
}
