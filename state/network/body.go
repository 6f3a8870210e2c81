package network

import (
	"cmp"
	"errors"
	"io"
)

// ReadBody passes a body to consume, and closes it. A failure to read outranks whatever
// the consumer made of the part that it got.
func ReadBody(body io.ReadCloser, consume func(io.Reader) error) error {
	defer body.Close()
	reader := &recordingReader{source: body}
	err := consume(reader)
	if err == nil { // only the end shows that the length and the checksum were right
		_, _ = io.Copy(io.Discard, reader) // the reader keeps the failure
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
