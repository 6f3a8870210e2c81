package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/google/renameio/v2/maybe"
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
	return readOpened(file)
}

func readOpened(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFileBytes {
		return nil, errFileTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, maxFileBytes+1)); err != nil {
		return nil, err
	}
	if content.Len() > maxFileBytes {
		return nil, errFileTooLarge
	}
	return decodeText(content.Bytes())
}

func decodeText(content []byte) ([]byte, error) {
	if encoding := utf16Of(content); encoding != nil {
		return decodeUTF16(content, encoding)
	}
	text := bytes.TrimPrefix(content, []byte(byteOrderMark))
	return text, checkText(text)
}

// encodeLike encodes text with the same encoding and byte order mark as content.
func encodeLike(content, text []byte) ([]byte, error) {
	if encoding := utf16Of(content); encoding != nil {
		return encoding.NewEncoder().Bytes(text)
	}
	if bytes.HasPrefix(content, []byte(byteOrderMark)) {
		return append([]byte(byteOrderMark), text...), nil
	}
	return text, nil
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

// saveText replaces a file's text, atomically except on Windows. It keeps the file's encoding, its mode and any
// link to it. It fails if the file has changed since it was read.
func saveText(path string, was, text []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // a rename would not notice a read-only file
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if now, err := decodeText(content); err != nil || !bytes.Equal(now, was) {
		return fmt.Errorf("%s changed while it was being edited", path)
	}
	if text, err = encodeLike(content, text); err != nil {
		return err
	}
	return maybe.WriteFile(path, text, info.Mode().Perm())
}
