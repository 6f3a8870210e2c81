package planner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// nestedTriggerKeys reports unknown keys inside a trigger's fields, which a run would otherwise ignore.
// trigger is the Action's own trigger or one environment's override, and steps is the path to it.
func (c *schemaFindings) nestedTriggerKeys(action *kinds.Action, trigger value.Value, steps ...string) {
	allowOnly := func(object value.Value, fields []kinds.TriggerField, path ...string) {
		known := kinds.TriggerFieldNames(fields)
		for key := range object.Members() {
			if fields != nil && !slices.Contains(known, key) {
				finding := cannotRun("%s has the unknown key %s in its trigger's %s.%s",
					action.Address(), words.Quote(key), path[0], words.Choices(key, spelledLike(key, known)))
				c.add(finding.In(key).In(path...), steps...)
			}
		}
	}
	t, _ := kinds.TriggerTypeOf(trigger)
	if trigger.Get("type").Scalar() == "" { // an override usually leaves the type as it is
		t, _ = kinds.TriggerTypeOf(action.Trigger)
	}
	for _, field := range t.Fields {
		given := trigger.Get(field.Name)
		switch {
		case field.Variants != nil:
			names := kinds.TriggerFieldNames(field.Variants)
			if i := slices.Index(names, cmp.Or(given.Get("type").Scalar(), names[0])); i >= 0 {
				allowOnly(given, field.Variants[i].Fields, field.Name)
				continue
			}
			finding := cannotRun("The type of the %s of %s must be %s.",
				field.Name, action.Address(), joinWith(names, "or"))
			c.add(finding.In(field.Name, "type"), steps...)
		case field.Shape == kinds.ObjectListField:
			for i, element := range given.Elements() {
				allowOnly(element, field.Fields, field.Name, strconv.Itoa(i))
			}
		default:
			allowOnly(given, field.Fields, field.Name)
		}
	}
}

// spelledLike returns the names in snake_case if the key is in snake_case, as it is when it comes from HCL.
func spelledLike(key string, names []string) []string {
	if !strings.Contains(key, "_") {
		return names
	}
	spelled := make([]string, len(names))
	for i, name := range names {
		spelled[i] = words.SnakeCase(name)
	}
	return spelled
}

// IsPrivatePath reports whether a placeholder's path names a secret or the callback token.
func IsPrivatePath(path string) bool {
	return strings.HasPrefix(path, "secrets.") || path == "run.callbackToken"
}

// PrivatePathRule completes a sentence about a private path by saying where it may be used.
func PrivatePathRule() string {
	return "may only be used in a trigger's " + joinWith(kinds.ConfidentialTriggerFields(), "and")
}

// joinWith joins one or more names as in "a, b or c".
func joinWith(names []string, conjunction string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}
