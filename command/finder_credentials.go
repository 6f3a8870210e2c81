package command

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
)

const (
	signInTimeout = 30 * time.Second
	// signInPause is how long a failure to sign in is remembered, so that a thousand states do not each try.
	signInPause = 10 * time.Second
	// tokenMargin is how long before it expires a token is replaced. It leaves time for a request's retries.
	tokenMargin = 2 * time.Minute
)

// firstVariable returns the name and value of the first variable that is set, without space around the value.
func (s *session) firstVariable(names ...string) (name, text string) {
	for _, name := range names {
		if text := strings.TrimSpace(s.process.Getenv(name)); text != "" {
			return name, text
		}
	}
	return "", ""
}

// variableOrFile returns a variable's value, or else the content of the file that NAME_FILE_PATH names.
func (s *session) variableOrFile(name string) (string, error) {
	found, text := s.firstVariable(name, name+"_FILE_PATH")
	if found == name || found == "" {
		return text, nil
	}
	content, err := os.ReadFile(text)
	if err != nil {
		return "", fmt.Errorf("the file that %s names cannot be read; check its path and permissions", found)
	}
	return strings.TrimSpace(string(content)), nil
}

// reuseToken returns a function that gives an access token, and calls fetch only when it needs a new one.
// If that fails, the error is the one given: those of the clouds' libraries quote responses and files.
func reuseToken(fetch func() (*oauth2.Token, error), failure error) func() (string, error) {
	var mutex sync.Mutex
	var token *oauth2.Token
	var failedAt time.Time
	return func() (string, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if token != nil && (token.Expiry.IsZero() || time.Until(token.Expiry) > tokenMargin) {
			return token.AccessToken, nil
		}
		if time.Since(failedAt) < signInPause {
			return "", failure
		}
		fresh, err := fetch()
		if err != nil || fresh.AccessToken == "" {
			failedAt = time.Now()
			return "", failure
		}
		token = fresh
		return token.AccessToken, nil
	}
}

// exchangeToken sends a request with one token, and decodes the JSON response that holds another.
func exchangeToken(client *http.Client, request *http.Request, bearer string, result any) error {
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("the request for a token was refused")
	}
	return json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), result)
}
