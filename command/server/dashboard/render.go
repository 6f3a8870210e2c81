package dashboard

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/state"
)

// frame is the navigation around a page.
type frame struct {
	backend.Outline
	backend.Scope
	Token   *state.Token
	Section string
	Local   bool
}

// document is what a template is given.
type document struct {
	Title    string
	Frame    *frame // nil outside an environment
	Notice   *notice
	Commands views.Commands
	Here     string // the link to this page
	Now      time.Time
	Page     any
}

// parseTemplates returns each page by its name, inside the frame and with the parts that pages share.
func parseTemplates() map[string]*template.Template {
	shared := template.Must(template.New("frame.html").Funcs(functions()).ParseFS(files, "templates/frame.html", "templates/parts.html"))
	paths, _ := fs.Glob(files, "templates/pages/*.html") // the pattern is valid
	pages := map[string]*template.Template{}
	for _, file := range paths {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
	}
	return pages
}

func (v *visit) render(name, title string, page any) error {
	doc := document{Title: title, Frame: v.frame, Here: v.URL.RequestURI(), Now: v.dashboard.Catalog.Now(), Page: page}
	if v.frame != nil {
		doc.Notice, doc.Commands = v.takeNotice(), v.commands()
	}
	var html bytes.Buffer // so that a failure leaves no half page
	if err := v.dashboard.templates[name].Execute(&html, doc); err != nil {
		return err
	}
	v.out.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.out.WriteHeader(v.status)
	_, _ = html.WriteTo(v.out) // the browser has gone
	return nil
}

type errorPage struct{ Message, Back string }

var errorTitles = map[int]string{
	http.StatusBadRequest: "That cannot be read", http.StatusForbidden: "Not permitted", http.StatusNotFound: "Not found",
	http.StatusConflict: "That is out of date", http.StatusUnprocessableEntity: "The catalog refused that",
}

func (v *visit) showError(route string, err error) {
	var page errorPage
	v.status, page.Message = v.dashboard.Explain(route, err)
	page.Message, page.Back = kinds.Sentence(page.Message), ownPage(v.PostForm.Get("return"))
	title, known := errorTitles[v.status]
	if !known {
		title = "Something went wrong"
	}
	if v.render("error", title, page) != nil {
		http.Error(v.out, page.Message, v.status)
	}
}

// assetVersion goes into the assets' links, so that a browser may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	digest := sha256.New()
	paths, _ := fs.Glob(files, "assets/*") // the pattern is valid
	for _, file := range paths {
		content, _ := files.ReadFile(file) // it was just listed
		digest.Write(content)
	}
	return hex.EncodeToString(digest.Sum(nil)[:6])
})

// assetTypes are not left to the system, whose table may call a script plain text.
var assetTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

func serveAsset(w http.ResponseWriter, request *http.Request) {
	name := request.PathValue("name")
	content, err := files.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, request)
		return
	}
	if w.Header().Set("Content-Type", assetTypes[path.Ext(name)]); request.PathValue("version") == assetVersion() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	_, _ = w.Write(content) // the browser has gone
}
