package tfstate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func managed(resourceType, attributes string) string {
	return `{"mode":"managed","type":"` + resourceType + `","name":"x","instances":[{"attributes":{` + attributes + `}}]}`
}

func TestCopiesAcrossAState(t *testing.T) {
	const secret = `"123456789abc"`
	holder, user := managed("holder", `"token":`+secret), managed("user", `"a":`+secret)
	for name, test := range map[string]struct {
		resources     []string
		outputs, want string
	}{
		"the value that made it": {
			resources: []string{managed("random_string", `"id":`+secret+`,"length":12,"result":`+secret), holder},
			want:      "holder/token random_string/id random_string/result",
		},
		"a random value that is no secret": {resources: []string{managed("random_string", `"result":`+secret), user}},
		"the other encodings of a random id": {
			resources: []string{managed("random_id", `"byte_length":6,"hex":`+secret+`,"id":"EjRWeJq8"`), holder},
			want:      "holder/token random_id/hex random_id/id",
		},
		"inside text, a key and a bag": {
			resources: []string{managed("user", `"a":["run 123456789abc!","b"],"b":{`+secret+`:1},"env":{"A":`+secret+`,"B":"b"}`), holder},
			want:      "holder/token user/a/0 user/b user/env",
		},
		"escaped in JSON text": {
			resources: []string{managed("user", `"a":"[\"x\\u003123456789abc\"]"`), holder}, want: "holder/token user/a",
		},
		"without its line break": {resources: []string{managed("holder", `"token":"123456789abc\n"`), user}, want: "holder/token user/a"},
		"11 characters": {
			resources: []string{managed("holder", `"token":"123456789ab"`), managed("user", `"a":"123456789ab"`)}, want: "holder/token",
		},
		"a sensitive output": {resources: []string{user}, outputs: `"o":{"value":[` + secret + `],"sensitive":true}`, want: "user/a"},
		"a plain output":     {resources: []string{user}, outputs: `"o":{"value":` + secret + `}`},
		"a data source":      {resources: []string{strings.Replace(holder, "managed", "data", 1), user}, want: "user/a"},
		"a deposed instance": {
			resources: []string{strings.Replace(holder, `"attributes"`, `"deposed":"01","attributes"`, 1), user}, want: "user/a",
		},
		"another entry of a bag": {
			resources: []string{managed("holder", `"env":{"TOKEN":"x","HOST":`+secret+`}`), user}, want: "holder/env",
		},
		"another resource's id":   {resources: []string{holder, user, managed("vpc", `"id":`+secret)}, want: "holder/token"},
		"another resource's name": {resources: []string{holder, managed("kubernetes_x", `"metadata":[{"name":`+secret+`}]`)}, want: "holder/token"},
		"the account in an ARN":   {resources: []string{holder, managed("role", `"arn":"arn:aws:iam::123456789abc:role/r"`)}, want: "holder/token"},
		"another part of an ARN": {
			resources: []string{holder, managed("role", `"arn":"arn:aws:iam::1:123456789abc"`)}, want: "holder/token role/arn",
		},
		"its own id": {
			resources: []string{managed("holder", `"id":`+secret+`,"token":`+secret), user}, want: "holder/id holder/token user/a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				slices.Reverse(test.resources)
				var got []string
				state := `{"version":4,"resources":[` + strings.Join(test.resources, ",") + `],"outputs":{` + test.outputs + `}}`
				for _, instance := range mustRead(t, state) {
					for _, pointer := range instance.Marked {
						got = append(got, strings.TrimSuffix(instance.Address, ".x")+pointer)
					}
				}
				slices.Sort(got)
				expectEqual(t, test.want, strings.Join(got, " "))
			}
		})
	}
}

func TestAnInstanceIsSensitiveUntilItIsTraced(t *testing.T) {
	var attribute Attribute
	_, err := Read(strings.NewReader(rawInstance("a", `"attributes":{"a":1}`)), func(i *Instance) (err error) {
		if i.IsManaged() {
			attribute, _, err = i.Attribute("a")
		}
		return err
	})
	if err != nil || !attribute.Marks.isWhole() {
		t.Errorf("got %v, %v", attribute, err)
	}
}

func TestOnlyTheSelectionIsKept(t *testing.T) {
	state := rawInstance("a", `"attributes":{"other":1,"list":[{"a":1},{"a":2,"b":3}],"env":{"A":"a b","B":2},
		"dynamic":{"value":{"a":{"type":"string","value":"v"},"b":2},"type":"dynamic"},"record":{"type":"string","value":"v","ttl":1}}`)
	for paths, want := range map[string]map[string]string{
		"list/1/a absent":          {"list": `[null,{"a":2}]`},
		"list/01":                  {"list": `[{"a":1},{"a":2,"b":3}]`},
		"list/0/a list":            {"list": `[{"a":1},{"a":2,"b":3}]`},
		"env/A":                    {"env": `{"A":"a b","B":2}`},
		"dynamic/a":                {"dynamic": `{"a":{"type":"string","value":"v"}}`},
		"record/type record/value": {"record": `{"ttl":1,"type":"string","value":"v"}`},
	} {
		needed := &Selection{}
		for path := range strings.FieldsSeq(paths) {
			needed.Add(strings.Split(path, "/")...)
		}
		all, _, err := readWith(strings.NewReader(state), func(*Instance) *Selection { return needed })
		expectEqual(t, nil, err)
		expectEqual(t, want, all[1].Values)
	}
}

func TestSecretSetAgreesWithContains(t *testing.T) {
	letters := rapid.RuneFrom([]rune("aaaaaab"))
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringOfN(letters, minContainedCopy, 30, -1), 0, 20).Draw(t, "secrets")
		var set secretSet
		for _, secret := range secrets {
			set.add([]byte(secret), digestOf([]byte(secret)))
		}
		set.finish(nil)
		for i := range 10 {
			text := rapid.StringOfN(letters, 10, 60, -1).Draw(t, fmt.Sprint("text", i))
			want := slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) })
			if set.isIn([]byte(text)) != want {
				t.Fatalf("%q: want %v", text, want)
			}
		}
	})
}
