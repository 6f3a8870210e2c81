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

func TestSecretsStayWithinTheirInstance(t *testing.T) {
	got := mustRead(t, rawState(`{"mode":"managed","type":"a","name":"b","instances":[
		{"index_key":0,"attributes":{"token":"123456789012"}},{"index_key":1,"attributes":{"id":"123456789012"}}]}`))
	expectEqual(t, []string(nil), got[1].Marked)
}

func TestChild(t *testing.T) {
	var none *Marks
	whole := &Marks{Whole: true}
	some := &Marks{Children: map[string]*Marks{"a": whole}}
	if none.Child("a") != nil || some.Child("b") != nil || !some.Child("a").Child("b").Child("0").Whole {
		t.Error("marks do not pass down as documented")
	}
}
