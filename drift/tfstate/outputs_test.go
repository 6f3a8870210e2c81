package tfstate

import (
	"strings"
	"testing"
)

func TestOutputsAndDataSources(t *testing.T) {
	const (
		outputs = `"outputs":{"url":{"value":"u","type":"string"},"pin":{"value":"1234","sensitive":true},"none":{}}`
		raw     = `"resources":[{"mode":"data","type":"a","name":"d","instances":[{"attributes":{"n":1}}]},` +
			`{"mode":"managed","type":"a","name":"m","instances":[{"attributes":{"n":2}}]}]`
		shown = `"root_module":{"resources":[{"mode":"data","type":"a","name":"d","values":{"n":1}},` +
			`{"mode":"managed","type":"a","name":"m","values":{"n":2}}]}`
	)
	for name, state := range map[string]string{
		"raw":                `{"version":4,` + outputs + `,` + raw + `}`,
		"raw, outputs last":  `{"version":4,` + raw + `,` + outputs + `}`,
		"show":               `{"format_version":"1.0","values":{` + outputs + `,` + shown + `}}`,
		"show, outputs last": `{"format_version":"1.0","values":{` + shown + `,` + outputs + `}}`,
	} {
		t.Run(name, func(t *testing.T) {
			all, _, err := readWith(strings.NewReader(state), everything)
			if err != nil || len(all) != 3 {
				t.Fatalf("got %v, %v", all, err)
			}
			expectEqual(t, []string{"output", "data.a.d", "a.m"}, []string{all[0].Address, all[1].Address, all[2].Address})
			expectEqual(t, map[string]string{"url": `"u"`, "pin": `"1234"`, "none": "null"}, all[0].Values)
			expectEqual(t, []string{"/pin"}, all[0].Marked)
			expectEqual(t, []string{"1", "2"}, []string{all[1].Values["n"], all[2].Values["n"]})
			expectEqual(t, 1, len(mustRead(t, state)))
		})
	}
}

func TestMalformedOutputs(t *testing.T) {
	for _, outputs := range []string{`[]`, `{"a":1}`, `{},"outputs":{}`} {
		state := `{"version":4,"resources":[],"outputs":` + outputs + `}`
		if _, _, err := readWith(strings.NewReader(state), everything); err == nil {
			t.Errorf("%s was read", state)
		}
	}
}
