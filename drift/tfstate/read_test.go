package tfstate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"terrantula/config/value"
)

// instanceSummary is everything that an Instance reports.
type instanceSummary struct {
	Address, Module, Resource, Key, ForEachKey string
	Dependencies                               []string
	Values                                     map[string]string
	Marked                                     []string
}

// readAll returns the current managed instances.
func readAll(r io.Reader) ([]instanceSummary, Header, error) {
	return readWith(r, func(i *Instance) *Selection {
		if i.IsDeposed || !i.IsManaged() {
			return nil
		}
		return everything(i)
	})
}

func everything(*Instance) *Selection { return &Selection{all: true} }

func trace(r io.Reader, needed func(*Instance) *Selection, visit func(*Instance) error) (Header, error) {
	var tracer Tracer
	header, err := Read(r, func(i *Instance) error {
		tracer.Add(i, needed(i))
		return nil
	})
	if err != nil {
		return header, err
	}
	return header, tracer.Each(visit)
}

func readWith(r io.Reader, needed func(*Instance) *Selection) (all []instanceSummary, header Header, err error) {
	header, err = trace(r, needed, func(i *Instance) error {
		one := instanceSummary{
			Address: i.Address, Module: i.Module, Resource: i.Resource(), Key: i.Key.String(),
			Dependencies: i.Dependencies, Values: map[string]string{},
		}
		if key, ok := i.ForEachKey(); ok {
			one.ForEachKey = "=" + key
		}
		for _, name := range i.Names() {
			attribute, found, err := i.Attribute(name)
			if err != nil || !found {
				return errors.Join(errors.New("a listed attribute cannot be read"), err)
			}
			one.Values[name] = attribute.Value.String()
			one.Marked = appendMarked(one.Marked, value.Pointer(name), attribute.Value, attribute.Marks)
		}
		all = append(all, one)
		return nil
	})
	return all, header, err
}

func appendMarked(pointers []string, pointer string, val value.Value, marks *Marks) []string {
	if marks == nil {
		return pointers
	}
	if marks.Whole {
		return append(pointers, pointer)
	}
	for key, member := range val.Members() {
		pointers = appendMarked(pointers, pointer+value.Pointer(key), member, marks.Child(key))
	}
	for index, element := range val.Elements() {
		pointers = appendMarked(pointers, fmt.Sprint(pointer, "/", index), element, marks.Child(fmt.Sprint(index)))
	}
	return pointers
}

func mustRead(t *testing.T, state string) []instanceSummary {
	t.Helper()
	all, _, err := readAll(strings.NewReader(state))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func expectEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func rawState(resources string) string { return `{"version":4,"resources":[` + resources + `]}` }

func rawInstance(resourceType, instance string) string {
	return rawState(`{"mode":"managed","type":"` + resourceType + `","name":"x","instances":[{` + instance + `}]}`)
}

func shownState(root string) string {
	return `{"format_version":"1.0","values":{"root_module":{` + root + `}}}`
}

func TestBothFormatsAgreeWithOpenTofu(t *testing.T) {
	byAddress := func(name string) map[string]instanceSummary {
		found := map[string]instanceSummary{}
		for _, instance := range mustRead(t, fixture(t, name)) {
			found[instance.Address] = instance
		}
		return found
	}
	raw := byAddress("raw.json")
	expectEqual(t, raw, byAddress("show.json"))

	listed := strings.Split(strings.TrimSpace(fixture(t, "addresses.txt")), "\n")
	expectEqual(t, len(listed), len(raw))
	for _, address := range listed {
		expectEqual(t, address, raw[address].Address)
	}
	marked := []string{"/input/list/1", "/input/pin", "/output/list/1", "/output/pin"}
	expectEqual(t, marked, raw["terraform_data.marked"].Marked)
	expectEqual(t, `{"big":9007199254740993,"like":{"type":"string","value":"v"}}`, raw["terraform_data.exact"].Values["input"])

	nested := raw[`module.site["a\"].$${b}"].terraform_data.leaf[0]`]
	expectEqual(t, []string{`=a"].${b}`, "0", "module.site.terraform_data.leaf"}, []string{nested.ForEachKey, nested.Key, nested.Resource})
	expectEqual(t, []string{"terraform_data.exact"}, nested.Dependencies)
}

func TestWhichInstancesCount(t *testing.T) {
	for name, test := range map[string]struct {
		state string
		want  []string
	}{
		"no resources": {state: `{"version":4}`},
		"null and empty": {state: rawState(`{"mode":"managed","type":"a","name":"b"},
			{"mode":"managed","type":"a","name":"c","instances":null}`)},
		"only format_version": {state: `{"format_version":"1.0"}`},
		"unknown keys":        {state: `{"version":4,"values":1,"configuration":{},"terraform_version":"x"}`},
		"raw": {rawState(`{"mode":"data","type":"a","name":"d","instances":[{}]},
			{"mode":"managed","type":"a","name":"b","instances":[{"status":"tainted"},{"deposed":"01"},
				{"index_key":0},{"index_key":"0"},{"index_key":""}]}`),
			[]string{"a.b", "a.b[0]", `a.b["0"]`, `a.b[""]`}},
		"module last": {`{"resources":[{"mode":"managed","type":"a","name":"b","instances":[{}],"module":"module.m"}],"version":4}`,
			[]string{"module.m.a.b"}},
		"show": {shownState(`"resources":[{"mode":"data","type":"a","name":"d"},{"mode":"managed","type":"a","name":"b","tainted":true},
			{"mode":"managed","type":"a","name":"b","deposed_key":"01"}]`), []string{"a.b"}},
		"old show": {shownState(`"child_modules":[{"resources":[{"address":"a.b","mode":"managed","type":"a","name":"b","index":1}],
			"address":"module.m"}]`), []string{"module.m.a.b[1]"}},
	} {
		t.Run(name, func(t *testing.T) {
			var addresses []string
			for _, instance := range mustRead(t, test.state) {
				addresses = append(addresses, instance.Address)
			}
			expectEqual(t, test.want, addresses)
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ input, want string }{
		{"", "empty: a write may be in progress"},
		{"\xef\xbb\xbf \n", "empty"},
		{`{"version":4,"lineage":"CANARY`, "cut off: a write may be in progress"},
		{`{"version":4,"CANARY":CANARY}`, "not valid JSON at byte 22"},
		{`{"version":4,"resources":[],"resources":[]}`, `has "resources" twice`},
		{`{"version":4} CANARY`, "more text follows"},
		{`{"version":4}{"version":4}`, "several JSON documents, of which the first ends at byte 13"},
		{"{\"format_version\":\"1.0\"}\r\n{\"CANARY\":1}", "several JSON documents"},
		{`{"data":"ENC[CANARY]","sops":{"mac":"ENC[CANARY]"}}`, "encrypted by SOPS; pipe in"},
		{`{"version":"ENC[CANARY]","outputs":{},"resources":[{"mode":"ENC[CANARY]"}],"sops":{}}`, "SOPS"},
		{`{"resources":[{"instances":[{"index_key":"ENC[CANARY]"}],"mode":"ENC[CANARY]"}],"sops":{}}`, "SOPS"},
		{`{"version":4,"resources":[],"sops":{"encrypted_regex":"password"}}`, "SOPS"},
		{`["CANARY"]`, "not a Terraform state"},
		{`{}`, "not a Terraform state"},
		{`{"format_version":"1.0","valid":true}`, "not a Terraform state"},
		{`{"values":[],"format_version":"1.0"}`, "not a Terraform state"},
		{`{"version":3,"modules":[]}`, "older than Terraform 0.12; upgrade"},
		{`{"version":1,"remote":{},"modules":[{"resources":{"a.b":{}}}]}`, "older than Terraform 0.12"},
		{`{"version":5,"resources":{"CANARY":1}}`, `"version" is not 4`},
		{`{"format_version":"2.0-CANARY"}`, `"format_version" is not`},
		{`{"serial":1,"encrypted_data":"CANARY","encryption_version":"v0"}`, "encrypted; pipe in the output of `tofu state pull`"},
		{`{"version":3,"backend":{"config":{"key":"CANARY"}},"modules":[{"resources":{}}]}`, "backend pointer"},
		{`{"version":4,"remote":{"type":"CANARY"},"resources":[]}`, "state pull"},
		{`{"format_version":"1.2","planned_values":{}}`, "a plan"},
		{"{\"@level\":\"info\"}\n{\"@level\":\"info\"}", "a plan"},
		{`{"format_version":"1.0","provider_schemas":{}}`, "provider schemas"},
		{"PK\x03\x04CANARY", "zip"},
		{"\x1f\x8bCANARY", "gzip"},
		{`{"resources":"CANARY","version":4}`, `"resources" is not a list`},
		{`{"version":4,"serial":"CANARY"}`, `"serial"`},
		{`{"version":4,"lineage":1}`, `"lineage"`},
		{rawState(`{"type":"CANARY","name":"b"}`), `lacks its "mode"`},
		{rawState(`{"mode":"Managed","type":"CANARY","name":"b"}`), `"mode" is not "managed"`},
		{rawState(`{"mode":"managed","type":"a","name":"b","module":"CANARY"}`), "not a module address"},
		{rawState(`{"mode":"managed","type":"a","name":"b","instances":[null]}`), "not an object"},
		{rawInstance(`a\u001b`, ``), "control character"},
		{rawInstance("a", `"index_key":1.5`), "key is neither"},
		{rawInstance("a", `"attributes":["CANARY"]`), "attributes are not an object"},
		{rawInstance("a", `"dependencies":[1]`), "dependencies"},
		{shownState(`"resources":[{"type":["CANARY"]}]`), "not as `show -json` prints it"},
		{shownState(`"child_modules":[{"resources":[{}]}]`), `no "address"`},
	} {
		_, _, err := readAll(strings.NewReader(test.input))
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%q: got %v, want %q and no content", test.input, err, test.want)
		}
	}
}

func TestHeader(t *testing.T) {
	for state, want := range map[string]Header{
		`{"version":4,"lineage":"l","serial":18446744073709551615}`: {Lineage: "l", Serial: 1<<64 - 1, HasSerial: true},
		`{"version":4,"serial":0}`:                                  {HasSerial: true},
		`{"version":4}`:                                             {},
		shownState(""):                                              {},
	} {
		if _, got, err := readAll(strings.NewReader(state)); err != nil || got != want {
			t.Errorf("%s: got %v, %v", state, got, err)
		}
	}
}

func TestEncodings(t *testing.T) {
	state := fixture(t, "raw.json")
	encoded := []string{"\xef\xbb\xbf" + state}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(state)
		if err != nil {
			t.Fatal(err)
		}
		encoded = append(encoded, text)
	}
	for _, text := range encoded {
		got, _, err := readAll(iotest.OneByteReader(strings.NewReader(text)))
		expectEqual(t, nil, err)
		expectEqual(t, mustRead(t, state), got)
	}
}

func TestVisitorAndReaderErrorsAreReturned(t *testing.T) {
	state := rawInstance("a", "")
	if _, err := Read(strings.NewReader(state), func(*Instance) error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("from visit: got %v", err)
	}
	for _, length := range []int{0, 20, len(state)} {
		broken := io.MultiReader(strings.NewReader(state[:length]), iotest.ErrReader(os.ErrDeadlineExceeded))
		if _, _, err := readAll(broken); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("from the reader after %d bytes: got %v", length, err)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	for limit, want := range map[int64]error{5: nil, 4: errTooLarge} {
		if _, err := io.ReadAll(&limitedReader{source: strings.NewReader("12345"), left: limit}); !errors.Is(err, want) {
			t.Errorf("limit %d: got %v", limit, err)
		}
	}
	sparse, err := os.Create(filepath.Join(t.TempDir(), "large"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sparse.Close() })
	if err := sparse.Truncate(maxStateBytes + 1); err != nil {
		t.Fatal(err)
	}
	if _, _, err := readAll(sparse); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestLargeResource(t *testing.T) {
	const count = 5000 // enough for several chunks of pendingInstances
	instances := `"instances":[` + repeatInstance(count, `{"index_key":%[1]d,"attributes":`+benchmarkAttributes+`}`) + `]`
	for layout, want := range map[string]string{
		`{"mode":"managed","type":"a","name":"b",%s}`:                     "a.b",
		`{%s,"mode":"managed","module":"module.m","name":"b","type":"a"}`: "module.m.a.b",
		`{"type":"a","name":"b","mode":"managed",%s,"module":"module.m"}`: "module.m.a.b",
		`{"mode":"managed","type":"a","name":"b",%s,"module":"module.m"}`: "",
	} {
		visited := 0
		_, err := Read(strings.NewReader(rawState(fmt.Sprintf(layout, instances))), func(i *Instance) error {
			if i.IsOutputs() {
				return nil
			}
			id, _, err := i.Attribute("id")
			if want != "" && (i.Address != fmt.Sprintf("%s[%d]", want, visited) || id.Value.Scalar() != fmt.Sprintf("i-%017x", visited)) {
				t.Fatalf("%s: instance %d is %s with id %s", layout, visited, i.Address, id.Value)
			}
			visited++
			return err
		})
		if (err != nil) != (want == "") || visited != count {
			t.Errorf("%s: %d instances, %v", layout, visited, err)
		}
	}
}
