package mapping

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/value"
	"terrantula/drift/tfstate"
)

// linkFinder works out which instance uses which. Dependencies alone are too coarse,
// being transitive and without instance keys; values alone collide. A link needs both.
type linkFinder struct {
	known map[identifier]map[string][]int // handle, then resource, to observations
	users []dependent
}

// identifier is a value by which one instance can refer to another.
type identifier struct {
	value  string
	isName bool // counts only under a key that ends in _name
}

type dependent struct {
	observation  int
	dependencies []string
	mentions     []identifier
}

func newLinkFinder() *linkFinder { return &linkFinder{known: map[identifier]map[string][]int{}} }

func (l *linkFinder) add(observation int, s *instance) error {
	for _, name := range []string{"id", "arn", "self_link", "name"} {
		attribute, _, err := s.attribute(name)
		if err != nil {
			return err
		}
		if h := (identifier{attribute.Value.Scalar(), name == "name"}); h.value != "" && attribute.Marks == nil {
			if l.known[h] == nil {
				l.known[h] = map[string][]int{}
			}
			l.known[h][s.Resource()] = append(l.known[h][s.Resource()], observation)
		}
	}
	if len(s.Dependencies) == 0 {
		return nil
	}
	u := dependent{observation: observation, dependencies: s.Dependencies}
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

func (u *dependent) mention(key string, val value.Value, marks *tfstate.Marks) {
	if marks != nil && marks.Whole {
		return
	}
	if shape := val.Shape(); (shape == value.TextShape || shape == value.NumberShape) && val.Scalar() != "" {
		if u.mentions = append(u.mentions, identifier{value: val.Scalar()}); strings.HasSuffix(key, "_name") {
			u.mentions = append(u.mentions, identifier{val.Scalar(), true})
		}
	}
	for i, element := range val.Elements() {
		u.mention(key, element, marks.Child(strconv.Itoa(i)))
	}
	for name, member := range val.Members() {
		u.mention(name, member, marks.Child(name))
	}
}

func (l *linkFinder) links(observations []Observation) []Link {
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
