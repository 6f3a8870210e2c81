//go:build integration

package command_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const (
	modules    = 60
	modulePath = `module.platform_production.module.regional_stack[\"eu-west-1\"].` +
		`module.tenant_environment_with_a_dedicated_database[\"customer-%d\"]`
	modulesState = "default/default/modules.tfstate" // where a server looks for it
)

var attachedTypes = []string{"aws_internet_gateway", "aws_route_table", "aws_security_group", "aws_subnet"}

// writeModules writes a state with a VPC of the given size in each module. The first VPC has other resources around it.
func writeModules(w *workspace, size int) {
	resource := func(module int, resourceType, attributes string) string {
		return fmt.Sprintf(`{"module": "`+modulePath+`", "mode": "managed", "type": %q, "name": "main",
			"instances": [{"attributes": {%s}}]}`, module, resourceType, attributes)
	}
	var resources []string
	for i := range modules {
		resources = append(resources, resource(i, "aws_vpc", fmt.Sprintf(`"id": "vpc-%08d", "size": %d`, i, size)))
	}
	for _, name := range attachedTypes {
		resources = append(resources, resource(0, name, `"id": "`+name+`-0"`))
	}
	if err := os.MkdirAll(filepath.Join(w.dir, filepath.Dir(modulesState)), 0o755); err != nil {
		w.t.Fatal(err)
	}
	w.write(modulesState,
		`{"version": 4, "serial": 1, "lineage": "m", "resources": [`+strings.Join(resources, ",")+`]}`)
}

func moduleName(module int, resourceType string) string {
	return strings.ReplaceAll(fmt.Sprintf(modulePath, module), `\`, "") + "." + resourceType + ".main"
}

// importedModules has the example fleet in one environment, and the imported state in the default one.
func importedModules(t *testing.T) *workspace {
	w := &workspace{t: t, dir: t.TempDir()}
	w.run("apply", "-auto-approve", "-env", "fleet", "../fixtures/fleet")
	writeModules(w, 1)
	w.run("import-terraform", "-auto-approve", "-state", filepath.Join(w.dir, modulesState))
	blueprint := `{kind: DriftSource, name: modules, state: modules.tfstate}`
	for i, name := range attachedTypes {
		blueprint += fmt.Sprintf(
			"\n---\n{kind: RelationshipType, name: in%d, from: %s, to: aws_vpc, states: [active, pending]}"+
				"\n---\n{kind: Relationship, relationshipType: in%[1]d, from: %[3]q, to: %q, state: %s}",
			i, name, moduleName(0, name), moduleName(0, "aws_vpc"), []string{"pending", "active"}[min(i, 1)])
	}
	w.run("apply", "-auto-approve", w.write("more.yaml", blueprint))
	return w
}

func TestIntegrationImportedStateInABrowser(t *testing.T) {
	onEachStore(t, importedModules, useImportedState)
}

func useImportedState(t *testing.T, w *workspace, catalog string) {
	member := strings.TrimSpace(w.run("tokens", "create", "-name", "kim", "-role", "member"))
	admin := strings.TrimSpace(w.run("tokens", "create", "-name", "dana", "-role", "admin"))
	server := startServer(t, []string{"TERRANTULA_CATALOG=" + catalog}, "-state-root", w.dir)
	w.env = map[string]string{"TERRANTULA_CATALOG": server.url, "TERRANTULA_TOKEN": admin}
	pages := server.url + "/ui/default/default/default/"
	b := newTab(t)
	step := stepper(t, b, w)
	b.signIn(pages+"graph", member, "64")
	scan := func() { w.run("drift", "scan", "-state", filepath.Join(w.dir, modulesState)) }
	// outOfSight counts the shown elements of a selector that reach past the right of the window.
	outOfSight := func(selector string) int {
		return evaluate[int](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(
			e => e.checkVisibility() && e.getBoundingClientRect().right > innerWidth).length`, selector))
	}

	step("names are whole, and in the order of their numbers", func(t *testing.T) {
		for _, page := range []string{"type?type=aws_vpc", "entities?type=aws_vpc"} {
			b.load(chromedp.Navigate(pages+page), 200, "60 entities")
			names := evaluate[[]string](b,
				`[...document.querySelectorAll('.node .name, tbody .name')].map(e => e.innerText)`)
			if len(names) < 11 || names[2] != moduleName(2, "aws_vpc") || names[10] != moduleName(10, "aws_vpc") {
				t.Errorf("%s shows %q", page, names)
			}
		}
	})

	step("the graph fits a phone, without the types of other environments", func(t *testing.T) {
		b.do(chromedp.EmulateViewport(390, 800))
		b.load(click("nav a", "graph"), 200, "aws_subnet", "2 types with no entities", "so the types are listed")
		if strings.Contains(b.text(), "Cluster") || outOfSight(".box, .rail nav a") > 0 {
			t.Errorf("an empty type is shown, or a type is off the screen:\n%s", b.text())
		}
		b.load(click("a", "Draw it anyway"), 200, "scroll to see the rest")
	})

	step("the neighbours are in sight, and an edge that is not active says so", func(t *testing.T) {
		b.load(chromedp.Navigate(pages+"type?type=aws_vpc"), 200)
		b.load(click(".node", "customer-0"), 200, "relationship pending")
		for _, width := range []int64{390, 800} {
			b.do(chromedp.EmulateViewport(width, 800))
			const top = `document.querySelector('%s').getBoundingClientRect().top`
			if outOfSight(".node, .centre") > 0 || evaluate[bool](b, fmt.Sprintf(top+" > "+top, ".centre", ".node")) {
				t.Errorf("at %d px, a box is off the screen, or the entity is not first", width)
			}
		}
		const dashed = `[...document.querySelectorAll('.node')].filter(
			e => getComputedStyle(e).borderStyle === 'dashed')`
		if count := evaluate[int](b, dashed+".length"); count != 1 {
			t.Errorf("%d neighbours are dashed", count)
		}
	})

	step("Next goes on after a scan", func(t *testing.T) {
		writeModules(w, 2)
		b.load(click("nav a", "drift"), 200)
		b.load(click("button", "Scan now"), 200, "Read 1 of 1 state", "60 open")
		b.load(chromedp.Navigate(pages+"drift"), 200)
		for _, want := range []int{25, 10} {
			scan()
			b.load(click("a", "Next"), 200)
			if cards := evaluate[int](b, `document.querySelectorAll('.event').length`); cards != want {
				t.Fatalf("%d events, want %d", cards, want)
			}
		}
	})

	step("a phone is told of a scan that leaves the count the same", func(t *testing.T) {
		b.do(chromedp.EmulateViewport(390, 800))
		writeModules(w, 3)
		scan()
		b.do(run(`document.dispatchEvent(new Event('visibilitychange'))`), chromedp.WaitVisible(chromedp.CSS("#news")))
		b.shows("Drift has changed")
		if evaluate[bool](b, `document.querySelector('#news').getBoundingClientRect().top <
			document.querySelector('.rail').getBoundingClientRect().bottom`) {
			t.Error("the banner covers the navigation")
		}
		b.do(click("button", "Dismiss"), click(".event time", "just now"))
		if text := b.text(); strings.Contains(text, "Drift has changed") || !strings.Contains(text, " UTC") {
			t.Errorf("the banner stays, or a tap shows no exact time:\n%s", text)
		}
	})

	step("an event that someone has just accepted says who", func(*testing.T) {
		b.load(click("nav a", "drift"), 200)
		w.run("drift", "accept", "-all")
		b.load(click(".event button", "Accept"), 409, "dana has accepted")
	})
}
