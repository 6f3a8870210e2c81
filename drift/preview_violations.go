package drift

import (
	"fmt"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// previewPatch is what accepting everything in a preview would write. Entities have their names after the plan.
type previewPatch struct {
	properties map[state.EntityKey][]value.Member // it has every created entity
	targets    []targetChange
	unknown    map[kinds.Address][]string
}

func newPreviewPatch() *previewPatch {
	return &previewPatch{properties: map[state.EntityKey][]value.Member{}, unknown: map[kinds.Address][]string{}}
}

func (p *previewPatch) set(entity *plannedEntity, f field, to value.Value) {
	if f.isRelationship {
		p.targets = append(p.targets, targetChange{entity.key, f.name, entity.after.edges[f.name], to.Texts()})
	} else {
		p.properties[entity.key] = append(p.properties[entity.key], value.Member{Key: f.name, Value: to})
	}
}

func (p *previewPatch) leaveUnknown(key state.EntityKey, f field) {
	p.unknown[key.Address()] = append(p.unknown[key.Address()], f.path())
}

func (p *previewer) create(entity *plannedEntity) {
	p.Created = append(p.Created, entity.key.Address())
	if p.after.view.EntityType(entity.key.Type) == nil { // it has no limits or rules
		return
	}
	p.patch.properties[entity.key] = nil
	for _, f := range fieldsOf(entity.after.matches) {
		c := p.after.compareField(entity.after, f, toImport)
		p.patch.set(entity, f, c.from.comparer(f, c.valueType).accepted(c.actual, value.Value{}))
	}
	for _, one := range entity.after.matches {
		for _, path := range slices.Concat(one.Unknown, one.Withheld) {
			p.patch.leaveUnknown(entity.key, p.fieldAt(path))
		}
	}
}

func (p *previewer) destroy(entity *trackedEntity) {
	address := entity.key.Address()
	p.Destroyed = append(p.Destroyed, address)
	if entity.stored.PreventDestroy {
		p.Findings = append(p.Findings, kinds.Errorf(kinds.CodeDestroysProtected, "Destroys a protected entity",
			"The plan removes %s, and with it %s, which prevent_destroy protects. "+
				"Keep the resource, or declare the entity without prevent_destroy.",
			entity.matches[0].Address, address).About(address))
	} else if run := p.runs[entity.stored.ID]; run != nil && run.deletes() {
		p.deleting[address] = run
	}
}

// judge plans to accept all that the preview lists, and reports the limits and rules which that would break.
func (p *previewer) judge() error {
	if !p.HasDrift() && len(p.patch.properties)+len(p.patch.targets) == 0 {
		return nil
	}
	input := planner.Input{
		Request: &kinds.Request{Atomic: true}, Project: p.job.Project, Env: p.job.Env,
		Patch:   &planner.Patch{By: state.ByAccept, Unknown: p.patch.unknown},
		Destroy: slices.Clone(p.Destroyed), DestroyCause: planner.Replace, AllowViolations: true,
		Runs: map[string]bool{},
	}
	for _, run := range p.deleting {
		input.Runs[run.ID] = true
	}
	for _, rename := range p.Renamed {
		input.Moves = append(input.Moves, kinds.Move{
			From: kinds.MoveAddress{Item: rename.From}, To: kinds.MoveAddress{Item: rename.To},
		})
	}
	for _, key := range slices.SortedFunc(maps.Keys(p.patch.properties), state.EntityKey.Compare) {
		item := &kinds.Entity{Type: key.Type, Name: key.Name, Properties: p.validProperties(key)}
		input.Items = append(input.Items, kinds.Declaration{Item: item})
	}
	if err := p.addEdges(&input); err != nil {
		return err
	}
	plan, err := planner.Preview(p.after.reader, input)
	if err != nil {
		return err
	}
	for _, finding := range plan.Findings {
		switch code := finding.Code; {
		case code == kinds.CodeOverLimit, code == kinds.CodeCardinality,
			code == kinds.CodeRuleFailed && finding.Summary == planner.RuleBroken:
			finding.Severity = kinds.Error
		case code == kinds.CodeRuleFailed && finding.Summary == planner.RuleWarning:
		case finding.Severity == kinds.Error && code != kinds.CodePreventDestroy:
			finding.Severity = kinds.Warning // it stands in the way of an accept, and not of Terraform
		default:
			continue
		}
		p.Findings = append(p.Findings, finding)
	}
	return nil
}

// validProperties returns the properties to set. One that the type refuses would fail the entity, and its edges would
// then not count for any limit. So it is reported, and left unknown.
func (p *previewer) validProperties(key state.EntityKey) value.Value {
	declared := p.after.view.EntityType(key.Type).Properties
	return value.Object(lists.Filter(p.patch.properties[key], func(member value.Member) bool {
		property := declared.Find(member.Key)
		if property == nil {
			return true
		}
		_, failure := property.Convert(member.Value, value.Observed)
		if failure != nil {
			finding := property.InvalidValue(failure).About(key.Address())
			finding.Severity = kinds.Warning
			finding.Detail = fmt.Sprintf("The catalog could not take this for %s. %s", key.Address(), finding.Detail)
			p.Findings = append(p.Findings, finding)
			p.patch.leaveUnknown(key, field{name: member.Key})
		}
		return failure == nil
	})...)
}

// addEdges adds the edges to create and to remove. It reports those whose target would not be in the catalog.
func (p *previewer) addEdges(input *planner.Input) error {
	exists, err := p.existingTargets()
	if err != nil {
		return err
	}
	var skipped []kinds.Address
	for _, change := range p.patch.targets {
		t := p.after.view.RelationshipType(change.relationshipType)
		current := slices.Clone(change.current)
		for i := range current {
			if to, isRenamed := p.renamedTo[state.EntityKey{Type: t.To, Name: current[i].target}]; isRenamed {
				current[i].target = to.Name
			}
		}
		added, removed := retarget(t, change.from, current, change.targets)
		for _, relationship := range added {
			if exists[state.EntityKey{Type: t.To, Name: relationship.To}] {
				input.Items = append(input.Items, kinds.Declaration{Item: relationship})
			} else {
				skipped = append(skipped, relationship.Address())
				p.patch.leaveUnknown(change.from, field{t.Name, true})
			}
		}
		for _, e := range removed {
			// The edges of a destroyed entity go with it.
			if !p.isDestroyed(kinds.EntityAddress(t.To, e.target)) {
				input.Destroy = append(input.Destroy, e.address(change.from.Name))
			}
		}
	}
	if len(skipped) > 0 {
		p.Findings = append(p.Findings, kinds.Warningf(kinds.CodeUnknownReference, "Target is not in the catalog",
			"The target of %s would not be in the catalog, so its limits and rules are not checked: %s.",
			words.Count(len(skipped), "relationship"), listAddresses(skipped)).About(skipped...))
	}
	return nil
}

func (p *previewer) isDestroyed(address kinds.Address) bool {
	_, found := slices.BinarySearchFunc(p.Destroyed, address, kinds.Address.Compare)
	return found
}

// existingTargets says which of the new targets the catalog would have.
func (p *previewer) existingTargets() (map[state.EntityKey]bool, error) {
	created := map[state.EntityKey]bool{}
	for _, address := range p.Created {
		created[keyOf(address)] = true
	}
	gone := slices.Clone(p.Destroyed)
	for _, rename := range p.Renamed {
		created[keyOf(rename.To)] = true
		gone = append(gone, rename.From)
	}
	return p.after.existingTargets(p.patch.targets, created, gone)
}
