package dashboard

import (
	"net/http"

	"terrantula/config/words"
)

type errorPage struct{ Message, Advice, Command, Back string }

var errorTitles = map[int]string{
	http.StatusBadRequest:          "That cannot be read",
	http.StatusForbidden:           "Not permitted",
	http.StatusNotFound:            "Not found",
	http.StatusConflict:            "That is out of date",
	http.StatusUnprocessableEntity: "The catalog refused that",
}

func (v *visit) showError(route string, err error) {
	var page errorPage
	v.status, page.Message = v.dashboard.Explain(route, err)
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
