package planner

import (
	"slices"
	"strconv"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// schemaErrors returns an error for each thing that a definition needs from the schema items that it refers
// to, and that they lack. Those items must exist.
func (d *draft) schemaErrors(definition kinds.Definition) kinds.Findings {
	var check schemaFindings
	switch definition := definition.(type) {
	case *kinds.Cell:
		d.checkCell(&check, definition)
	case *kinds.RelationshipType:
		for i, sum := range definition.Constraints {
			metric, property := sum.Limit()
			check.requireMetric(d.entityType(definition.To), metric, "constraints", strconv.Itoa(i), "leq")
			check.requireProperty(d.entityType(definition.To), property, "constraints", strconv.Itoa(i), "leq")
		}
	case *kinds.Action:
		d.checkAction(&check, definition)
	case *kinds.DriftSource:
		for i := range definition.Maps {
			d.checkMap(&check, &definition.Maps[i], strconv.Itoa(i))
		}
	}
	return kinds.Findings(check)
}

type schemaFindings kinds.Findings

func (c *schemaFindings) add(finding kinds.Finding, steps ...string) {
	*c = append(*c, finding.In(steps...))
}

func (c *schemaFindings) requireMetric(t *kinds.EntityType, name string, steps ...string) {
	if name != "" && t.Metric(name) == nil {
		c.add(kinds.Errorf(kinds.CodeInvalidReference, "Unknown metric", "Entity type %s has no metric %s.%s",
			words.Quote(t.Name), words.Quote(name), words.Choices(name, t.MetricNames())), steps...)
	}
}

func (c *schemaFindings) requireProperty(t *kinds.EntityType, name string, steps ...string) {
	if name != "" && !t.IsOpen() && t.Properties.Find(name) == nil {
		c.add(unknownProperty(t, name), steps...)
	}
}

func unknownProperty(t kinds.Modeled, name string) kinds.Finding {
	return kinds.Errorf(kinds.CodeUnknownProperty, "Unknown property", "%s has no property %s.%s",
		describeDefinition(t), value.Brief(value.Text(name)), words.Choices(name, t.ItemModel().Properties.Names()))
}

func (d *draft) checkCell(check *schemaFindings, cell *kinds.Cell) {
	t := d.entityType(cell.EntityType)
	for i, constraint := range cell.Constraints {
		check.requireMetric(t, constraint.Metric, "constraints", strconv.Itoa(i), "metric")
	}
	if cell.Membership != nil {
		check.requireProperty(t, cell.Membership.DerivedFrom.Property, "membership", "derivedFrom", "property")
	}
	for _, name := range cell.ParentCells {
		if parent := d.cell(name); parent.EntityType != cell.EntityType {
			check.add(kinds.Errorf(kinds.CodeInvalidReference, "Parent cell of another type",
				"%s holds entities of type %s, but its parent %s holds %s. "+
					"A cell and its parents must have the same entity type.",
				cell.Address(), words.Quote(cell.EntityType), parent.Address(), words.Quote(parent.EntityType)),
				"parentCells")
		}
	}
}

func (d *draft) checkMap(check *schemaFindings, mapping *kinds.Mapping, index string) {
	from := d.entityType(mapping.EntityType) // nil in a "*" map that takes it from each resource
	if from != nil {
		for name := range mapping.Properties.Members() {
			check.requireProperty(from, name, "maps", index, "properties", name)
		}
		for name := range mapping.Normalize.Members() {
			check.requireProperty(from, name, "maps", index, "normalize", name)
		}
	}
	for i, mapped := range mapping.Relationships {
		t := d.relationshipType(mapped.RelationshipType)
		if t == nil || t.From == mapping.EntityType {
			continue
		}
		remedy := "Give the map that entity_type."
		if from != nil {
			var usable []string
			for _, other := range d.schema().relationshipTypes {
				if other.From == from.Name {
					usable = append(usable, other.Name)
				}
			}
			remedy = "Put it in a map of that type, or use one that starts at " + words.Quote(from.Name) + "." +
				words.Choices(t.Name, usable)
		}
		check.add(kinds.Errorf(kinds.CodeInvalidReference, "Relationship starts at another type",
			"%s starts at entity type %s, which is not this map's. %s",
			describeDefinition(t), words.Quote(t.From), remedy),
			"maps", index, "relationships", strconv.Itoa(i), "relationshipType")
	}
}

// schemaWarnings returns the warnings about a definition that is valid.
func (d *draft) schemaWarnings(definition kinds.Definition) kinds.Findings {
	var check schemaFindings
	switch definition := definition.(type) {
	case *kinds.EntityType:
		for i := range definition.Metrics {
			d.warnOfMetric(&check, definition, i)
		}
		warnOfStoredOnly(&check, definition)
	case *kinds.Action:
		d.warnOfAction(&check, definition)
	case *kinds.DriftSource:
		warnOfCredentials(&check, definition)
		warnOfWrittenCredentials(&check, definition)
	}
	return kinds.Findings(check)
}

func warnOfStoredOnly(check *schemaFindings, t *kinds.EntityType) {
	warnIf := func(isDeclared bool, key string) {
		if isDeclared {
			check.add(kinds.Warningf(kinds.CodeStoredOnly, "Field has no effect",
				"Terrantula stores the %s of %s, but does not act on it. You can remove it.",
				words.SnakeCase(key), t.Address()), key)
		}
	}
	warnIf(t.Applier != "", "applier")
	warnIf(!t.SyncTracked.IsNull(), "syncTracked")
	warnIf(!t.SyncFreshness.IsNull(), "syncFreshness")
}

func warnOfCredentials(check *schemaFindings, source *kinds.DriftSource) {
	for i, location := range source.Locations() {
		if kinds.PublicLocation(location) == location {
			continue
		}
		which, steps := "The location", []string{"state"}
		if source.HasStateList() {
			which, steps = "Location "+strconv.Itoa(i+1)+" of the list", append(steps, strconv.Itoa(i))
		}
		check.add(kinds.Warningf(kinds.CodeLocationCredentials, "State location may hold credentials",
			"%s has a user or a query. "+
				"Plans, scans and exports hide them, but the catalog and a saved plan keep the location as "+
				"written. Prefer TF_HTTP_USERNAME and TF_HTTP_PASSWORD.", which), steps...)
	}
}

func (d *draft) warnOfMetric(check *schemaFindings, t *kinds.EntityType, index int) {
	metric := &t.Metrics[index]
	steps := []string{"metrics", strconv.Itoa(index)}
	name, states := metric.Counts()
	counted := d.relationshipType(name)
	readsZero := func(detail string, args ...any) {
		finding := kinds.Warningf(kinds.CodeForwardReference, "Metric counts nothing", detail, args...)
		check.add(finding.In("source", "filter"), steps...)
	}
	switch {
	case !metric.IsComputed():
		check.add(kinds.Warningf(kinds.CodeNotEnforced, "Metric is not computed",
			"Metric %s neither counts relationships nor reads a property. "+
				"It is stored, but constraints on it are not enforced.", words.Quote(metric.Name)), steps...)
	case name == "":
	case counted == nil:
		readsZero("Metric %s counts relationship type %s, which does not exist yet, so it reads 0.%s",
			words.Quote(metric.Name), words.Quote(name),
			words.DidYouMean(name, d.definitionNames(kinds.KindRelationshipType)))
	case counted.To != t.Name:
		readsZero("Metric %s counts arriving edges of type %s, but those arrive at %s, so it reads 0.",
			words.Quote(metric.Name), words.Quote(name), words.Quote(counted.To))
	default:
		for _, state := range states {
			if !slices.Contains(counted.States, state) {
				readsZero("Metric %s counts edges in state %s, which relationship type %s does not have.%s",
					words.Quote(metric.Name), words.Quote(state), words.Quote(name),
					words.Choices(state, counted.States))
			}
		}
	}
}
