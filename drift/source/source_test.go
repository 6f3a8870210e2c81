package source

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// unconnected fails where a location would first need an account.
func unconnected() *Finder {
	return &Finder{
		S3:    func() (*s3.Client, error) { return nil, errors.New("no client") },
		GCS:   func() (GCSAccount, error) { return GCSAccount{}, errors.New("no account") },
		Azure: func() (AzureAccount, error) { return AzureAccount{}, errors.New("no account") },
		TFC:   func() (TFCAccount, error) { return TFCAccount{}, errors.New("no account") },
	}
}

func TestStdin(t *testing.T) {
	wantContent(t, &Finder{Stdin: strings.NewReader(content)}, Stdin)
}

func TestBadLocations(t *testing.T) {
	for location, want := range map[string]string{
		"consul://host/" + canary:                "state pull",
		"https://":                               "not a valid URL",
		"https://me:" + canary + "/x@127.0.0.1/": "percent-encode",
		"s3://bucket":                            "s3://BUCKET/KEY",
		"s3://prod-*/key":                        "s3://BUCKET/KEY",
		"s3://id:" + canary + "@bucket/key":      "s3://BUCKET/KEY",
		"S3://bucket/key":                        "no client",
		"tfc://acme":                             "tfc://ORGANIZATION/WORKSPACE",
		"tfc://host/acme/prod":                   "TFE_ADDRESS",
		"tfc://acme/..":                          "tfc://ORGANIZATION/WORKSPACE",
		"tfc://acme/prod?token=" + canary:        "tfc://ORGANIZATION/WORKSPACE",
		"tfc://acme/prod":                        "no account",
	} {
		wantFailure(t, unconnected(), location, want)
	}
}

// FuzzFind only parses: no state is read.
func FuzzFind(f *testing.F) {
	for _, rest := range []string{"host/path?query#part", "[::1]:80/%zz", "bucket/a/*", "acme/prod"} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if strings.Contains(rest, canary) {
			t.Skip()
		}
		for _, start := range []string{"https://me:" + canary + "@", "s3://", "gs://", "azurerm://", "tfc://"} {
			states, err := unconnected().Find(t.Context(), start+rest)
			if (err == nil) == (len(states) == 0) {
				t.Fatalf("found %v, %v; want states or an error", states, err)
			}
			if err != nil && strings.Contains(err.Error(), canary) || err == nil && strings.Contains(states[0].Location, canary) {
				t.Errorf("the password is in %v, %v", states, err)
			}
		}
	})
}
