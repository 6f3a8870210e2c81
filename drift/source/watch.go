package source

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// watch gives up on a request once the server has been silent for too long.
func watch(send sender, silence time.Duration) sender {
	return func(request *http.Request) (*http.Response, error) {
		ctx, cancel := context.WithCancelCause(request.Context())
		timer := time.AfterFunc(silence, func() { cancel(errSilent) })
		response, err := send(request.WithContext(ctx))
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
	return n, errCutOff
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
