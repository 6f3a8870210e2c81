package config

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// Whatever a target is called and however the old one is written, the edited blueprint declares it.
func TestRetargetDeclaresTheTarget(t *testing.T) {
	const block = "relationship \"r\" {\r\n  from = \"a\"\r\n  to = %s # kept\r\n}\r\n"
	forms := [][2]string{
		{"a.hcl", fmt.Sprintf(block, `"old"`)},
		{"a.hcl", fmt.Sprintf(block, `entity.T.old`)},
		{"a.hcl", fmt.Sprintf(block, `entity["T"]["old"]`)},
		{"a.hcl", fmt.Sprintf(block, `entity[upper("t")].old`)},
		{"a.yaml", "kind: Relationship\nrelationshipType: r\nfrom: a\nto: old # kept\n"},
		{"a.json", `{"kind": "Relationship", "relationshipType": "r", "from": "a", "to": "old"}`},
	}
	names := rapid.OneOf(
		rapid.StringMatching(`[a1é$%{}"'\\#:.\[ -]{1,6}`), rapid.SampledFrom([]string{"null", "true", "for", "1.10"}),
	).Filter(func(name string) bool { return kinds.CheckName(name) == nil })
	rapid.Check(t, func(r *rapid.T) {
		form, name := rapid.SampledFrom(forms).Draw(r, "form"), names.Draw(r, "name")
		inDirectory(t, map[string]string{form[0]: form[1]})
		request := Load(t.Context(), Options{})
		edits, manual := RetargetEdits(request, []Targets{{EdgeSource: EdgeSource{"r", "a"}, To: []string{name}}})
		made, findings := WriteBack(t.Context(), Options{}, request, edits)
		if len(made) != 1 || len(manual)+len(findings) > 0 {
			r.Fatalf("made %v: %v %v", made, manual, findings)
		}
		if got := Load(t.Context(), Options{}).Items[0].Address(); got != kinds.RelationshipAddress("r", "a", name) {
			r.Fatalf("the blueprint declares %s", got)
		}
	})
}

func TestWriteBackSavesNothingThatReadsBackDifferently(t *testing.T) {
	const text = "relationship \"r\" {\n  from = \"a\"\n  to = \"old\"\n}\n"
	for name, c := range map[string]struct{ onDisk, to string }{
		"the result does not load": {text, " padded"},
		"the file has changed":     {strings.Replace(text, `"a"`, `"b"`, 1), "new"},
	} {
		inDirectory(t, map[string]string{"a.hcl": text})
		request := Load(t.Context(), Options{})
		inDirectory(t, map[string]string{"a.hcl": c.onDisk})
		made, findings := WriteBack(t.Context(), Options{}, request,
			[]Edit{NewEdit(request.Items[0].Address(), value.Text(c.to), "to")})
		if got := readFile(t, "a.hcl"); got != c.onDisk || len(made) != 0 || len(findings) != 1 {
			t.Errorf("%s: got %q, %v", name, got, findings)
		}
	}
}

func seatsOf(name string, seats int) Edit {
	return NewEdit(kinds.EntityAddress("T", name), value.Int(seats), "properties", "seats")
}

// Each blueprint takes the seats of b from a file in which many other values are 7 too.
func TestWriteBackFindsTheValueInADataFile(t *testing.T) {
	const (
		rows = `csvdecode(file("d.csv"))`
		tree = `yamldecode(file("d.yaml"))`
	)
	files := map[string]string{
		"d.csv":  "max,name,seats\n7,c,7\n7,B,«7»\n7,a,7\n",
		"d.yaml": "max: 7\nregions:\n  - tenants: {c: {seats: 7}, a: {seats: 7}}\n  - tenants: {b: {seats: «7»}}\n",
		"a.txt":  `{"seats": 7}`,
		"b.txt":  `{"seats": «7»}`,
	}
	byName := `{ for row in ` + rows + ` : lower(row.name) => row }`
	for _, c := range []struct{ file, forEach, properties string }{
		{"d.csv", byName, `{ seats = each.value.seats }`},
		{"d.csv", byName, `{ for k, v in each.value : k => v if k != "name" }`},
		{"d.csv", byName, `merge({ seats = 1 }, each.value, { name = null })`},
		{"d.csv", byName, `{ seats = each.value.seats == "" ? null : tonumber(each.value["seats"]) }`},
		{"d.csv", byName, `{ seats = coalesce(trimspace(lookup(each.value, "seats", "")), 1) }`},
		{"d.csv", `["a", "b"]`, `{ seats = one([for r in ` + rows + ` : r.seats if lower(r.name) == each.key]) }`},
		{"d.csv", `{ for r in ` + rows + ` : lower(r.name) => r... }`, `{ seats = "${each.value[0].seats}" }`},
		{"d.yaml", `merge([for r in ` + tree + `.regions : r.tenants]...)`, `each.value`},
		{"d.yaml", `merge(` + tree + `.regions[*].tenants...)`, `{ seats = try(each.value.no, each.value.seats, 1) }`},
		{"d.yaml", `{ for t in flatten([for r in ` + tree + `.regions : [for n, t in r.tenants : { n = n, t = t }]]) :
			t.n => t.t }`, `{ seats = each.value.seats }`},
		{"b.txt", `{ for f in fileset(".", "*.txt") : trimsuffix(f, ".txt") => jsondecode(file(f)) }`, `each.value`},
	} {
		given := map[string]string{"main.hcl": fmt.Sprintf(
			"locals { all = %s }\nentity \"T\" \"all\" {\nfor_each = local.all\nproperties = %s\n}\n",
			c.forEach, c.properties)}
		for name, text := range files {
			given[name] = strings.Replace(text, "«7»", "7", 1)
		}
		inDirectory(t, given)
		made, findings := WriteBack(t.Context(), Options{}, Load(t.Context(), Options{}), []Edit{seatsOf("b", 8)})
		given[c.file] = strings.Replace(files[c.file], "«7»", "8", 1)
		for name, want := range given {
			if got := readFile(t, name); got != want || len(made) != 1 || len(findings) > 0 {
				t.Fatalf("%s with %s: %s is %q: %v", c.forEach, c.properties, name, got, findings)
			}
		}
	}
}

func TestWriteBackKeepsADataFilesEncoding(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := utf16Of([]byte{0xFF, 0xFE}).NewEncoder().String(text)
		return encoded
	}
	const latin = "name;city\r\nb;Malm\xf6\r\na;K\xf6ln\r\n"
	for _, c := range []struct{ arguments, before, city, after string }{
		{`, "windows-1252"`, latin, "Zürich", strings.Replace(latin, "K\xf6ln", "Z\xfcrich", 1)},
		{`, "windows-1252"`, latin, "Łódź", latin},
		{"", utf16("name\tcity\r\na\tKöln\r\n"), "Łódź", utf16("name\tcity\r\na\tŁódź\r\n")},
		{"", "\uFEFFname,city\nb,Malmo\u0308\na,Köln", "Łódź", "\uFEFFname,city\nb,Malmo\u0308\na,Łódź"},
	} {
		inDirectory(t, map[string]string{"t.csv": c.before, "main.hcl": fmt.Sprintf(`entity "T" "all" {
			for_each   = { for row in csvdecode(file("t.csv"%s)) : row.name => row }
			properties = { city = each.value.city }
		}
		`, c.arguments)})
		city := NewEdit(kinds.EntityAddress("T", "a"), value.Text(c.city), "properties", "city")
		made, findings := WriteBack(t.Context(), Options{}, Load(t.Context(), Options{}), []Edit{city})
		if got := readFile(t, "t.csv"); got != c.after || len(made)+len(findings) != 1 {
			t.Errorf("%s into %q: got %q, %v", c.city, c.before, got, findings)
		}
	}
}

// largeSheet writes a blueprint over 10,000 rows, and returns 1,000 edits.
func largeSheet(tb testing.TB) (edits []Edit) {
	var sheet strings.Builder
	sheet.WriteString("name,seats,plan\n")
	for i := range 10_000 {
		fmt.Fprintf(&sheet, "t%d,7,basic\n", i)
		if i%10 == 1 {
			edits = append(edits, seatsOf(fmt.Sprint("t", i), 8))
		}
	}
	inDirectory(tb, map[string]string{"t.csv": sheet.String(), "main.hcl": `entity "T" "all" {
		for_each   = { for row in csvdecode(file("t.csv")) : row.name => row }
		properties = { seats = each.value.seats, plan = each.value.plan }
	}
	`})
	return edits
}

func BenchmarkWriteBackIntoALargeSheet(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		edits := largeSheet(b)
		request := Load(b.Context(), Options{})
		b.StartTimer()
		if made, findings := WriteBack(b.Context(), Options{}, request, edits); len(made) != len(edits) {
			b.Fatal(findings[0])
		}
	}
}
