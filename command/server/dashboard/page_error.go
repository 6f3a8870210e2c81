package dashboard

import (
	"errors"
	"net/http"

	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

type errorPage struct {
	Message, Advice, Command, Back string
	// For a link to something that the catalog no longer has:
	Fate               browse.Fate
	NewLink, SearchAll string
}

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

// nameParameters are the parameters in which a link names something of each kind.
var nameParameters = map[kinds.Kind]string{
	kinds.KindEntityType: "type", kinds.KindCell: "cell", kinds.KindRelationshipType: "relationship",
	kinds.KindEntity: "name",
}

// explainOldName says what became of something that a link names, if history knows. Otherwise it returns notFound.
func (v *visit) explainOldName(notFound error) error {
	var named []kinds.Address
	for _, kind := range []kinds.Kind{kinds.KindEntityType, kinds.KindCell, kinds.KindRelationshipType} {
		named = append(named, kinds.Named(kind, v.query.Get(nameParameters[kind])))
	}
	named = append(named, kinds.EntityAddress(v.query.Get("type"), v.query.Get("name")))
	fate, err := v.browse().FateOf(v.Context(), named, v.query.Get("history") == "all")
	if err != nil {
		return err
	}
	page := errorPage{Message: words.Sentence(notFound.Error()), Fate: fate}
	title := errorTitles[http.StatusNotFound]
	switch {
	case fate.Revision != nil && fate.Now.Name != "":
		title = "It has been renamed"
		page.NewLink = v.with(nameParameters[fate.Now.Kind], fate.Now.Name, "history", "")
	case fate.Revision != nil:
		title = "It has been deleted"
	case fate.Partial:
		page.SearchAll = v.with("history", "all")
	default:
		return notFound
	}
	v.status = http.StatusNotFound
	return v.render("error", title, page)
}

// SetRetryAfter tells the client of a 503 when to try again, unless repeating the request could apply it twice.
func SetRetryAfter(w http.ResponseWriter, status int, err error) {
	if status == http.StatusServiceUnavailable && !errors.Is(err, state.ErrOutcomeUnknown) {
		w.Header().Set("Retry-After", "5")
	}
}
