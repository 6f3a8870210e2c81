package network

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// watch gives up on a request once the server has been silent for too long.
func watch(send Sender, silence time.Duration) Sender {
	return func(request *http.Request) (*http.Response, error) {
		ctx, cancel := context.WithCancelCause(request.Context())
		timer := time.AfterFunc(silence, func() { cancel(errSilent) })
		request = request.WithContext(ctx)
		var answered atomic.Bool // the transport may go on reading the body after that
		if request.ContentLength > 0 {
			request.Body = outgoingBody{request.Body, func() {
				if !answered.Load() {
					timer.Reset(silence)
				}
			}}
		}
		response, err := send(request)
		answered.Store(true)
		timer.Stop()
		if err != nil {
			cancel(nil)
			if errors.Is(context.Cause(ctx), errSilent) {
				return nil, errSilent
			}
			return nil, err
		}
		response.Body = &watchedBody{response.Body, ctx, cancel, timer, silence}
		return response, nil
	}
}

// outgoingBody reports each part that is sent, so that a long upload is not taken for silence.
type outgoingBody struct {
	io.ReadCloser
	progress func()
}

func (b outgoingBody) Read(buffer []byte) (int, error) {
	b.progress()
	return b.ReadCloser.Read(buffer)
}

// watchedBody runs its timer only inside Read, so a slow consumer is not taken for a slow server.
type watchedBody struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	silence time.Duration
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	b.timer.Reset(b.silence)
	n, err := b.body.Read(buffer)
	b.timer.Stop()
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case errors.Is(context.Cause(b.ctx), errSilent):
		return n, errStalled
	}
	return n, ErrCutOff
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
