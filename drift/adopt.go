package drift

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// EntitySelection is the entities to adopt or to forget.
type EntitySelection struct {
	Addresses []kinds.Address `json:"addresses,omitzero"`
	All       bool            `json:"all,omitzero"` // instead of Addresses
}

// set returns the selected addresses, or nil if all are selected.
func (s *EntitySelection) set() (map[kinds.Address]bool, error) {
	if s.All == (len(s.Addresses) > 0) {
		return nil, kinds.Refuse(kinds.Malformed, `give either "addresses" or "all"`)
	}
	if s.All {
		return nil, nil
	}
	set := make(map[kinds.Address]bool, len(s.Addresses))
	for _, address := range s.Addresses {
		if address.Kind != kinds.KindEntity {
			return nil, kinds.Refuse(kinds.Malformed,
				"%s is not the address of an entity; one looks like entity.Tenant.acme", words.Quote(address.String()))
		}
		set[address] = true
	}
	return set, nil
}

// suggestAddress returns " Did you mean ...?" or a list of the candidates, or "" if there are none.
func suggestAddress(given kinds.Address, candidates []kinds.Address) string {
	texts := make([]string, len(candidates))
	for i, candidate := range candidates {
		texts[i] = candidate.String()
	}
	if closest := words.Closest(given.String(), texts); closest != "" {
		return " Did you mean " + closest + "?"
	} else if len(candidates) > 0 {
		return " Choose from " + listAddresses(candidates) + "."
	}
	return ""
}

func (im *importer) adoptEntity(entity *trackedEntity) {
	if entity.stored == nil && (im.wanted == nil || im.wanted[entity.key.Address()]) {
		im.addEntity(entity)
	}
}

// checkAdopted refuses an address that is not an unmanaged entity.
func (im *importer) checkAdopted() error {
	hasFailure := slices.ContainsFunc(im.states, func(st *scannedState) bool { return st.Failure != nil })
	if im.job.Adopt == nil || hasFailure { // the failure is the better explanation
		return nil
	}
	for _, address := range im.job.Adopt.Addresses {
		if im.isCreated(address) {
			continue
		}
		if im.isObserved(keyOf(address)) {
			return kinds.Refuse(kinds.Conflict, "%s is in the catalog already, so there is nothing to adopt", address)
		}
		candidates := make([]kinds.Address, len(im.unmanaged))
		for i, group := range im.unmanaged {
			candidates[i] = group[0].key().Address()
		}
		return kinds.Refuse(kinds.NotFound, "no state that was read maps to %s.%s", address, suggestAddress(address, candidates))
	}
	return nil
}
