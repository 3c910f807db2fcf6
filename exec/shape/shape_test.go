package shape

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func compiled(t *testing.T, schema string) *Schema {
	t.Helper()
	s, err := Compile([]byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFit(t *testing.T) {
	s := compiled(t, `{"type":"object","additionalProperties":false,"required":["id"],"$defs":{"n":{"type":"integer"}},"properties":{
		"id":{"$ref":"#/$defs/n"},"name":{"type":"string"},"on":{"type":"boolean"},"none":{"type":["string","null"]},
		"list":{"type":"array","items":{"type":"object","properties":{"n":{"type":"number"}}}}}}`)
	for given, want := range map[string]string{
		`{ "name": "<b>", "id": 12345678901234567890 }`:     `{ "name": "<b>", "id": 12345678901234567890 }`,
		`{"id":"12345678901234567890","name":"<b>"}`:        `{"id":12345678901234567890,"name":"<b>"}`,
		`{"id":1,"name":7.50,"on":"true"}`:                  `{"id":1,"name":"7.50","on":true}`,
		`{"id":1,"name":null,"none":null,"other":null}`:     `{"id":1,"none":null}`,
		`{"id":1,"list":"[{\"n\":\"2\"}]"}`:                 `{"id":1,"list":[{"n":2}]}`,
		`{"id":null}`:                                       `$.id: got null, want integer`,
		`{"id":"1 2"}`:                                      `$.id: got string, want integer`,
		`{"id":"1e9999"}`:                                   errOddNumber.Error(),
		`{"id":1,"list":[{},{"n":"many"}],"nick":"a slip"}`: `$.list[1].n: got string, want number; $: additional properties 'nick' not allowed`,
	} {
		got, err := s.Fit([]byte(given))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s gave\n%s, want\n%s", given, got, want)
		}
	}
}

func TestReferencesCannotMakeACheckEndless(t *testing.T) {
	var levels []string
	for i := range 60 {
		levels = append(levels, fmt.Sprintf(`"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1))
	}
	nested := strings.Repeat(`{"a":`, 60) + "1" + strings.Repeat("}", 60)
	for schema, value := range map[string]string{
		`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(levels, ",") + `,"d60":{}}}`: `1`,
		`{"properties":{"a":{"allOf":[{"$ref":"#"},{"$ref":"#"}]}}}`:                 nested,
		`{"anyOf":[{"$ref":"#"}]}`: `1`,
	} {
		if err := compiled(t, schema).Check([]byte(value)); !errors.Is(err, ErrTooDear) {
			t.Errorf("%.80s gave %v", schema, err)
		}
	}
	if err := compiled(t, `{"properties":{"a":{"$ref":"#"}}}`).Check([]byte(nested)); err != nil {
		t.Errorf("a plain recursive schema gave %v", err)
	}
}

func TestForeignSchemasAreCheckedAsFarAsTheyCanBe(t *testing.T) {
	for schema, misfit := range map[string]string{
		`{"properties":{"a":{"type":"string","pattern":"^(?!x)","x-order":1,"nullable":true}}}`: `{"a":[]}`,
		`{"properties":{"a":{"items":[{"type":"string"}]}}}`:                                    `{"a":[1]}`,
		`{"properties":{"a":{"minimum":1,"exclusiveMinimum":true}}}`:                            `{"a":1}`,
	} {
		s := CompileForeign([]byte(schema))
		if s == nil || s.Check([]byte(`{"a":"x"}`)) != nil || s.Check([]byte(misfit)) == nil {
			t.Errorf("%s is not enforced", schema)
		}
	}
	if CompileForeign([]byte(`{"$ref":"file:///etc/hosts"}`)) != nil {
		t.Error("a schema in a file was loaded")
	}
}

func TestCheckKeywords(t *testing.T) {
	if err := compiled(t, `{"x-a":{"b":1},"properties":{"requird":{"default":{"c":1}}},"dependencies":{"a":["b"]}}`).CheckKeywords(); err != nil {
		t.Error(err)
	}
	err := compiled(t, `{"properties":{"a":{"anyOf":[{},{"maxLenght":1}]}}}`).CheckKeywords()
	if err == nil || !strings.Contains(err.Error(), `"maxLenght" at $.properties.a.anyOf[1]`) {
		t.Errorf("got %v", err)
	}
}

func TestPatternsCannotMakeACheckEndless(t *testing.T) {
	wide := func(repeats int) string { return strings.Repeat("[ab]{1000}", repeats) }
	for _, schema := range []string{
		`{"pattern":"` + wide(500) + `"}`,
		`{"patternProperties":{"` + wide(20) + `":{"pattern":"` + wide(20) + `"}}}`,
	} {
		if _, err := Compile([]byte(schema)); !errors.Is(err, errLongPatterns) || CompileForeign([]byte(schema)) != nil {
			t.Errorf("%.40s gave %v", schema, err)
		}
	}
	long := `"` + strings.Repeat("a", 1<<20) + `"`
	for schema, value := range map[string]string{
		`{"pattern":"` + wide(1) + `c"}`:                long,
		`{"patternProperties":{"` + wide(1) + `c":{}}}`: `{` + long + `:1}`,
	} {
		if err := compiled(t, schema).Check([]byte(value)); !errors.Is(err, ErrTooDear) {
			t.Errorf("%s gave %.80v", schema, err)
		}
	}
	if s := compiled(t, `{"pattern":"^[A-Za-z0-9+/]*={0,2}$"}`); s.Check([]byte(long)) != nil || s.Check([]byte(`"!"`)) == nil {
		t.Error("an ordinary pattern is not enforced on a long text")
	}
}
