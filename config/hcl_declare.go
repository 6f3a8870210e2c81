package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// topLevelBlock adds what one block declares to out.
func (t *translator) topLevelBlock(block *hclsyntax.Block, out *contents) {
	defer t.release()
	at := startOf(block.TypeRange)
	grammar := topLevel[block.Type]
	if isDefinition(block.Type) {
		return // newScope has already read it
	}
	if grammar == nil {
		out.report(kinds.Errorf(kinds.CodeUnknownBlock, "Unknown block", "A blueprint has no block of type %s.%s",
			quoteBrief(block.Type), words.Choices(block.Type, topLevelNames)).At(at))
		return
	}
	if len(block.Labels) != len(grammar.labels) {
		out.report(wrongLabels(block, grammar).At(at))
		return
	}
	switch kind := kinds.KindOfBlock(block.Type); {
	case block.Type == "removed":
		t.removed(value.Object(t.body(block, grammar)...), at, out)
	case block.Type == "moved":
		t.moved(value.Object(t.body(block, grammar)...), at, out)
	case kind == kinds.KindBlueprint:
		t.blueprint(value.Object(t.body(block, grammar)...), at, out)
	case kind == kinds.KindDriftSource:
		members := t.withBindings(block, grammar, mappingNameChecker(), sharedRoots)
		out.items = append(out.items, t.item(kind, members, at))
	case kind == kinds.KindEntityType, kind == kinds.KindAction:
		members := t.withBindings(block, grammar, ruleNameChecker(), []string{varRoot, localRoot})
		out.items = append(out.items, t.item(kind, members, at))
	case kind.IsData() && block.Body.Attributes[forEachArgument] != nil:
		t.declareForEach(block, out)
	default:
		out.items = append(out.items, t.item(kind, t.body(block, grammar), at))
	}
}

// item validates a translated block and returns it as a declaration, with the problems of both steps.
func (t *translator) item(kind kinds.Kind, members wireObject, at kinds.Range) kinds.Declaration {
	members.set([]string{"kind"}, value.Text(kind.String()))
	if kind == kinds.KindAction && members.get("associatedWith").IsNull() {
		// An empty object makes the error name entity_type as the missing field.
		members.set([]string{"associatedWith"}, value.Object())
	}
	wire := value.Object(members...)
	rows := t.sheetRows(wire)
	declaration := kinds.Declare(rows.ApplyNotations(wire), at, kinds.HCLSpelling)
	declaration.Rows = rows
	if len(rows) > 0 && t.scope.evaluator.Sheets.IsTotals(rows[0]) {
		declaration.Problems = append(declaration.Problems, fromTotals(declaration.Address(), rows[0]).At(at))
	}
	if kind.IsSchema() && t.envUsedAt != nil {
		declaration.Problems = append(declaration.Problems, schemaDependsOnEnv(declaration.Address(), *t.envUsedAt))
	}
	// Only computed items count toward the memory limit. A literal one is no larger than its source.
	if t.bytesUsed > 0 || t.forEach != nil {
		if err := t.scope.evaluator.KeepItem(wire); err != nil {
			t.problems = append(t.problems,
				kinds.Errorf(kinds.CodeLimit, "Blueprint too large", "%s Split the blueprint.",
					words.Sentence(err.Error())).At(at))
		}
	}
	for i := range t.problems {
		t.problems[i].Addresses = []kinds.Address{declaration.Address()}
	}
	t.problems.Sort()
	declaration.Problems = slices.Concat(t.problems, slices.DeleteFunc(declaration.Problems, t.causedByPlaceholder))
	for i, problem := range declaration.Problems {
		declaration.Problems[i] = rows.Explain(problem)
	}
	return declaration
}

// causedByPlaceholder reports whether a problem is only a consequence of an error that has already been reported.
func (t *translator) causedByPlaceholder(problem kinds.Finding) bool {
	if problem.Code == kinds.CodeLimit && t.bytesUsed > kinds.MaxItemBytes {
		return true
	}
	for path := problem.Path; path != ""; path = path[:strings.LastIndexByte(path, '/')] {
		if t.failed[path] {
			return true
		}
	}
	return false
}

func (t *translator) removed(wire value.Value, at kinds.Range, out *contents) {
	if len(t.problems)+len(t.failed) > 0 {
		out.report(t.problems...)
	} else if from := wire.Get("from"); from.IsNull() {
		out.report(kinds.Errorf(kinds.CodeMissingField, "Missing required field",
			`A removed block needs "from", as in from = cell.old-pool.`).At(at))
	} else if address, err := kinds.ParseAddress(from.Scalar()); err != nil {
		out.report(kinds.Errorf(kinds.CodeInvalidField, "Invalid address", "%s",
			words.Sentence(err.Error())).At(at).In("from"))
	} else {
		out.deletions = append(out.deletions, kinds.Deletion{Address: address, Range: at})
	}
}

func (t *translator) moved(wire value.Value, at kinds.Range, out *contents) {
	move, problems := kinds.DeclareMove(wire, at)
	out.report(slices.Concat(t.problems, slices.DeleteFunc(problems, t.causedByPlaceholder))...)
	if len(t.problems)+len(problems) == 0 {
		out.moves = append(out.moves, move)
	}
}

func (t *translator) blueprint(wire value.Value, at kinds.Range, out *contents) {
	blueprint, problems := kinds.DeclareBlueprint(wire, at, kinds.HCLSpelling)
	out.blueprints = append(out.blueprints, kinds.Declaration{Item: blueprint, Range: at})
	out.report(slices.Concat(t.problems, slices.DeleteFunc(problems, t.causedByPlaceholder))...)
}
