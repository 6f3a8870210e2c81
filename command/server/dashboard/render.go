package dashboard

import (
	"bytes"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"terrantula/command/views"
)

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
	shared := template.Must(
		template.New("frame.html").Funcs(functions()).ParseFS(files, "templates/frame.html", "templates/parts.html"))
	paths, _ := fs.Glob(files, "templates/pages/*.html") // the pattern is valid
	pages := map[string]*template.Template{}
	for _, file := range paths {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(
			template.Must(shared.Clone()).ParseFS(files, file))
	}
	return pages
}

func (v *visit) render(name, title string, page any) error {
	doc := document{Title: title, Frame: v.frame, Here: v.URL.RequestURI(), Now: v.dashboard.Catalog.Now(), Page: page}
	if v.Method != http.MethodGet && v.frame != nil { // a form's address need not be a page
		doc.Here = v.frame.Section
	}
	if v.frame != nil {
		doc.Notice = v.takeNotice()
		doc.Commands = v.commands()
	}
	var html bytes.Buffer // buffered, so that a failure does not send half a page
	if err := v.dashboard.templates[name].Execute(&html, doc); err != nil {
		return err
	}
	v.out.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.out.WriteHeader(v.status)
	_, _ = html.WriteTo(v.out) // fails only if the browser has disconnected
	return nil
}
