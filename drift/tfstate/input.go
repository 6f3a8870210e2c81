package tfstate

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
)

const (
	maxStateBytes   = 2 << 30
	readBufferBytes = 64 << 10
)

// openText returns the content of r as UTF-8 without a byte order mark.
func openText(r io.Reader) (io.Reader, error) {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > maxStateBytes {
			return nil, errTooLarge
		}
	}
	buffered := bufio.NewReaderSize(&limitedReader{source: r, left: maxStateBytes}, readBufferBytes)
	start, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	startsWith := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case startsWith("PK\x03\x04"), startsWith("PK\x05\x06"):
		return nil, errZip
	case startsWith("\x1f\x8b"):
		return nil, errGzip
	case startsWith("\xff\xfe"), startsWith("\xfe\xff"):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(buffered), nil
	case startsWith("\xef\xbb\xbf"):
		_, err := buffered.Discard(3)
		return buffered, err
	}
	return buffered, nil
}

// limitedReader returns an error when the limit is exceeded. io.LimitedReader would report the end of the input
// instead.
type limitedReader struct {
	source io.Reader
	left   int64
}

func (l *limitedReader) Read(buffer []byte) (int, error) {
	n, err := l.source.Read(buffer)
	l.left -= int64(n)
	if l.left < 0 {
		n, err = 0, errTooLarge
	}
	if err != nil && err != io.EOF {
		err = inputError{err}
	}
	return n, err
}

// inputError marks an I/O error, so that it is not reported as a syntax error in the state.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }
