package dashboard

import (
	"cmp"
	"slices"

	"terrantula/command/backend/browse"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/planner"
)

type rulesPage struct {
	Verdict  string
	Rules    []shownRule // those that fail come first
	OneRule  bool        // the page lists all that fail one rule
	Findings kinds.Findings
	Hidden   int // of the findings
	Pager    pager
}

type shownRule struct {
	planner.RuleAudit
	Condition string
	Listed    []planner.FailedEntity
}

func showRules(v *visit) error {
	const listedOfEach = 5
	offset, err := v.readNumber("offset")
	if err != nil {
		return err
	}
	schema, err := v.browse().Schema(v.Context())
	if err != nil {
		return err
	}
	audit, err := v.catalog.Audit(v.Context())
	if err != nil {
		return err
	}
	page := rulesPage{Verdict: views.AuditVerdict(audit), OneRule: v.query.Has("rule")}
	from, limit := 0, listedOfEach
	if page.OneRule {
		from, limit = offset, tableRows
		audit.Rules = slices.DeleteFunc(audit.Rules, func(rule planner.RuleAudit) bool {
			return rule.EntityType != v.query.Get("type") || rule.Rule != v.query.Get("rule")
		})
		if len(audit.Rules) == 0 {
			return kinds.Refuse(kinds.NotFound, "there is no such rule, or it cannot be evaluated")
		}
		page.Pager = v.offsetPager(offset, limit, offset+limit < len(audit.Rules[0].Failed))
	} else {
		var hidden kinds.Findings
		page.Findings, hidden = views.MostSevere(audit.Findings)
		page.Hidden = len(hidden)
	}
	for _, rule := range audit.Rules {
		failed := rule.Failed
		slices.SortFunc(failed, func(a, b planner.FailedEntity) int {
			return browse.CompareAddresses(a.Address, b.Address)
		})
		listed := failed[min(from, len(failed)):min(from+limit, len(failed))]
		page.Rules = append(page.Rules, shownRule{rule, conditionOf(schema, rule), listed})
	}
	slices.SortStableFunc(page.Rules, func(a, b shownRule) int {
		return cmp.Compare(min(len(b.Failed), 1), min(len(a.Failed), 1))
	})
	return v.render("rules", "Rules", page)
}

func conditionOf(schema browse.Schema, audited planner.RuleAudit) string {
	for _, t := range schema.EntityTypes {
		for _, rule := range t.Rules {
			if t.Name == audited.EntityType && rule.Name == audited.Rule {
				return rule.Condition
			}
		}
	}
	return ""
}
