package network

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackoffObeysRetryAfterUpToTheCap(t *testing.T) {
	for header, want := range map[string]time.Duration{"3": 3 * time.Second, "86400": time.Minute, "0": time.Second, "soon": 4 * time.Second} {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}}
		if got := backoff(time.Second, time.Minute, 2, response); got != want {
			t.Errorf("Retry-After: %s waits %s, want %s", header, got, want)
		}
	}
}

func TestOnlyAnIdleUploadTimesOut(t *testing.T) {
	upload := func(perByte time.Duration) error {
		request, _ := http.NewRequest(http.MethodPut, "http://127.0.0.1/", strings.NewReader("a long body")) // nothing is dialed
		response, err := withIdleTimeout(func(request *http.Request) (*http.Response, error) {
			for request.Context().Err() == nil {
				if _, err := request.Body.Read(make([]byte, 1)); errors.Is(err, io.EOF) {
					return &http.Response{Body: http.NoBody}, nil
				}
				time.Sleep(perByte)
			}
			return nil, request.Context().Err()
		}, 30*time.Second)(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	synctest.Test(t, func(t *testing.T) {
		if slow, stalled := upload(29*time.Second), upload(31*time.Second); slow != nil || !errors.Is(stalled, errNoResponse) {
			t.Errorf("a slow upload got %v, and a stalled one %v", slow, stalled)
		}
	})
}
