package query

import (
	"slices"

	"terrantula/config/kinds"
)

// The fields of an entity in an expression.
const (
	ID         = "id"
	Type       = "type"
	Name       = "name"
	State      = "state"
	Labels     = "labels"
	Cells      = "cells"
	MemberOf   = "member_of"
	Properties = "properties"
	Metrics    = "metrics"
	To         = "to"
	From       = "from"
)

var (
	ownFields = []string{ID, Type, Name, State, Labels, Cells, MemberOf, Properties, Metrics}
	allFields = append(slices.Clip(ownFields), To, From)
)

// maxEdges is how many edges a path may follow.
const maxEdges = 4

// Reads says what an expression uses of an entity and, through Edges, of its neighbours.
type Reads struct {
	// Types has the types that the entity may have. There are several only in a query that names none.
	Types []*kinds.EntityType
	// Fields has the fields that are used whole. It never has To or From.
	Fields []string
	// Properties and Metrics have those that are used by name.
	Properties, Metrics []string
	Edges               []*Edge

	depth int
}

// Edge says what an expression uses of the neighbours along one type of relationship, in one direction.
type Edge struct {
	Type     *kinds.RelationshipType
	Incoming bool
	Reads
}

// IsSingle reports whether the cardinality allows at most one neighbour.
func (e *Edge) IsSingle() bool {
	if e.Incoming {
		return e.Type.HasOneSource()
	}
	return e.Type.HasOneTarget()
}

// Uses reports whether a field is used whole.
func (r *Reads) Uses(field string) bool { return slices.Contains(r.Fields, field) }

// IsEmpty reports whether only the entity's existence matters, as in length(self.from.runs_on).
func (r *Reads) IsEmpty() bool {
	return len(r.Fields)+len(r.Properties)+len(r.Metrics)+len(r.Edges) == 0
}

// MetricsOf returns the metrics of a type that are used.
func (r *Reads) MetricsOf(t *kinds.EntityType) []*kinds.Metric {
	var metrics []*kinds.Metric
	for i := range t.Metrics {
		if r.Uses(Metrics) || slices.Contains(r.Metrics, t.Metrics[i].Name) {
			metrics = append(metrics, &t.Metrics[i])
		}
	}
	return metrics
}

func (r *Reads) hasType(name string) bool {
	return slices.ContainsFunc(r.Types, func(t *kinds.EntityType) bool { return t.Name == name })
}

func addName(names *[]string, name string) {
	if !slices.Contains(*names, name) {
		*names = append(*names, name)
	}
}
