package tfstate

import (
	"cmp"
	"encoding/base64"
	"strings"
	"testing"
)

func TestSensitiveValues(t *testing.T) {
	const (
		attrA = `{"type":"get_attr","value":"a"}`
		pem   = "-----BEGIN EC PRIVATE KEY-----\nnot a key, only its shape\n-----END EC PRIVATE KEY-----"
	)
	for name, test := range map[string]struct{ resourceType, attributes, paths, want string }{
		"marked":             {attributes: `"a":false,"b":1`, paths: `[` + attrA + `]`, want: "/a"},
		"marked but empty":   {attributes: `"a":{"value":"","type":"string"}`, paths: `[` + attrA + `]`},
		"marked but absent":  {attributes: `"a":{"c":1}`, paths: `[` + attrA + `,{"type":"get_attr","value":"b"}]`},
		"path through a set": {attributes: `"a":["x","y"]`, paths: `[` + attrA + `,{"type":"index","value":{"value":"y","type":"string"}}]`, want: "/a"},
		"unreadable step":    {attributes: `"a":{"b":1},"c":1`, paths: `[` + attrA + `,{"type":"new"}]`, want: "/a"},
		"unreadable path":    {attributes: `"a":1,"b":1`, paths: `"a"`, want: "/a /b"},
		"path into a block that looks dynamic": {
			attributes: `"a":{"type":"string","value":"x"}`, paths: `[` + attrA + `,{"type":"get_attr","value":"value"}]`, want: "/a",
		},

		"keys": {
			attributes: `"DB_PASSWORD":"x","a":[{"apiKey":"x","b":"y"}],"pass\u0077d":"x","secret":{"c":["x"],"d":1},"vault_client_token":"x"`,
			want:       "/DB_PASSWORD /a/0/apiKey /passwd /secret/c/0 /vault_client_token",
		},
		"harmless keys": {attributes: `"password":"","token":null,"manage_password":true,"max_token":5,
			"creation_token":"x","client_token":"x","password_policy":"x","public_key":"x"`},
		"name and value": {attributes: `"a":[{"value":"x","name":"API_TOKEN"},{"name":"PORT","value":"80"}]`, want: "/a/0/value"},
		"JSON text": {
			attributes: `"a":" [{\"api_key\":\"x\"}]\n","b":"{\"c\":\"{\\\"Token\\\":\\\"x\\\"}\"}","c":"{\"token\":\"\"}","d":"{not JSON"`,
			want:       "/a /b",
		},
		"PEM": {
			attributes: `"a":"` + strings.ReplaceAll(pem, "\n", `\n`) + `","b":"` + base64.StdEncoding.EncodeToString([]byte(pem)) +
				`","c":"-----BEGIN CERTIFICATE-----"`,
			want: "/a /b",
		},
		"URLs": {
			attributes: `"a":"see https://h and redis://:x@h","b":"pg://u:a#b/c@h","c":"jdbc:pg://h/d?user=u&password=x","d":"x:\/\/u:p@h"`,
			want:       "/a /b /c /d",
		},
		"harmless URLs": {attributes: `"a":"https://h:5000/image@sha256:1","b":"ssh://git@h:22/r","c":"https://u:@h",
			"d":"http://[::1]/a@b","e":"{\"u\":\"https://h\",\"m\":\"a@b\"}","f":"https://h?page=2"`},

		"more names": {
			attributes: `"PGPASSWORD":"x","SECRET_KEY_BASE":"x","dbPass":"x","password_wo":"x","private_key_pem_base64":"x",
				"secret_binary":"x","token_2":"x","tunnel1_preshared_key":"x"`,
			want: "/PGPASSWORD /SECRET_KEY_BASE /dbPass /password_wo /private_key_pem_base64 /secret_binary /token_2 /tunnel1_preshared_key",
		},
		"names that are close": {attributes: `"bypass":"x","COMPASS":"x","http_tokens":"x","secret_name":"x","primary_key":"x",
			"user_database":"x","user_data_replace_on_change":true,"public_key_pem":"x","kms_master_key_id":"x","config":"x"`},
		"a mark wins": {attributes: `"a":"arn:aws:iam::1:role/r"`, paths: `[` + attrA + `]`, want: "/a"},
		"a mark wins under an exception": {
			attributes: `"lock_token":"x"`, paths: `[{"type":"get_attr","value":"lock_token"}]`, want: "/lock_token",
		},
		"a secret's block": {
			attributes: `"secret":[{"name":"n","kms_key_id":"k","secret_status":"active","value":"x"}]`, want: "/secret/0/value",
		},
		"a mounted secret": {attributes: `"spec":[{"volume":[{"secret":[{"default_mode":"0644","items":[{"path":"p"}]}]}],
			"env":[{"name":"DB_PASSWORD","value":"","value_from":[{"secret_key_ref":[{"key":"password","name":"db"}]}]}]}]`},
		"a bag": {
			attributes: `"spec":[{"replicas":2,"env":[{"name":"A","value":"b"},{"name":"DB_PASS","value":"x"}]}],"tags":{"a":"b","token":"x"}`,
			want:       "/spec/0/env /tags/token",
		},
		"a bag with a copy": {attributes: `"env":{"A":"12345678","B":"b"},"token":"12345678"`, want: "/env /token"},
		"a block named like a bag": {
			attributes: `"environment":[{"image":"i","variables":{"TOKEN":"x"}}]`, want: "/environment/0/variables",
		},
		"Helm": {
			resourceType: "helm_release", want: "/set /set_sensitive",
			attributes: `"set":[{"name":"auth.rootPassword","value":"x"}],"set_list":[{"name":"hosts","value":["h"]}],
				"set_sensitive":[{"name":"license.number","value":"x"}],"notes":"set license.number"`,
		},
		"a manifest": {
			attributes: `"a":{"data":{"k":"x"},"kind":"Secret"},"b":{"data":{"k":"x"},"kind":"ConfigMap"}`, want: "/a/data",
		},
		"copy from YAML text": {attributes: `"a":"12345678","b":"db:\n  password: '12345678' # old\n"`, want: "/a /b"},
		"copy from a pair":    {attributes: `"a":"12345678","b":"Server=s;Pwd=12345678;"`, want: "/a /b"},

		"named": {
			attributes: `"a":[{"user_data":"x"}],"data":"x","kube_config":[{"host":"x"}],"result":"x","user_data_base64":"x","value":"x"`,
			want:       "/a/0/user_data /kube_config /user_data_base64",
		},
		"random_password":   {resourceType: "random_password", attributes: `"length":1,"result":"x"`, want: "/result"},
		"aws_ssm_parameter": {resourceType: "aws_ssm_parameter", attributes: `"name":"x","value":"x"`, want: "/value"},
		"kubernetes_secret": {resourceType: "kubernetes_secret_v1", attributes: `"data":{"a":"x"}`, want: "/data"},

		"7 characters":  {attributes: `"a":"ééééééé","token":"ééééééé"`, want: "/token"},
		"8 characters":  {attributes: `"a":"12345678","b":"x12345678","token":"12345678"`, want: "/a /token"},
		"11 characters": {attributes: `"a":"x12345678901","token":"12345678901"`, want: "/token"},
		"12 characters": {attributes: `"a":["y","x123456789012x"],"token":"123456789012"`, want: "/a/1 /token"},
		"secrets with one beginning": {
			attributes: `"a":"123456789012z","secret":"123456789012a","token":"123456789012"`, want: "/a /secret /token",
		},
		"copy as a key":        {attributes: `"a":{"b":{"12345678":null}},"token":"12345678"`, want: "/a/b /token"},
		"copy of a number":     {attributes: `"a":12345678,"b":12345678,"c":"12345678"`, paths: `[` + attrA + `]`, want: "/a /b /c"},
		"copy in another form": {attributes: `"a":"1234567e\u0301","token":"1234567\u00e9"`, want: "/a /token"},
		"copy in JSON text":    {attributes: `"a":"[\"1234\\u003c678\"]","token":"1234<678"`, want: "/a /token"},
		"copy from JSON text":  {attributes: `"a":"12345678","b":"{\"token\":\"12345678\"}"`, want: "/a /b"},
		"copy from a URL":      {attributes: `"a":"1234/678","b":"pg://u:1234%2F678@h"`, want: "/a /b"},
	} {
		t.Run(name, func(t *testing.T) {
			instance := `"sensitive_attributes":[` + test.paths + `],"attributes":{` + test.attributes + `}`
			got := mustRead(t, rawInstance(cmp.Or(test.resourceType, "a"), instance))[0].Marked
			expectEqual(t, test.want, strings.Join(got, " "))
		})
	}
}

func TestOnlyTrueHidesInShowJSON(t *testing.T) {
	got := mustRead(t, shownState(`"resources":[{"mode":"managed","type":"a","name":"b",
		"values":{"a":[1,2],"b":{"c":1},"d":1,"e":1},"sensitive_values":{"a":[false,true],"b":{},"d":false,"e":[]}}]`))
	expectEqual(t, []string{"/a/1"}, got[0].Marked)
}

func TestChild(t *testing.T) {
	var none *Marks
	whole := &Marks{Whole: true}
	some := &Marks{Children: map[string]*Marks{"a": whole}}
	if none.Child("a") != nil || some.Child("b") != nil || !some.Child("a").Child("b").Child("0").Whole {
		t.Error("marks do not pass down as documented")
	}
}
