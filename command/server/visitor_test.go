package server

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

const (
	stagingPages = "/ui/default/default/staging/"
	defaultPages = "/ui/default/default/default/"
)

// visitor is a browser without scripts.
type visitor struct {
	*fixture
	host    string
	header  http.Header
	cookies map[string]*http.Cookie
}

// shown is a parsed response.
type shown struct {
	*httptest.ResponseRecorder
	url  *url.URL
	root *html.Node
}

func (f *fixture) visitor() *visitor {
	return &visitor{f, "127.0.0.1:8420", http.Header{}, map[string]*http.Cookie{}}
}

func (f *fixture) signedIn(token string) *visitor {
	v := f.visitor()
	v.send("/ui/sign-in", url.Values{"token": {f.tokens[token]}})
	return v
}

// send gets a page, or posts a form to it, and follows no redirect.
func (v *visitor) send(link string, form url.Values) shown {
	request := httptest.NewRequest(http.MethodGet, link, nil)
	if form != nil {
		request = httptest.NewRequest(http.MethodPost, link, strings.NewReader(form.Encode()))
	}
	request.Host, request.Header = v.host, v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, cookie := range v.cookies {
		request.AddCookie(cookie)
	}
	reply := v.serve(request)
	for _, line := range reply.Header().Values("Set-Cookie") {
		if cookie := must(http.ParseSetCookie(line)); cookie.MaxAge < 0 {
			delete(v.cookies, cookie.Name)
		} else {
			v.cookies[cookie.Name] = cookie
		}
	}
	return shown{reply, request.URL, must(html.Parse(strings.NewReader(reply.Body.String())))}
}

// see is send with redirects followed. The last page must have the status and show the texts.
func (v *visitor) see(link string, form url.Values, status int, texts ...string) shown {
	v.t.Helper()
	page := v.send(link, form)
	for page.Code == http.StatusSeeOther {
		page = v.send(page.resolve(page.Header().Get("Location")), nil)
	}
	for _, text := range append(texts, "") {
		if page.Code != status || !strings.Contains(page.text(), text) {
			v.t.Fatalf("%s: %d, want %d and %q\n%.3000s", link, page.Code, status, text, page.text())
		}
	}
	return page
}

func (s shown) resolve(link string) string { return must(s.url.Parse(link)).String() }

func (s shown) text() string {
	var text strings.Builder
	for node := range s.root.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// link returns where the link with a `rel` leads, or "".
func (s shown) link(rel string) string {
	for node := range s.root.Descendants() {
		if attribute(node, "rel") == rel {
			return s.resolve(attribute(node, "href"))
		}
	}
	return ""
}

// form returns the hidden fields of the first form of a class, or nil; with more fields, given in pairs.
func (s shown) form(class string, pairs ...string) url.Values {
	for node := range s.root.Descendants() {
		if node.Data != "form" || !strings.Contains(attribute(node, "class"), class) {
			continue
		}
		fields := url.Values{}
		for input := range node.Descendants() {
			if attribute(input, "type") == "hidden" {
				fields.Add(attribute(input, "name"), attribute(input, "value"))
			}
		}
		for i := 0; i < len(pairs); i += 2 {
			fields.Set(pairs[i], pairs[i+1])
		}
		return fields
	}
	return nil
}

// crawl calls visit for every page that links lead to from the first.
func (v *visitor) crawl(first string, visit func(shown)) {
	queue, seen := []string{first}, map[string]bool{first: true}
	for i := 0; i < len(queue); i++ {
		page := v.send(queue[i], nil)
		visit(page)
		for node := range page.root.Descendants() {
			if link := page.resolve(attribute(node, "href")); node.Data == "a" && strings.HasPrefix(link, "/") &&
				!strings.Contains(link, "#") && !seen[link] {
				queue, seen[link] = append(queue, link), true
			}
		}
	}
}
