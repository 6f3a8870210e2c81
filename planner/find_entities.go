package planner

import (
	"strings"

	"github.com/google/uuid"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// IsID reports whether text has the form of a record's id.
func IsID(text string) bool {
	return len(text) == 36 && uuid.Validate(text) == nil && strings.ToLower(text) == text
}

// FindEntities returns the entities with a name or, if there are none, the entity with that id. If entityType
// is "", it searches all types.
func FindEntities(reader state.Reader, env, entityType, nameOrID string) ([]*state.Entity, error) {
	nameOrID = value.Normalize(nameOrID)
	if kinds.CheckName(nameOrID) != nil {
		return nil, nil //nolint:nilerr // nothing can have such a name
	}
	definitions, err := reader.DefinitionsFor(env)
	if err != nil {
		return nil, err
	}
	var keys []state.EntityKey
	for _, definition := range definitions {
		name := definition.Address.Name
		if definition.Address.Kind == kinds.KindEntityType && (entityType == "" || entityType == name) {
			keys = append(keys, state.EntityKey{Type: name, Name: nameOrID})
		}
	}
	found, err := reader.EntitiesByKey(env, keys)
	found = lists.Filter(found, func(e *state.Entity) bool { return e != nil })
	if err != nil || len(found) > 0 || !IsID(nameOrID) {
		return found, err
	}
	found, err = reader.EntitiesByID([]string{nameOrID})
	return lists.Filter(found, func(e *state.Entity) bool {
		return e != nil && e.Env == env && (entityType == "" || e.Type == entityType)
	}), err
}
