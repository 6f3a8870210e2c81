package planner

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/query"
	"terrantula/config/value"
	"terrantula/config/words"
)

// compiledRule is a rule that is ready to be judged in one environment.
type compiledRule struct {
	kinds.Rule
	entityType         *kinds.EntityType
	index              int // among the type's rules
	condition, message *query.Expression
}

// ruleMistake is an expression of a rule that does not fit the schema.
type ruleMistake struct {
	kinds.Finding
	isUndeclared bool // see query.Error
}

// compileRules compiles a type's rules against the schema as it will be.
func (d *draft) compileRules(env string, t *kinds.EntityType) (rules []*compiledRule, mistakes []ruleMistake) {
	if len(t.Rules) == 0 {
		return nil, nil
	}
	scope := d.queryScope(env, t.Name)
	scope.Bindings = t.Bindings
	for i, rule := range t.Rules {
		compile := func(field, text string) *query.Expression {
			e, err := scope.Compile(text)
			if mistake, isMistake := errors.AsType[*query.Error](err); isMistake {
				finding := kinds.Errorf(kinds.CodeExpression, "Invalid rule", "In the %s of rule %s of %s: %s",
					field, words.Quote(rule.Name), t.Address(), mistake.Detail)
				mistakes = append(mistakes, ruleMistake{finding.In("rules", strconv.Itoa(i), field), mistake.IsUndeclared})
			}
			return e
		}
		known := len(mistakes)
		compiled := &compiledRule{Rule: rule, entityType: t, index: i, condition: compile("condition", rule.Condition)}
		if rule.Message != "" {
			compiled.message = compile("message", rule.Message)
		}
		if len(mistakes) == known {
			rules = append(rules, compiled)
		}
	}
	return rules, mistakes
}

// ruleFailure is an entity for which a rule's condition is not true.
type ruleFailure struct {
	entity  *entityEdit
	message string // whole sentences
	isError bool   // the condition could not be evaluated, for another reason than a null
}

// failures judges entities by a rule. After an evaluation that runs out of time it judges no more, since that
// already is an error, and each further one could take as long.
func (v *entityView) failures(rule *compiledRule, entities []*entityEdit) []ruleFailure {
	var failures []ruleFailure
	for batch := range slices.Chunk(entities, batchSize) {
		ctx, cancel := expr.WithTimeLimit(context.Background())
		failures = append(failures, v.failuresInBatch(ctx, rule, batch)...)
		isOutOfTime := ctx.Err() != nil
		cancel()
		if isOutOfTime {
			break
		}
	}
	return failures
}

func (v *entityView) failuresInBatch(ctx context.Context, rule *compiledRule, entities []*entityEdit) []ruleFailure {
	var failures []ruleFailure
	var failed []*entityEdit
	for i, outcome := range rule.condition.Test(ctx, v.values(rule.condition.Reads, entities)) {
		if outcome.Holds {
			continue
		}
		failure := ruleFailure{entity: entities[i], message: "Its condition is false."}
		switch {
		case ctx.Err() != nil:
			return []ruleFailure{{entities[i], "Its condition takes too long: the limit is 30 s for 4,096 entities.", true}}
		case errors.Is(outcome.Err, query.ErrNull):
			failure.message = "Its condition uses a value that is null."
		case outcome.Err != nil:
			failure.message, failure.isError = "Its condition cannot be evaluated. "+outcome.Err.Error(), true
		}
		failures, failed = append(failures, failure), append(failed, entities[i])
	}
	if rule.message == nil {
		return failures
	}
	for i, self := range v.values(rule.message.Reads, failed) {
		if failures[i].isError {
			continue
		}
		message, err := rule.message.Value(ctx, self)
		switch {
		case errors.Is(err, query.ErrNull), err == nil && message.IsNull():
			failures[i].message += " Its message uses a value that is null, and so is left out."
		case err != nil:
			failures[i].message += " Its message cannot be evaluated. " + words.EndSentence(err.Error())
		case message.Shape() == value.TextShape:
			failures[i].message = words.Clip(message.Scalar(), maxRuleMessage)
		default:
			failures[i].message = value.Brief(message)
		}
	}
	return failures
}

const maxRuleMessage = 500
