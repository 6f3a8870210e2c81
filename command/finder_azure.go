package command

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"golang.org/x/oauth2"

	"terrantula/drift/source"
)

// azureCloud is one value of ARM_ENVIRONMENT.
type azureCloud struct {
	blobSuffix string
	signIn     cloud.Configuration // if it is zero, AZURE_AUTHORITY_HOST or the public cloud
}

var azureClouds = map[string]azureCloud{
	"public":       {blobSuffix: ".blob.core.windows.net"},
	"usgovernment": {".blob.core.usgovcloudapi.net", cloud.AzureGovernment},
	"china":        {".blob.core.chinacloudapi.cn", cloud.AzureChina},
}

// azureAccount reads the variables of Terraform's azurerm backend. signIn carries the requests for tokens.
func (s *session) azureAccount(signIn *http.Client) (source.AzureAccount, error) {
	environment, known := azureClouds[strings.ToLower(cmp.Or(s.process.Getenv("ARM_ENVIRONMENT"), "public"))]
	if !known {
		return source.AzureAccount{}, errors.New("ARM_ENVIRONMENT names no cloud; " +
			"set it to public, usgovernment or china")
	}
	account := source.AzureAccount{
		Endpoint: func(name string) (*url.URL, error) { return s.azureEndpoint(environment, name) },
	}
	var err error
	switch name, written := s.firstVariable("ARM_ACCESS_KEY", "ARM_SAS_TOKEN"); name {
	case "ARM_ACCESS_KEY":
		account.AccessKey, err = base64.StdEncoding.DecodeString(written)
		if err != nil {
			err = errors.New("ARM_ACCESS_KEY is not in base64; set it to one of the storage account's keys")
		}
	case "ARM_SAS_TOKEN":
		account.SAS, err = url.ParseQuery(strings.TrimPrefix(written, "?"))
		if err != nil || !account.SAS.Has("sig") || strings.Contains(written, "://") {
			err = errors.New(`ARM_SAS_TOKEN is not a SAS token; set it to what follows the "?" in a SAS URL`)
		}
	default:
		account.Token, err = s.entraToken(signIn, environment)
	}
	return account, err
}

func (s *session) azureEndpoint(environment azureCloud, account string) (*url.URL, error) {
	name, written := s.firstVariable("AZURE_STORAGE_BLOB_ENDPOINT")
	if written == "" {
		if custom, _ := s.firstVariable("ARM_METADATA_HOST", "ARM_METADATA_HOSTNAME"); custom != "" {
			return nil, fmt.Errorf("%s is not supported; set AZURE_STORAGE_BLOB_ENDPOINT, or unset it", custom)
		}
		return &url.URL{Scheme: "https", Host: account + environment.blobSuffix}, nil
	}
	endpoint := parseServerURL(written)
	if endpoint == nil {
		return nil, fmt.Errorf("%s is not a server's address; write it as https://HOST[:PORT][/ACCOUNT]", name)
	}
	// The address must end up naming the account, or one account's states would pass for another's.
	endpoint.Path = strings.TrimRight(endpoint.Path, "/")
	switch {
	case endpoint.Path == "" && !strings.HasPrefix(strings.ToLower(endpoint.Host), account+"."):
		endpoint.Path = "/" + account
	case endpoint.Path != "" && path.Base(endpoint.Path) != account:
		return nil, fmt.Errorf("%s is the address of another storage account; correct it or the location", name)
	}
	return endpoint, nil
}

func (s *session) entraToken(signIn *http.Client, environment azureCloud) (func() (string, error), error) {
	options := azcore.ClientOptions{Cloud: environment.signIn, Transport: signIn}
	credential, advice, err := s.entraCredential(signIn, options)
	if err != nil {
		return nil, err
	}
	fetch := func() (*oauth2.Token, error) {
		ctx, cancel := context.WithTimeout(s.ctx, signInTimeout)
		defer cancel()
		scopes := []string{"https://storage.azure.com/.default"}
		token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: scopes})
		return &oauth2.Token{AccessToken: token.Token, Expiry: token.ExpiresOn}, err
	}
	return reuseToken(fetch, errors.New("no token could be obtained from Entra ID; "+advice)), nil
}

// entraCredential takes the first way to sign in that the variables describe, in the backend's order.
// advice is what to do if it gives no token.
func (s *session) entraCredential(
	signIn *http.Client, options azcore.ClientOptions,
) (credential azcore.TokenCredential, advice string, err error) {
	_, tenant := s.firstVariable("ARM_TENANT_ID", "AZURE_TENANT_ID")
	client, clientErr := s.variableOrFile("ARM_CLIENT_ID")
	client = cmp.Or(client, s.process.Getenv("AZURE_CLIENT_ID"))
	secret, secretErr := s.variableOrFile("ARM_CLIENT_SECRET")
	certificate, _ := s.firstVariable("ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH")
	if err := cmp.Or(clientErr, secretErr); err != nil {
		return nil, "", err
	}
	isOn := func(name string) bool {
		on, _ := strconv.ParseBool(s.process.Getenv(name))
		return on
	}
	const check = "check ARM_TENANT_ID, ARM_CLIENT_ID and "
	switch {
	case certificate != "":
		advice = check + certificate + ", with any password in ARM_CLIENT_CERTIFICATE_PASSWORD"
		credential, err = s.entraCertificate(tenant, client, options)
	case secret != "":
		advice = check + "ARM_CLIENT_SECRET, which may have expired"
		credential, err = azidentity.NewClientSecretCredential(tenant, client, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	case isOn("ARM_USE_OIDC"):
		advice = check + "the application's federated credential; " +
			`set ARM_OIDC_TOKEN, or in GitHub Actions give the job "id-token: write"`
		assertion := func(ctx context.Context) (string, error) { return s.oidcToken(ctx, signIn) }
		credential, err = azidentity.NewClientAssertionCredential(tenant, client, assertion,
			&azidentity.ClientAssertionCredentialOptions{ClientOptions: options})
	case isOn("ARM_USE_MSI"):
		advice = "ARM_USE_MSI is set, so check that this machine has a managed identity, and ARM_CLIENT_ID"
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if client != "" {
			managed.ID = azidentity.ClientID(client)
		}
		credential, err = azidentity.NewManagedIdentityCredential(managed)
	default: // the library reads the AZURE_ variables from the process's own environment
		advice = `set ARM_ACCESS_KEY, ARM_SAS_TOKEN or a service principal's ARM_ or AZURE_ variables, ` +
			`or run "az login"`
		credential, err = azidentity.NewDefaultAzureCredential(
			&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, TenantID: tenant})
	}
	if err != nil { // err is not shown, because it can quote a variable
		return nil, "", errors.New("the Azure credentials are incomplete or malformed; " + advice)
	}
	return credential, advice, nil
}

func (s *session) entraCertificate(
	tenant, client string, options azcore.ClientOptions,
) (azcore.TokenCredential, error) {
	name, written := s.firstVariable("ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH")
	load := os.ReadFile
	if name == "ARM_CLIENT_CERTIFICATE" {
		load = base64.StdEncoding.DecodeString
	}
	content, err := load(written)
	if err != nil {
		return nil, err
	}
	password := s.process.Getenv("ARM_CLIENT_CERTIFICATE_PASSWORD")
	chain, key, err := azidentity.ParseCertificates(content, []byte(password))
	if err != nil {
		return nil, err
	}
	return azidentity.NewClientCertificateCredential(tenant, client, chain, key,
		&azidentity.ClientCertificateCredentialOptions{ClientOptions: options})
}

// oidcToken is called for each sign-in, because such a token is short-lived and its file is replaced.
func (s *session) oidcToken(ctx context.Context, signIn *http.Client) (string, error) {
	token, err := s.variableOrFile("ARM_OIDC_TOKEN")
	if token != "" || err != nil {
		return token, err
	}
	_, address := s.firstVariable("ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL")
	_, bearer := s.firstVariable("ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	query := request.URL.Query()
	query.Set("audience", cmp.Or(query.Get("audience"), "api://AzureADTokenExchange"))
	request.URL.RawQuery = query.Encode()
	var result struct {
		Value string `json:"value"`
	}
	err = exchangeToken(signIn, request, bearer, &result)
	return result.Value, err
}
