package mapping

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/value"
	"terrantula/drift/tfstate"
)

// linkFinder works out which instance uses which. A state's dependencies are not enough,
// because they are transitive and have no instance keys. Matching values is not enough
// either, because unrelated resources share values. A link needs both.
type linkFinder struct {
	known map[identifier]map[string][]int // observations by identifier, then by resource
	users []dependent
}

// identifier is a value by which one instance can refer to another.
type identifier struct {
	value  string
	isName bool // counts only under a key that ends in _name
}

// dependent is an observed instance that depends on other resources.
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
		id := identifier{attribute.Value.Scalar(), name == "name"}
		if id.value != "" && attribute.Marks == nil {
			if l.known[id] == nil {
				l.known[id] = map[string][]int{}
			}
			l.known[id][s.Resource()] = append(l.known[id][s.Resource()], observation)
		}
	}
	if len(s.Dependencies) == 0 {
		return nil
	}
	user := dependent{observation: observation, dependencies: s.Dependencies}
	for _, name := range s.Names() {
		attribute, _, err := s.attribute(name)
		if err != nil {
			return err
		}
		user.mention(name, attribute.Value, attribute.Marks)
	}
	l.users = append(l.users, user)
	return nil
}

func (user *dependent) mention(key string, val value.Value, marks *tfstate.Marks) {
	if marks != nil && marks.Whole {
		return
	}
	if shape := val.Shape(); (shape == value.TextShape || shape == value.NumberShape) && val.Scalar() != "" {
		user.mentions = append(user.mentions, identifier{value: val.Scalar()})
		if strings.HasSuffix(key, "_name") {
			user.mentions = append(user.mentions, identifier{val.Scalar(), true})
		}
	}
	for i, element := range val.Elements() {
		user.mention(key, element, marks.Child(strconv.Itoa(i)))
	}
	for name, member := range val.Members() {
		user.mention(name, member, marks.Child(name))
	}
}

func (l *linkFinder) links(observations []Observation) []Link {
	var links []Link
	for _, user := range l.users {
		for _, id := range user.mentions {
			holders := l.known[id]
			for i := 0; len(holders) > 0 && i < len(user.dependencies); i++ {
				for _, target := range holders[user.dependencies[i]] {
					if observations[target].Address != observations[user.observation].Address {
						links = append(links, Link{user.observation, target})
					}
				}
			}
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return slices.Compact(links)
}
