package network

import (
	"cmp"
	"errors"
	"io"
)

// ReadBody passes a body to consume, and closes it. If reading fails, that error is returned rather than the
// consumer's, which saw only part of the body.
func ReadBody(body io.ReadCloser, consume func(io.Reader) error) error {
	defer body.Close()
	reader := &recordingReader{source: body}
	err := consume(reader)
	if err == nil {
		// The length and the checksum are only verified at the end of the body.
		_, _ = io.Copy(io.Discard, reader) // the reader records any failure
	}
	return cmp.Or(reader.failure, err)
}

type recordingReader struct {
	source  io.Reader
	failure error
}

func (r *recordingReader) Read(buffer []byte) (int, error) {
	n, err := r.source.Read(buffer)
	if err != nil && err != io.EOF {
		if !errors.Is(err, ErrCutOff) { // as when a checksum does not match
			err = ErrCutOff
		}
		r.failure = err
	}
	return n, err
}
