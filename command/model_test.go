package command_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// The model is a catalog of one entity type, Node, and one many-to-one relationship type.
type (
	modelCatalog struct {
		States, Properties []string
		Envs               map[string]map[string]*modelNode
	}
	modelNode struct {
		State    string
		Values   map[string]int
		Link     string
		accepted map[string]bool
	}
)

var (
	modelEnvs  = []string{"default", "staging"}
	modelNames = []string{"n1", "n2", "n3", "n4"}
)

func (c modelCatalog) clone() modelCatalog {
	envs := map[string]map[string]*modelNode{}
	for env, nodes := range c.Envs {
		envs[env] = map[string]*modelNode{}
		for name, node := range nodes {
			envs[env][name] = &modelNode{node.State, maps.Clone(node.Values), node.Link, maps.Clone(node.accepted)}
		}
	}
	return modelCatalog{c.States, c.Properties, envs}
}

// strip takes from an environment what the schema does not have, and reports whether there was any.
func (c modelCatalog) strip(env string) (destructive bool) {
	for _, node := range c.Envs[env] {
		if !slices.Contains(c.States, node.State) {
			node.State, destructive = c.States[0], true
		}
		for property := range node.Values {
			if !slices.Contains(c.Properties, property) {
				delete(node.Values, property)
				delete(node.accepted, property)
				destructive = true
			}
		}
	}
	return destructive
}

// relink points the links to one name at another, or with "" at nothing.
func (c modelCatalog) relink(env, from, to string) {
	for _, node := range c.Envs[env] {
		if node.Link == from {
			node.Link = to
		}
	}
}

// modelRun drives the real catalog and the model together.
type modelRun struct {
	*workspace
	model   modelCatalog
	history []modelCatalog // at revisions 1 and up
	scans   int
}

func subset(t *rapid.T, label string, of ...string) []string {
	return slices.DeleteFunc(slices.Clone(of), func(string) bool { return rapid.IntRange(0, 3).Draw(t, label) == 0 })
}

func (m *modelRun) schema(c modelCatalog) string {
	text := "blueprint \"fleet\" {}\nrelationship_type \"link\" {\nfrom = \"Node\"\nto = \"Node\"\ncardinality = " +
		"\"many-to-one\"\n}\n" +
		"entity_type \"Node\" {\nstates = " + value.TextList(c.States).String() + "\n"
	for _, property := range c.Properties {
		text += fmt.Sprintf("property %q { type = integer }\n", property)
	}
	return text + "}\n"
}

func (m *modelRun) apply(t *rapid.T) {
	env, next := rapid.SampledFrom(modelEnvs).Draw(t, "env"), m.model.clone()
	force, prune := rapid.Bool().Draw(t, "force"), rapid.Bool().Draw(t, "prune")
	next.States, next.Properties = append([]string{"new"},
		subset(t, "state", "s1", "s2")...), append(subset(t, "property", "a", "b"), "k")
	destructive := slices.Contains([]bool{next.strip(modelEnvs[0]), next.strip(modelEnvs[1])}, true)
	text, declared, nodes := m.schema(next), subset(t, "declared", modelNames...), next.Envs[env]
	for _, name := range declared {
		if nodes[name] == nil {
			nodes[name] = &modelNode{State: "new", Values: map[string]int{}, accepted: map[string]bool{}}
		}
		text += declareNode(t, next, name, nodes[name], declared, prune)
	}
	for name := range nodes {
		if prune && !slices.Contains(declared, name) {
			delete(nodes, name)
		}
	}
	directory := strings.TrimSuffix(m.write("fleet/main.hcl", text), "main.hcl")
	m.change(next, force || !destructive,
		"apply", directory, "-env", env, "-force="+strconv.FormatBool(force), "-prune="+strconv.FormatBool(prune))
}

func declareNode(t *rapid.T, c modelCatalog, name string, node *modelNode, declared []string, prune bool) string {
	text := fmt.Sprintf("entity \"Node\" %q {\n", name)
	if rapid.Bool().Draw(t, "hasState") {
		node.State = rapid.SampledFrom(c.States).Draw(t, "state")
		text += fmt.Sprintf("state = %q\n", node.State)
	}
	text += "properties = {\n"
	maps.DeleteFunc(node.Values, func(property string, _ int) bool { return !node.accepted[property] })
	for _, property := range subset(t, "given", c.Properties...) {
		node.Values[property], node.accepted[property] = rapid.IntRange(0, 1).Draw(t, "value"), false
		text += fmt.Sprintf("%s = %d\n", property, node.Values[property])
	}
	if text += "}\n}\n"; rapid.Bool().Draw(t, "linked") {
		node.Link = rapid.SampledFrom(declared).Draw(t, "to")
		text += fmt.Sprintf("relationship \"link\" {\nfrom = %q\nto = %q\n}\n", name, node.Link)
	} else if prune {
		node.Link = ""
	}
	return text
}

func (m *modelRun) pick(t *rapid.T) (env, name string, next modelCatalog) {
	return rapid.SampledFrom(modelEnvs).Draw(t, "env"), rapid.SampledFrom(modelNames).Draw(t, "name"), m.model.clone()
}

func (m *modelRun) delete(t *rapid.T) {
	env, name, next := m.pick(t)
	exists := next.Envs[env][name] != nil
	delete(next.Envs[env], name)
	next.relink(env, name, "")
	m.change(next, exists, "entities", "delete", "Node", name, "-env", env)
}

func (m *modelRun) move(t *rapid.T) {
	env, from, next := m.pick(t)
	to, nodes := rapid.SampledFrom(modelNames).Filter(
		func(name string) bool { return name != from }).Draw(t, "to"), next.Envs[env]
	clash := nodes[from] != nil && nodes[to] != nil
	if nodes[from] != nil {
		nodes[to] = nodes[from]
		delete(nodes, from)
		next.relink(env, from, to)
	}
	m.change(next, !clash, "apply",
		m.write("move.hcl",
			fmt.Sprintf("moved {\nfrom = entity.Node.%s\nto = entity.Node.%s\n}", from, to)), "-env", env)
}

func (m *modelRun) scanAndAccept(t *rapid.T) {
	env, name, next := m.pick(t)
	property := rapid.SampledFrom(next.Properties).Draw(t, "property")
	m.scans++
	val := 100 + m.scans
	state := m.write("terraform.tfstate",
		fmt.Sprintf(`{"version":4,"resources":[{"mode":"managed","type":"t","name":%q,"instances":[{"attributes":{%q:%d}}]}]}`, name, property, val))
	node := next.Envs[env][name]
	events := m.json("drift", "scan", "-state", state, "-map", "t=Node", "-env", env).Get("events")
	if (events.Len() == 1) != (node != nil) || events.Len() > 1 {
		t.Fatalf("the scan left %s", events)
	}
	if node != nil && rapid.Bool().Draw(t, "accept") {
		m.run("drift", "accept", events.Index(0).Get("id").Scalar(), "-env", env)
		node.Values[property], node.accepted[property] = val, true
		m.model, m.history = next, append(m.history, next)
	}
}

func (m *modelRun) rollback(t *rapid.T) {
	env, revision := rapid.SampledFrom(modelEnvs).Draw(t, "env"), rapid.IntRange(1, len(m.history)).Draw(t, "revision")
	force, next, then := rapid.Bool().Draw(t, "force"), m.model.clone(), m.history[revision-1].clone()
	next.States, next.Properties = then.States, then.Properties
	altersOther := next.strip(modelEnvs[1-slices.Index(modelEnvs, env)])
	destructive := next.strip(env)
	next.Envs[env] = then.Envs[env]
	m.change(next, !altersOther && (force || !destructive),
		"rollback", strconv.Itoa(revision), "-env", env, "-force="+strconv.FormatBool(force))
}

// change plans and applies a command, which must go through exactly if allowed, and do exactly what its plan showed.
func (m *modelRun) change(next modelCatalog, allowed bool, args ...string) {
	before := m.records()
	planned, _, _ := m.try(append(args, "-dry-run", "-json")...)
	_, stderr, code := m.try(append(args, "-auto-approve")...)
	if (code == 0) != allowed {
		m.t.Fatalf("%v: exit code %d\n%s", args, code, stderr)
	}
	var shown []string
	if plan, _ := value.ParseJSON(planned); allowed {
		for _, change := range plan.Get("changes").Elements() {
			shown = append(shown, describeEdit(change.Get("env").Scalar(), change.Get("before"), change.Get("after")))
		}
		if m.model = next; len(shown) > 0 {
			m.history = append(m.history, next)
		}
	}
	var happened []string
	after := m.records()
	for _, id := range value.UnionKeys(before, after) {
		if env, _, _ := strings.Cut(id, "/"); !before.Get(id).Equal(after.Get(id)) {
			happened = append(happened, describeEdit(env, before.Get(id), after.Get(id)))
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(shown)), slices.Sorted(slices.Values(happened))); diff != "" {
		m.t.Fatalf("%v (-shown +happened):\n%s", args, diff)
	}
}

// bare removes the fields that come from other records: the names of a relationship's ends change with their
// entities.
func bare(wire value.Value) value.Value {
	for _, key := range []string{"id", "metrics", "from", "to", "fromId", "toId"} {
		if !wire.IsNull() {
			wire = wire.With(key, value.Value{})
		}
	}
	return wire
}

func describeEdit(env string, before, after value.Value) string {
	return fmt.Sprint(env, bare(before), bare(after))
}

// records returns every record under "ENV/ID".
func (m *modelRun) records() value.Value {
	var all []value.Member
	for _, item := range m.json("export").Get("items").Elements() {
		if kinds.KindNamed(item.Get("kind").Scalar()).IsSchema() {
			all = append(all, value.Member{Key: "/" + item.Get("name").Scalar(), Value: item})
		}
	}
	for _, env := range modelEnvs {
		for _, noun := range []string{"entities", "relationships"} {
			for _, record := range m.json(noun, "list", "-env", env).Elements() {
				all = append(all, value.Member{Key: env + "/" + record.Get("id").Scalar(), Value: bare(record)})
			}
		}
	}
	return value.Object(all...)
}

func (m *modelRun) check(t *rapid.T) {
	found := modelCatalog{Envs: map[string]map[string]*modelNode{}}
	for _, env := range modelEnvs {
		found.Envs[env], found.Properties = map[string]*modelNode{}, nil
		for _, item := range m.json("export", "-env", env).Get("items").Elements() {
			switch item.Get("kind").Scalar() {
			case "EntityType":
				found.States = item.Get("states").Texts()
				for _, property := range item.Get("properties").Elements() {
					found.Properties = append(found.Properties, property.Get("name").Scalar())
				}
			case "Entity":
				node := &modelNode{State: item.Get("state").Scalar(), Values: map[string]int{}}
				for property, val := range item.Get("properties").Members() {
					node.Values[property], _ = val.AsInt()
				}
				found.Envs[env][item.Get("name").Scalar()] = node
			case "Relationship":
				found.Envs[env][item.Get("from").Scalar()].Link += item.Get("to").Scalar()
			}
		}
	}
	if diff := cmp.Diff(m.model, found, cmpopts.IgnoreUnexported(modelNode{})); diff != "" {
		t.Fatalf("(-model +catalog):\n%s", diff)
	}
	if revisions := m.json("history").Len(); revisions != len(m.history) {
		t.Fatalf("the catalog has %d revisions, the model %d", revisions, len(m.history))
	}
}

// followModel runs random commands in a workspace whose catalog is empty.
func followModel(t *rapid.T, w *workspace) {
	start := modelCatalog{
		[]string{"new"}, []string{"k"}, map[string]map[string]*modelNode{modelEnvs[0]: {}, modelEnvs[1]: {}},
	}
	m := &modelRun{workspace: w, model: start, history: []modelCatalog{start}}
	m.run("apply", "-auto-approve", m.write("start.hcl", m.schema(start)), "-env", modelEnvs[1])
	t.Repeat(map[string]func(*rapid.T){
		"apply":       m.apply,
		"apply again": m.apply,
		"delete":      m.delete,
		"move":        m.move,
		"drift":       m.scanAndAccept,
		"rollback":    m.rollback,
		"":            m.check,
	})
}

func TestCatalogFollowsTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) { followModel(rt, newWorkspace(t, rt)) })
}
