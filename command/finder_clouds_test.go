package command

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terrantula/state/network"
)

type environment = map[string]string

func sessionWith(t *testing.T, sets ...environment) *session {
	variables := environment{}
	for _, set := range sets {
		maps.Copy(variables, set)
	}
	return &session{ctx: t.Context(), flags: &flags{}, process: Process{Getenv: func(name string) string {
		return variables[name]
	}}}
}

func temporaryFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// signInStandIn answers for Google, Entra ID and GitHub without dialling anything. Each token that it
// gives is the credential that it was shown, so a test can tell which was used.
func signInStandIn(requests *atomic.Int32) *http.Client {
	return &http.Client{Transport: network.Sender(func(r *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		w.Header().Set("Content-Type", "application/json")
		bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		shown := cmp.Or(r.FormValue("refresh_token"), r.FormValue("client_secret"), r.FormValue("client_assertion"))
		tenant := "https://" + r.URL.Host + "/tenant"
		switch {
		case strings.HasSuffix(r.URL.Path, "openid-configuration"), strings.HasSuffix(r.URL.Path, "/instance"):
			fmt.Fprintf(w, `{"token_endpoint": "%s/oauth2/v2.0/token", "authorization_endpoint": "%[1]s/authorize",
				"issuer": "%[1]s/v2.0",
				"tenant_discovery_endpoint": "%[1]s/v2.0/.well-known/openid-configuration"}`, tenant)
		case strings.HasSuffix(r.URL.Path, "/reader@example.test:generateAccessToken"):
			fmt.Fprintf(w, `{"accessToken": "reader for %s", "expireTime": "2999-01-01T00:00:00Z"}`, bearer)
		case r.URL.Path == "/github":
			fmt.Fprintf(w, `{"value": "%s for %s"}`, bearer, r.FormValue("audience"))
		case shown == "" || shown == "canary":
			requests.Add(1)
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "canary"}`)
		default:
			requests.Add(1)
			fmt.Fprintf(w, `{"access_token": "%s at %s", "token_type": "Bearer", "expires_in": 3600}`,
				shown, r.URL.Host)
		}
		response := w.Result()
		response.Request = r
		return response, nil
	})}
}

// wantToken asks for a token three times, and checks it or the error.
func wantToken(t *testing.T, want string, open func(*http.Client) (func() (string, error), error)) {
	t.Helper()
	var requests atomic.Int32
	var got string
	token, err := open(signInStandIn(&requests))
	for i := 0; i < 3 && token != nil; i++ {
		got, err = token()
	}
	if err != nil {
		got = err.Error()
	}
	// After a refusal, Google's library tries a second way to send the client's secret.
	if !strings.Contains(got, want) || strings.Contains(got, "canary") || requests.Load() > 2 {
		t.Errorf("got %q after %d requests, want %q and no secret", got, requests.Load(), want)
	}
}

// Every row has a credential, so that none gets as far as a metadata server.
func TestGoogleCredentials(t *testing.T) {
	user := func(name string) string {
		return `{"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "` + name + `"}`
	}
	for want, variables := range map[string]environment{
		"direct": {
			"GOOGLE_OAUTH_ACCESS_TOKEN": "direct\n", "GOOGLE_BACKEND_CREDENTIALS": user("backend"),
		},
		"backend at": {"GOOGLE_BACKEND_CREDENTIALS": user("backend"), "GOOGLE_CREDENTIALS": user("general")},
		"general at": {
			"GOOGLE_CREDENTIALS": temporaryFile(t, user("general")), "GOOGLE_APPLICATION_CREDENTIALS": "x",
		},
		"default at": {"GOOGLE_APPLICATION_CREDENTIALS": temporaryFile(t, user("default"))},
		"reader for me": {
			"GOOGLE_OAUTH_ACCESS_TOKEN": "me", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT": "reader@example.test",
		},
		"cannot be impersonated": {
			"GOOGLE_OAUTH_ACCESS_TOKEN": "canary", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT": "x",
		},
		"no token was given":            {"GOOGLE_CREDENTIALS": user("canary")},
		"GOOGLE_CREDENTIALS is neither": {"GOOGLE_CREDENTIALS": `{"type": "canary"}`},
		"line break":                    {"GOOGLE_OAUTH_ACCESS_TOKEN": "canary\ncanary"},
		"is not a key":                  {"GOOGLE_OAUTH_ACCESS_TOKEN": "a", "GOOGLE_ENCRYPTION_KEY": "canary"},
	} {
		wantToken(t, want, func(signIn *http.Client) (func() (string, error), error) {
			account, err := sessionWith(t, variables).gcsAccount(signIn)
			return account.Token, err
		})
	}
}

// The default chain is cut down to its first step, so no row gets as far as a metadata server.
func TestEntraCredentials(t *testing.T) {
	for name, text := range (environment{
		"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential", "AZURE_AUTHORITY_HOST": "",
		"AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "client", "AZURE_CLIENT_SECRET": "chained",
	}) {
		t.Setenv(name, text)
	}
	certificate, key := selfSigned(t)
	principal := environment{"ARM_TENANT_ID": "tenant", "ARM_CLIENT_ID": "client"}
	for want, variables := range map[string]environment{
		"secret at login.microsoftonline.com": {"ARM_CLIENT_SECRET": "secret"},
		"secret at login.microsoftonline.us":  {"ARM_CLIENT_SECRET": "secret", "ARM_ENVIRONMENT": "usgovernment"},
		"filed at":                            {"ARM_CLIENT_SECRET_FILE_PATH": temporaryFile(t, "filed\n")},
		"eyJ":                                 {"ARM_CLIENT_CERTIFICATE_PATH": temporaryFile(t, certificate+key)},
		"federated at":                        {"ARM_USE_OIDC": "true", "ARM_OIDC_TOKEN": "federated"},
		"job for api://AzureADTokenExchange": {
			"ARM_USE_OIDC": "true", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "job",
			"ACTIONS_ID_TOKEN_REQUEST_URL": "http://127.0.0.1/github?version=2",
		},
		"chained at":       nil,
		"may have expired": {"ARM_CLIENT_SECRET": "canary"},
		"incomplete":       {"ARM_CLIENT_SECRET": "canary", "ARM_TENANT_ID": ""},
		"names no cloud":   {"ARM_CLIENT_SECRET": "canary", "ARM_ENVIRONMENT": "moon"},
		"not in base64":    {"ARM_ACCESS_KEY": "canary!"},
		"not a SAS token":  {"ARM_SAS_TOKEN": "canary"},
	} {
		wantToken(t, want, func(signIn *http.Client) (func() (string, error), error) {
			account, err := sessionWith(t, principal, variables).azureAccount(signIn)
			return account.Token, err
		})
	}
}

func TestFinderClouds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("Authorization"), " ", r.Header.Get("X-Goog-Encryption-Key"))
	}))
	defer server.Close()
	key := base64.StdEncoding.EncodeToString(make([]byte, 32))
	common := environment{
		"STORAGE_EMULATOR_HOST": server.Listener.Addr().String(), "GOOGLE_OAUTH_ACCESS_TOKEN": "dummy",
		"AZURE_STORAGE_BLOB_ENDPOINT": server.URL + "/acme/", "ARM_SAS_TOKEN": "?sv=1&sig=a%2Bb",
	}
	for _, test := range []struct {
		variables      environment
		location, want string
	}{
		{nil, "gs://states/a/b", "/storage/v1/b/states/o/a%2Fb?alt=media Bearer dummy"},
		{environment{"GOOGLE_ENCRYPTION_KEY": key}, "gs://states/a", key},
		{environment{"GOOGLE_STORAGE_CUSTOM_ENDPOINT": server.URL + "/x/v1/b"}, "gs://states/a", "/x/v1/b/states/o/a"},
		{environment{"STORAGE_EMULATOR_HOST": "http://me:canary@x"}, "gs://states/a", "STORAGE_EMULATOR_HOST is not"},
		{nil, "azurerm://acme/states/a/b", "/acme/states/a/b?sig=a%2Bb&sv=1  "},
		{environment{"ARM_ACCESS_KEY": key}, "azurerm://acme/states/a", "/acme/states/a SharedKey acme:"},
		{environment{"AZURE_STORAGE_BLOB_ENDPOINT": server.URL}, "azurerm://other/states/a", "/other/states/a"},
		{nil, "azurerm://other/states/a", "another storage account"},
	} {
		wantOutcome(t, sessionWith(t, common, test.variables).finder(), test.location, test.want)
	}
}

// The endpoints are only worked out here; no host is contacted.
func TestCloudEndpoints(t *testing.T) {
	gcs, _, err := sessionWith(t).gcsEndpoint()
	if err != nil || gcs.String() != "https://storage.googleapis.com/storage/v1" {
		t.Errorf("got %v, %v", gcs, err)
	}
	for written, want := range map[string]string{
		"": "https://acme.blob.core.windows.net", "https://acme.blob.example/": "https://acme.blob.example",
	} {
		s := sessionWith(t, environment{"AZURE_STORAGE_BLOB_ENDPOINT": written})
		got, err := s.azureEndpoint(azureClouds["public"], "acme")
		if err != nil || got.String() != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
	for address, want := range map[string]string{"": "cloud.example", "tfe.example": "tfe.example"} {
		account, err := sessionWith(t, environment{
			"TFE_ADDRESS": address, "TF_CLOUD_HOSTNAME": "cloud.example",
			"TF_TOKEN_cloud_example": "cloud.example", "TF_TOKEN_tfe_example": "tfe.example",
		}).tfcAccount()
		if err != nil || account.Address.String() != "https://"+want || account.Token != want {
			t.Errorf("got %v, %v; want %s", account, err, want)
		}
	}
}

func selfSigned(t *testing.T) (certificatePEM, keyPEM string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	return toPEM("CERTIFICATE", certificate), toPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))
}

func toPEM(kind string, content []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))
}

func TestFinderClientCertificate(t *testing.T) {
	certificate, key := selfSigned(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "the state")
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AppendCertsFromPEM([]byte(certificate))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS.MaxVersion = tls.VersionTLS12 // in 1.3, a refusal races with the request
	server.StartTLS()
	defer server.Close()
	complete := environment{
		"TF_HTTP_CLIENT_CA_CERTIFICATE_PEM": toPEM("CERTIFICATE", server.Certificate().Raw),
		"TF_HTTP_CLIENT_CERTIFICATE_PEM":    certificate, "TF_HTTP_CLIENT_PRIVATE_KEY_PEM": key,
		"TFE_ADDRESS": server.URL, "TF_TOKEN_127_0_0_1": "dummy",
	}
	for want, variables := range map[string]environment{
		"the state":            nil,
		"unknown authority":    {"TF_HTTP_CLIENT_CA_CERTIFICATE_PEM": ""},
		"holds no certificate": {"TF_HTTP_CLIENT_CA_CERTIFICATE_PEM": "canary.pem"},
		"set both":             {"TF_HTTP_CLIENT_PRIVATE_KEY_PEM": ""},
		"refused the TLS":      {"TF_HTTP_CLIENT_CERTIFICATE_PEM": "", "TF_HTTP_CLIENT_PRIVATE_KEY_PEM": ""},
	} {
		finder := sessionWith(t, complete, variables).finder()
		finder.Retry.Attempts = 1
		wantOutcome(t, finder, server.URL, want)
	}
	// The variables are those of the http backend alone.
	wantOutcome(t, sessionWith(t, complete).finder(), "tfc://acme/prod", "unknown authority")
}
