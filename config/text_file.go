package config

import (
	"bytes"
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	maxFileBytes  = 64 << 20
	byteOrderMark = "\uFEFF"
)

var errFileTooLarge = errors.New("the limit for a file is 64 MiB; split it into several")

// encodingError is returned for a file in an unsupported encoding.
type encodingError struct{ line int }

func (*encodingError) Error() string {
	return "its encoding is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8"
}

// readText returns a file's text as UTF-8 without a byte order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := readOpened(file)
	if err != nil {
		return nil, err
	}
	return decodeText(content)
}

func readOpened(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFileBytes {
		return nil, errFileTooLarge
	}
	return readLimited(file, info.Size())
}

func readLimited(r io.Reader, expectedSize int64) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, expectedSize+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(r, maxFileBytes+1)); err != nil {
		return nil, err
	}
	if content.Len() > maxFileBytes {
		return nil, errFileTooLarge
	}
	return content.Bytes(), nil
}

func decodeText(content []byte) ([]byte, error) {
	if encoding := utf16Of(content); encoding != nil {
		return decodeUTF16(content, encoding)
	}
	text := bytes.TrimPrefix(content, []byte(byteOrderMark))
	return text, checkText(text)
}

func utf16Of(content []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(content, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(content, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return nil
}

func decodeUTF16(content []byte, encoding encoding.Encoding) ([]byte, error) {
	text, err := encoding.NewDecoder().Bytes(content)
	if err != nil {
		return nil, &encodingError{line: 1}
	}
	// The decoder replaces invalid input with U+FFFD. Encoding the text again shows whether the file really had
	// that character.
	if before, _, found := bytes.Cut(text, []byte("\uFFFD")); found {
		if again, err := encoding.NewEncoder().Bytes(text); err != nil || !bytes.Equal(again, content) {
			return nil, &encodingError{line: 1 + bytes.Count(before, []byte("\n"))}
		}
	}
	return text, checkText(text)
}

// checkText checks that text is valid UTF-8. It also rejects NUL, which indicates UTF-32, or UTF-16 without a byte
// order mark.
func checkText(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return &encodingError{line: number}
		}
	}
	return nil
}
