package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
)

// rulesCheck judges the entities that a request declares or could affect. A rule that is new or changed, or that reads
// an edited part of the schema, is judged for every entity of its type, in every environment.
//
// Only the entities that fail are judged a second time, as they are stored, to tell those that the request breaks
// from those that failed already.
type rulesCheck struct{}

func (rulesCheck) check(p *planning) []problem {
	if p.isOutdated() && !p.allOrNothing() {
		return nil // the draft has the edits of failed items; the next pass does not
	}
	j := &judging{planning: p, views: map[string]*entityView{}, compiled: map[typeKey][]*compiledRule{}}
	// An edit of the schema can also change the data of other environments, as -force does.
	j.changesOthers = slices.ContainsFunc(p.sortedDefinitions(), func(edit *definitionEdit) bool {
		return edit.env == "" && edit.changed()
	})
	var problems []problem
	for _, t := range p.schema().entityTypes {
		rules, mistakes := p.compileRules(p.Env, t)
		problems = append(problems, p.expressionMistakes(t.Address(), "rule", mistakes)...)
		// validate has no catalog, so it cannot know an entity's neighbours, or whether it failed before.
		if !p.standalone && len(mistakes) == 0 {
			for _, rule := range rules {
				j.judge(rule)
			}
		}
	}
	return append(problems, j.problems()...)
}

// expressionMistakes blames a definition for the names in its expressions that do not fit the schema. If the request
// leaves the definition as it is, the edits of the types are to blame. noun is what the remedy calls the expression.
func (p *planning) expressionMistakes(owner kinds.Address, noun string, mistakes []ruleMistake) []problem {
	var problems []problem
	edit := p.definitions[scoped{Address: owner}]
	for _, mistake := range mistakes {
		finding := mistake.Finding
		if p.standalone && mistake.isUndeclared {
			finding.Severity = kinds.Warning
			finding.Detail += " The blueprint does not declare it, so the catalog must have it."
		}
		if edit.changed() && edit.by != nil && edit.by.address == owner {
			problems = append(problems, problemOf(edit.by, finding))
			continue
		}
		finding.Path = ""
		finding.Detail += " Change the " + noun + " in the same request."
		edits := p.sortedDefinitions(kinds.KindEntityType, kinds.KindRelationshipType)
		culprits := append(itemsBehind(lists.Filter(edits, (*definitionEdit).changed)), p.movesOfTypes()...)
		if len(culprits) == 0 { // otherwise it is shown at the first of them
			finding = finding.About(owner)
			if declaration := p.declared[owner]; declaration != nil && declaration.ok() {
				finding = mistake.At(declaration.at).About(owner)
			}
		}
		problems = append(problems, problem{finding, culprits})
	}
	return problems
}

func itemsBehind(edits []*definitionEdit) []*item {
	var items []*item
	seen := map[*item]bool{}
	for _, edit := range edits {
		if edit.by != nil && !seen[edit.by] {
			seen[edit.by] = true
			items = append(items, edit.by)
		}
	}
	return items
}

// judging is the state of one rulesCheck.
type judging struct {
	*planning
	views         map[string]*entityView // by environment
	stored        *draft                 // the catalog without the request; nil until it is needed
	compiled      map[typeKey][]*compiledRule
	changesOthers bool // the request may change the data of other environments
	verdicts      []verdict
}

// rulesIn compiles a type's rules once for each environment.
func (j *judging) rulesIn(env string, t *kinds.EntityType) []*compiledRule {
	key := typeKey{env, t.Name}
	if _, isCompiled := j.compiled[key]; !isCompiled {
		j.compiled[key], _ = j.compileRules(env, t)
	}
	return j.compiled[key]
}

// verdict is a failure, with what the request has to do with it.
type verdict struct {
	ruleFailure
	rule     *compiledRule
	isNew    bool    // the request causes it
	culprits []*item // if it is new
}

func (j *judging) judge(rule *compiledRule) {
	typeEdit := j.definitions[scoped{Address: rule.entityType.Address()}]
	schemaEdits := j.schemaEditsFor(rule.condition.Reads)
	old, _ := typeEdit.oldDefinition.(*kinds.EntityType)
	if old == nil || !slices.Contains(old.Rules, rule.Rule) || !old.Bindings.Equal(rule.entityType.Bindings) {
		schemaEdits = append(schemaEdits, typeEdit)
	}
	j.judgeIn(j.Env, rule, schemaEdits)
	for _, env := range j.envs {
		if env != j.Env && j.changesOthers {
			j.judgeIn(env, j.rulesIn(env, rule.entityType)[rule.index], schemaEdits)
		}
	}
}

func (j *judging) judgeIn(env string, rule *compiledRule, schemaEdits []*definitionEdit) {
	if j.views[env] == nil {
		j.views[env] = j.entityView(env)
	}
	view := j.views[env]
	affected := view.affectedBy(rule.condition.Reads)
	if len(schemaEdits) > 0 {
		j.storedEntities(env, rule.entityType.Name)
	}
	subjects := lists.Filter(j.loadedOfType[typeKey{env, rule.entityType.Name}], func(entity *entityEdit) bool {
		return entity.after != nil && (len(schemaEdits) > 0 || affected[entity] != nil || entity.declaredBy != nil)
	})
	failures := slices.DeleteFunc(view.failures(rule, subjects), func(failure ruleFailure) bool {
		return j.Patch.readsUnknown(rule.condition.Reads, failure.entity)
	})
	slices.SortFunc(failures, func(a, b ruleFailure) int { return a.entity.after.Key().Compare(b.entity.after.Key()) })
	earlier, editors := j.earlierOutcomes(env, rule, failures), itemsBehind(schemaEdits)
	for _, failure := range failures {
		v := verdict{ruleFailure: failure, rule: rule}
		switch was := earlier[failure.entity]; {
		case failure.entity.before == nil, was == passed:
			v.isNew = true
		case failure.isError:
			v.isNew = was != errored || !j.hadCondition(rule)
		}
		if v.isNew && affected[failure.entity] != nil {
			v.culprits = affected[failure.entity].culprits()
		}
		if v.isNew && len(v.culprits) == 0 {
			v.culprits = editors
		}
		j.verdicts = append(j.verdicts, v)
	}
}

// hadCondition reports whether the stored type has the rule with the same condition.
func (j *judging) hadCondition(rule *compiledRule) bool {
	old, _ := j.definitions[scoped{Address: rule.entityType.Address()}].oldDefinition.(*kinds.EntityType)
	if old == nil {
		return false
	}
	for root, used := range rule.condition.Bindings.Members() {
		for name, bound := range used.Members() {
			if !old.Bindings.Get(root).Get(name).Equal(bound) {
				return false
			}
		}
	}
	return slices.ContainsFunc(old.Rules, func(r kinds.Rule) bool {
		return r.Name == rule.Name && r.Condition == rule.Condition
	})
}

type outcome int

const (
	notJudged outcome = iota // the entity is new, or the rule reads something that the stored schema lacks
	passed
	failed
	errored
)

// earlierOutcomes judges the stored versions of the entities that fail. It uses the rule as it will be, or an edit of
// the rule, even of its layout, would let the same request break it.
func (j *judging) earlierOutcomes(env string, rule *compiledRule, failures []ruleFailure) map[*entityEdit]outcome {
	outcomes := map[*entityEdit]outcome{}
	byType := map[string][]*entityEdit{} // a moved type had another name
	for _, failure := range failures {
		if before := failure.entity.before; before != nil {
			byType[before.Type] = append(byType[before.Type], failure.entity)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		if j.stored == nil {
			j.stored = newDraft(j.reader)
		}
		t := *j.stored.entityType(name)
		t.Rules, t.Bindings = []kinds.Rule{{Name: rule.Name, Condition: rule.Condition}}, rule.entityType.Bindings
		rules, _ := j.stored.compileRules(env, &t)
		if len(rules) == 0 {
			continue
		}
		var stored []*entityEdit
		for _, entity := range byType[name] {
			outcomes[entity] = passed
			stored = append(stored, j.stored.addStoredEntity(entity.before))
		}
		for _, failure := range j.stored.entityView(env).failures(rules[0], stored) {
			outcomes[j.entityByID[failure.entity.before.ID]] = failed
			if failure.isError {
				outcomes[j.entityByID[failure.entity.before.ID]] = errored
			}
		}
		j.recordError(j.stored.err)
	}
	return outcomes
}
