//go:build integration

package command_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// tab is a page of a real Chromium, with cookies of its own.
type tab struct {
	t   *testing.T
	ctx context.Context

	mutex    sync.Mutex
	problems []string // exceptions, and what the content policy blocked
}

func newTab(t *testing.T) *tab {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx,
		append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1280, 900),
			chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules",
				"MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				b.mutex.Lock()
				b.problems = append(b.problems, message.Text)
				b.mutex.Unlock()
			}
		}
	}()
	t.Cleanup(func() {
		if problems := b.takeProblems(); len(problems) > 0 {
			t.Errorf("the browser complained: %q", problems)
		}
		closeTab()
		quit()
		stop()
	})
	return b
}

func (b *tab) takeProblems() (problems []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	problems, b.problems = b.problems, nil
	return problems
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// load takes steps that lead to a page, which must have the status and show the texts.
func (b *tab) load(step chromedp.Action[chromedp.Void], status int64, texts ...string) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, step)
	if err != nil {
		b.t.Fatal(err)
	}
	if response.Status != status {
		b.t.Fatalf("%s: %d, want %d\n%s", response.URL, response.Status, status, b.text())
	}
	b.shows(texts...)
}

func (b *tab) text() string {
	b.t.Helper()
	return evaluate[string](b, "document.body.innerText")
}

func (b *tab) shows(texts ...string) {
	b.t.Helper()
	shown := strings.Join(strings.Fields(b.text()), " ")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Fatalf("the page does not show %q:\n%s", text, shown)
		}
	}
}

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatal(expression, err)
	}
	return result
}

// click clicks, with the mouse, the first visible element that a selector and a text describe.
func click(selector, text string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.JSPath(fmt.Sprintf(
		`[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.textContent.includes(%q))`, selector, text)))
}

// run is a step that runs a script, as a visitor could in the browser's console.
func run(script string) chromedp.Action[chromedp.Void] {
	return chromedp.Evaluate[chromedp.Void](script)
}

func (b *tab) signIn(url, token string, texts ...string) {
	b.t.Helper()
	b.load(chromedp.Navigate(url), 401, "Sign in")
	b.load(chromedp.SendKeys(chromedp.CSS("#token"), token+"\r"), 200, texts...)
}
