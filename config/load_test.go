package config

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding/unicode"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

func loadText(ctx context.Context, text string, bytesPerChunk int) *kinds.Request {
	file := outlineHCL(input{path: "a.hcl", namedDirectly: true}, []byte(text), bytesPerChunk)
	return load(ctx, []blueprintFile{file}, Options{}, nil)
}

func allFindings(request *kinds.Request) kinds.Findings {
	findings := slices.Clone(request.Findings)
	for _, item := range request.Items {
		findings = append(findings, item.Problems...)
	}
	return findings
}

// inDirectory moves the test to a new directory that holds the files.
func inDirectory(t testing.TB, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func readFile(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestHCLTranslatesToTheWireForm(t *testing.T) {
	request := Load(t.Context(), Options{Paths: []string{"testdata/every_field.hcl"}})
	if findings := allFindings(request); len(findings) > 0 {
		t.Fatal(findings)
	}
	wire, err := value.ParseJSON(readFile(t, "testdata/every_field.json"))
	if err != nil || wire.Len() != len(request.Items) {
		t.Fatalf("%d items, want %d (%v)", len(request.Items), wire.Len(), err)
	}
	for i, element := range wire.Elements() {
		want := kinds.Declare(element, kinds.Range{}, kinds.WireSpelling)
		if got := request.Items[i].Item.Wire(); len(want.Problems) > 0 || !got.Equal(want.Item.Wire()) {
			t.Errorf("got  %s\nwant %s %v", got, want.Item.Wire(), want.Problems)
		}
	}
	if b := request.Blueprint; b.Name != "fleet" || b.DriftIntervalSeconds != 900 {
		t.Errorf("blueprint: %+v", b)
	}
	if got, want := fmt.Sprint(
		request.Deletions), "[{cell.old-pool testdata/every_field.hcl line 3} {secret.old testdata/every_field.hcl line 4}]"; got != want {
		t.Errorf("deletions: %s", got)
	}
}

func TestFilesAndDirectories(t *testing.T) {
	const accented = "secret \"zo\u00eb\" {\r\n}\r\n"
	encode := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(accented)
		return text
	}
	inDirectory(t, map[string]string{
		"b.HCL": `secret "b" {}`, "a.hcl": `secret "a" {}`, ".hidden.hcl": "?", "notes.txt": "?",
		"sub.hcl/c.hcl":        `secret "c" {}`,
		"mixed/terragrunt.hcl": "include {}\ninputs = {}\n", "mixed/z.hcl": `secret "z" {}`, "empty/notes.txt": "",
		"marked/8.hcl": "\uFEFF" + accented, "marked/be.hcl": encode(unicode.BigEndian, unicode.UseBOM),
		"marked/le.hcl": encode(unicode.LittleEndian, unicode.UseBOM),
		"odd/bare.hcl":  encode(unicode.LittleEndian, unicode.IgnoreBOM), "odd/latin.hcl": "\n# zo\xeb\n",
		"odd/cut.hcl":  encode(unicode.LittleEndian, unicode.UseBOM) + "\x00\xd8",
		"broken/a.hcl": "secret \"a\" {}\nsecret {", "broken/b.hcl": `secret "b" {}`, "large/a.hcl": "",
		"linked/notes.txt": "",
	})
	for link, target := range map[string]string{
		"sub.hcl/link.hcl": "../a.hcl", "linked/text.hcl": "../notes.txt", "linked/other.yaml": "../a.hcl",
		"linked/shared.hcl": "../b.HCL",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate("large/a.hcl", maxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	for paths, want := range map[string]string{
		"":                     "a.hcl:a b.HCL:b",
		"./b.HCL . a.hcl":      "b.HCL:b a.hcl:a",
		"a.hcl sub.hcl/":       "a.hcl:a sub.hcl/c.hcl:c",
		"mixed":                "mixed/z.hcl:z warning:passed-over@1",
		"mixed/terragrunt.hcl": "error:no-blueprint@1",
		"notes.txt":            "error:no-blueprint",
		"empty":                "error:no-blueprint",
		"missing a.hcl":        "a.hcl:a error:unreadable-file",
		"marked":               "marked/8.hcl:zo\u00eb marked/be.hcl:zo\u00eb marked/le.hcl:zo\u00eb",
		"odd":                  "error:unreadable-file@1 error:unreadable-file@3 error:unreadable-file@2",
		"broken":               "broken/b.hcl:b error:syntax@2",
		"linked":               "linked/shared.hcl:b error:unreadable-file error:unreadable-file",
		"linked/text.hcl":      "error:unreadable-file",
		"large":                "error:limit",
	} {
		request := Load(t.Context(), Options{Paths: strings.Fields(paths)})
		var got []string
		for _, item := range request.Items {
			got = append(got, filepath.ToSlash(item.Range.File)+":"+item.Address().Name)
		}
		for _, finding := range allFindings(request) {
			got = append(got, fmt.Sprintf("%s:%s", finding.Severity, finding.Code))
			if finding.Range != nil {
				got[len(got)-1] += fmt.Sprint("@", finding.Range.Line)
			}
		}
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
			t.Errorf("paths %q: %s", paths, diff)
		}
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	request := Load(ctx, Options{Paths: []string{"testdata"}})
	if !request.Findings.Has(kinds.Error) || len(request.Items) > 0 {
		t.Errorf("%+v", request)
	}
}

func TestManyChunksKeepOrderAndPlaces(t *testing.T) {
	const count, linesEach = 500, 12
	request := loadText(t.Context(), tenants(0, count), chunkBytes)
	if len(request.Items) != count {
		t.Fatalf("%d items: %v", len(request.Items), request.Findings)
	}
	for i, item := range request.Items {
		if item.Address().Name != fmt.Sprint("t", i) || item.Range.Line != 1+i*linesEach {
			t.Fatalf("item %d is %s on %s", i, item.Address(), item.Range)
		}
	}
}

func TestExamplesInTheManualLoad(t *testing.T) {
	examples := regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/blueprints.md"),
		-1)
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	inDirectory(t,
		map[string]string{"tenants.csv": "name,plan,cluster\nacme,basic,use1\n", "sites/eu/oslo.yaml": "racks: 2\n"})
	for _, example := range examples {
		if findings := allFindings(loadText(t.Context(), example[1], chunkBytes)); len(findings) > 0 {
			t.Errorf("%v in\n%s", findings, example[1])
		}
	}
}

// FuzzLoad checks that every error has a range, that what is accepted can be
// stored, and that the size of the chunks changes nothing.
func FuzzLoad(f *testing.F) {
	for block := range strings.SplitSeq(readFile(f, "testdata/every_field.hcl"), "\n}\n") {
		f.Add(block + "\n}\n")
	}
	f.Add("variable \"v\" { default = [\"a\"] }\nlocals { l = toset(var.v) }\n" + repeated("local.l",
		"state = each.key"))
	for _, mistake := range mistakes {
		if len(mistake.source) < 10_000 {
			f.Add(mistake.source)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if checkText([]byte(text)) != nil {
			t.Skip()
		}
		whole := loadText(t.Context(), text, len(text)+1)
		pieces := loadText(t.Context(), text, 1)
		if len(whole.Items) != len(pieces.Items) ||
			whole.Findings.Has(kinds.Error) != pieces.Findings.Has(kinds.Error) {
			// A repeated top-level argument is a syntax error only within one chunk.
			if !slices.ContainsFunc(whole.Findings, func(f kinds.Finding) bool {
				return f.Summary == "Attribute redefined"
			}) {
				t.Fatalf("whole: %+v\npieces: %+v", whole, pieces)
			}
		}
		findings := allFindings(whole)
		files := Files{
			opened: map[string]sourceFile{"a.hcl": outlineHCL(input{path: "a.hcl"}, []byte(text), chunkBytes)},
		}
		files.Narrow(findings)
		for _, finding := range findings {
			if finding.Range == nil || finding.Range.Line < 1 {
				t.Fatalf("no place: %+v", finding)
			}
			files.Line("a.hcl", finding.Range.Line)
		}
		for i, item := range whole.Items {
			if len(item.Problems) > 0 {
				continue
			}
			if other := pieces.Items[i]; item.Range != other.Range || !item.Item.Wire().Equal(other.Item.Wire()) {
				t.Fatalf("whole: %+v\npieces: %+v", item, other)
			}
			if source, ok := item.Item.(*kinds.DriftSource); ok {
				checkMappingsParse(t, source)
			}
		}
	})
}

func checkMappingsParse(t *testing.T, source *kinds.DriftSource) {
	for _, mapping := range source.Maps {
		texts := []string{mapping.Where, mapping.Name}
		for _, text := range mapping.Properties.Members() {
			texts = append(texts, text.Scalar())
		}
		for _, text := range texts {
			if _, err := ParseMapping(text); err != nil && text != "" {
				t.Fatalf("%q was stored, but: %v", text, err)
			}
		}
	}
}

func tenants(first, count int) string {
	var text strings.Builder
	for i := first; i < first+count; i++ {
		fmt.Fprintf(&text, `entity "Tenant" "t%d" {
  properties = {
    name     = "Tenant %[1]d"
    region   = "r%d"
    plan     = "basic"
    seats    = %[1]d
    quota_gb = %[2]d.1
    active   = true
    features = ["sso", "audit", "f%[2]d"]
    tags     = { team = "team-%[2]d", env = "prod", cost = "cc-%[1]d" }
  }
}
`, i, i%40)
	}
	return text.String()
}

// BenchmarkLoad reads 10,000 entities, beside HCL alone parsing and evaluating them on one core.
func BenchmarkLoad(b *testing.B) {
	const count, perFile = 10_000, 500
	files := map[string]string{"one/all.hcl": tenants(0, count)}
	for first := 0; first < count; first += perFile {
		files[fmt.Sprintf("many/%05d.hcl", first)] = tenants(first, perFile)
	}
	inDirectory(b, files)
	for _, directory := range []string{"one", "many"} {
		b.Run(directory, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if request := Load(b.Context(), Options{Paths: []string{directory}}); len(request.Items) != count {
					b.Fatal(request.Findings)
				}
			}
		})
	}
	delete(files, "one/all.hcl")
	b.Run("bare-hcl", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			for name, text := range files {
				file, _ := hclsyntax.ParseConfig([]byte(text), name, hcl.InitialPos)
				for _, block := range file.Body.(*hclsyntax.Body).Blocks {
					_, _ = block.Body.Attributes["properties"].Expr.Value(nil)
				}
			}
		}
	})
}
