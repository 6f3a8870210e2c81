package noise

import (
	"path"
	"slices"
	"strings"
	"testing"

	"terrantula/config/value"
)

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestTables(t *testing.T) {
	seen := map[row]bool{}
	for _, r := range slices.Concat(bookkeeping, content, userKeys) {
		_, badTypes := path.Match(r.types, "")
		_, badName := path.Match(r.name, "")
		if badTypes != nil || badName != nil || r.reason == "" || seen[r] {
			t.Errorf("the row %v is invalid or repeated", r)
		}
		seen[r] = true
	}
}

// isHidden reports whether a key of a block is left out of the comparison.
func isHidden(resourceType, block, key string) bool {
	holder := value.List(value.Object(value.Member{Key: key, Value: value.Int(1)}))
	return WithoutBookkeeping(resourceType, block, holder).Index(0).Get(key).IsNull()
}

func TestEveryRuleHoldsAndItsNearMissesAreDrift(t *testing.T) {
	example := strings.NewReplacer("*", "x").Replace
	for _, r := range bookkeeping {
		resourceType := example(r.types)
		parent, name, isNested := strings.Cut(r.name, "/")
		if !isNested {
			parent, name = "block", r.name
		}
		for what, isWrong := range map[string]bool{
			"has no effect":            !isHidden(resourceType, parent, name),
			"hides a tag":              isHidden(resourceType, "tags", name),
			"hides a longer name":      isHidden(resourceType, parent, "max_"+name),
			"holds for other types":    r.types != "*" && isHidden("other_"+resourceType, parent, name),
			"holds outside its parent": isNested && isHidden(resourceType, "block", name),
		} {
			if isWrong {
				t.Errorf("the row %v %s", r, what)
			}
		}
	}
	for _, r := range content {
		provider, _, _ := strings.Cut(example(r.types), "_")
		if isHidden(example(r.types), "block", r.name) || !isHidden(provider+"_other", "block", r.name) {
			t.Errorf("the row %v is no exception", r)
		}
	}
	for _, r := range userKeys {
		if isHidden(example(r.types), example(r.name), "etag") || !isHidden("other", "block", "etag") {
			t.Errorf("the row %v has no effect", r)
		}
	}
}

func TestBookkeeping(t *testing.T) {
	for _, c := range []struct {
		resourceType, attribute, json string // the JSON has one X, which changes
		isDrift                       bool
	}{
		{"github_repository", "etag", `X`, false},
		{"data.github_repository", "etag", `X`, false},
		{"aws_s3_object", "etag", `X`, true},
		{"aws_s3_bucket_object", "etag", `X`, true},
		{"aws_lambda_function", "last_modified", `X`, false},
		{"aws_lambda_function", "source_code_hash", `X`, true},
		{"aws_lambda_function", "environment", `[{"variables": {"last_modified": X}}]`, true},
		{"aws_s3_object", "metadata", `{"last_modified": X}`, true},
		{"kubernetes_namespace", "metadata", `[{"resource_version": X}]`, false},
		{"kubernetes_namespace", "metadata", `[{"generation": X}]`, false},
		{"kubernetes_namespace", "metadata", `[{"uid": X}]`, true},
		{"kubernetes_namespace", "metadata", `[{"annotations": {"etag": X}}]`, true},
		{"kubernetes_config_map", "data", `{"etag": X}`, true},
		{"kubernetes_manifest", "object", `{"metadata": {"resourceVersion": X}}`, false},
		{"kubernetes_manifest", "object", `{"spec": {"etag": X}}`, true},
		{"google_storage_bucket_object", "generation", `X`, true},
		{"google_compute_instance", "metadata", `{"etag": X}`, true},
		{"google_sql_database_instance", "settings", `[{"version": X}]`, false},
		{"google_sql_database_instance", "database_version", `X`, true},
		{"google_os_login_ssh_public_key", "fingerprint", `X`, true},
		{"google_bigquery_table", "expiration_time", `X`, true},
		{"aws_secretsmanager_secret", "last_changed_date", `X`, true},
		{"aws_eks_cluster", "platform_version", `X`, true},
		{"helm_release", "set_wo_revision", `X`, true},
		{"helm_release", "metadata", `[{"revision": X}]`, false},
		{"helm_release", "metadata", `[{"version": X}]`, true},
		{"aws_ecs_task_definition", "revision", `X`, true},
		{"github_branch", "updated_at", `X`, false},
		{"github_actions_secret", "updated_at", `X`, true},
		{"terraform_data", "input", `{"etag": X}`, true},
		{"output", "etag", `X`, true},
	} {
		with := func(x string) value.Value {
			return WithoutBookkeeping(c.resourceType, c.attribute, parse(t, strings.Replace(c.json, "X", x, 1)))
		}
		if with("1").Equal(with("2")) == c.isDrift {
			t.Errorf("%s.%s = %s: drift should be %t", c.resourceType, c.attribute, c.json, c.isDrift)
		}
	}
}

func policy(statements string) string {
	return `{"Version": "2012-10-17", "Statement": ` + statements + `}`
}

var documentPairs = []struct {
	a, b string
	same bool
}{
	{`{"a":1,"b":[1,2]}`, "{\n \"b\": [1, 2],\n \"a\": 1\n}\n", true},
	{`[1, 2]`, `[1,2]`, true},
	{`[1,2]`, `[2,1]`, false},
	{`{"a":null}`, `{}`, false},
	{`{"a":"1"}`, `{"a":1}`, false},
	{`{"a":"x"}`, `{"a":["x"]}`, false},
	{`"a"`, ` "a"`, false},
	{`1.30`, `1.3`, false},
	{"{\n\"a\": 1\n}", "a: 1\n\n", false},

	{"a: 1\nb: [x]\n", "b:\n  - x\na: 1\n", true},
	{"a: x\nb: y z\n", "\"a\": \"x\"\r\n'b': 'y z'\r\n", true},
	{"a: 1 # why\nb: 2\n", "b: 2\n# why\na: 1\n", true},
	{"a: 1\nb: 2\n---\nc: 3\n", "b: 2\na: 1\n---\nc: 3\n", true},
	{"a: 1\n---\nc: 3\n", "a: 1\n---\nc: 4\n", false},
	{"a: 1\nb: [x, z]\n", "a: 1\nb: [z, x]\n", false},
	{"a: 1\nb: 1.30\n", "a: 1\nb: 1.3\n", false},
	{"a: 1\nb: 1.30\n", "a: 1\nb: '1.30'\n", false},
	{"a: 1\nb: no\n", "a: 1\nb: 'no'\n", false},
	{"a: 1\nb: 12:30\n", "a: 1\nb: '12:30'\n", false},
	{"a: 1\nb: !Ref x\n", "a: 1\nb: !Sub x\n", false},
	{"a: 1\nb: |\n  x\n  y\n", "a: 1\nb: >\n  x\n  y\n", false},
	{"a: 1\na: 2\n", "a: 2\na: 1\n", false},
	{"a: &x 1\nb: &y 2\nc: *x\n", "a: &x 1\nb: &y 2\nc: *y\n", false},
	{"#cloud-config\na: 1\nb: 2\n", "a: 1\nb: 2\n", false},
	{"#cloud-config\na: 1\nb: 2\n", "b: 2\n#cloud-config\na: 1\n", false},
	{"note: a", "note:  a", false},
	{"one\ntwo\n", "one two\n\n", false},
	{"- a\n- b\n", "-  a\n-  b\n", false},

	{policy(`[{"Effect": "Allow", "Action": ["a", "b"]}, {"Effect": "Deny", "Resource": "*"}]`),
		policy(`[{"Effect": "Deny", "Resource": ["*"]}, {"Effect": "Allow", "Action": ["b", "a"]}]`), true},
	{policy(`{"Effect": "Allow", "Principal": {"AWS": ["1", "2"]}, "Condition": {"StringLike": {"k": "v"}}}`),
		policy(`[{"Effect": "Allow", "Principal": {"AWS": ["2", "1"]}, "Condition": {"StringLike": {"k": ["v"]}}}]`), true},
	{policy(`{"Effect": "Allow", "Action": "a"}`), policy(`{"Effect": "Allow", "NotAction": "a"}`), false},
	{policy(`{"Effect": "Allow", "Action": "a"}`), policy(`{"Effect": "Allow", "Action": ["a", "b"]}`), false},
	{policy(`{"Effect": "Allow", "Principal": "*"}`), policy(`{"Effect": "Allow", "Principal": {"AWS": "*"}}`), false},
	{policy(`[{"Effect": "Allow", "Action": "a"}, {"Effect": "Deny", "Action": "b"}]`),
		policy(`[{"Effect": "Allow", "Action": "b"}, {"Effect": "Deny", "Action": "a"}]`), false},
	{`{"Statement": [{"Sql": "a"}, {"Sql": "b"}]}`, `{"Statement": [{"Sql": "b"}, {"Sql": "a"}]}`, false},
}

func TestSameDocument(t *testing.T) {
	for _, c := range documentPairs {
		if SameDocument(c.a, c.b) != c.same {
			t.Errorf("%q and %q: the same should be %t", c.a, c.b, c.same)
		}
	}
}

func FuzzSameDocument(f *testing.F) {
	for _, c := range documentPairs {
		f.Add(c.a, c.b)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if SameDocument(a, b) != SameDocument(b, a) {
			t.Error("the result depends on the order")
		}
	})
}
