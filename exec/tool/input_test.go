package tool

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

type decodedInput struct {
	Text    string          `json:"text"`
	Content *string         `json:"content,omitempty"`
	Count   int64           `json:"count"`
	Flag    bool            `json:"flag"`
	Names   []string        `json:"names"`
	Options json.RawMessage `json:"options"`
}

func TestDecodeForgivesWhatModelsGetWrong(t *testing.T) {
	for input, want := range map[string]decodedInput{
		``:     {},
		`null`: {},
		`{"content":null,"count":null,"other":null}`: {},
		`{"content":""}`:                            {Content: new("")},
		`{"text":"null","content":"\"quoted\""}`:    {Text: "null", Content: new(`"quoted"`)},
		`{"text":true,"content":1.50}`:              {Text: "true", Content: new("1.50")},
		`{"text":123456789012345678901234567890}`:   {Text: "123456789012345678901234567890"},
		`{"count":9007199254740993}`:                {Count: 9007199254740993},
		`{"count":"-7","flag":"true"}`:              {Count: -7, Flag: true},
		`{"names":"[\"a\"]"}`:                       {Names: []string{"a"}},
		`"{\"flag\":true}"`:                         {Flag: true},
		`{"options":{"n":1.000000000000000000001}}`: {Options: json.RawMessage(`{"n":1.000000000000000000001}`)},
	} {
		var got decodedInput
		if err := Decode("input", json.RawMessage(input), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v (%v), want %+v", input, got, err, want)
		}
	}
}

func TestDecodeSaysWhatIsWrong(t *testing.T) {
	for input, want := range map[string]string{
		`[]`:                             "input must be an object",
		`7`:                              "input must be an object",
		`"words"`:                        "input must be an object",
		`{"text":`:                       "input must be an object",
		`{"Text":"a"}`:                   `unknown key "Text"; accepted here: text, content, count, flag, names, options`,
		`{"content":{"a":1}}`:            "input.content must be a string",
		`{"count":1.5}`:                  "input.count must be a whole number",
		`{"count":99999999999999999999}`: "input.count must be a whole number",
		`{"flag":"yes"}`:                 "input.flag must be true or false",
		`{"flag":1}`:                     "input.flag must be true or false",
		`{"names":"a"}`:                  "input.names must be a list",
	} {
		if err := Decode("input", json.RawMessage(input), new(decodedInput)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", input, err, want)
		}
	}
	if err := Decode("options", json.RawMessage(`{"a":1}`), &struct{}{}); err == nil || !strings.Contains(err.Error(), "none is accepted") {
		t.Errorf("an option where there are none gives %v", err)
	}
}
