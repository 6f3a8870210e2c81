package server

import (
	"io"
	"net/http"
	"time"

	"terrantula/command/server/dashboard"
)

// unreadBodyGrace lets a client that is still sending its body see the response before the connection is closed.
const unreadBodyGrace = time.Second

// withoutWaitingForBody responds at once to a request whose body the handler does not read to its end, as when the
// token is wrong, and then closes the connection. net/http would first wait for the body, in order to use the
// connection again. Anyone could then hold a connection, and with it a shutdown, by never finishing one.
func withoutWaitingForBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.ContentLength == 0 {
			next.ServeHTTP(w, request)
			return
		}
		// Setting a deadline fails only if the connection is closed already.
		connection := http.NewResponseController(w)
		if request.URL.Path == dashboard.Root+"sign-in" { // the only body that is read before its sender is known
			_ = connection.SetReadDeadline(time.Now().Add(headerTimeout))
		}
		w.Header().Set("Connection", "close")
		body := &watchedBody{ReadCloser: request.Body, response: w.Header()}
		watched := *request
		watched.Body = body
		next.ServeHTTP(w, &watched)
		if !body.isRead {
			_ = connection.SetReadDeadline(time.Now().Add(unreadBodyGrace))
		}
	})
}

// watchedBody keeps the connection open after all, once it has been read to its end.
type watchedBody struct {
	io.ReadCloser
	response http.Header
	isRead   bool
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if err == io.EOF {
		b.isRead = true
		b.response.Del("Connection")
	}
	return n, err
}
