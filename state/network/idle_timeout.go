package network

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// withIdleTimeout cancels a request once no data has moved for the given time.
func withIdleTimeout(send Sender, timeout time.Duration) Sender {
	return func(request *http.Request) (*http.Response, error) {
		ctx, cancel := context.WithCancelCause(request.Context())
		timer := time.AfterFunc(timeout, func() { cancel(errNoResponse) })
		request = request.WithContext(ctx)
		var responded atomic.Bool // the transport may keep reading the request body after the response
		if request.ContentLength > 0 {
			request.Body = outgoingBody{request.Body, func() {
				if !responded.Load() {
					timer.Reset(timeout)
				}
			}}
		}
		response, err := send(request)
		responded.Store(true)
		timer.Stop()
		if err != nil {
			cancel(nil)
			if errors.Is(context.Cause(ctx), errNoResponse) {
				return nil, errNoResponse
			}
			return nil, err
		}
		response.Body = &idleTimeoutBody{response.Body, ctx, cancel, timer, timeout}
		return response, nil
	}
}

// outgoingBody reports each part that is sent, so that a long upload is not mistaken for an idle connection.
type outgoingBody struct {
	io.ReadCloser
	progress func()
}

func (b outgoingBody) Read(buffer []byte) (int, error) {
	b.progress()
	return b.ReadCloser.Read(buffer)
}

// idleTimeoutBody runs its timer only inside Read, so a slow consumer is not mistaken for a slow server.
type idleTimeoutBody struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

func (b *idleTimeoutBody) Read(buffer []byte) (int, error) {
	b.timer.Reset(b.timeout)
	n, err := b.body.Read(buffer)
	b.timer.Stop()
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case errors.Is(context.Cause(b.ctx), errNoResponse):
		return n, errStalled
	}
	return n, ErrCutOff
}

func (b *idleTimeoutBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
