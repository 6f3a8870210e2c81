package server

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

const maxBodyBytes = 256 << 20

// decode reads the body into target. An empty one counts as {}.
func (c *call) decode(target any) error {
	content, err := c.readBody()
	if err != nil {
		return err
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}")
	}
	if nestsTooDeep(content) {
		return kinds.Refuse(kinds.Malformed, "%s", value.ErrTooDeep)
	}
	if bytes.TrimSpace(content)[0] != '{' {
		return kinds.Refuse(kinds.Malformed, "the body must be a JSON object")
	}
	return explainJSON(json.Unmarshal(content, target, json.RejectUnknownMembers(true)))
}

func (c *call) readBody() ([]byte, error) {
	overLimit := kinds.Refuse(tooLarge, "the limit for a body is 256 MiB, unpacked; split the request")
	if c.ContentLength > maxBodyBytes {
		return nil, overLimit
	}
	body := http.MaxBytesReader(c.out, c.Body, maxBodyBytes)
	switch strings.ToLower(c.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		unpacked, err := gzip.NewReader(body)
		if err != nil {
			return nil, kinds.Refuse(kinds.Malformed, "the body is not gzip, as Content-Encoding says")
		}
		body = http.MaxBytesReader(c.out, unpacked, maxBodyBytes)
	default:
		return nil, kinds.Refuse(kinds.Malformed, "the only Content-Encoding is gzip")
	}
	content, err := io.ReadAll(body)
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return nil, overLimit
	} else if err != nil {
		return nil, kinds.Refuse(kinds.Malformed, "the body is cut off or damaged")
	}
	return content, nil
}

func nestsTooDeep(content []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(content), jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= value.MaxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// explainJSON says where a body is wrong. It never quotes the body, which may contain a secret.
func explainJSON(err error) error {
	if refusal, ok := errors.AsType[*kinds.Refusal](err); ok {
		return refusal
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return kinds.Refuse(kinds.Malformed,
				"the body has the key %s twice", words.Clip(string(syntax.JSONPointer), 200))
		}
		return kinds.Refuse(kinds.Malformed, "the body is not valid JSON, at byte %d", syntax.ByteOffset)
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	at := words.Clip(string(mismatch.JSONPointer), 200)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return kinds.Refuse(kinds.Malformed, "the body has no field %s; /openapi.json lists the fields", at)
	case errors.Is(err, value.ErrNumberLimit):
		return kinds.Refuse(kinds.Malformed, "at %s: %s", at, value.ErrNumberLimit)
	case mismatch.GoType != nil && mismatch.GoType != reflect.TypeFor[value.Value]():
		return kinds.Refuse(kinds.Malformed, "the value at %s is not a valid %s", at, jsonType(mismatch.GoType))
	}
	return kinds.Refuse(kinds.Malformed, "the value at %s is not valid", at)
}
