package views

import (
	"fmt"
	"strings"

	"terrantula/config/kinds"
	"terrantula/planner"
)

// Dot writes a dependency graph for Graphviz. What the blueprint does not declare is dashed.
func (t *Text) Dot(nodes []planner.Node) {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	quote := func(address kinds.Address) string { return `"` + escaper.Replace(address.String()) + `"` }
	t.Linef("digraph blueprint {\n  rankdir = \"RL\"\n  node [shape = box]")
	for _, node := range nodes {
		if node.Declared {
			t.Linef("  %s", quote(node.Address))
		} else {
			t.Linef("  %s [style = dashed]", quote(node.Address))
		}
	}
	for _, node := range nodes {
		for _, target := range node.DependsOn {
			t.Linef("  %s -> %s", quote(node.Address), quote(target))
		}
	}
	t.Linef("}")
}

// Mermaid writes a dependency graph as a flowchart. What the blueprint does not declare is rounded.
func (t *Text) Mermaid(nodes []planner.Node) {
	ids := make(map[kinds.Address]int, len(nodes))
	t.Linef("flowchart RL")
	for i, node := range nodes {
		ids[node.Address] = i
		if node.Declared {
			t.Linef(`  n%d["%s"]`, i, mermaidText(node.Address.String()))
		} else {
			t.Linef(`  n%d(["%s"])`, i, mermaidText(node.Address.String()))
		}
	}
	for i, node := range nodes {
		for _, target := range node.DependsOn {
			t.Linef("  n%d --> n%d", i, ids[target])
		}
	}
}

// mermaidText escapes every character that Mermaid, HTML or Markdown might interpret.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\"#&<>`*$\\%:;", r) {
			fmt.Fprintf(&out, "#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
