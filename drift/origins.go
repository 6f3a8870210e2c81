package drift

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/lists"
	"terrantula/state"
)

// When an entity counts as missing
//
// The catalog remembers an entity's origins: for each map that gave the entity,
// the state and the resource that it came from. A scan checks each origin whose
// state it has read whole. The origin has left if its resource is no longer in
// the state, or if its source still maps that type of resource and no longer maps
// this one to the entity. It has vanished if its whole state has. It is unwatched
// if the resource may well exist, but no map or no source looks at it any more.
// In every other case the origin keeps its status, so a state that failed, a piped
// state without a lineage or a name that is now sensitive changes nothing.
//
// An entity is missing when all of its origins have left or vanished. While some
// origin still holds it, the fields that only the others gave are observed as null.
// It is unwatched when no origin holds it and at least one is unwatched.

// tracking is what a scan has found out about an entity's origins.
type tracking struct {
	origins []state.EntityOrigin // as they will be stored; those that hold the entity come first
	// isChecked says that the scan checked at least one origin.
	isChecked bool
	// unchecked are the origins that held the entity before, and that the scan could not check.
	unchecked []state.EntityOrigin
	// isInReadState says that the resource of an origin is still in a state that was read.
	isInReadState bool
}

func (t *tracking) has(status state.OriginStatus) bool {
	return slices.ContainsFunc(t.origins, func(origin state.EntityOrigin) bool { return origin.Status == status })
}

func (t *tracking) isUnwatched() bool { return !t.has(state.Holds) && t.has(state.Unwatched) }

func (t *tracking) isMissing() bool {
	return len(t.origins) > 0 && !t.has(state.Holds) && !t.has(state.Unwatched)
}

// mayHaveNewsOf reports whether an entity that was not observed has to be looked at.
func (m *matcher) mayHaveNewsOf(lastSeen *state.LastSeen) bool {
	return m.isComplete || slices.ContainsFunc(lastSeen.Origins(), func(origin state.EntityOrigin) bool {
		return m.byTag[origin.Tag] != nil || m.listings.hasVanished(origin.TerraformKey) || m.isOutsideItsSource(&origin)
	})
}

// track works out the origins of a stored entity, and adds a match for each resource that has left it.
func (m *matcher) track(entity *trackedEntity) {
	entity.isChecked = entity.observed > 0
	var gone []state.EntityOrigin
	if lastSeen := m.lastSeen[entity.stored.ID]; lastSeen != nil {
		for _, origin := range lastSeen.Origins() {
			m.passToSuccessor(&origin, entity)
			if m.isSuperseded(&origin, entity) {
				continue
			}
			status, isChecked := m.check(&origin, entity)
			origin.Status = status
			entity.isChecked = entity.isChecked || isChecked
			entity.origins = append(entity.origins, origin)
			if isChecked && origin.IsGone() {
				gone = append(gone, origin)
			} else if status == state.Holds {
				entity.unchecked = append(entity.unchecked, origin)
			}
		}
	}
	if entity.observed == 0 {
		preferLatestNews(entity, gone)
	}
	if entity.observed > 0 || entity.has(state.Holds) {
		// Of the origins that no longer hold it, only those whose fields are still mapped matter.
		entity.origins = lists.Filter(entity.origins, func(origin state.EntityOrigin) bool {
			return origin.Status == state.Holds || origin.IsGone() && m.mapOf(&origin, entity.key.Type) != nil
		})
		m.addNullMatches(entity, gone)
	}
	entity.addObservedOrigins()
}

// passToSuccessor gives an origin of a deleted source to a source that now finds the entity, covers the origin's state
// and has its map. Otherwise renaming a source would forget which resources have left.
func (m *matcher) passToSuccessor(origin *state.EntityOrigin, entity *trackedEntity) {
	if origin.Source == "" || m.declared[origin.Source] != nil {
		return
	}
	for _, one := range entity.matches[:entity.observed] {
		from := one.source
		if from.isDeclared && from.covers(origin.Tag) && findMap(from.spec, origin.Map, entity.key.Type) >= 0 {
			origin.Source = one.Source
			return
		}
	}
}

// isSuperseded reports whether the entity's matches take the place of an origin.
func (m *matcher) isSuperseded(origin *state.EntityOrigin, entity *trackedEntity) bool {
	if entity.observed == 0 {
		return false
	}
	hasFailed := slices.ContainsFunc(m.byTag[origin.Tag], func(st *scannedState) bool { return st.Failure != nil })
	if hasFailed {
		return false
	}
	// An origin from format 1 does not say which map gave it.
	if origin.Map == "" || origin.Source != "" && m.declared[origin.Source] == nil {
		return true
	}
	// A one-off source has no name, so its origin means something only to a one-off scan of the same state.
	isOneOff := func(st *scannedState) bool { return st.Source == "" }
	if origin.Source == "" && !slices.ContainsFunc(m.readsOf(origin.TerraformKey), isOneOff) {
		return true
	}
	return slices.ContainsFunc(entity.matches, func(one match) bool {
		return one.Source == origin.Source && one.rule().Map == origin.Map
	})
}

// readsOf returns the complete reads of a state, one for each source that read it.
func (m *matcher) readsOf(key state.TerraformKey) []*scannedState {
	return lists.Filter(m.byTag[key.Tag], func(st *scannedState) bool {
		return st.Failure == nil && st.Lineage == key.Lineage && !st.IsAnonymous()
	})
}

// isOutsideItsSource reports whether the origin's source was read from its declared locations, and none of
// them has the origin's state. The source's "state" was edited, or the origin is from a scan with -state.
func (m *matcher) isOutsideItsSource(origin *state.EntityOrigin) bool {
	from := m.scanned(origin.Source)
	return from != nil && from.readsDeclaredLocations() && !from.covers(origin.Tag)
}

// check returns the status of an origin that no match has taken the place of.
func (m *matcher) check(origin *state.EntityOrigin, entity *trackedEntity) (_ state.OriginStatus, isChecked bool) {
	isOutside := m.isOutsideItsSource(origin)
	reads := m.readsOf(origin.TerraformKey)
	if isOutside && origin.Lineage != "" { // the source may have the same state at another location
		reads = append(reads, lists.Filter(m.scanned(origin.Source).states, func(st *scannedState) bool {
			return st.Lineage == origin.Lineage
		})...)
	}
	if len(reads) > 0 && !slices.ContainsFunc(reads, func(st *scannedState) bool { return !st.lacks(origin.ResourceAddress) }) {
		return state.Left, true
	}
	if len(reads) == 0 && m.listings.hasVanished(origin.TerraformKey) {
		return state.Vanished, true
	}
	entity.isInReadState = entity.isInReadState || len(reads) > 0
	for _, st := range reads {
		if st.Source == origin.Source {
			return checkByOwnSource(st, origin, entity.key)
		}
	}
	if origin.Status == state.Holds && (isOutside || m.hasLostItsSource(origin, reads, entity.key.Type)) {
		return state.Unwatched, true
	}
	return origin.Status, false
}

// checkByOwnSource is for an origin whose own source read its state, and did not map its resource to the entity.
func checkByOwnSource(st *scannedState, origin *state.EntityOrigin, key state.EntityKey) (state.OriginStatus, bool) {
	spec := st.source.spec
	isMapped := mapsOrigin(spec, origin, key.Type)
	switch {
	case st.presenceOf(origin.ResourceAddress) == nameless:
		return origin.Status, false
	case st.source.isDeclared && isMapped:
		return state.Left, true
	case st.source.isDeclared:
		return state.Unwatched, true
	}
	// Two one-off scans may have different maps. One with -map does not look for entities that are named by address.
	if isMapped && len(spec.Maps) > 0 && key.Name != origin.ResourceAddress {
		return state.Left, true
	}
	return origin.Status, false
}

// hasLostItsSource reports whether an origin is from a source that is not declared, and no declared source has taken over.
func (m *matcher) hasLostItsSource(origin *state.EntityOrigin, reads []*scannedState, entityType string) bool {
	if m.declared[origin.Source] != nil {
		return false
	}
	wasDeleted := origin.Source != "" && m.isComplete
	isNowDeclared := slices.ContainsFunc(reads, func(st *scannedState) bool { return st.source.isDeclared })
	if !wasDeleted && !isNowDeclared {
		return false
	}
	for _, spec := range m.declared {
		from := m.scanned(spec.Name)
		mayTakeOver := covers(spec, origin.Tag) && mapsOrigin(spec, origin, entityType)
		if mayTakeOver && (from == nil || len(from.failures()) > 0) {
			return false
		}
	}
	return true
}

// preferLatestNews keeps an origin that was not checked from hiding that an entity is gone. It is for an
// entity that both one-off and declared sources have seen. A declared source's match supersedes the one-off
// origins, so any that remain are newer than the declared ones.
func preferLatestNews(entity *trackedEntity, gone []state.EntityOrigin) {
	isOneOff := func(origin state.EntityOrigin) bool { return origin.Source == "" }
	switch {
	case len(gone) == 0:
	case slices.ContainsFunc(entity.unchecked, isOneOff):
		if slices.ContainsFunc(gone, isOneOff) {
			return
		}
		for i, origin := range entity.origins {
			if isOneOff(origin) && origin.Status == state.Holds {
				entity.origins[i].Status = state.Unwatched
			}
		}
		entity.unchecked = slices.DeleteFunc(entity.unchecked, isOneOff)
	case slices.ContainsFunc(gone, isOneOff):
		entity.origins, entity.unchecked = gone, nil
	}
}

// addObservedOrigins adds an origin for each real match, and sorts all so that equal lists compare equal.
func (e *trackedEntity) addObservedOrigins() {
	hasSeveral := len(e.origins)+e.observed > 1
	for i := range e.observed {
		one := &e.matches[i]
		origin := state.EntityOrigin{Origin: one.origin(), Map: one.rule().Map, ResourceID: one.ID}
		// An open map can give hundreds of fields, and they matter only once another origin holds the entity too.
		if hasSeveral || !one.rule().Open {
			origin.Fields = one.fieldPaths()
		}
		e.origins = append(e.origins, origin)
	}
	slices.SortFunc(e.origins, func(a, b state.EntityOrigin) int {
		return cmp.Or(cmp.Compare(a.Status, b.Status), strings.Compare(a.Source, b.Source),
			strings.Compare(a.Tag, b.Tag), strings.Compare(a.Map, b.Map))
	})
}
