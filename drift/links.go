package drift

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/value"
	"terrantula/drift/tfstate"
)

// linker works out which instance uses which. Dependencies alone are too coarse,
// being transitive and without instance keys; values alone collide. A link needs both.
type linker struct {
	known map[handle]map[string][]int // handle, then resource, to observations
	users []user
}

// handle is a value by which one instance can refer to another.
type handle struct {
	value  string
	isName bool // counts only under a key that ends in _name
}

type user struct {
	observation  int
	dependencies []string
	mentions     []handle
}

func newLinker() *linker { return &linker{known: map[handle]map[string][]int{}} }

func (l *linker) add(observation int, s *subject) error {
	for _, name := range []string{"id", "arn", "self_link", "name"} {
		attribute, _, err := s.attribute(name)
		if err != nil {
			return err
		}
		if h := (handle{attribute.Value.Scalar(), name == "name"}); h.value != "" && attribute.Marks == nil {
			if l.known[h] == nil {
				l.known[h] = map[string][]int{}
			}
			l.known[h][s.Resource()] = append(l.known[h][s.Resource()], observation)
		}
	}
	if len(s.Dependencies) == 0 {
		return nil
	}
	u := user{observation: observation, dependencies: s.Dependencies}
	for _, name := range s.Names() {
		attribute, _, err := s.attribute(name)
		if err != nil {
			return err
		}
		u.mention(name, attribute.Value, attribute.Marks)
	}
	l.users = append(l.users, u)
	return nil
}

func (u *user) mention(key string, val value.Value, marks *tfstate.Marks) {
	if marks != nil && marks.Whole {
		return
	}
	if shape := val.Shape(); (shape == value.TextShape || shape == value.NumberShape) && val.Scalar() != "" {
		if u.mentions = append(u.mentions, handle{value: val.Scalar()}); strings.HasSuffix(key, "_name") {
			u.mentions = append(u.mentions, handle{val.Scalar(), true})
		}
	}
	for i, element := range val.Elements() {
		u.mention(key, element, marks.Child(strconv.Itoa(i)))
	}
	for name, member := range val.Members() {
		u.mention(name, member, marks.Child(name))
	}
}

func (l *linker) links(observations []Observation) []Link {
	var links []Link
	for _, u := range l.users {
		for _, h := range u.mentions {
			holders := l.known[h]
			for i := 0; len(holders) > 0 && i < len(u.dependencies); i++ {
				for _, target := range holders[u.dependencies[i]] {
					if observations[target].Address != observations[u.observation].Address {
						links = append(links, Link{u.observation, target})
					}
				}
			}
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return slices.Compact(links)
}
