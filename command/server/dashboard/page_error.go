package dashboard

import (
	"errors"
	"net/http"

	"terrantula/config/words"
	"terrantula/state"
)

type errorPage struct{ Message, Advice, Command, Back string }

var errorTitles = map[int]string{
	http.StatusBadRequest:          "That cannot be read",
	http.StatusForbidden:           "Not permitted",
	http.StatusNotFound:            "Not found",
	http.StatusConflict:            "That is out of date",
	http.StatusUnprocessableEntity: "The catalog refused that",
	http.StatusServiceUnavailable:  "The catalog is unavailable",
}

func (v *visit) showError(route string, err error) {
	var page errorPage
	v.status, page.Message = v.dashboard.Explain(route, err)
	SetRetryAfter(v.out, v.status, err)
	page.Message = words.Sentence(page.Message)
	page.Back = ownPage(v.PostForm.Get("return"))
	title, known := errorTitles[v.status]
	if !known {
		title = "Something went wrong"
	}
	if v.render("error", title, page) != nil {
		http.Error(v.out, page.Message, v.status)
	}
}

// SetRetryAfter tells the client of a 503 when to try again, unless repeating the request could apply it twice.
func SetRetryAfter(w http.ResponseWriter, status int, err error) {
	if status == http.StatusServiceUnavailable && !errors.Is(err, state.ErrOutcomeUnknown) {
		w.Header().Set("Retry-After", "5")
	}
}
