package planner

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
)

// The oracle is a second implementation of the rules in docs/plan-and-apply.md and docs/blueprints.md.
// It shares no code with the planner, keeps a whole fleet in plain maps, and recomputes everything for
// every question. A fleet has Tenants, Clusters, runs_on edges between them, and cells of Clusters.

// absent stands for a number that is not given.
const absent = -1

type (
	oracleFleet struct {
		ClusterLimits []oracleLimit
		Cardinality   string
		// SeatLimit limits the seats on a cluster's active edges. It is nil, an int, or a
		// placeholder that stands for the cluster's nodes.
		SeatLimit any
		Cells     map[string]oracleCell
		oracleData
	}
	oracleData struct {
		Clusters map[string]oracleCluster
		Edges    map[oracleEnds]oracleEdge
	}
	oracleLimit struct {
		Metric    string `json:"metric"`
		Aggregate string `json:"aggregate,omitempty"`
		Max       int    `json:"max"`
	}
	oracleCell struct {
		Region  string // if set, the cell is derived from this region
		Parents []string
		Limits  []oracleLimit
	}
	oracleCluster struct {
		Nodes  int
		Region string
		Cells  []string
	}
	oracleEnds struct{ Tenant, Cluster string }
	oracleEdge struct {
		Active bool
		Seats  int
	}
)

func (e oracleEnds) address() string { return "relationship.runs_on." + e.Tenant + "." + e.Cluster }

func clusterAddress(name string) string { return "entity.Cluster." + name }

func (f oracleFleet) hasOneTarget() bool {
	return f.Cardinality == "many-to-one" || f.Cardinality == "one-to-one"
}

func (f oracleFleet) hasOneSource() bool {
	return f.Cardinality == "one-to-many" || f.Cardinality == "one-to-one"
}

// with returns the fleet after those items of a request whose address is accepted.
func (f oracleFleet) with(request oracleData, accepted func(address string) bool) oracleFleet {
	f.oracleData = oracleData{maps.Clone(f.Clusters), maps.Clone(f.Edges)}
	for name, cluster := range request.Clusters {
		if accepted(clusterAddress(name)) {
			f.Clusters[name] = cluster
		}
	}
	for ends, edge := range request.Edges {
		if !accepted(ends.address()) {
			continue
		}
		f.Edges[ends] = edge
		if edge.Active && f.hasOneTarget() {
			maps.DeleteFunc(f.Edges, func(other oracleEnds, stored oracleEdge) bool {
				_, declared := request.Edges[other]
				return other.Tenant == ends.Tenant && stored.Active && !declared
			})
		}
	}
	return f
}

// metric returns "size" (the nodes), "tenants" (active edges) or "edges" (all edges), or nil for no value.
func (f oracleFleet) metric(cluster, name string) *big.Rat {
	if name == "size" {
		if f.Clusters[cluster].Nodes == absent {
			return nil
		}
		return whole(f.Clusters[cluster].Nodes)
	}
	count := 0
	for ends, edge := range f.Edges {
		if ends.Cluster == cluster && (edge.Active || name == "edges") {
			count++
		}
	}
	return whole(count)
}

func whole(n int) *big.Rat { return big.NewRat(int64(n), 1) }

// contains reports whether inner is the cell outer or one of its descendants.
func (f oracleFleet) contains(outer, inner string) bool {
	return outer == inner ||
		slices.ContainsFunc(f.Cells[inner].Parents, func(parent string) bool { return f.contains(outer, parent) })
}

func (f oracleFleet) members(cell string) []string {
	members := map[string]bool{}
	for name, cluster := range f.Clusters {
		for innerName, inner := range f.Cells {
			derived := inner.Region != "" && inner.Region == cluster.Region
			if (derived || slices.Contains(cluster.Cells, innerName)) && f.contains(cell, innerName) {
				members[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(members))
}

// usage aggregates a metric over the members that have a value for it. With none, it is nil.
func (f oracleFleet) usage(cell string, limit oracleLimit) *big.Rat {
	var values []*big.Rat
	sum := new(big.Rat)
	for _, member := range f.members(cell) {
		if n := f.metric(member, limit.Metric); n != nil {
			values = append(values, n)
			sum.Add(sum, n)
		}
	}
	if len(values) == 0 {
		return nil
	}
	slices.SortFunc(values, (*big.Rat).Cmp)
	return map[string]*big.Rat{
		"sum": sum, "avg": new(big.Rat).Quo(sum, whole(len(values))), "min": values[0], "max": values[len(values)-1],
	}[limit.Aggregate]
}

// limitID names one limit on one subject.
type limitID struct {
	Definition string // the address of the schema item that sets the limit
	Subject    string // the address of what is limited
	Which      string // tells a subject's limits apart
}

// excess is a value that is over its limit.
type excess struct {
	Value, Max *big.Rat
	Edges      []oracleEnds // for cardinality, the edges that were counted
}

// exceeded returns every limit that the fleet is over.
func (f oracleFleet) exceeded() map[limitID]excess {
	const runsOn = "relationship_type.runs_on"
	all := map[limitID]excess{}
	check := func(id limitID, value *big.Rat, limit int, edges ...oracleEnds) {
		if value != nil && limit != absent && value.Cmp(whole(limit)) > 0 {
			all[id] = excess{value, whole(limit), edges}
		}
	}
	seats, counted := map[string]int{}, map[string][]oracleEnds{}
	for ends, edge := range f.Edges {
		if !edge.Active {
			continue
		}
		seats[ends.Cluster] += max(edge.Seats, 0)
		if tenant := "entity.Tenant." + ends.Tenant; f.hasOneTarget() {
			counted[tenant] = append(counted[tenant], ends)
		}
		if cluster := clusterAddress(ends.Cluster); f.hasOneSource() {
			counted[cluster] = append(counted[cluster], ends)
		}
	}
	for subject, edges := range counted {
		check(limitID{runsOn, subject, "cardinality"}, whole(len(edges)), 1, edges...)
	}
	for name, cluster := range f.Clusters {
		subject := clusterAddress(name)
		for i, limit := range f.ClusterLimits {
			check(limitID{"entity_type.Cluster", subject, fmt.Sprint(i)}, f.metric(name, limit.Metric), limit.Max)
		}
		switch limit := f.SeatLimit.(type) {
		case int:
			check(limitID{runsOn, subject, "seats"}, whole(seats[name]), limit)
		case string:
			check(limitID{runsOn, subject, "seats"}, whole(seats[name]), cluster.Nodes)
		}
	}
	for name, cell := range f.Cells {
		subject := "cell." + name
		for i, limit := range cell.Limits {
			if limit.Aggregate != "max" {
				check(limitID{subject, subject, fmt.Sprint(i)}, f.usage(name, limit), limit.Max)
				continue
			}
			// A limit on the maximum is a limit on each member, however high another one already is.
			for _, member := range f.members(name) {
				check(limitID{subject, subject, fmt.Sprint(i, member)}, f.metric(member, limit.Metric), limit.Max)
			}
		}
	}
	return all
}

// worsened returns the limits that are exceeded afterwards and either were not before, or have a higher
// value or a lower limit than before. An exceeded cardinality is also worse if it counts a new edge.
func worsened(before, after oracleFleet) []limitID {
	var ids []limitID
	earlier := before.exceeded()
	for id, is := range after.exceeded() {
		was, wasExceeded := earlier[id]
		hasNewEdge := slices.ContainsFunc(is.Edges, func(e oracleEnds) bool { return !slices.Contains(was.Edges, e) })
		if !wasExceeded || is.Value.Cmp(was.Value) > 0 || is.Max.Cmp(was.Max) < 0 || hasNewEdge {
			ids = append(ids, id)
		}
	}
	return ids
}
