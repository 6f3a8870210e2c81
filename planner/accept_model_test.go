package planner

import (
	"maps"
	"slices"

	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/state"
)

// edgeHistory is what the oracle remembers of accepts: the edges that they created, and the declared ones
// that they removed.
type edgeHistory struct{ accepted, removed map[oracleEnds]bool }

// acceptedSeats is a number that no apply declares, so it shows that an accept set it.
const acceptedSeats = 4

// acceptMoves points some tenants to other clusters as an accept does: by a patch and deletions, in one request.
func (m *model) acceptMoves(t *rapid.T) {
	if len(m.fleet.Clusters) == 0 {
		t.Skip("there is nowhere to move to")
	}
	after := m.fleet.with(oracleData{}, everything)
	var items []wire
	var destroy []kinds.Address
	for _, tenant := range drawSubset(t, "moves", tenantNames) {
		targets := rapid.SliceOfNDistinct(
			rapid.SampledFrom(slices.Sorted(maps.Keys(m.fleet.Clusters))), 0, min(2, len(m.fleet.Clusters)), rapid.ID,
		).Draw(t, "targets")
		// A new edge of a to-one type replaces the stored one, so that one cannot be among several targets.
		isStored := func(cluster string) bool { return m.fleet.Edges[oracleEnds{tenant, cluster}].Active }
		if m.fleet.hasOneTarget() && slices.ContainsFunc(targets, isStored) {
			continue
		}
		for _, cluster := range clusterNames {
			ends := oracleEnds{tenant, cluster}
			edge, exists := m.fleet.Edges[ends]
			if isWanted := slices.Contains(targets, cluster); isWanted && !exists {
				after.Edges[ends] = oracleEdge{Active: true, Seats: acceptedSeats}
				items = append(items, wire{
					"kind": "Relationship", "relationshipType": "runs_on", "from": tenant, "to": cluster,
					"state": "active", "properties": wire{"seats": acceptedSeats},
				})
			} else if !isWanted && edge.Active {
				delete(after.Edges, ends)
				destroy = append(destroy, kinds.RelationshipAddress("runs_on", tenant, cluster))
			}
		}
	}
	input := inputOf(t, true, items...)
	input.Patch, input.Destroy, input.DestroyCause = &Patch{By: state.ByAccept}, destroy, Replace
	input.AllowViolations = rapid.Bool().Draw(t, "force")
	plan := previewAndApply(t, m.tx, input)

	isRefused, overLimit := false, map[string]bool{}
	for _, id := range worsened(m.fleet, after) {
		if id.Which == "cardinality" || !input.AllowViolations {
			isRefused = true
		} else {
			overLimit[id.Subject] = true
		}
	}
	assertEqual(t, "refused", isRefused, !plan.Applied)
	assertEqual(t, "what is over a limit", overLimit, firstAddresses(plan, kinds.CodeOverLimit))
	if plan.Applied {
		m.history.noteAccept(m.fleet, after)
		m.fleet = after
	}
}

func firstAddresses(plan *Plan, code kinds.Code) map[string]bool {
	addresses := map[string]bool{}
	for _, finding := range plan.Findings {
		if finding.Code == code {
			addresses[finding.Addresses[0].String()] = true
		}
	}
	return addresses
}

func (h edgeHistory) noteAccept(before, after oracleFleet) {
	for ends := range before.Edges {
		if _, stays := after.Edges[ends]; !stays {
			if !h.accepted[ends] {
				h.removed[ends] = true
			}
			delete(h.accepted, ends)
		}
	}
	for ends := range after.Edges {
		if _, existed := before.Edges[ends]; !existed {
			h.accepted[ends] = !h.removed[ends]
			delete(h.removed, ends)
		}
	}
}

// withApplied is oracleFleet.with, except that an edge which is put back also takes its cluster from an accepted edge.
func (h edgeHistory) withApplied(f oracleFleet, request oracleData, applied func(address string) bool) oracleFleet {
	after := f.with(request, applied)
	for ends, edge := range request.Edges {
		if applied(ends.address()) && edge.Active && h.removed[ends] && f.hasOneSource() {
			maps.DeleteFunc(after.Edges, func(other oracleEnds, stored oracleEdge) bool {
				_, declared := request.Edges[other]
				return other.Cluster == ends.Cluster && stored.Active && h.accepted[other] && !declared
			})
		}
	}
	return after
}

// noteApply checks that each edge which an apply put back has a warning, and forgets what the apply settled.
func (h edgeHistory) noteApply(t *rapid.T, request oracleData, plan *Plan, after oracleFleet) {
	succeeded, warned := addressSet(plan.Succeeded), firstAddresses(plan, kinds.CodeRevertsAcceptedDrift)
	settled, unsettled := map[string]bool{}, map[string]bool{}
	for ends := range request.Edges {
		if !succeeded[ends.address()] {
			unsettled[ends.Tenant] = true
			continue
		}
		if h.removed[ends] && !warned[ends.address()] {
			t.Fatalf("%s is put back with no warning: %v", ends.address(), plan.Findings)
		}
		settled[ends.Tenant] = true
		delete(h.accepted, ends)
		delete(h.removed, ends)
	}
	maps.DeleteFunc(h.removed, func(ends oracleEnds, _ bool) bool {
		return settled[ends.Tenant] && !unsettled[ends.Tenant]
	})
	maps.DeleteFunc(h.accepted, func(ends oracleEnds, _ bool) bool {
		_, stays := after.Edges[ends]
		return !stays
	})
}

// compareMarks checks that the catalog has a mark for exactly the edges that the oracle knows as removed.
func (h edgeHistory) compareMarks(t *rapid.T, entities []*state.Entity) {
	marked, count := map[oracleEnds]bool{}, 0
	for _, source := range entities {
		count += len(source.RemovedEdgeKeys("runs_on"))
		for _, target := range entities {
			if _, isMarked := source.Provenance[state.RemovedEdgeKey("runs_on", target.ID)]; isMarked {
				marked[oracleEnds{source.Name, target.Name}] = true
			}
		}
	}
	assertEqual(t, "the edges that are marked as removed", h.removed, marked)
	assertEqual(t, "the number of marks", len(h.removed), count)
}
