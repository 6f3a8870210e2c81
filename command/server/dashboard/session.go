package dashboard

import (
	"cmp"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/state"
)

// A session is kept in an encrypted cookie, so that any server can handle it. It holds the token, which is looked
// up on every request, so revoking the token ends the session at once.
type session struct {
	Token string `json:"token,omitzero"` // none after a sign-in by link
}

const (
	sessionCookie = "session"
	sessionLife   = 24 * time.Hour
	// A local session really ends with the process, because its key is lost then.
	localSessionLife = 365 * 24 * time.Hour
)

// authenticate sets the visit's token and catalog, if its session is good.
func (v *visit) authenticate() error {
	var s session
	if !v.openCookie(sessionCookie, &s) {
		return nil
	}
	return v.resume(s)
}

func (v *visit) resume(s session) error {
	catalog := v.dashboard.Catalog
	if v.dashboard.isLocal() {
		v.token = &state.Token{Name: catalog.Actor, Role: "owner"}
		v.catalog = &catalog
		return nil
	}
	token, project, err := backend.Authenticate(v.Context(), catalog.Store, s.Token, catalog.Now())
	if err == nil && token != nil {
		v.token = token
		v.catalog = catalog.ForToken(token, backend.Scope{Project: project, Env: cmp.Or(token.OnlyEnv, kinds.Default)})
	}
	return err
}

type signInPage struct {
	ByToken        bool
	Reason, Return string
}

// askToSignIn shows the sign-in page, which afterwards returns to the page that was requested.
func (v *visit) askToSignIn(reason string) error {
	v.status, v.frame = http.StatusUnauthorized, nil
	return v.render("sign_in", "Sign in", signInPage{
		!v.dashboard.isLocal(), reason, cmp.Or(v.PostForm.Get("return"), v.URL.RequestURI()),
	})
}

func (v *visit) home() string {
	scope := v.catalog.Scope
	return Root + scope.Project.String() + "/" + scope.Env + "/graph"
}

func goHome(v *visit) error {
	if err := v.authenticate(); err != nil {
		return err
	} else if v.token == nil {
		return v.askToSignIn("")
	}
	return v.redirect(v.home())
}

func signInByLink(v *visit) error {
	d := v.dashboard
	if err := v.authenticate(); err != nil {
		return err
	} else if v.token != nil || !d.isLocal() {
		return v.redirect(Root)
	}
	if subtle.ConstantTimeCompare([]byte(v.query.Get("code")), []byte(d.SignInCode)) == 0 || d.codeUsed.Swap(true) {
		return v.askToSignIn("This link has been used, or is from an earlier start.")
	}
	if err := v.setCookie(sessionCookie, session{}, localSessionLife); err != nil {
		return err
	}
	return v.redirect(Root)
}

func signInByToken(v *visit) error {
	if v.dashboard.isLocal() {
		return v.askToSignIn("")
	}
	if err := v.readForm(smallForm); err != nil {
		return err
	}
	s := session{strings.TrimSpace(v.PostForm.Get("token"))}
	if err := v.resume(s); err != nil {
		return err
	} else if v.token == nil {
		return v.askToSignIn("That token is unknown, revoked or expired.")
	}
	if err := v.setCookie(sessionCookie, s, sessionLife); err != nil {
		return err
	}
	return v.redirect(cmp.Or(ownPage(v.PostForm.Get("return")), v.home()))
}

func signOut(v *visit) error {
	v.dropCookie(sessionCookie)
	return v.redirect(Root)
}
