package planner

import (
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// recreatedCheck warns where an apply creates an entity that an Action deleted.
type recreatedCheck struct{}

func (recreatedCheck) check(p *planning) []problem {
	if p.Patch != nil {
		return nil
	}
	var problems []problem
	for _, record := range p.recreated() {
		if entity := p.entity(record.Env, record.Key()); entity.before == nil && entity.declaredBy != nil {
			problems = append(problems, problemOf(entity.declaredBy, revertsAction(
				"Run %s of %s deleted %s, and the blueprint still declares it. "+
					"To keep it deleted, remove it and its relationships from the blueprint.",
				record.RunID, words.Quote(record.Action), record.Key().Address())))
		}
	}
	return problems
}

// recreated returns the records of deleted entities whose names the draft puts to use again.
func (d *draft) recreated() []*state.DeletedEntity {
	newKeys := map[string][]state.EntityKey{}
	for _, entity := range d.entities {
		if is := entity.after; is != nil && (entity.before == nil || entity.before.Name != is.Name) {
			newKeys[is.Env] = append(newKeys[is.Env], is.Key())
		}
	}
	var found []*state.DeletedEntity
	for _, env := range d.envs {
		if len(newKeys[env]) > 0 && !isEmpty(d, d.reader.DeletedEntities(env)) {
			stored, err := d.reader.DeletedEntitiesByKey(env, newKeys[env])
			d.recordError(err)
			found = append(found, stored...)
		}
	}
	return lists.Filter(found, func(record *state.DeletedEntity) bool { return record != nil })
}
