package dashboard

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

var pagePath = regexp.MustCompile(`^` + Root + `([a-z0-9-]+/){3}[a-z]+$`)

// ownPage validates a link that came from a form. It returns "" unless the link leads to one of our pages.
func ownPage(link string) string {
	parsed, err := url.Parse(link)
	if err != nil || !pagePath.MatchString(parsed.Path) {
		return ""
	}
	return (&url.URL{Path: parsed.Path, RawQuery: parsed.Query().Encode()}).String()
}

func (v *visit) redirect(link string) error {
	v.status = http.StatusSeeOther
	http.Redirect(v.out, v.Request, link, v.status)
	return nil
}

// with returns the link to this page with some parameters set, or removed where the value is "".
func (v *visit) with(pairs ...string) string {
	query := maps.Clone(v.query)
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: v.URL.Path, RawQuery: query.Encode()}).String()
}

// pager holds the links under a list. One that leads nowhere is "".
type pager struct{ First, Previous, Next string }

// offsetPager is for a list that is addressed by position.
func (v *visit) offsetPager(offset, size int, more bool) (p pager) {
	if offset > 0 {
		p.Previous = v.with("offset", strconv.Itoa(max(0, offset-size)))
	}
	if more {
		p.Next = v.with("offset", strconv.Itoa(offset+size))
	}
	return p
}

// cursorPager is for a list that continues after its last entry. next is that entry's cursor, or "" on the last
// page.
func (v *visit) cursorPager(parameter, next string) (p pager) {
	if v.query.Get(parameter) != "" {
		p.First = v.with(parameter, "")
	}
	if next != "" {
		p.Next = v.with(parameter, next)
	}
	return p
}

// readNumber reads a parameter that is 0 if it is absent.
func (v *visit) readNumber(parameter string) (int, error) {
	if v.query.Get(parameter) == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(v.query.Get(parameter), 10, 31)
	if err != nil {
		return 0, badParameter(parameter)
	}
	return int(n), nil
}

// timeCursor encodes a position in a list that is ordered by time and id.
func timeCursor(at time.Time, id string) string { return at.Format(time.RFC3339Nano) + "_" + id }

func (v *visit) readTimeCursor(parameter string) (at time.Time, id string, err error) {
	if v.query.Get(parameter) == "" {
		return at, "", nil
	}
	moment, id, _ := strings.Cut(v.query.Get(parameter), "_")
	if at, err = time.Parse(time.RFC3339Nano, moment); err != nil {
		return at, "", badParameter(parameter)
	}
	return at, id, nil
}

func badParameter(parameter string) error {
	return kinds.Refuse(kinds.Malformed, "the link is damaged: its %s cannot be read", words.Quote(parameter))
}
