package views

import (
	"slices"
	"strings"

	"terrantula/config/words"
	"terrantula/drift"
)

// eventGroup is what is shown as one change: an event, or all the events of a resource that has been replaced. The
// event about the resource's id, if there is one, comes first.
type eventGroup []*drift.Event

func groupEvents(events []drift.Event) (groups []eventGroup) {
	type resource struct{ entityID, source, address string }
	indexes := map[resource]int{}
	for i := range events {
		event := &events[i]
		key := resource{event.EntityID, event.Source, event.ResourceAddress}
		switch index, seen := indexes[key]; {
		case !event.Replaced:
			groups = append(groups, eventGroup{event})
		case !seen:
			indexes[key] = len(groups)
			groups = append(groups, eventGroup{event})
		case event.FieldPath == "id":
			groups[index] = slices.Insert(groups[index], 0, event)
		default:
			groups[index] = append(groups[index], event)
		}
	}
	return groups
}

// eachOnItsOwn gives every event a group, for a list in which each must show its id. A replacement's stay together.
func eachOnItsOwn(groups []eventGroup) []eventGroup {
	return slices.Collect(slices.Chunk(slices.Concat(groups...), 1))
}

// firstDifference is that of the first event. For a replacement, the field also names those of the other events.
func (g eventGroup) firstDifference() (field, catalog, actual string) {
	field, catalog, actual = firstDifference(g[0])
	if g[0].Replaced {
		field += " (" + g.describeReplacement() + ")"
	}
	return field, catalog, actual
}

func (g eventGroup) describe() string {
	if g[0].Replaced {
		return describeEvent(g[0]) + " (" + g.describeReplacement() + ")"
	}
	return describeEvent(g[0])
}

func (g eventGroup) describeReplacement() string {
	const maxFields = 3
	if len(g) == 1 {
		return "replaced"
	}
	var fields []string
	for _, event := range g[1:] {
		fields = append(fields, strings.TrimPrefix(event.FieldPath, "relationship."))
	}
	slices.Sort(fields)
	return "replaced, with " + words.List(fields, maxFields)
}

// replacementSteps says how to deal with the first replacement that hides some events.
func (s Scan) replacementSteps() []step {
	for _, group := range groupEvents(s.Events) {
		if len(group) == 1 || slices.ContainsFunc(group, s.isUnrecorded) {
			continue
		}
		filter := []string{"-kind", group[0].EntityTypeName, "-entity", group[0].EntityName}
		accept := s.Commands.Line("drift accept", append([]string{"-all"}, filter...)...)
		return []step{
			{purpose: "To list the events of a replaced entity:", command: s.Commands.Line("drift list", filter...)},
			{purpose: "To accept them all:", command: accept},
		}
	}
	return nil
}
