package agentfile

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/wire/api"
)

const sample = `agent:
  name: Café
  modelProvider: no
  model: 4.10
  budget: {maxTokens: 1500, maxUsd: 0.5, maxWallMs: 90000}
  systemPrompt: Soyez bref
tools:
  - name: count
    description: Counts
    input: {type: object, additionalProperties: false, properties: {minimum: {maximum: 5, default: {maximum: "5"}}}}
    source: x
triggers:
  - name: 007
    enabled: false
    continuation: {kind: tool, tool: count, input: {zip: 01234, day: 2030-01-31, on: no, n: 1.5, text: "5", none: null}}
    source: {type: schedule, schedule: {kind: weekly, daysOfWeek: [1], timeOfDay: 09:00, runAt: 1896076800000}}
    prompt: |
      Première ligne
      second
`

const sampleJSON = `{"agent":{"name":"Café","systemPrompt":"Soyez bref","modelProvider":"no","model":"4.10",` +
	`"budget":{"maxTokens":1500,"maxUsd":0.5,"maxWallMs":90000}},"tools":[{"name":"count","description":"Counts",` +
	`"input":{"type":"object","properties":{"minimum":{"default":{"maximum":"5"},"maximum":5}},"additionalProperties":false},"source":"x"}],` +
	`"triggers":[{"name":"007","source":{"type":"schedule","schedule":{"kind":"weekly","daysOfWeek":[1],"timeOfDay":"09:00","runAt":1896076800000}},` +
	`"prompt":"Première ligne\nsecond\n","enabled":false,"continuation":{"kind":"tool","tool":"count",` +
	`"input":{"n":1.5,"on":"no","day":"2030-01-31","zip":"01234","none":null,"text":"5"}}}]}`

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }

func parsed(t *testing.T, text string) Content {
	t.Helper()
	f, err := Parse("a.yaml", []byte(text), api.ModelRef{})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return f.Content
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(edited("\n", "\r\n"))
		return text
	}
	written, err := YAML(parsed(t, sample))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain": sample, "CRLF": edited("\n", "\r\n"), "CR": edited("\n", "\r"), "BOM": "\ufeff" + sample,
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian), "NFD": norm.NFD.String(sample),
		"no last line break": strings.TrimSpace(sample), "markers": "---\n" + sample + "---\n", "JSON": sampleJSON, "written": written,
		"quoted":     edited("1500", `"1500"`, "0.5", `'0.50'`, "maximum: 5", `maximum: "5"`, "false", `"false"`, "[1]", `["1"]`),
		"respelled":  edited("1500", "01_500", "90000}", "1m30s}", "enabled: false", "enabled: Off", "[1]", "Monday", "1896076800000", "2030-01-31T09:00+01:00"),
		"blank":      edited("  model: 4.10\n", "  model: 4.10\n  thoroughness:\n"),
		"merged map": edited("{maxTokens: 1500,", "{<<: &b {maxTokens: 1500, maxUsd: 9},"),
	} {
		if got, _ := json.Marshal(parsed(t, text)); string(got) != sampleJSON {
			t.Errorf("%s reads as\n%s, want\n%s", name, got, sampleJSON)
		}
	}
}

func TestWrittenTextReadsBack(t *testing.T) {
	for _, source := range []string{"  indented\nnext\n", "\n\nx", "a \n\tb\n\n\n", "a\r\nb", "\x1b[2J\u009b\u202e", "null", "1e3", "<<", "a\u2028b\nc", "a\n\n"} {
		content := parsed(t, sample)
		content.Triggers, content.Tools[0].Source = nil, source
		text, err := YAML(content)
		if got := parsed(t, text).Tools[0].Source; err != nil || got != source {
			t.Errorf("%q came back as %q, %v", source, got, err)
		}
	}
}

func TestAnErrorNamesItsLine(t *testing.T) {
	bomb := "agent:\n  metadata:\n    a: &a [x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name < 'n'; name++ {
		bomb += "    " + string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 8) + "]\n"
	}
	for text, want := range map[string]string{
		"# nothing":                                  ":1: the file is empty",
		"name: A":                                    `:1: the file has no section "name"; that field belongs under agent`,
		"- a":                                        ":1: the file must be a map",
		edited("systemPrompt", "system_promt"):       `:6: agent has no field "system_promt"; did you mean "systemPrompt"?`,
		edited("modelProvider", "provider"):          `:3: agent has no field "provider"; did you mean "modelProvider"?`,
		edited("triggers", "trigger"):                `:12: the file has no field "trigger"; did you mean "triggers"?`,
		edited("  model: 4.10\n", ""):                ":1: agent.model is required",
		edited("model: 4.10", "name: B"):             `:4: agent has "name" twice; it is also on line 2`,
		edited("model: 4.10", "tools:"):              ":4: agent.tools is blank",
		edited("model: 4.10", "tools: a, b"):         ":4: agent.tools must be a list",
		edited("1500", `"1,500"`):                    ":5: agent.budget.maxTokens must be a number without commas",
		edited("1500", "1.500"):                      ":5: agent.budget.maxTokens must be a whole number",
		edited("1500", "0"):                          ":5: agent.budget.maxTokens must be at least 1",
		edited("Soyez bref", "{{name}}"):             ":6: agent.systemPrompt must be a single value",
		edited("enabled: false", "enabled: maybe"):   ":14: triggers[0].enabled must be true or false",
		edited("n: 1.5", "n: 12345678901234567890"):  ":15: triggers[0].continuation.input.n is too large",
		edited("1896076800000", "2030-01-31 09:00"):  ":16: triggers[0].source.schedule.runAt must be a time with its offset",
		edited("[1]", "[Funday]"):                    ":16: triggers[0].source.schedule.daysOfWeek[0] must be",
		edited("Soyez bref", "Rule: be brief"):       ":6: mapping values are not allowed",
		edited("    enabled", "   enabled"):          ":14: did not find expected",
		edited("    source: x", "\tsource: x"):       ":11: found character that cannot start any token; indent with plain spaces",
		edited("Soyez bref", "*bref"):                ":6: unknown anchor",
		edited("Counts", "Co\x07unts"):               ":9: control characters",
		edited("Première", "Premi\xe8re"):            ":18: this line is not UTF-8",
		edited("      second", "    name: 'unended"): ":19: found unexpected end of stream",
		sample + "---\nagent: {}":                    ":21: a second document",
		"agent: &a {metadata: {a: *a}}":              ":1: the file is too large once its aliases",
		"agent: &a {<<: *a}":                         ":1: the file is too large once its aliases",
		bomb:                                         " the file is too large once its aliases",
	} {
		if _, err := Parse("a.yaml", []byte(text), api.ModelRef{}); err == nil || !strings.Contains(err.Error(), want) || exit.Code(err) != exit.BadInput {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("a.yaml", []byte(text), api.ModelRef{}); err != nil && !strings.HasPrefix(err.Error(), "a.yaml:") {
			t.Errorf("%v names no line", err)
		}
	})
}
