package site_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

const (
	hasA = `{exists:{key:a}}`
	hasB = `{exists:{key:b}}`
	hasC = `{exists:{key:c}}`
)

var filterCases = []struct{ query, want, warning string }{
	{"", "null", ""},
	{"a=1", `{comparison:{key:a,operator:EQUAL,value:{intValue:1}}}`, ""},
	{`a!="1"`, `{comparison:{key:a,operator:NOT_EQUAL,value:{stringValue:1}}}`, ""},
	{"a.b <= -3", `{comparison:{key:a.b,operator:LESS_THAN_OR_EQUAL,value:{intValue:-3}}}`, ""},
	{"a<2025-01-01T10:00", `{comparison:{key:a,operator:LESS_THAN,value:{stringValue:2025-01-01T10:00}}}`, ""},
	{"a>false", `{comparison:{key:a,operator:GREATER_THAN,value:{boolValue:false}}}`, ""},
	{"a>=99999999999999999999", `{comparison:{key:a,operator:GREATER_THAN_OR_EQUAL,value:{stringValue:99999999999999999999}}}`, ""},
	{`a=""`, `{comparison:{key:a,operator:EQUAL,value:{stringValue:}}}`, ""},
	{`"due date":'o\'clock (OR) é'`, `{stringMatch:{key:due date,value:o'clock (OR) é}}`, ""},
	{`"in":x`, `{stringMatch:{key:in,value:x}}`, ""},
	{"order~x", `{stringMatch:{key:order,value:x}}`, ""},
	{"a^x", `{stringMatch:{key:a,prefix:true,value:x}}`, ""},
	{"missing:a", `{missing:{key:a}}`, ""},
	{"in:" + ada, `{spaceMatch:{space:` + ada + `}}`, ""},
	{"in: hm://" + ada + "/a?v=1", `{urlMatch:{prefix:true,url:hm://` + ada + `/a}}`, ""},
	{"path:/a", `{pathMatch:{path:/a}}`, ""},
	{"path:a/*", `{pathMatch:{path:/a,prefix:true}}`, ""},
	{"has:a has:b OR has:c", `{or:{filters:[{and:{filters:[` + hasA + `,` + hasB + `]}},` + hasC + `]}}`, ""},
	{"has:a AND NOT(has:b or has:c)", `{and:{filters:[` + hasA + `,{not:{filter:{or:{filters:[` + hasB + `,` + hasC + `]}}}}]}}`, ""},
	{"harbour has:a", hasA, `free word "harbour"`},
	{"type:comment has:a", hasA, "write type~comment"},
	{"! has:a", hasA, `free word "!"`},
	{"b= has:a", hasA, `"b=", which needs a key and a value`},
	{"=b has:a", hasA, "needs a key"},
	{"in:nobody has:a", hasA, "needs an account id"},
	{"has:a OR", hasA, "side of OR"},
	{"AND has:a", hasA, "side of AND"},
	{"has:a NOT", hasA, "a NOT"},
	{"(has:a", hasA, "not closed"},
	{") has:a", hasA, "closes nothing"},
	{`has:"a`, hasA, "quote is not closed"},
	{"has:a " + strings.Repeat("(", 5000), hasA, "nests more than"},
}

func TestParseFilter(t *testing.T) {
	for _, c := range filterCases {
		filter, warnings := site.ParseFilter(c.query)
		got := strings.ReplaceAll(string(must(json.Marshal(filter))), `"`, "")
		if got != c.want || (c.warning == "") != (len(warnings) == 0) || !strings.Contains(strings.Join(warnings, "\n"), c.warning) {
			t.Errorf("%.60s\n got %s %q\nwant %s %q", c.query, got, warnings, c.want, c.warning)
		}
	}
}

func FuzzParseFilter(f *testing.F) {
	for _, c := range filterCases {
		f.Add(c.query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		filter, warnings := site.ParseFilter(query)
		if _, err := dagcbor.Marshal(filter); err != nil {
			t.Error(err)
		}
		if filter == nil && len(warnings) == 0 && len(strings.Fields(strings.NewReplacer("(", "", ")", "").Replace(query))) > 0 {
			t.Errorf("%q was dropped without a warning", query)
		}
	})
}
