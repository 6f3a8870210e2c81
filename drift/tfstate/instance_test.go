package tfstate

import (
	"errors"
	"strings"
	"testing"

	"terrantula/config/value"
)

func TestDynamicValues(t *testing.T) {
	for attribute, want := range map[string]string{
		`{"value":"v","type":"string"}`:                                   `"v"`,
		`{"type":["list","number"],"value":[1.50]}`:                       `[1.5]`,
		`[{"inner":{"value":null,"type":"bool"}}]`:                        `[{"inner":null}]`,
		`{"value":{},"type":["object",{"a":["tuple",[]]},["a"]]}`:         `{}`,
		`{"value":{"type":"string","value":"v"},"type":["map","string"]}`: `{"type":"string","value":"v"}`,
		`{"type":"A","value":"v"}`:                                        "",
		`{"type":["list"],"value":"v"}`:                                   "",
		`{"type":["tuple",["text"]],"value":"v"}`:                         "",
		`{"type":"string"}`:                                               "",
		`{"type":"string","value":"v","x":1}`:                             "",
	} {
		if want == "" {
			want = attribute
		}
		expectEqual(t, want, mustRead(t, rawInstance("a", `"attributes":{"a":`+attribute+`}`))[0].Values["a"])
	}
}

func TestAttributesThatLookLikeAWrapper(t *testing.T) {
	got := mustRead(t, rawInstance("a", `"attributes":{"value":"v","type":"string"}`))[0].Values
	expectEqual(t, map[string]string{"type": `"string"`, "value": `"v"`}, got)
}

func TestTheLaterOfTwoKeysWins(t *testing.T) {
	got := mustRead(t, rawInstance("a", `"index_key":0,"index_key":1,"attributes":{"a":1,"a":{"b":1,"b":2}}`))[0]
	expectEqual(t, "a.x[1]", got.Address)
	expectEqual(t, map[string]string{"a": `{"b":2}`}, got.Values)
}

func TestFlatAttributes(t *testing.T) {
	got := mustRead(t, rawInstance("a", `"attributes_flat":{"id":"1","db.#":"1","db.0.password":"12345678","copy":"12345678"}`))[0]
	expectEqual(t, map[string]string{"id": `"1"`, "copy": `"12345678"`}, got.Values)
	expectEqual(t, []string{"/copy"}, got.Marked)
}

func TestALimitFailsOnlyItsAttribute(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) }
	state := rawInstance("a", `"attributes":{"deep":`+nest(value.MaxDepth+1)+`,"fits":`+nest(value.MaxDepth)+`,"huge":1e9999,"null":null}`)
	_, err := trace(strings.NewReader(state), everything, func(i *Instance) error {
		if i.IsOutputs() {
			return nil
		}
		for name, want := range map[string]error{"deep": value.ErrTooDeep, "huge": value.ErrNumberLimit, "fits": nil, "null": nil, "absent": nil} {
			if got, found, err := i.Attribute(name); !errors.Is(err, want) || found == (name == "absent") || got.Marks != nil {
				t.Errorf("%s: got %v, %v, %v", name, got.Marks, found, err)
			}
		}
		return nil
	})
	expectEqual(t, nil, err)
}

func TestDependencies(t *testing.T) {
	all := mustRead(t, rawState(`{"module":"module.m[0]","mode":"managed","type":"a","name":"b","instances":[
		{"index_key":0,"dependencies":["x.y","module.n[\"a.b\"].x.y[1]","data.x.y","var.input"]},
		{"index_key":1,"depends_on":["x.y[0]","x.y.1","data.x.z","module.child","module.child.output"]},
		{"index_key":2}]}`))
	expectEqual(t, []string{"data.x.y", "module.n.x.y", "x.y"}, all[0].Dependencies)
	expectEqual(t, []string{"module.m.data.x.z", "module.m.x.y"}, all[1].Dependencies)
	expectEqual(t, []string(nil), all[2].Dependencies)
}

func TestForEachKey(t *testing.T) {
	all := mustRead(t, rawState(`
		{"module":"module.a[\"outer\"].module.b[\"inner\"].module.c[0]","mode":"managed","type":"a","name":"b",
			"instances":[{"index_key":0},{"index_key":""}]},
		{"module":"module.a[0]","mode":"managed","type":"a","name":"b","instances":[{"index_key":0}]}`))
	expectEqual(t, []string{"=inner", "=", ""}, []string{all[0].ForEachKey, all[1].ForEachKey, all[2].ForEachKey})
}
