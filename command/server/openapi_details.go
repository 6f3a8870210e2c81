package server

import (
	"maps"
	"reflect"
	"slices"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/planner/actions"
	"terrantula/state"
)

// This file has what the OpenAPI document cannot learn from the Go types. Tests compare it with the handlers.

// enums has the types with a fixed set of values. A finding's code is not one, since most releases add some.
var enums = map[reflect.Type]object{
	reflect.TypeFor[kinds.Reason]():   enumOf(slices.Sorted(maps.Keys(statuses))...),
	reflect.TypeFor[kinds.Severity](): enumOf(kinds.Error, kinds.Destructive, kinds.Warning),
	reflect.TypeFor[planner.Action](): enumOf(planner.Create, planner.Update, planner.Move, planner.Delete),
	reflect.TypeFor[planner.Cause](): enumOf(
		planner.Declared, planner.Requested, planner.Cascade, planner.Replace, planner.Prune, planner.Force,
		planner.Moved),
	reflect.TypeFor[state.EventStatus](): enumOf(state.Open, state.Snoozed, state.Accepted, state.Reapplied),
	reflect.TypeFor[state.Subject]():     enumOf(state.PropertySubject, state.RelationshipSubject),
	reflect.TypeFor[state.RunStatus](): enumOf(
		state.Pending, state.Running, state.Succeeded, state.Failed, state.Cancelled, backend.Previewed),
}

// optionalBodies are those that may be left out altogether.
var optionalBodies = []reflect.Type{
	reflect.TypeFor[backend.AcceptBody](), reflect.TypeFor[backend.SnoozeBody](), reflect.TypeFor[backend.ScanBody](),
}

// requiredInputs has the fields that a request must give.
var requiredInputs = map[reflect.Type][]string{
	reflect.TypeFor[kinds.WireRequest]():    {"items"},
	reflect.TypeFor[backend.RollbackBody](): {"revision"},
	reflect.TypeFor[backend.NameBody]():     {"name"},
	reflect.TypeFor[backend.ValueBody]():    {"value"},
	reflect.TypeFor[backend.CallbackBody](): {"status"},
	reflect.TypeFor[backend.TokenSpec]():    {"name", "role"},
	reflect.TypeFor[actions.Request]():      {"action"},
	reflect.TypeFor[actions.BatchRequest](): {"action", "where"},
}

// narrowerFields describes the fields of a struct whose Go types allow more than the API does.
func (s schemaSet) narrowerFields(t reflect.Type) object {
	text, integer := object{"type": "string"}, object{"type": "integer"}
	switch t {
	case reflect.TypeFor[kinds.WireRequest]():
		deletable := slices.DeleteFunc(append(kinds.ItemKinds(), kinds.KindBlueprint.String()),
			func(name string) bool { return kinds.KindNamed(name).IsData() })
		return object{
			"items":     arrayOf(s.item()),
			"deletions": arrayOf(objectOf(object{"kind": enumOf(deletable...), "name": text}, "kind", "name")),
			"moves":     arrayOf(objectOf(object{"entityType": text, "from": text, "to": text}, "from", "to")),
			"blueprint": objectOf(object{
				"name": text, "prune": object{"type": "boolean"}, "pruneLimit": integer,
				"driftIntervalSeconds": integer,
			}, "name"),
			"failOn": arrayOf(enumOf(kinds.FailOnCodes...)),
		}
	case reflect.TypeFor[backend.ExportBody]():
		return object{"items": arrayOf(s.item())}
	case reflect.TypeFor[backend.TokenSpec](), reflect.TypeFor[backend.Token]():
		return object{"role": enumOf(backend.Roles...)}
	case reflect.TypeFor[backend.CallbackBody]():
		return object{"status": enumOf(state.Succeeded, state.Failed)}
	case reflect.TypeFor[drift.SourceStatus]():
		return object{"status": enumOf(drift.StatusOK, drift.StatusFailed, drift.StatusNever)}
	}
	return nil
}
