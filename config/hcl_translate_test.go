package config

import (
	"fmt"
	"strings"
	"testing"

	"terrantula/config/kinds"
)

func entityWith(value string) string { return `entity "T" "a" { properties = { x = ` + value + ` } }` }

func actionWith(body string) string {
	return "action \"A\" {\nentity_type = \"T\"\ntrigger \"noop\" {}\n" + body + "\n}"
}

func mapWith(body string) string {
	return "drift_source \"s\" {\nstate = \"x\"\nmap \"r\" {\nentity_type = \"T\"\n" + body + "\n}\n}"
}

func edge(from string) string { return "relationship \"r\" {\nfrom = " + from + "\nto = \"b\"\n}" }

// mistakes each give exactly one finding.
var mistakes = []struct {
	source string
	line   int
	code   kinds.Code
	detail string
}{
	{"secret \"a\" {}\nentty \"T\" \"a\" {}", 2, kinds.CodeUnknownBlock, `Did you mean "entity"?`},
	{"secret \"a\" {}\nregion = 1", 2, kinds.CodeUnknownField, "Only blocks"},
	{`entity "a" {}`, 1, kinds.CodeInvalidField, `entity "ENTITY_TYPE" "NAME" { ... }`},
	{`entity "T" " a" {}`, 1, kinds.CodeInvalidField, "white space"},
	{`entity "T" "a" { region = "x" }`, 1, kinds.CodeUnknownField, `inside "properties"`},
	{`entity "T" "a" { name = "x" }`, 1, kinds.CodeUnknownField, "given by a label"},
	{`entity "T" "a" { kind = "Cell" }`, 1, kinds.CodeUnknownField, `no argument "kind"`},
	{"entity \"T\" \"a\" {\nproperties {}\n}", 2, kinds.CodeUnknownBlock, "properties = { ... }"},
	{`entity "T" "a" { state = active }`, 1, kinds.CodeExpression, "in quotes"},
	{"cell \"c\" {\nentity_typ = \"T\"\n}", 2, kinds.CodeUnknownField, `Did you mean "entity_type"?`},
	{"cell \"c\" {\nentityType = \"T\"\n}", 2, kinds.CodeUnknownField, `Did you mean "entity_type"?`},
	{"cell \"c\" {\nentity_type = cell.T\n}", 2, kinds.CodeInvalidReference, "entity_type.NAME"},
	{"cell \"c\" {\nentity_type = entitytype.T\n}", 2, kinds.CodeExpression, `Did you mean "entity_type"?`},
	{`entity_type "T" { properties = [] }`, 1, kinds.CodeUnknownField, `property "NAME" { ... }`},
	{"entity_type \"T\" {\nstates = [nope]\ninitial_state = \"x\"\n}", 2, kinds.CodeExpression, `"nope"`},
	{"entity_type \"T\" {\nproperty { type = string }\n}", 2, kinds.CodeInvalidField, "takes 1 label"},
	{
		"entity_type \"T\" {\nproperty \"b\" { type = bool }\nproperty \"a\" {\ntype = strng\n}\n}", 4,
		kinds.CodeInvalidField, `"string"`,
	},
	{
		"entity_type \"T\" {\nproperty \"a\" { type = bool }\nproperty \"a\" { type = bool }\n}", 3,
		kinds.CodeDuplicate, "already",
	},
	{
		"entity_type \"T\" {\nmetric \"m\" {\nproperty = \"a\"\nstates = []\n}\n}", 2, kinds.CodeInvalidField,
		"one source",
	},
	{"entity_type \"T\" {\nmetric \"m\" {\nstates = [\"a\"]\n}\n}", 3, kinds.CodeMissingField, `"relationship_type"`},
	{"secret \"s\" {\nvalue = hunter2(hunter2)\n}", 2, kinds.CodeSecretValue, "set-value"},
	{"secret \"s\" {\nvalue = \"hunter2\\q\"\n}", 2, kinds.CodeSyntax, "not shown"},
	{"action \"A\" {\noperation \"x\" {}\ntrigger \"noop\" {}\n}", 1, kinds.CodeMissingField, `"entity_type"`},
	{actionWith(`operation "x" { onSuccess = "a" }`), 4, kinds.CodeUnknownField, `"on_success"`},
	{actionWith(`operation "x" { type = "y" }`), 4, kinds.CodeUnknownField, "given by a label"},
	{actionWith(`operation = { type = "x" }`), 4, kinds.CodeUnknownField, "as a block"},
	{actionWith("operation \"x\" {}\noperation \"y\" {}"), 5, kinds.CodeDuplicate, "line 4"},
	{
		actionWith("operation \"x\" {}\nenv_overrides = { a = { apiUrl = \"\" } }"), 5, kinds.CodeUnknownField,
		`"api_url"`,
	},
	{edge("entity.T"), 2, kinds.CodeInvalidReference, "too short"},
	{edge("entity.T.a.name"), 2, kinds.CodeInvalidReference, "local"},
	{edge("entity.T[nope]"), 2, kinds.CodeExpression, `"nope"`},
	{edge("\"a\"\nfromType = \"T\""), 3, kinds.CodeUnknownField, `"fromType"`},
	{entityWith("entity.T.b.properties.x"), 1, kinds.CodeExpression, "local"},
	{entityWith(`try(uper("a"), "")`), 1, kinds.CodeExpression, `Did you mean "upper"?`},
	{entityWith("terrantula.envv"), 1, kinds.CodeExpression, `Did you mean "env"?`},
	{entityWith("{\na = 1\n\"a\" = 2\n}"), 3, kinds.CodeDuplicate, "line 2"},
	{entityWith("{ ([]) = 1 }"), 1, kinds.CodeExpression, "must be text"},
	{entityWith("1 / 0"), 1, kinds.CodeExpression, "infinite"},
	{entityWith("1e999999999"), 1, kinds.CodeLimit, "exponent"},
	{entityWith(strings.Repeat("[", 101)), 1, kinds.CodeLimit, "100 levels"},
	{entityWith(strings.Repeat("!", 1001) + "true"), 1, kinds.CodeLimit, "1000 chained"},
	{"\n" + entityWith("["+strings.Repeat("1,", 500_000)+"]"), 2, kinds.CodeLimit, "one block"},
	{entityWith(`"` + strings.Repeat("$a", 20_001) + `"`), 1, kinds.CodeLimit, "one text"},
	{
		entityWith(`jsondecode("` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + `")`), 1, kinds.CodeLimit,
		"100 levels",
	},
	{entityWith("[" + strings.Repeat(`format("%10000s", ""),`, 200) + "]"), 1, kinds.CodeLimit, "1 MiB"},
	{"entity \"T\" \"a\" {\ncells = [1\n}\nsecret \"a\" {}\n", 3, kinds.CodeSyntax, "comma"},
	{"entity \"T\" \"a\" {\nstate = \"a\n}\nsecret \"a\" {}\n", 2, kinds.CodeSyntax, "multiple lines"},
	{mapWith("where = slef.id"), 5, kinds.CodeExpression, `Did you mean "self"?`},
	{mapWith(`name = file("x")`), 5, kinds.CodeExpression, `no function "file"`},
	{mapWith("name = resource.adress"), 5, kinds.CodeExpression, `"address"`},
	{mapWith("properties = self.tags"), 5, kinds.CodeInvalidField, "in braces"},
	{"removed {}", 1, kinds.CodeMissingField, `"from"`},
	{"removed {\nfrom = \"prod\"\n}", 2, kinds.CodeInvalidField, "not an address"},
	{"cell \"a\" {}\rcell \"b\" {}\r", 1, kinds.CodeSyntax, "carriage return"},
	{"cell \"a\" {\ndescription = <<E \na b\nE\n}", 2, kinds.CodeSyntax, "Remove the spaces"},
	{"moved {\nfrom = entity.T.a\n}", 1, kinds.CodeMissingField, `"to"`},
	{"moved {\nfrom = entity.T\nto = entity.T.b\n}", 2, kinds.CodeInvalidReference, "too short"},
	{"blueprint \"a\" {\nprune_limit = -1\n}", 2, kinds.CodeInvalidField, `"prune_limit"`},
	{"blueprint \"a\" {}\nblueprint \"b\" {}", 2, kinds.CodeDuplicate, "a.hcl line 1"},
	{"blueprint \"a\" {\ndrift_interval_seconds = 0.5\n}", 2, kinds.CodeInvalidField, "whole number"},
}

func TestMistakes(t *testing.T) {
	for _, mistake := range mistakes {
		inDirectory(t, map[string]string{"a.hcl": mistake.source})
		findings := allFindings(Load(t.Context(), Options{}))
		new(Files).Narrow(findings)
		var got []string
		for _, f := range findings {
			got = append(got, fmt.Sprintf("%d %s %s", f.Range.Line, f.Code, f.Detail))
		}
		if len(got) != 1 || !strings.HasPrefix(got[0], fmt.Sprint(mistake.line, " ", mistake.code, " ")) ||
			!strings.Contains(got[0], mistake.detail) || strings.Contains(got[0], "hunter2") {
			t.Errorf("%.200s\ngot  %q\nwant %d %s with %s", mistake.source, got, mistake.line, mistake.code,
				mistake.detail)
		}
	}
}

func TestBrokenItemsKeepDistinctAddresses(t *testing.T) {
	request := loadText(t.Context(), entityWith("[nope, 1 + true]")+"\n"+edge("nope")+"\n"+edge("nope"), chunkBytes)
	first := request.Items[0]
	if first.Address().String() != "entity.T.a" || len(first.Problems) != 2 ||
		first.Problems[0].Addresses[0] != first.Address() {
		t.Errorf("%+v", first)
	}
	if address := request.Items[1].Address(); address == request.Items[2].Address() {
		t.Errorf("both are %s", address)
	}
}

func TestValues(t *testing.T) {
	long := "0." + strings.Repeat("7", 400)
	for _, c := range [][2]string{
		{
			entityWith("[9007199254740993, -1.50, - 2, 1e3, null, false]"),
			`"x":[9007199254740993,-1.5,-2,1000,null,false]`,
		},
		{entityWith(long), `"x":` + long},
		{
			entityWith(`{ 1 = "", null = "$${a}", ("a") = "e\u0301", "${"b"}" = 1.1 + 2.2 }`),
			`"x":{"1":"","a":"` + "\u00e9" + `","b":3.3,"null":"${a}"}`,
		},
		{entityWith("<<-E\n  a\n  ${terrantula.env}\n  E\n"), `"x":"a\ndefault\n"`},
		{
			`entity "T" "a" { cells = concat([cell.a], [for n in ["b"] : cell["x${n}"]], [for cell in ["c"] : ` +
				`cell]) }`, `"cells":["a","c","xb"]`,
		},
		{edge(`1 > 2 ? entity.T.a : (entity[upper("u")].c)`), `"from":"c","fromType":"U"`},
		{entityWith("[\"\\r\\n\", <<-E\r\n  a\r\n\r\n  ${1}\r\n  E\r\n]"), `"x":["\r\n","a\n\n1\n"]`},
		{edge(`1 < 2 ? "a" : entity.U.c`), `"from":"a","kind"`},
		{
			strings.ReplaceAll(mapWith("name = <<E\n${self.a}\nE\nwhere = (self.a\n) == (1)"), "\n", "\r\n"),
			`"name":"<<E\n${self.a}\nE","resourceType":"r","where":"(self.a\n) == (1)"`,
		},
	} {
		request := loadText(t.Context(), c[0], chunkBytes)
		if findings := allFindings(request); len(findings) > 0 {
			t.Errorf("%s: %v", c[0], findings)
		} else if got := request.Items[0].Item.Wire().String(); !strings.Contains(got, c[1]) {
			t.Errorf("got %s, want it to hold %s", got, c[1])
		}
	}
}

func TestParseMapping(t *testing.T) {
	for text, want := range map[string]string{
		"[for tag in self.tags : nonsensitive(tag)]": "",
		"<<E\n${resource.key}\nE":                    "",
		"self.a +":                                   "expression",
		"self.a) + (1":                               "extra characters",
		"each.kye":                                   `"each" has no attribute "kye"`,
		"timestamp()":                                "no function",
		strings.Repeat("-\n", 1001) + "1":            "chained operators",
	} {
		if _, err := ParseMapping(text); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
