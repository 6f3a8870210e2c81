package source

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"terrantula/state/network"
)

// AzureAccount says how to reach Azure Blob Storage. It has one of the three kinds of credential.
type AzureAccount struct {
	// Endpoint returns the address of a storage account's blob service. Its errors are shown unchanged.
	Endpoint func(storageAccount string) (*url.URL, error)

	AccessKey []byte
	SAS       url.Values
	Token     func() (string, error) // from Entra ID; its errors are shown unchanged
}

const (
	azureForm = "azurerm://ACCOUNT/CONTAINER/KEY"
	// azureAPIVersion is recent enough for listings to tell a directory from a blob.
	azureAPIVersion = "2020-10-02"

	errNotAzure network.Problem = "the response did not come from Azure Blob Storage; " +
		"check AZURE_STORAGE_BLOB_ENDPOINT"
	errNoBlob network.Problem = "it does not name a blob; write " + azureForm + ", with any * in the key. " +
		"The names of accounts and containers are in lower case"
)

var (
	// The account's name becomes part of a host name, so nothing else may pass.
	azureAccountName   = regexp.MustCompile(`^[a-z0-9]{3,24}$`)
	azureContainerName = regexp.MustCompile(`^[a-z0-9$][a-z0-9-]*$`)

	// azureRemedies is by the header x-ms-error-code.
	azureRemedies = map[string]string{
		"BlobNotFound": "there is no such blob in the container, so check it; " +
			"the state of another workspace than the default is KEYenv:WORKSPACE",
		"ContainerNotFound": "there is no such container, so check its name",
		"BlobArchived":      "the blob is archived, so rehydrate it first",
		"AccountIsDisabled": "the storage account is disabled",
		"AuthenticationFailed": "Azure does not accept the credentials, so check that ARM_ACCESS_KEY or " +
			"ARM_SAS_TOKEN is for this account and has not expired, and this machine's clock",
		"KeyBasedAuthenticationNotPermitted": "the account takes no access key, " +
			"so unset ARM_ACCESS_KEY and ARM_SAS_TOKEN to use Entra ID",
		"AuthorizationFailure": "check the credentials, and that the account's firewall lets this machine in",
	}
	azureStatusRemedies = network.Remedies{
		http.StatusUnauthorized: "Azure does not accept the credentials, so check their tenant",
		http.StatusForbidden: "access is denied, so give these credentials the role Storage Blob Data Reader, " +
			"or give the SAS token the permissions to read and list",
	}
)

// azureBucket is a storage account. Its keys are CONTAINER/BLOB.
type azureBucket struct {
	api      restAPI
	endpoint *url.URL
}

func openAzureAccount(access bucketAccess, name string) (bucket, error) {
	if !azureAccountName.MatchString(name) {
		return nil, errNoBlob
	}
	account, err := access.azureAccount()
	if err != nil {
		return nil, err
	}
	endpoint, err := account.Endpoint(name)
	if err != nil {
		return nil, err
	}
	authorize := func(request *http.Request) error { return account.authorize(name, request) }
	return &azureBucket{restAPI{access, authorize, errNotAzure}, endpoint}, nil
}

func (a AzureAccount) authorize(storageAccount string, request *http.Request) error {
	request.Header.Set("X-Ms-Version", azureAPIVersion)
	request.Header.Set("X-Ms-Date", time.Now().UTC().Format(http.TimeFormat))
	switch {
	case a.AccessKey != nil:
		mac := hmac.New(sha256.New, a.AccessKey)
		mac.Write([]byte(textToSign(storageAccount, request)))
		signature := base64.StdEncoding.EncodeToString(mac.Sum(nil))
		request.Header.Set("Authorization", "SharedKey "+storageAccount+":"+signature)
	case a.SAS != nil:
		query := request.URL.Query()
		maps.Copy(query, a.SAS)
		request.URL.RawQuery = encodeQuery(query)
	default:
		return setBearer(request, a.Token)
	}
	return nil
}

// textToSign follows https://learn.microsoft.com/rest/api/storageservices/authorize-with-shared-key,
// for the requests that this file makes.
func textToSign(storageAccount string, request *http.Request) string {
	lines := []string{request.Method}
	for _, name := range []string{
		"Content-Encoding", "Content-Language", "Content-Length", "Content-MD5", "Content-Type", "Date",
		"If-Modified-Since", "If-Match", "If-None-Match", "If-Unmodified-Since", "Range",
	} {
		lines = append(lines, request.Header.Get(name))
	}
	for _, name := range []string{"x-ms-date", "x-ms-version"} {
		lines = append(lines, name+":"+request.Header.Get(name))
	}
	lines = append(lines, "/"+storageAccount+request.URL.EscapedPath())
	query := request.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		lines = append(lines, name+":"+query.Get(name))
	}
	return strings.Join(lines, "\n")
}

// download uses the blob's ETag as its version. A lease, which is Terraform's lock, does not stop a read.
func (b *azureBucket) download(ctx context.Context, key, known string, consume func(io.Reader) error) (string, error) {
	container, blob, _ := strings.Cut(key, "/")
	if !azureContainerName.MatchString(container) || blob == "" {
		return "", errNoBlob
	}
	steps := strings.Split(strings.ReplaceAll(key, `\`, "/"), "/") // Azure reads a backslash as a slash
	if slices.ContainsFunc(steps, isDotStep) {
		return "", errDotStep
	}
	header := http.Header{}
	if known != "" {
		header.Set("If-None-Match", known)
	}
	//nolint:bodyclose // ReadBody closes it
	response, err := b.api.get(ctx, below(b.endpoint, nil, steps...), header, known != "", explainAzure)
	if err != nil {
		return "", err
	}
	return response.Header.Get("ETag"), network.ReadBody(response.Body, consume)
}

func (b *azureBucket) list(ctx context.Context, prefix string, deeper bool, visit func(key string)) error {
	container, prefix, isWhole := strings.Cut(prefix, "/")
	if !isWhole || !azureContainerName.MatchString(container) {
		return errNoBlob
	}
	address := func(token string) *url.URL {
		query := url.Values{"restype": {"container"}, "comp": {"list"}}
		if prefix != "" {
			query.Set("prefix", prefix)
		}
		if !deeper {
			query.Set("delimiter", "/")
		}
		if token != "" {
			query.Set("marker", token)
		}
		return below(b.endpoint, query, container)
	}
	visitBlob := func(blob string) { visit(container + "/" + blob) }
	return b.api.listPages(ctx, address, explainAzure, decodeAzurePage, visitBlob)
}

func decodeAzurePage(body io.Reader) (listingPage, error) {
	var listing struct {
		XMLName xml.Name `xml:"EnumerationResults"`
		Next    string   `xml:"NextMarker"`
		Blobs   []struct {
			Name string `xml:"Name"`
			Type string `xml:"Properties>ResourceType"`
		} `xml:"Blobs>Blob"`
	}
	err := xml.NewDecoder(body).Decode(&listing)
	page := listingPage{next: listing.Next}
	for _, blob := range listing.Blobs {
		if blob.Type != "directory" { // as an account with a hierarchical namespace has
			page.keys = append(page.keys, blob.Name)
		}
	}
	return page, err
}

func explainAzure(response *http.Response) error {
	code := response.Header.Get("X-Ms-Error-Code")
	if remedy, known := azureRemedies[code]; known {
		return network.Remedies{response.StatusCode: remedy}.Explain(response.StatusCode)
	}
	return azureStatusRemedies.ExplainCode(response.StatusCode, code)
}
