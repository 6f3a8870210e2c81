//go:build integration

package command_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"terrantula/state/postgres/pgtest"
)

const scriptName = `<script>document.title="pwned"</script><img src=x onerror="document.title='pwned'">`

// onEachStore runs a test with a workspace's catalog in its file, and in PostgreSQL.
func onEachStore(t *testing.T, prepare func(*testing.T) *workspace, test func(*testing.T, *workspace, string)) {
	t.Run("file", func(t *testing.T) {
		w := prepare(t)
		test(t, w, filepath.Join(w.dir, "catalog.db"))
	})
	t.Run("postgres", func(t *testing.T) {
		w, url := prepare(t), pgtest.Start(t).Database(t)
		w.run("catalog", "copy", url)
		w.env = map[string]string{"TERRANTULA_CATALOG": url}
		test(t, w, url)
	})
}

// stepper returns a function that runs a subtest in the tab, and ends the test if that fails.
func stepper(t *testing.T, b *tab, w *workspace) func(name string, steps func(t *testing.T)) {
	return func(name string, steps func(t *testing.T)) {
		if !t.Run(name, func(inner *testing.T) {
			b.t, w.t = inner, inner
			defer func() { b.t, w.t = t, t }()
			steps(inner)
		}) {
			t.FailNow()
		}
	}
}

func TestIntegrationDashboardInABrowser(t *testing.T) { onEachStore(t, driftedFleet, useDashboard) }

func useDashboard(t *testing.T, w *workspace, catalog string) {
	admin := strings.TrimSpace(w.run("tokens", "create", "-name", "lead", "-role", "admin"))
	viewer := strings.TrimSpace(w.run("tokens", "create", "-name", "auditor", "-role", "viewer"))
	server := startServer(t, []string{"TERRANTULA_CATALOG=" + catalog}, "-state-root", w.dir)
	w.env = map[string]string{"TERRANTULA_CATALOG": server.url, "TERRANTULA_TOKEN": admin}
	pages := server.url + "/ui/default/default/default/"
	b := newTab(t)
	step := stepper(t, b, w)
	expectOpen := func(t *testing.T, want string) {
		t.Helper()
		if got := strings.Join(strings.Fields(w.run("drift", "count", "-json")), ""); got != `{"count":`+want+`}` {
			t.Fatalf("open events: %s, want %s", got, want)
		}
	}

	step("a shared link opens after signing in", func(t *testing.T) {
		b.load(chromedp.Navigate(pages+"entity?name=acme"), 401, "Sign in")
		b.load(chromedp.SendKeys(chromedp.CSS("#token"), "terr_default_default_WRONG\r"), 401,
			"unknown, revoked or expired")
		b.load(chromedp.SendKeys(chromedp.CSS("#token"), admin+"\r"), 200, "ops@acme.example")
		if cookies := evaluate[string](b, "document.cookie"); cookies != "" {
			t.Errorf("a script can read %q", cookies)
		}
	})

	step("the graph leads from types to neighbours", func(*testing.T) {
		b.load(click("nav a", "graph"), 200, "5 entities", "runs_on", "2 drifted")
		b.load(click(".box", "Cluster"), 200, "apse2", "use1 drifted")
		b.load(click(".node", "use1"), 200, "acme", "globex", "2 of 3")
		b.load(click(".node", "globex"), 200, "use1 drifted")
		b.load(click("a", "Details"), 200, "seats 250")
	})

	step("a form on another origin is refused", func(t *testing.T) {
		b.load(chromedp.Navigate(pages+"drift"), 200)
		form := evaluate[string](b, `document.querySelector('.event form').outerHTML`)
		// Another port is the same site, so the cookie goes along, and only the check of the origin is left.
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "<!doctype html>", strings.Replace(form, `action="drift"`, `action="`+pages+`drift"`, 1))
		}))
		defer other.Close()
		b.load(chromedp.Navigate(other.URL), 200)
		b.load(click("button", "Accept"), 403, "came from another site")
		expectOpen(t, "2")
	})

	step("a viewer looks and is refused", func(t *testing.T) {
		b.load(chromedp.Navigate(pages+"drift"), 200)
		form := evaluate[string](b, `document.querySelector('.event form').outerHTML`)
		v := newTab(t)
		v.signIn(pages+"drift", viewer, `"1.30" → "1.31"`, "but not resolve it")
		if n := evaluate[int](v, `document.querySelectorAll('main form[method=post]').length`); n != 0 {
			t.Errorf("a viewer is offered %d forms", n)
		}
		v.do(run(fmt.Sprintf(`document.querySelector('main').innerHTML = %q`, form)))
		v.load(click("button", "Accept"), 403, "data:write, which the role viewer lacks")
		v.load(chromedp.Navigate(pages+"import"), 200, "Your token cannot import")
		expectOpen(t, "2")
	})

	step("drift is accepted, by keyboard", func(t *testing.T) {
		b.load(chromedp.Navigate(pages+"drift"), 200)
		// chromedp types a key even if its keydown was cancelled, hence the backspace.
		b.load(chromedp.KeyEvent("/\buse1\r"), 200, `version = "1.30" → "1.31"`)
		for presses := 0; evaluate[string](b, "document.activeElement.textContent") != "Accept"; presses++ {
			if b.do(chromedp.KeyEvent("\t")); presses > 40 {
				t.Fatal("the Tab key does not reach Accept")
			}
		}
		b.load(chromedp.KeyEvent("\r"), 200, "Accepted version of use1.", "terrantula drift writeback")
		if entity := w.run("entities", "get", "Cluster", "use1"); !strings.Contains(entity, `"1.31"`) {
			t.Errorf("the catalog has\n%s", entity)
		}
		b.load(click("nav a", "history"), 200, "drift accept ~1 changed ~ entity.Cluster.use1 default lead")
	})

	step("drift is snoozed", func(t *testing.T) {
		b.load(click("nav a", "drift"), 200, "euw1")
		b.do(click("summary", "Snooze"))
		b.load(click("button", "7 days"), 200, "Snoozed tags of euw1 for 7 days.", "No open events")
		b.load(click(".tabs a", "snoozed"), 200, "opens again in 7 days")
		expectOpen(t, "0")
		b.load(click("button", "Wake"), 200, "Woke tags of euw1.")
		expectOpen(t, "1")
	})

	step("an import is previewed and applied, and a name stays text", func(t *testing.T) {
		b.load(click("nav a", "import"), 200)
		b.do(chromedp.SetValue(chromedp.CSS("#text"), fmt.Sprintf("kind: Entity\nentityType: Tenant\nname: "+
			"%q\nproperties: {contact: '</textarea><b>x'}\n---\n"+
			"{kind: Relationship, relationshipType: runs_on, from: %[1]q, to: apse2}", scriptName)))
		inert := func() {
			t.Helper()
			if evaluate[bool](b, `document.title === 'pwned' || !!document.querySelector('main script, main img')`) {
				t.Fatal("a name became markup")
			}
		}
		b.load(click("button", "Preview"), 200, "Plan: 2 to add, 0 to change, 0 to destroy")
		if inert(); strings.Contains(w.run("entities", "list"), "pwned") {
			t.Fatal("a preview wrote")
		}
		b.load(click("button", "Apply 2 changes"), 200, "Applied: 2 added, 0 changed, 0 destroyed.")
		for _, link := range [][2]string{
			{"a.name", "pwned"}, {"a", "In the graph"}, {".node", "apse2"}, {"nav a", "entities"},
		} {
			inert()
			b.load(click(link[0], link[1]), 200, scriptName[:70])
		}
		inert()
	})

	step("an import that was edited after its preview is not applied", func(t *testing.T) {
		const text = "kind: Entity\nentityType: Cluster\nproperties: {region: us-east-1, version: '1.31'}\nname: "
		b.load(click("nav a", "import"), 200)
		b.do(chromedp.SetValue(chromedp.CSS("#text"), text+"first"))
		b.load(click("button", "Preview"), 200, "entity.Cluster.first")
		b.do(click("summary", "Change the input"), chromedp.SetValue(chromedp.CSS("#text"), text+"second"))
		b.load(click("button", "Apply"), 409, "the input was changed", "entity.Cluster.second")
		b.load(click("button", "Apply"), 200, "Applied: 1 added")
		if list := w.run("entities", "list"); strings.Contains(list, "first") || !strings.Contains(list, "second") {
			t.Errorf("the catalog has\n%s", list)
		}
	})

	step("force is a choice of its own", func(t *testing.T) {
		b.load(click("nav a", "import"), 200)
		b.do(chromedp.SetUploadFiles(chromedp.CSS("#file"),
			[]string{
				w.write("narrower.json",
					`{"kind": "EntityType", "name": "Tenant", "states": ["pending", "active"], `+
						`"properties": [{"name": "plan", "type": "string"}]}`),
			}))
		b.load(click("button", "Preview"), 200, "Destructive edit", "narrower.json line 1")
		b.do(click("button", "Apply"))
		if b.shows("Plan: 0 to add"); !strings.Contains(w.run("entities", "get", "Tenant", "acme"), "seats") {
			t.Fatal("it was applied without force")
		}
		b.do(click("label", "Force"))
		b.load(click("button", "Apply"), 200, "Applied: 0 added, 7 changed")
	})

	step("an open page says when it is out of date", func(*testing.T) {
		w.run("entities", "delete", "Tenant", "wonka", "-auto-approve")
		b.do(run(`document.dispatchEvent(new Event('visibilitychange'))`), chromedp.WaitVisible(chromedp.CSS("#news")))
		b.shows("The catalog has changed")
	})

	step("a Terraform address fits on one line of the table", func(t *testing.T) {
		w.run("apply", "-auto-approve",
			w.write("long.yaml", "{kind: Entity, entityType: Tenant, name: module.eu.aws_iam_role.tenant_ci}"))
		b.load(chromedp.Navigate(pages+"entities"), 200)
		if height := evaluate[int](b, `document.querySelector('a[href$=tenant_ci]').offsetHeight`); height > 30 {
			t.Errorf("the name is %d px high", height)
		}
	})

	step("no page is wider than a phone", func(t *testing.T) {
		b.do(chromedp.EmulateViewport(360, 740))
		for _, page := range []string{
			"graph", "type?type=Tenant", "neighbours?name=apse2", "entities", "entity?name=apse2", "cells",
			"drift?status=all", "import", "history", "revision?number=3", "runs", "rules", "impact?name=apse2",
		} {
			if b.load(chromedp.Navigate(pages+page), 200); evaluate[int](b,
				"document.documentElement.scrollWidth") > 360 {
				t.Errorf("%s scrolls sideways", page)
			}
		}
	})

	step("signing out ends the session", func(*testing.T) {
		b.load(click("button", "Sign out"), 401, "Sign in")
		b.load(chromedp.Navigate(pages+"entities"), 401, "Sign in")
	})
}

func TestIntegrationLocalDashboardInABrowser(t *testing.T) {
	w := driftedFleet(t)
	b := newTab(t)
	b.load(chromedp.Navigate(startDashboard(t, w)), 200, "Open drift 2")
	b.load(click("nav a", "drift"), 200)
	b.do(click("label", "Tick all"))

	// Neither Enter in a tick box nor the second half of a double click resolves anything.
	b.do(run(
		`document.onsubmit = (event) => { event.preventDefault(); if (event.submitter.name) document.title = 'sent' }`),
		chromedp.SendKeys(chromedp.CSS(".event input"), "\r"),
		run(`document.querySelector('.event button').dispatchEvent(new MouseEvent('click', {detail: 2, `+
			`bubbles: true, cancelable: true}))`))
	if evaluate[string](b, "document.title") == "sent" {
		t.Error("a form was sent")
	}
	b.do(run(`document.onsubmit = null`))

	b.load(click("#ticked button", "Reapply"), 200, "Marked 2 events as reapplied.")
	if list := w.run("drift",
		"list", "-status", "reapplied", "-json"); strings.Count(list, `"resolvedBy": "operator"`) != 2 {
		t.Errorf("the events are\n%s", list)
	}
}
