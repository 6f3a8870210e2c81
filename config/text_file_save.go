package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"terrantula/config/sheet"
)

var errLossyEncoding = errors.New("saving it in its encoding would change other bytes")

// encodingOf returns the encoding that a blueprint names for a file, or else the one that its byte order mark shows.
func encodingOf(content []byte, name string) (encoding.Encoding, error) {
	switch {
	case utf16Of(content) != nil:
		return utf16Of(content), nil
	case bytes.HasPrefix(content, []byte(byteOrderMark)):
		return unicode.UTF8BOM, nil
	case name == "":
		return unicode.UTF8, nil
	}
	return sheet.Encoding(name)
}

// readEditable returns a file's text and encoding. It fails unless encoding the text gives the file's bytes again.
func readEditable(path, encodingName string) ([]byte, encoding.Encoding, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	used, err := encodingOf(content, encodingName)
	if err != nil {
		return nil, nil, err
	}
	text, err := used.NewDecoder().Bytes(content)
	if err != nil {
		return nil, nil, err
	}
	if again, err := used.NewEncoder().Bytes(text); err != nil || !bytes.Equal(again, content) {
		return nil, nil, errLossyEncoding
	}
	return text, used, nil
}

// saveText replaces a file's text, atomically except on Windows. It keeps the file's encoding, its mode and any
// link to it. It fails if the file has changed since it was read.
func saveText(path, encodingName string, was, text []byte) error {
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
	now, used, err := readEditable(path, encodingName)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, was) {
		return fmt.Errorf("%s changed while it was being edited", path)
	}
	if text, err = used.NewEncoder().Bytes(text); err != nil {
		return err
	}
	return maybe.WriteFile(path, text, info.Mode().Perm())
}
