package command

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"terrantula/drift/source"
)

const (
	googleScope     = "https://www.googleapis.com/auth/cloud-platform"
	googleReadScope = "https://www.googleapis.com/auth/devstorage.read_only"
)

// gcsAccount reads the variables of Terraform's gcs backend. signIn carries the requests for tokens.
func (s *session) gcsAccount(signIn *http.Client) (source.GCSAccount, error) {
	endpoint, isEmulator, err := s.gcsEndpoint()
	if err != nil {
		return source.GCSAccount{}, err
	}
	key, err := s.gcsEncryptionKey()
	if err != nil {
		return source.GCSAccount{}, err
	}
	token, err := s.googleToken(signIn, isEmulator)
	name, account := s.firstVariable("GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT")
	if token != nil && account != "" {
		token = s.impersonate(signIn, token, name, account)
	}
	return source.GCSAccount{Endpoint: endpoint, Token: token, EncryptionKey: key}, err
}

func (s *session) gcsEndpoint() (endpoint *url.URL, isEmulator bool, err error) {
	name, written := s.firstVariable(
		"GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT", "STORAGE_EMULATOR_HOST")
	isEmulator = name == "STORAGE_EMULATOR_HOST"
	if written == "" {
		written = "https://storage.googleapis.com"
	} else if isEmulator && !strings.Contains(written, "://") {
		written = "http://" + written
	}
	endpoint = parseServerURL(written)
	if endpoint == nil {
		return nil, false, fmt.Errorf("%s is not a server's address; write it as https://HOST[:PORT]", name)
	}
	// The backend's setting is also written with /b at its end.
	endpoint.Path = strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), "/b")
	if endpoint.Path == "" {
		endpoint.Path = "/storage/v1"
	}
	return endpoint, isEmulator, nil
}

func (s *session) gcsEncryptionKey() ([]byte, error) {
	name, written := s.firstVariable("GOOGLE_ENCRYPTION_KEY")
	if written == "" {
		return nil, nil
	}
	key, err := base64.StdEncoding.DecodeString(s.fileOrContent(written))
	if err != nil || len(key) != 32 {
		return nil, fmt.Errorf("%s is not a key; set it to 32 bytes in base64, or to the path of such a file", name)
	}
	return key, nil
}

// fileOrContent returns the content of the file that the text names, or the text if there is no such file.
func (s *session) fileOrContent(text string) string {
	path := text
	if rest, isInHome := strings.CutPrefix(text, "~/"); isInHome {
		path = filepath.Join(s.process.Getenv("HOME"), rest)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return text
	}
	return strings.TrimSpace(string(content))
}

// googleToken returns nil for an emulator unless a variable gives credentials. An emulator
// needs none, and should not be sent those that the machine happens to have.
func (s *session) googleToken(signIn *http.Client, isEmulator bool) (func() (string, error), error) {
	ctx := context.WithValue(s.ctx, oauth2.HTTPClient, signIn)
	name, written := s.firstVariable("GOOGLE_OAUTH_ACCESS_TOKEN", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS")
	if name == "" && isEmulator {
		return nil, nil
	}
	if name == "" {
		name, written = s.firstVariable("GOOGLE_APPLICATION_CREDENTIALS")
	}
	switch name {
	case "GOOGLE_OAUTH_ACCESS_TOKEN":
		if strings.ContainsFunc(written, unicode.IsControl) {
			return nil, fmt.Errorf("%s holds a line break or another control character; "+
				"set it to the token alone", name)
		}
		return func() (string, error) { return written, nil }, nil
	case "":
		fetch := func() (*oauth2.Token, error) {
			tokens, err := google.DefaultTokenSource(ctx, googleScope)
			if err != nil {
				return nil, err
			}
			return tokens.Token()
		}
		return reuseToken(fetch, errors.New("no Google credentials could be obtained; set GOOGLE_CREDENTIALS or "+
			`GOOGLE_OAUTH_ACCESS_TOKEN, or run "gcloud auth application-default login"`)), nil
	}
	content := []byte(s.fileOrContent(written))
	var file struct {
		Type google.CredentialsType `json:"type"`
	}
	var credentials *google.Credentials
	err := json.Unmarshal(content, &file)
	if err == nil { // the operator chose the file, so it may be of any type
		credentials, err = google.CredentialsFromJSONWithType(ctx, content, file.Type, googleScope)
	}
	if err != nil { // err is not shown, because it can quote the credentials
		return nil, fmt.Errorf("%s is neither Google credentials in JSON "+
			"nor the path of a readable file with them", name)
	}
	return reuseToken(credentials.TokenSource.Token, fmt.Errorf("no token was given for the credentials in %s; "+
		"check that they are still valid, this machine's clock, and that it can reach Google", name)), nil
}

// impersonate trades the caller's token for one of a service account, which can only read.
func (s *session) impersonate(
	signIn *http.Client, callerToken func() (string, error), variable, account string,
) func() (string, error) {
	address := "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/" +
		url.PathEscape(account) + ":generateAccessToken"
	fetch := func() (*oauth2.Token, error) {
		bearer, err := callerToken()
		if err != nil {
			return nil, err
		}
		body := strings.NewReader(`{"scope": ["` + googleReadScope + `"]}`)
		request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, address, body)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		var result struct {
			Token  string    `json:"accessToken"`
			Expiry time.Time `json:"expireTime"`
		}
		err = exchangeToken(signIn, request, bearer, &result)
		return &oauth2.Token{AccessToken: result.Token, Expiry: result.Expiry}, err
	}
	return reuseToken(fetch, fmt.Errorf("the service account in %s cannot be impersonated; check that there are "+
		"valid Google credentials, and that they have roles/iam.serviceAccountTokenCreator on it", variable))
}
