package dashboard

import (
	"errors"
	"net/http"
	"strings"

	"terrantula/config/kinds"
)

// smallForm is the limit for a form that holds no blueprint.
const smallForm = 64 << 10

var errFormTooLarge = kinds.Refuse(kinds.Malformed, "the form is too large")

// readForm reads a body of up to limit bytes, which stays in memory.
func (v *visit) readForm(limit int64) error {
	v.Body = http.MaxBytesReader(v.out, v.Body, limit)
	err := v.ParseForm()
	if err == nil && strings.HasPrefix(v.Header.Get("Content-Type"), "multipart/") {
		err = v.ParseMultipartForm(limit)
	}
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return errFormTooLarge
	} else if err != nil {
		return kinds.Refuse(kinds.Malformed, "the form is cut off or damaged; send it again")
	}
	return nil
}
