package dashboard

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// envelope is the content of a cookie before it is encrypted.
type envelope struct {
	Expires time.Time      `json:"expires"`
	Content jsontext.Value `json:"content"`
}

// cookie returns an empty cookie with our settings. Its name includes the port, because a browser shares cookies
// between all the ports of a host. It is Lax rather than Strict, so that a link from a chat or a ticket opens
// signed in.
func (v *visit) cookie(purpose string) *http.Cookie {
	return &http.Cookie{
		Name:     "terrantula_" + purpose + (&url.URL{Host: v.Host}).Port(),
		Path:     Root,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		// Behind a proxy, only the browser's Origin header shows that the connection is HTTPS.
		Secure: v.TLS != nil || strings.HasPrefix(v.Header.Get("Origin"), "https:"),
	}
}

func (v *visit) setCookie(purpose string, content any, life time.Duration) error {
	inner, err := json.Marshal(content)
	if err != nil {
		return err
	}
	plain, err := json.Marshal(envelope{v.dashboard.Catalog.Now().Add(life), inner})
	if err != nil {
		return err
	}
	cookie := v.cookie(purpose)
	cookie.MaxAge = int(life.Seconds())
	if cookie.Value, err = v.dashboard.seal(purpose, plain); err != nil {
		return err
	}
	http.SetCookie(v.out, cookie)
	return nil
}

// openCookie decodes a cookie into content. It reports false if the cookie is absent, forged or expired.
func (v *visit) openCookie(purpose string, content any) bool {
	cookie, err := v.Cookie(v.cookie(purpose).Name)
	if err != nil {
		return false
	}
	var e envelope
	plain, err := v.dashboard.unseal(purpose, cookie.Value)
	return err == nil && json.Unmarshal(plain, &e) == nil && v.dashboard.Catalog.Now().Before(e.Expires) &&
		json.Unmarshal(e.Content, content) == nil
}

func (v *visit) dropCookie(purpose string) {
	cookie := v.cookie(purpose)
	cookie.MaxAge = -1
	http.SetCookie(v.out, cookie)
}
