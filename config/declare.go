package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
)

const maxDriftIntervalSeconds = 1_000_000_000

// topLevelBlock adds what one block declares to out.
func (t *translator) topLevelBlock(block *hclsyntax.Block, out *contents) {
	defer t.release()
	at, grammar := startOf(block.TypeRange), topLevel[block.Type]
	if grammar == nil {
		out.report(kinds.Errorf(kinds.CodeUnknownBlock, "Unknown block", "A blueprint has no block of type %s.%s",
			brief(block.Type), kinds.Choices(block.Type, topLevelNames)).At(at))
		return
	}
	if len(block.Labels) != len(grammar.labels) {
		out.report(wrongLabels(block, grammar).At(at))
		return
	}
	kind, members := kinds.KindOfBlock(block.Type), t.body(block, grammar)
	switch kind {
	case 0:
		t.removed(kinds.Object(members...), at, out)
	case kinds.KindBlueprint:
		t.blueprint(kinds.Object(members...), at, out)
	default:
		out.items = append(out.items, t.item(kind, members, at))
	}
}

func (t *translator) item(kind kinds.Kind, members wireObject, at kinds.Range) kinds.Declaration {
	members.set([]string{"kind"}, kinds.Text(kind.String()))
	if kind == kinds.KindAction && members.get("associatedWith").IsNull() {
		members.set([]string{"associatedWith"}, kinds.Object()) // so that what is missing is entity_type
	}
	declaration := kinds.Declare(kinds.Object(members...), at, kinds.HCLSpelling)
	if len(t.problems) == 0 {
		return declaration
	}
	for i := range t.problems {
		t.problems[i].Addresses = []kinds.Address{declaration.Address()}
	}
	t.problems.Sort()
	declaration.Problems = slices.Concat(t.problems, slices.DeleteFunc(declaration.Problems, t.followsFromFailure))
	return declaration
}

// followsFromFailure reports whether a problem is only about a stand-in.
func (t *translator) followsFromFailure(problem kinds.Finding) bool {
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

func (t *translator) removed(wire kinds.Value, at kinds.Range, out *contents) {
	if len(t.problems) > 0 {
		out.report(t.problems...)
	} else if from := wire.Get("from"); from.IsNull() {
		out.report(kinds.Errorf(kinds.CodeMissingField, "Missing required field", `A removed block needs "from", as in from = cell.old-pool.`).At(at))
	} else if address, err := kinds.ParseAddress(from.Scalar()); err != nil {
		out.report(kinds.Errorf(kinds.CodeInvalidField, "Invalid address", "%s", kinds.Sentence(err.Error())).At(at).In("from"))
	} else {
		out.deletions = append(out.deletions, kinds.Deletion{Address: address, Range: at})
	}
}

func (t *translator) blueprint(wire kinds.Value, at kinds.Range, out *contents) {
	blueprint := &kinds.Blueprint{Meta: kinds.Meta{Name: wire.Get("name").Scalar()}}
	out.blueprints = append(out.blueprints, kinds.Declaration{Item: blueprint, Range: at})
	out.report(t.problems...)
	if err := kinds.CheckName(blueprint.Name); err != nil {
		out.report(kinds.Errorf(kinds.CodeInvalidField, "Invalid name", "%s is not a valid name: %s.", brief(blueprint.Name), err).At(at))
	}
	const interval = "driftIntervalSeconds"
	if given := wire.Get(interval); !given.IsNull() && !t.failed["/"+interval] {
		number, _ := kinds.Type{Base: kinds.IntegerType}.Convert(given, kinds.Declared)
		if seconds, ok := number.AsInt(); ok && 0 < seconds && seconds <= maxDriftIntervalSeconds {
			blueprint.DriftIntervalSeconds = seconds
		} else {
			out.report(kinds.Errorf(kinds.CodeInvalidField, "Invalid value",
				`The value of "drift_interval_seconds" must be a whole number between 1 and %d.`, maxDriftIntervalSeconds).At(at).In(interval))
		}
	}
}
