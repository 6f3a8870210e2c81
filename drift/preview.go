package drift

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// Preview says what applying a Terraform plan would do to the agreement between the catalog and a state.
type Preview struct {
	Changes   []PlannedChange `json:"changes"`
	Created   []kinds.Address `json:"created"`   // the entities that the plan adds and the catalog lacks
	Destroyed []kinds.Address `json:"destroyed"` // those that it removes and the catalog has
	Renamed   []Rename        `json:"renamed"`
	Runs      []PlannedRun    `json:"runs,omitempty"`
	Findings  kinds.Findings  `json:"findings"`
}

// PlannedRun is an unfinished run whose work the plan does. As in a scan, that is no drift.
type PlannedRun struct {
	ID       string        `json:"id"`
	Action   string        `json:"action"`
	Address  kinds.Address `json:"address"`
	Changing []string      `json:"changing"` // the paths of the fields; none if the plan destroys the entity
}

// PreviewWarningCodes lists the codes of the warnings on which a preview can be asked to fail.
var PreviewWarningCodes = []kinds.Code{
	kinds.CodeInvalidProperty, kinds.CodeNewCatalog, kinds.CodeNewEnvironment, kinds.CodeNoMatch, kinds.CodeRuleFailed,
	kinds.CodeUnknownEntity, kinds.CodeUnknownReference, kinds.CodeUnusedMap, kinds.CodeWithheld,
}

// PlannedChange is a field of an entity that a plan changes.
type PlannedChange struct {
	Address      kinds.Address `json:"address"`
	Subject      state.Subject `json:"subject"`
	FieldPath    string        `json:"fieldPath"`
	CatalogValue value.Value   `json:"catalogValue"`
	Before       value.Value   `json:"before"`
	After        value.Value   `json:"after"` // null if it is unknown
	Effect       Effect        `json:"effect"`
}

// Effect says what a plan does to a field's drift.
type Effect string

// The effects.
const (
	Opens    Effect = "opens"    // it agrees with the catalog now, and would not
	Changes  Effect = "changes"  // it differs now, and would differ in another way
	Resolves Effect = "resolves" // it differs now, and would agree
	Unknown  Effect = "unknown"  // it is known only after apply
)

// WithEffect returns the changes that have one of the effects.
func (p *Preview) WithEffect(effects ...Effect) []PlannedChange {
	return lists.Filter(p.Changes, func(change PlannedChange) bool { return slices.Contains(effects, change.Effect) })
}

// HasDrift reports whether the plan takes the state away from the catalog, as -detailed-exitcode asks.
func (p *Preview) HasDrift() bool {
	return len(p.WithEffect(Opens, Changes))+len(p.Created)+len(p.Destroyed)+len(p.Renamed) > 0
}

// PlanChoice is what the user said about a plan. All of it is optional.
type PlanChoice struct {
	Source string // the name of a declared source
	State  string // the location of the state that the plan is for
	// Blueprint is compared with as if it had been applied. Its sources and types replace the catalog's.
	Blueprint *kinds.Request
}

// MapPlan reads a plan's JSON through the maps of the chosen source.
func (s *Setup) MapPlan(ctx context.Context, plan io.Reader, choice PlanChoice) (*mapping.MappedPlan, error) {
	if choice.Blueprint != nil {
		s.declare(choice.Blueprint)
	}
	if len(s.Sources) == 0 && choice.Source == "" {
		return nil, errors.New("this environment has no drift source to map the plan with; " +
			"declare a drift_source in the blueprint, and apply it or name the blueprint with -file")
	}
	sources, err := s.Choose(Choice{Source: choice.Source})
	if err != nil {
		return nil, err
	}
	if len(sources) > 1 {
		names := make([]string, len(sources))
		for i := range sources {
			names[i] = sources[i].Name
		}
		return nil, fmt.Errorf("there are %d drift sources (%s); choose one with -source NAME",
			len(names), words.List(names, 20))
	}
	return mapping.MapPlan(ctx, plan, sources[0], choice.State, s.Declared)
}

// declare changes the setup as a blueprint would.
func (s *Setup) declare(blueprint *kinds.Request) {
	remove := func(address kinds.Address) {
		s.Sources = slices.DeleteFunc(s.Sources, func(from mapping.Source) bool { return from.Address() == address })
	}
	for _, deletion := range blueprint.Deletions {
		remove(deletion.Address)
	}
	for _, declaration := range blueprint.Items {
		switch item := declaration.Item.(type) {
		case *kinds.DriftSource:
			remove(item.Address())
			s.Sources = append(s.Sources, mapping.Source{DriftSource: *item, Range: declaration.Range})
		case *kinds.EntityType:
			s.Declared[item.Name] = item.Properties.Names()
		}
	}
}

// PreviewPlan compares a mapped plan with the catalog.
type PreviewPlan struct {
	Project   state.ProjectKey
	Env       string
	Confined  bool // as in an Input
	Plan      *mapping.MappedPlan
	Blueprint *kinds.Request // may be nil
}

// Run writes nothing. The stamp gives ids to what the blueprint would create.
func (job PreviewPlan) Run(reader state.Reader, stamp planner.Stamp) (*Preview, error) {
	preview := &Preview{}
	if job.Blueprint != nil {
		request := *job.Blueprint
		request.Atomic, request.Force, request.Digest = true, true, ""
		overlay := state.NewOverlay(reader)
		plan, err := planner.Apply(overlay,
			planner.Input{Request: &request, Project: job.Project, Env: job.Env, Confined: job.Confined}, stamp)
		if err != nil {
			return nil, err
		}
		// The blueprint's own plan shows its other warnings.
		preview.Findings = lists.Filter(plan.Findings, func(f kinds.Finding) bool {
			return f.Severity == kinds.Error || f.Code == kinds.CodeNewCatalog || f.Code == kinds.CodeNewEnvironment
		})
		if !plan.Applied {
			return preview, nil
		}
		reader = overlay
	}
	p, err := newPreviewer(reader, job, preview)
	if err != nil || preview.Findings.Has(kinds.Error) {
		return preview, err
	}
	if err := p.compare(); err != nil {
		return nil, err
	}
	err = p.judge()
	p.reportRuns()
	return preview, err
}
