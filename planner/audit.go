package planner

import (
	"cmp"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// Audit is the verdict on a whole environment.
type Audit struct {
	Rules []RuleAudit `json:"rules"`
	// Findings has a warning for each exceeded limit, and an error for each rule that could not be evaluated.
	Findings kinds.Findings `json:"findings"`
}

// RuleAudit is the verdict of one rule.
type RuleAudit struct {
	EntityType string         `json:"entityType"`
	Rule       string         `json:"rule"`
	Severity   kinds.Severity `json:"severity"`
	Passed     int            `json:"passed"`
	Failed     []FailedEntity `json:"failed"`
}

// FailedEntity is an entity that fails a rule.
type FailedEntity struct {
	Address kinds.Address `json:"address"`
	Message string        `json:"message"`
}

// HasFailures reports whether an entity fails a rule, or a limit is exceeded.
func (a *Audit) HasFailures() bool {
	return len(a.Findings) > 0 || slices.ContainsFunc(a.Rules, func(r RuleAudit) bool { return len(r.Failed) > 0 })
}

// Audit judges every entity by its type's rules, and measures every limit.
func (v *CatalogView) Audit() (*Audit, error) {
	audit := &Audit{}
	for _, t := range v.draft.schema().entityTypes {
		if err := v.auditType(audit, t); err != nil {
			return nil, err
		}
	}
	cells := v.draft.membership(v.env)
	for _, cell := range cells.cells {
		audit.addViolations(cells.violations(cell))
	}
	return audit, v.draft.err
}

func (v *CatalogView) auditType(audit *Audit, t *kinds.EntityType) error {
	rules, mistakes := v.draft.compileRules(v.env, t)
	for _, mistake := range mistakes {
		audit.Findings = append(audit.Findings, mistake.About(t.Address()))
	}
	first := len(audit.Rules)
	for _, rule := range rules {
		audit.Rules = append(audit.Rules, RuleAudit{EntityType: t.Name, Rule: rule.Name, Severity: rule.Severity})
	}
	batches, hasError := v.Batches(), make([]bool, len(rules))
	stored := v.draft.reader.Entities(state.EntityQuery{Env: v.env, Type: t.Name})
	for batch, err := range state.InBatches(stored, batchSize) {
		if err != nil {
			return err
		}
		batches.Next()
		entities := batches.add(batch)
		for i, rule := range rules {
			result := &audit.Rules[first+i]
			failures := batches.view.failures(rule, entities)
			result.Passed += len(entities) - len(failures)
			for _, failure := range failures {
				address := failure.entity.after.Address()
				result.Failed = append(result.Failed, FailedEntity{address, failure.message})
				if failure.isError && !hasError[i] {
					hasError[i] = true
					audit.Findings = append(audit.Findings, kinds.Errorf(kinds.CodeExpression, "Rule cannot be evaluated",
						"Rule %s cannot be checked for %s. %s", words.Quote(rule.Name), address, failure.message).About(address))
				}
			}
		}
		audit.addViolations(batches.view.storedViolations(t, entities))
		if batches.view.err != nil {
			return batches.view.err
		}
	}
	return nil
}

// RuleVerdict is what one rule says of one entity.
type RuleVerdict struct {
	Rule     string
	Severity kinds.Severity
	Failure  string // "" if the entity meets the rule
}

// Judge returns the verdict of each rule of an entity's type, and an error for each rule that cannot be compiled.
func (v *CatalogView) Judge(entity *state.Entity) ([]RuleVerdict, kinds.Findings, error) {
	rules, mistakes := v.draft.compileRules(v.env, v.EntityType(entity.Type))
	batches := v.Batches()
	entities := batches.add([]*state.Entity{entity})
	verdicts := make([]RuleVerdict, len(rules))
	for i, rule := range rules {
		verdicts[i] = RuleVerdict{Rule: rule.Name, Severity: rule.Severity}
		for _, failure := range batches.view.failures(rule, entities) {
			verdicts[i].Failure = cmp.Or(failure.message, "Its condition is false.")
		}
	}
	var findings kinds.Findings
	for _, mistake := range mistakes {
		findings = append(findings, mistake.About(entity.Address()))
	}
	return verdicts, findings, batches.view.err
}

// storedViolations returns the limits and cardinalities that entities of one type exceed.
func (v *entityView) storedViolations(t *kinds.EntityType, entities []*entityEdit) []violation {
	violations := v.entityLimitViolations(t, entities)
	for _, edgeType := range v.schema().edgeTypesAt[t.Name] {
		if edgeType.From == t.Name && edgeType.HasOneTarget() {
			v.loadEdgesOnce(v.env, edgeType, false, entities)
			violations = append(violations, v.edgeViolations(v.env, edgeType, entities, nil)...)
		}
		if edgeType.To == t.Name {
			violations = append(violations, v.edgeViolations(v.env, edgeType, nil, entities)...)
		}
	}
	return violations
}

func (a *Audit) addViolations(violations []violation) {
	for _, v := range violations {
		a.Findings = append(a.Findings,
			kinds.Warningf(kinds.CodeOverLimit, "Over a limit", "%s has %s.", v.subject, v.description).About(v.subject))
	}
}
