package mapping

import (
	"cmp"
	"regexp"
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
	isName bool // counts only under a key that ends in _name, or that is named after the kind of resource
}

// identifyingAttributes are those whose values other resources hold. A type of "" stands for all.
var identifyingAttributes = []struct{ resourceType, name string }{
	{"", "id"},
	{"", "arn"},
	{"", "self_link"},
	{"", "name"},
	{"google_service_account", "email"},
	{"google_service_account", "member"}, // the email, as a policy spells it
	{"aws_lambda_function", "invoke_arn"},
	{"aws_lambda_alias", "invoke_arn"},
}

// mention is a value in an instance that may refer to another.
type mention struct{ key, text string }

// dependent is an observed instance that depends on other resources.
type dependent struct {
	observation  int
	dependencies []string
	mentions     []mention
}

func newLinkFinder() *linkFinder { return &linkFinder{known: map[identifier]map[string][]int{}} }

func (l *linkFinder) add(observation int, s *instance) error {
	for _, identifying := range identifyingAttributes {
		if identifying.resourceType != "" && identifying.resourceType != s.Type {
			continue
		}
		text, err := s.plainText(identifying.name)
		if err != nil {
			return err
		}
		if id := (identifier{text, identifying.name == "name"}); text != "" {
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

// plainText returns an attribute that is not sensitive, or "". Kubernetes keeps a resource's name in its metadata.
func (in *instance) plainText(name string) (string, error) {
	attribute, found, err := in.attribute(name)
	if !found && name == "name" && strings.HasPrefix(in.Type, "kubernetes_") {
		nested, _ := in.follow([]value.Value{value.Text("metadata"), value.Int(0), value.Text(name)})
		if !nested.isSensitive() {
			return nested.value.Scalar(), nil
		}
	}
	if attribute.Marks != nil {
		return "", err
	}
	return attribute.Value.Scalar(), err
}

func (user *dependent) mention(key string, val value.Value, marks *tfstate.Marks) {
	if marks != nil && marks.Whole {
		return
	}
	if shape := val.Shape(); (shape == value.TextShape || shape == value.NumberShape) && val.Scalar() != "" {
		user.mentionText(key, val.Scalar())
	}
	for i, element := range val.Elements() {
		user.mention(key, element, marks.Child(strconv.Itoa(i)))
	}
	for name, member := range val.Members() {
		user.mention(name, member, marks.Child(name))
	}
}

// arnInText finds ARNs in a JSON document. The group leaves out the wildcard that a policy puts after one.
var arnInText = regexp.MustCompile(`"(arn:[^"]*?)(?:[/:]\*)?"`)

func (user *dependent) mentionText(key, text string) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") || strings.HasPrefix(strings.TrimSpace(text), "[") {
		for _, groups := range arnInText.FindAllStringSubmatch(text, -1) {
			user.mentions = append(user.mentions, mention{text: groups[1]})
		}
	}
	user.mentions = append(user.mentions, mention{key, text})
}

// typeVersion is the end of a type such as kubernetes_namespace_v1.
var typeVersion = regexp.MustCompile(`_v\d\w*$`)

// mayName reports whether the mention's key is one under which the resource at an address would be named.
func (m mention) mayName(address string) bool {
	resourceType := typeVersion.ReplaceAllString(tfstate.LabelOf(address), "")
	return strings.HasSuffix(m.key, "_name") || strings.HasSuffix(resourceType, "_"+m.key)
}

// dependenciesWith returns the observations, of the user's dependencies, that have an identifier.
func (l *linkFinder) dependenciesWith(id identifier, user *dependent) (targets []int) {
	holders := l.known[id]
	for i := 0; len(holders) > 0 && i < len(user.dependencies); i++ {
		targets = append(targets, holders[user.dependencies[i]]...)
	}
	return targets
}

func (l *linkFinder) links(observations []Observation) []Link {
	var links []Link
	for _, user := range l.users {
		for _, mentioned := range user.mentions {
			for _, isName := range []bool{false, true} {
				for _, target := range l.dependenciesWith(identifier{mentioned.text, isName}, &user) {
					address := observations[target].Address
					if address != observations[user.observation].Address && (!isName || mentioned.mayName(address)) {
						links = append(links, Link{user.observation, target})
					}
				}
			}
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return slices.Compact(links)
}
