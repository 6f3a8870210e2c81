package tfstate

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"terrantula/config/value"
)

// example is an attribute of a resource, in a block unless parent is "".
type example struct{ resourceType, parent, name string }

// marked returns the pointers to what is sensitive, when the example holds a JSON value.
func (e example) marked(t *testing.T, held string) []string {
	t.Helper()
	attributes := fmt.Sprintf(`{%q:%s}`, e.name, held)
	if e.parent != "" {
		attributes = fmt.Sprintf(`{%q:[%s]}`, e.parent, attributes)
	}
	return mustRead(t, rawInstance(e.resourceType, `"attributes":`+attributes))[0].Marked
}

// examplesOf returns an attribute that a row matches, and some that it nearly matches.
func examplesOf(t *testing.T, r row) (match example, misses []example) {
	t.Helper()
	for _, pattern := range strings.Fields(r.types) {
		if _, err := path.Match(pattern, ""); err != nil || r.reason == "" {
			t.Errorf("%v needs valid patterns and a reason", r)
		}
	}
	parent, name := path.Split(r.name)
	match = example{strings.ReplaceAll(strings.Fields(r.types)[0], "*", "x"), strings.Trim(parent, "*/"), strings.Trim(name, "*_")}
	misses = []example{{match.resourceType, match.parent, match.name + "ish"}}
	if r.types != "*" {
		misses = append(misses, example{"other", match.parent, match.name})
	}
	if parent != "" {
		misses = append(misses, example{match.resourceType, "other", match.name})
	}
	if !strings.HasPrefix(name, "*") || strings.HasPrefix(name, "*_") {
		misses = append(misses, example{match.resourceType, match.parent, "x" + match.name})
	}
	return match, misses
}

func TestEachSecretRowAndItsNearMisses(t *testing.T) {
	for _, r := range slices.Concat(secretValues, secretNames) {
		match, misses := examplesOf(t, r)
		if match.marked(t, `"x"`) == nil || match.marked(t, `true`) != nil {
			t.Errorf("%v must be secret as text, and not as a bool", match)
		}
		for _, miss := range misses {
			// "*token" covers this one.
			isCovered := r.name == "client_token" && miss.name == "xclient_token"
			if got := miss.marked(t, `"x"`); got != nil && !isCovered {
				t.Errorf("%v is withheld", miss)
			}
		}
	}
}

func TestEachExceptionAndItsNearMisses(t *testing.T) {
	for _, r := range notSecrets {
		match, misses := examplesOf(t, r)
		if got := match.marked(t, `{"secret":"x"}`); got != nil {
			t.Errorf("%v is withheld", match)
		}
		for _, miss := range misses {
			if miss.marked(t, `{"secret":"x"}`) == nil {
				t.Errorf("%v is not withheld", miss)
			}
		}
	}
	for _, r := range descriptions {
		match, misses := examplesOf(t, r)
		expectEqual(t, []string(nil), example{"x", "secret", match.name}.marked(t, `"x"`))
		for _, miss := range misses {
			expectEqual(t, []string{"/secret/0/" + miss.name}, example{"x", "secret", miss.name}.marked(t, `"x"`))
		}
	}
}

func TestEachEncodingAndItsNearMiss(t *testing.T) {
	for _, r := range encodings {
		match, _ := examplesOf(t, r)
		expectEqual(t, []string{"/token_" + match.name}, example{"x", "", "token_" + match.name}.marked(t, `"x"`))
		expectEqual(t, []string(nil), example{"x", "", "policy_" + match.name}.marked(t, `"x"`))
	}
}

func TestEachBagAndItsNearMisses(t *testing.T) {
	for _, r := range slices.Concat(bags, mapBags) {
		match, misses := examplesOf(t, r)
		expectEqual(t, []string{"/" + match.name}, match.marked(t, `{"a":"b","token":"x"}`))
		if r.name != "string_data" { // which is secret itself
			expectEqual(t, []string(nil), match.marked(t, `{"a":"b"}`))
		}
		for _, miss := range misses {
			expectEqual(t, []string{"/" + miss.name + "/token"}, miss.marked(t, `{"a":"b","token":"x"}`))
		}
	}
}

func TestEachReferenceAndItsNearMiss(t *testing.T) {
	examples := [][2]string{
		{"False", "falsehood"},
		{"arn:aws-cn:secretsmanager:r:1:secret:db", "arn:x"},
		{"alias/aws/s3", "alias/a+b="},
		{"{{resolve:ssm-secure:db}}", "{{resolve:ssm-secure:db}}x"},
		{"projects/p/secrets/db/versions/1", "projects/p"},
		{"/subscriptions/s/resourceGroups/g", "/subscriptions"},
		{"https://v.vault.azure.net/secrets/db", "https://v.example.net/secrets/db"},
		{"@Microsoft.KeyVault(VaultName=v;SecretName=db)", "@Microsoft1"},
		{"${DB_PASSWORD}", "$ECRET"},
		{"${{ secrets.DB }}", "{{x}}"},
	}
	expectEqual(t, len(references), len(examples))
	password := example{"x", "", "password"}
	for _, pair := range examples {
		if password.marked(t, value.Text(pair[0]).String()) != nil || password.marked(t, value.Text(pair[1]).String()) == nil {
			t.Errorf("%q must be shown, and %q withheld", pair[0], pair[1])
		}
	}
}

func TestSecretsInText(t *testing.T) {
	for text, isSecret := range map[string]bool{
		"run --db-password x --port 1":                  true,
		"run -- --token 'a b'":                          true,
		"curl -H 'Authorization: Bearer abcdefgh'":      true,
		"https://hooks.slack.com/services/T0/B0/x":      true,
		"user:x@tcp(db:3306)/app":                       true,
		"ghp_" + strings.Repeat("a", 36):                true,
		"github_pat_" + strings.Repeat("a", 82):         true,
		"db:\n  password: x\n":                          true,
		"db:\r\n  \"password\": 1234\r\n":               true,
		"password: x":                                   true,
		"password: |\n  x\n":                            true,
		"# password: x\nport: 1":                        true,
		"secrets:\n  db: x\n":                           true,
		"passwords:\n- x\n":                             true,
		"env:\n- name: DB_PASS\n  value: x\n":           true,
		"env:\n- value: x\n  name: DB_PASS\n":           true,
		"data:\n  k: eA==\nkind: Secret\n":              true,
		"db: {user: u, password: x}":                    true,
		`curl -d '{"token":"x"}'`:                       true,
		"{{ if .a }}\napiKey: x\n{{ end }}":             true,
		"export DB_PASSWORD='x'":                        true,
		"run --token=x":                                 true,
		"[db]\npassword = x\n":                          true,
		"Server=s;User Id=u;Password=x;":                true,
		"AccountName=a;AccountKey=eA==":                 true,
		"https://a.blob.core.windows.net/c?sv=1&sig=eA": true,

		"run --password --port 1 --password-file f --token $API_TOKEN": false,
		"curl -H 'Authorization: Bearer ${TOKEN}'":                     false,
		"https://hooks.slack.com/services/":                            false,
		"user@tcp(db:3306)/app user:${PW}@tcp(db)/app":                 false,
		"ghp_short github_pat_short":                                   false,
		"password:\nport: 1\n":                                         false,
		"password: \"\"\ntoken: null\nsecret: {} # none\n":             false,
		"createSecret: true\nexistingSecret: db\n":                     false,
		"secret:\n  name: db\nport: 1\n":                               false,
		"volumes:\n- secret:\n    defaultMode: 420\n":                  false,
		"env:\n- name: DB_PASS\n  value: ''\n- name: A\n  value: b\n":  false,
		"env:\n- name: A\n  value: b\n- name: DB_PASS\n":               false,
		"data:\n  k: v\nkind: ConfigMap\nnote: Secret\n":               false,
		"password: {{ .Values.password }}\n":                           false,
		"Rotate the password: every month":                             false,
		"arn:aws:secretsmanager:r:1:secret:db":                         false,
		"PASSWORD= run\nTOKEN=${TOKEN}\nif token == x\nPASSWORD_MIN=8": false,
		"Endpoint=sb://h/;SharedAccessKeyName=root":                    false,
	} {
		if got := (example{"x", "", "text"}).marked(t, value.Text(text).String()); (got != nil) != isSecret {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestSecretAfterItsFlag(t *testing.T) {
	args := `["--password","x","--port","1","--token","--verbose","password","y","--secret"]`
	expectEqual(t, []string{"/args/1"}, example{"x", "", "args"}.marked(t, args))
}

func TestEachEchoHasTheMarksOfItsOriginal(t *testing.T) {
	for _, echo := range echoes {
		instance := fmt.Sprintf(`"attributes":{%[1]q:{"a":"1","b":"2","c":"3"},%[2]q:{"a":"1","b":"2","c":"3"}},
			"sensitive_attributes":[[{"value":%[1]q},{"value":"a"}],[{"value":%[2]q},{"value":"b"}]]`,
			echo.from, echo.to)
		want := []string{"/" + echo.from + "/a", "/" + echo.to + "/a", "/" + echo.to + "/b"}
		got := mustRead(t, rawInstance(strings.ReplaceAll(echo.types, "*", "x"), instance))[0].Marked
		expectEqual(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
	}
}
