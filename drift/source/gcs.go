package source

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"terrantula/state/network"
)

// GCSAccount says how to reach Google Cloud Storage.
type GCSAccount struct {
	// Endpoint is the root of the JSON API, which ends in /storage/v1.
	Endpoint *url.URL
	// Token returns an OAuth access token. Its errors are shown unchanged. It is nil for an emulator that needs none.
	Token func() (string, error)
	// EncryptionKey is the customer-supplied key that the states are encrypted with, if there is one.
	EncryptionKey []byte
}

const errNotGCS network.Problem = "the response did not come from Cloud Storage; " +
	"check STORAGE_EMULATOR_HOST and GOOGLE_STORAGE_CUSTOM_ENDPOINT"

const gcsUnauthorized = "Google does not accept the credentials, so renew GOOGLE_OAUTH_ACCESS_TOKEN, " +
	"or check GOOGLE_BACKEND_CREDENTIALS and GOOGLE_CREDENTIALS"

var (
	gcsBucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

	gcsReadRemedies = network.Remedies{
		http.StatusBadRequest: "check the location, and that GOOGLE_ENCRYPTION_KEY is set " +
			"if and only if the backend has an encryption_key, and to the same key",
		http.StatusUnauthorized: gcsUnauthorized,
		http.StatusForbidden:    "access is denied, so allow these credentials storage.objects.get",
		http.StatusNotFound: "there is no such bucket or object, so check both; " +
			"the state of the default workspace is PREFIX/default.tfstate",
	}
	gcsListRemedies = network.Remedies{
		http.StatusUnauthorized: gcsUnauthorized,
		http.StatusForbidden:    "access is denied, so allow these credentials storage.objects.list",
		http.StatusNotFound:     "there is no such bucket, so check its name",
	}
)

type gcsBucket struct {
	api     restAPI
	account GCSAccount
	name    string
}

func openGCSBucket(access bucketAccess, name string) (bucket, error) {
	if !gcsBucketName.MatchString(name) {
		return nil, errors.New("a bucket's name has only lower-case letters, digits, dashes, underscores and dots")
	}
	account, err := access.gcsAccount()
	if err != nil {
		return nil, err
	}
	authorize := func(request *http.Request) error {
		if account.Token == nil {
			return nil
		}
		return setBearer(request, account.Token)
	}
	return &gcsBucket{restAPI{access, authorize, errNotGCS}, account, name}, nil
}

// download uses the object's generation as its version.
func (b *gcsBucket) download(ctx context.Context, key, known string, consume func(io.Reader) error) (string, error) {
	if slices.ContainsFunc(strings.Split(key, "/"), isDotStep) {
		return "", errDotStep
	}
	query := url.Values{"alt": {"media"}}
	if known != "" {
		query.Set("ifGenerationNotMatch", known)
	}
	header := http.Header{}
	if secret := b.account.EncryptionKey; secret != nil {
		sum := sha256.Sum256(secret)
		header.Set("X-Goog-Encryption-Algorithm", "AES256")
		header.Set("X-Goog-Encryption-Key", base64.StdEncoding.EncodeToString(secret))
		header.Set("X-Goog-Encryption-Key-Sha256", base64.StdEncoding.EncodeToString(sum[:]))
	}
	target := below(b.account.Endpoint, query, "b", b.name, "o", key)
	//nolint:bodyclose // ReadBody closes it
	response, err := b.api.get(ctx, target, header, known != "", explainByStatus(gcsReadRemedies))
	if err != nil {
		return "", err
	}
	generation := response.Header.Get("X-Goog-Generation")
	if known != "" && generation == known { // an emulator may ignore the condition
		response.Body.Close()
		return known, ErrUnchanged
	}
	return generation, network.ReadBody(response.Body, consume)
}

func (b *gcsBucket) list(ctx context.Context, prefix string, deeper bool, visit func(key string)) error {
	address := func(token string) *url.URL {
		query := url.Values{"prefix": {prefix}, "fields": {"kind,nextPageToken,items(name)"}}
		if !deeper {
			query.Set("delimiter", "/")
		}
		if token != "" {
			query.Set("pageToken", token)
		}
		return below(b.account.Endpoint, query, "b", b.name, "o")
	}
	//nolint:bodyclose // listPages closes it
	return b.api.listPages(ctx, address, explainByStatus(gcsListRemedies), decodeGCSPage, visit)
}

func decodeGCSPage(body io.Reader) (listingPage, error) {
	var listing struct {
		Kind  string `json:"kind"`
		Next  string `json:"nextPageToken"`
		Items []struct {
			Name string `json:"name"`
		} `json:"items"`
	}
	if err := json.UnmarshalRead(body, &listing); err != nil || listing.Kind != "storage#objects" {
		return listingPage{}, errNotGCS
	}
	page := listingPage{next: listing.Next}
	for _, item := range listing.Items {
		page.keys = append(page.keys, item.Name)
	}
	return page, nil
}

func explainByStatus(remedies network.Remedies) func(*http.Response) error {
	return func(response *http.Response) error { return remedies.Explain(response.StatusCode) }
}
