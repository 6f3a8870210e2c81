package drift

import (
	"terrantula/config/value"
	"terrantula/drift/noise"
)

// A provider repeats a resource's tags in another attribute, such as tags_all, together with its defaults. A change
// of a tag is reported once, under the attribute that the user wrote. Accepting it updates the copy too: otherwise a
// tag that was removed would stay in the catalog's copy, and be drift at the next scan.

// ownTagKeys returns the keys that either side has in an attribute of the user's own tags, if that is compared.
func (e *trackedEntity) ownTagKeys(one *match, own string) []string {
	given, isGiven := one.properties.Lookup(own)
	if !isGiven || !one.rule().Open || !e.isCompared(one, field{name: own}) {
		return nil
	}
	return value.UnionKeys(given, e.stored.Properties.Get(own))
}

// repeatedTags returns pointers to the keys of a field that only repeat the user's own tags.
func (e *trackedEntity) repeatedTags(one *match, f field) (pointers []string) {
	for _, merged := range noise.MergedAttributes {
		if merged.All == f.name {
			for _, key := range e.ownTagKeys(one, merged.Own) {
				pointers = append(pointers, value.Pointer(f.name, key))
			}
		}
	}
	return pointers
}

// tagCopies returns, for a field of the user's own tags, the copies of them that differ: by property, then by key.
func (e *trackedEntity) tagCopies(one *match, f field) (copies value.Value) {
	for _, merged := range noise.MergedAttributes {
		given, isGiven := one.properties.Lookup(merged.All)
		if merged.Own != f.name || !isGiven || !e.isCompared(one, field{name: merged.All}) {
			continue
		}
		held, ignore := e.stored.Properties.Get(merged.All), one.comparer(field{name: merged.All}, value.Type{}).ignore
		var changed []value.Member
		for _, key := range e.ownTagKeys(one, merged.Own) {
			if !given.Get(key).Equal(held.Get(key)) && !ignore.under(key).all() {
				changed = append(changed, value.Member{Key: key, Value: given.Get(key)})
			}
		}
		if len(changed) > 0 {
			copies = copies.With(merged.All, value.Object(changed...))
		}
	}
	return copies
}
