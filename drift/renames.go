package drift

import (
	"cmp"
	"fmt"
	"strings"

	"terrantula/config/kinds"
	"terrantula/state"
)

// Rename says that a missing entity and an unmanaged one are the same thing under two names.
type Rename struct {
	From kinds.Address `json:"from"`
	To   kinds.Address `json:"to"`
}

// MovedBlock returns the HCL that makes the catalog follow the rename.
func (r Rename) MovedBlock() string {
	return fmt.Sprintf("moved {\n  from = %s\n  to   = %s\n}\n", r.From, r.To)
}

// resourceIdentity tells one real resource from all others, whatever its address.
type resourceIdentity struct{ lineage, entityType, id string }

// identityOf uses the tag for a state that has no lineage, such as the output of "show -json".
func identityOf(key state.TerraformKey, entityType, id string) resourceIdentity {
	return resourceIdentity{cmp.Or(key.Lineage, key.Tag), entityType, id}
}

// renames pairs missing with unmanaged entities by the ids of their resources. Call it after eachEntity.
// If an entity's resources went to several others, or came from several, it is not a rename.
func (m *matcher) renames() []Rename {
	owners := map[resourceIdentity][]kinds.Address{}
	for _, entity := range m.missing {
		for _, origin := range entity.origins {
			if origin.ResourceID != "" {
				identity := identityOf(origin.TerraformKey, entity.key.Type, origin.ResourceID)
				owners[identity] = append(owners[identity], entity.key.Address())
			}
		}
	}
	if len(owners) == 0 {
		return nil
	}
	var candidates []Rename
	listed, partners := map[Rename]bool{}, map[kinds.Address]int{}
	for _, group := range m.unmanaged {
		key := group[0].key()
		for _, one := range group {
			for _, from := range owners[identityOf(one.TerraformKey, key.Type, one.ID)] {
				if pair := (Rename{from, key.Address()}); !listed[pair] {
					listed[pair] = true
					candidates = append(candidates, pair)
					partners[pair.From]++
					partners[pair.To]++
				}
			}
		}
	}
	var renames []Rename
	for _, pair := range candidates {
		if partners[pair.From] == 1 && partners[pair.To] == 1 {
			renames = append(renames, pair)
		}
	}
	return renames
}

// renameWarning reports renames, with the moved blocks that make the catalog follow.
func renameWarning(renames []Rename, consequence string) kinds.Finding {
	blocks := make([]string, len(renames))
	var addresses []kinds.Address
	for i, rename := range renames {
		blocks[i] = rename.MovedBlock()
		addresses = append(addresses, rename.From, rename.To)
	}
	others := ""
	if len(renames) > 1 {
		others = fmt.Sprintf(", and there are %d more like it", len(renames)-1)
	}
	finding := kinds.Warningf(kinds.CodeRenamed, "Renamed in Terraform",
		"The resource of %s now maps to %s%s. %s To keep its id, edges and history, add this to the blueprint, "+
			"use the new name wherever the blueprint has the old one, and apply:",
		renames[0].From, renames[0].To, others, consequence)
	finding.Suggestion = strings.Join(blocks, "\n")
	return finding.About(addresses...)
}
