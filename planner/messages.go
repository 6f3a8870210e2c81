package planner

import (
	"fmt"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// located is an address in a message, with its environment if that is not the request's.
type located scoped

func (p *planning) locate(env string, address kinds.Address) located {
	if env == p.Env {
		env = ""
	}
	return located{env, address}
}

func (l located) String() string {
	if l.env == "" {
		return l.Address.String()
	}
	return fmt.Sprintf("%s (environment %s)", l.Address, l.env)
}

func addressesOf(all []located) []kinds.Address {
	addresses := make([]kinds.Address, len(all))
	for i, one := range all {
		addresses[i] = one.Address
	}
	return addresses
}

// describeDefinition starts a sentence about a definition: `Entity type "Tenant"`.
func describeDefinition(definition kinds.Definition) string {
	noun := words.Sentence(definition.Address().Kind.Noun())
	return noun[:len(noun)-1] + " " + words.Quote(definition.Common().Name)
}

func declaredAt(it *item) string {
	if it.at.File == "" {
		return " in the same request"
	}
	return " on " + it.at.String()
}
