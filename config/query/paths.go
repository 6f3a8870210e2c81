package query

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

const (
	selfRoot       = "self"
	terrantulaRoot = "terrantula"
)

var bindingRoots = []string{"var", "local"}

// name analyzes a path that starts with a name.
func (a *analyzer) name(path hcl.Traversal) shape {
	root, self := value.Normalize(path.RootName()), shape{entities: []*Reads{a.self}}
	if variable, isLoopVariable := a.names[path.RootName()]; isLoopVariable {
		return a.follow(variable, path[1:])
	}
	member := ""
	if len(path) > 1 {
		member, _ = expr.StepName(path[1])
	}
	switch {
	case root == selfRoot:
		return a.follow(self, path[1:])
	case root == terrantulaRoot && member != "env":
		return a.fail(`"terrantula" has only one value here, which is terrantula.env.`)
	case root == terrantulaRoot:
		return shape{}
	case !a.scope.Shorthand && slices.Contains(bindingRoots, root):
		return a.bind(root, member)
	case !a.scope.Shorthand:
		return a.fail(`Nothing here is named %s. Read the entity from "self", as in self.name or `+
			`self.properties.NAME, and put text in quotes.`, words.Quote(root))
	}
	addName(&a.short, path.RootName())
	if !slices.Contains(allFields, root) {
		if !mayHaveProperty(a.self, root) {
			known := slices.Concat(propertyNames(a.self), allFields)
			return a.fail("There is no field or property %s in %s.%s", words.Quote(root), typesOf(self),
				hint(root, known, " Text needs quotes."))
		}
		self.field = Properties
	}
	return a.follow(a.attribute(self, root), path[1:])
}

// hint suggests the closest name. If there is none, it lists the names and adds the advice.
func hint(name string, known []string, advice string) string {
	if suggestion := words.DidYouMean(name, known); suggestion != "" {
		return suggestion
	}
	return words.Choices(name, known) + advice
}

func (a *analyzer) bind(root, name string) shape {
	bound, isBound := a.scope.Bindings.Get(root).Lookup(name)
	if !isBound {
		return a.fail(`The type's "bindings" has no value for %s.%s.`, root, words.Visible(name))
	}
	a.bindings = a.bindings.With(root, a.bindings.Get(root).OrEmptyObject().With(name, bound))
	return shape{}
}

func (a *analyzer) follow(s shape, steps hcl.Traversal) shape {
	for _, step := range steps {
		if name, isName := expr.StepName(step); isName {
			s = a.attribute(s, name)
		} else {
			s = a.elementOf(s)
		}
	}
	return s
}

// attribute analyzes one named step of a path.
func (a *analyzer) attribute(s shape, name string) shape {
	switch {
	case len(s.entities) == 0:
		return shape{}
	case s.isVague:
		return a.vagueAttribute(s, name)
	case s.lists > 0:
		return a.fail("This is a list, so it has no %s. Read it from each element, as in LIST[*].%s.",
			words.Quote(name), words.Visible(name))
	case s.field == To || s.field == From:
		return a.neighbours(s, name)
	case s.field == Properties:
		return a.property(s, name)
	case s.field == Metrics:
		return a.metric(s, name)
	case name == Properties || name == Metrics || name == To || name == From:
		s.field = name
		return s
	case !slices.Contains(ownFields, name):
		if slices.Contains(propertyNames(s.entities...), name) {
			return a.fail("An entity has no field %s. For the property, write properties.%s.",
				words.Quote(name), words.Visible(name))
		}
		return a.fail("An entity has no field %s.%s", words.Quote(name), words.Choices(name, allFields))
	}
	for _, entity := range s.entities {
		addName(&entity.Fields, name)
	}
	return shape{kind: kindsOfFields[name]}
}

// vagueAttribute follows the edges that the step could mean. The entities' own fields are all read already.
func (a *analyzer) vagueAttribute(s shape, name string) shape {
	next := shape{entities: slices.Clone(s.entities)}
	if s.field != "" {
		for _, edge := range a.edges(s, name) {
			next.entities = append(next.entities, &edge.Reads)
		}
	}
	next = a.use(next)
	if name == To || name == From {
		next.field = name
	}
	return next
}

func (a *analyzer) property(s shape, name string) shape {
	if !slices.ContainsFunc(s.entities, func(entity *Reads) bool { return mayHaveProperty(entity, name) }) {
		return a.fail("There is no property %s in %s.%s", words.Quote(name), typesOf(s),
			words.Choices(name, propertyNames(s.entities...)))
	}
	for _, entity := range s.entities {
		addName(&entity.Properties, name)
	}
	return shape{kind: kindOfProperty(s.entities, name)}
}

func mayHaveProperty(entity *Reads, name string) bool {
	return slices.ContainsFunc(entity.Types, func(t *kinds.EntityType) bool {
		return t.IsOpen() || t.Properties.Find(name) != nil
	})
}

func propertyNames(entities ...*Reads) (names []string) {
	for _, entity := range entities {
		for _, t := range entity.Types {
			for _, name := range t.Properties.Names() {
				addName(&names, name)
			}
		}
	}
	return names
}

func (a *analyzer) metric(s shape, name string) shape {
	var known []string
	for _, entity := range s.entities {
		addName(&entity.Metrics, name)
		for _, t := range entity.Types {
			known = append(known, t.MetricNames()...)
		}
	}
	if !slices.Contains(known, name) {
		return a.fail("There is no metric %s in %s.%s", words.Quote(name), typesOf(s), words.Choices(name, known))
	}
	return shape{kind: aNumber}
}

// neighbours analyzes to.NAME or from.NAME.
func (a *analyzer) neighbours(s shape, name string) shape {
	var result shape
	for _, edge := range a.edges(s, name) {
		result.entities = append(result.entities, &edge.Reads)
		if !edge.IsSingle() {
			result.lists = 1
		}
	}
	if len(result.entities) > 0 || a.err != nil {
		return result
	}
	verb, opposite := "starts", From
	if s.field == From {
		verb, opposite = "ends", To
	}
	var usable []string
	advice, exists := "", false
	for _, t := range a.scope.RelationshipTypes {
		near, far := ends(t, s.field)
		exists = exists || t.Name == name
		for _, entity := range s.entities {
			if entity.hasType(near) {
				addName(&usable, t.Name)
			} else if entity.hasType(far) && t.Name == name {
				advice = " It goes the other way: write " + opposite + "." + words.Visible(name) + "."
			}
		}
	}
	if advice == "" {
		advice = words.Choices(name, usable)
	}
	err := mistake("No relationship type %s %s at %s.%s", words.Quote(name), verb, typesOf(s), advice)
	err.IsUndeclared = !exists
	a.err = err
	return shape{}
}

// ends returns the entity types at the end where a path starts, and at the other.
func ends(t *kinds.RelationshipType, direction string) (near, far string) {
	if direction == From {
		return t.To, t.From
	}
	return t.From, t.To
}

// edges records that a relationship type is followed from those of the entities that it fits.
func (a *analyzer) edges(s shape, name string) (followed []*Edge) {
	i := slices.IndexFunc(a.scope.RelationshipTypes, func(t *kinds.RelationshipType) bool { return t.Name == name })
	if i < 0 {
		return nil
	}
	t, incoming := a.scope.RelationshipTypes[i], s.field == From
	near, far := ends(t, s.field)
	for _, entity := range s.entities {
		if !entity.hasType(near) {
			continue
		}
		if entity.depth == maxEdges {
			if !s.isVague {
				a.fail("A path may follow at most %d edges, and this one goes on along %s.", maxEdges, words.Quote(name))
			}
			continue
		}
		j := slices.IndexFunc(entity.Edges, func(e *Edge) bool { return e.Type == t && e.Incoming == incoming })
		if j < 0 {
			j = len(entity.Edges)
			neighbour := Reads{Types: a.scope.typesNamed(far), depth: entity.depth + 1}
			entity.Edges = append(entity.Edges, &Edge{t, incoming, neighbour})
		}
		followed = append(followed, entity.Edges[j])
	}
	return followed
}

// typesOf names the entity types of a shape for a message.
func typesOf(s shape) string {
	var names []string
	for _, entity := range s.entities {
		for _, t := range entity.Types {
			addName(&names, words.Quote(t.Name))
		}
	}
	if len(names) == 0 || len(names) > 3 {
		return "any entity type"
	}
	return "entity type " + strings.Join(names, " or ")
}
