package dashboard

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"terrantula/config/words"
)

// notice tells the visitor what a form did, on the next page. It travels in an encrypted cookie, because anyone
// could forge one that travelled in the URL.
type notice struct {
	Headline string   `json:"headline"`
	Advice   string   `json:"advice,omitzero"`
	Commands []string `json:"commands,omitzero"`
}

const noticeCookie = "notice"

// finish redirects after a form has written something, so that reloading the page does not submit the form again.
func (v *visit) finish(n notice, next string) error {
	const maxBytes = 2800 // sealed and in base64, that fits a cookie
	n.Headline = words.Clip(n.Headline, 200)
	n.Advice = words.Clip(n.Advice, 250)
	for len(n.Commands) > 0 {
		if encoded, err := json.Marshal(n); err == nil && len(encoded) <= maxBytes {
			break
		}
		n.Commands = slices.Delete(n.Commands, len(n.Commands)-1, len(n.Commands))
	}
	if err := v.setCookie(noticeCookie, n, time.Minute); err != nil {
		return err
	}
	return v.redirect(next)
}

func (v *visit) takeNotice() *notice {
	n := &notice{}
	if !v.openCookie(noticeCookie, n) {
		return nil
	}
	v.dropCookie(noticeCookie)
	return n
}
