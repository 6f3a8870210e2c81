package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/expr"
	"terrantula/config/kinds"
)

// envUse says which parts of a local depend on terrantula.env.
type envUse struct {
	whole bool
	byKey map[string]bool // for the plain keys of a local that is written as an object
}

// usesEnv reports whether e reads terrantula.env, itself or through locals.
func (s *scope) usesEnv(e hclsyntax.Expression) bool {
	return slices.ContainsFunc(hclsyntax.Variables(e), func(traversal hcl.Traversal) bool {
		name, isMember := memberName(traversal)
		if traversal.RootName() != localRoot || !isMember {
			return traversal.RootName() == terrantulaRoot
		}
		key, _ := memberName(traversal[1:])
		if uses, known := s.envUses[name].byKey[key]; known {
			return uses
		}
		return s.envUses[name].whole
	})
}

// envUseOf is called for a local after those that it uses.
func (s *scope) envUseOf(e hclsyntax.Expression) envUse {
	use := envUse{whole: s.usesEnv(e)}
	if object, ok := e.(*hclsyntax.ObjectConsExpr); ok && use.whole {
		use.byKey = map[string]bool{}
		for _, item := range object.Items {
			if key, ok := expr.LiteralKey(item.KeyExpr); ok && key != "" {
				use.byKey[key] = s.usesEnv(item.ValueExpr)
			}
		}
	}
	return use
}

func schemaDependsOnEnv(address kinds.Address, at hcl.Range) kinds.Finding {
	return kinds.Warningf(kinds.CodeSchemaDependsOnEnv, "Schema depends on the environment",
		"%s uses terrantula.env, but all environments share the schema, so an apply in one changes it for the others. "+
			"To ask more of one environment, write a rule whose condition uses terrantula.env. "+
			"To vary an Action's trigger, use env_overrides.", address).About(address).At(startOf(at))
}
