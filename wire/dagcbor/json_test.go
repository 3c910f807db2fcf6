package dagcbor_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func TestFromJSON(t *testing.T) {
	for in, want := range map[string]string{
		`2.0`:                   "02",
		`-0`:                    "00",
		`1e3`:                   "19 03e8",
		`-9007199254740991`:     "3b 001ffffffffffffe",
		`9007199254740993`:      "fb 4340000000000000",
		`1e999`:                 "f6",
		`"\ud800"`:              "63 efbfbd",
		"\"\xff\"":              "63 efbfbd",
		`"\ufeffa"`:             "64 efbbbf 61",
		` {"bb":[],"c":{}} `:    "a2 6163 a0 626262 80",
		`{"a":1,"b":0,"a":1.5}`: "a2 6161 fb3ff8000000000000 6162 00",
	} {
		if got, err := dagcbor.FromJSON([]byte(in)); err != nil || !bytes.Equal(got, unhex(t, want)) {
			t.Errorf("FromJSON(%s) = %x, %v; want %s", in, got, err, want)
		}
	}
	tooDeep := strings.Repeat("[", dagcbor.MaxDepth+1) + strings.Repeat("]", dagcbor.MaxDepth+1)
	for _, in := range []string{``, `{"a":`, `1 2`, `{}}`, `NaN`, tooDeep} {
		if got, err := dagcbor.FromJSON([]byte(in)); err == nil {
			t.Errorf("FromJSON(%s) = %x, want an error", in, got)
		}
	}
}

func TestRawAsJSON(t *testing.T) {
	for in, want := range map[string]string{
		"":                    `null`,
		"42 6869":             `{"0":104,"1":105}`,
		"40":                  `{}`,
		shortLink:             `{"/":"bafkqaaa"}`,
		"1b ffffffffffffffff": `18446744073709551615`,
		"3b ffffffffffffffff": `-18446744073709551616`,
		"65 22 5c 0a 01 61":   `"\"\\\n\u0001a"`,
		"a1 6161 83 f5 f4 f6": `{"a":[true,false,null]}`,
	} {
		if got, err := json.Marshal(dagcbor.Raw(unhex(t, in))); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", in, got, err, want)
		}
	}
	if got, err := json.Marshal(dagcbor.Raw{0x82, 1}); err == nil {
		t.Errorf("a cut value gave %s", got)
	}
}

func TestValuesSurviveJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		data, err := dagcbor.Marshal(randomValue(r, 4))
		if err != nil {
			t.Fatal(err)
		}
		text, err := dagcbor.Raw(data).MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		var back dagcbor.Raw
		if err := json.Unmarshal(text, &back); err != nil || !bytes.Equal(back, data) {
			t.Fatalf("%x became %s and then %x, %v", data, text, back, err)
		}
	}
}
