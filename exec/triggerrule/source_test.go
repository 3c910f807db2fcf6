package triggerrule

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/principal"
)

var uid = principal.GenerateKey().Principal().String()

func TestResourcesAreComparedInOneForm(t *testing.T) {
	for want, spellings := range map[string][]string{
		"hm://UID": {"hm://UID/", "UID", "HM://UID", "hm://UID/:profile", "https://site.example/hm/UID?v=1"},
		"hm://UID/notes/café": {
			"hm://UID/notes/café/", " <hm://UID//notes/café?v=bafy&l#block> ", "https://site.example/hm/UID/notes/caf%C3%A9/:activity/comments",
		},
		// A browser's identity is a P-256 key.
		"hm://zDnaerDaTF5BXEavCrfRZEk316dpbLsfPDZ3WJ5hRTPFU2169": {"zDnaerDaTF5BXEavCrfRZEk316dpbLsfPDZ3WJ5hRTPFU2169"},
	} {
		for _, spelling := range spellings {
			if got, err := Resource(strings.ReplaceAll(spelling, "UID", uid)); err != nil || got != strings.ReplaceAll(want, "UID", uid) {
				t.Errorf("%s is %s (%v), want %s", spelling, got, err, want)
			}
		}
	}
}

// read takes a source as a client sends it, and gives it back as JSON, or the error.
func read(t *testing.T, text string) string {
	t.Helper()
	raw, err := dagcbor.FromJSON([]byte(strings.ReplaceAll(text, "UID", uid)))
	if err != nil {
		t.Fatal(err)
	}
	var source api.TriggerSource
	if err = api.Decode(raw, &source); err == nil {
		source, err = Source(source)
	}
	if err != nil {
		return err.Error()
	}
	stored, _ := json.Marshal(source)
	return strings.ReplaceAll(string(stored), uid, "UID")
}

func TestSources(t *testing.T) {
	const mention = `{"type":"user-mention","mentionedAccounts":["UID"]}`
	for given, want := range map[string]string{
		`{"type":"user-mention","mentionedAccount":"hm://UID/:profile"}`:              mention,
		`{"type":"User_Mention","mentionedAccounts":["UID","@UID"],"resource":"any"}`: mention,
		`{"type":"site-update","resourcePrefix":"hm://UID/","eventTypes":["Ref"]}`:    `{"type":"site-update","resourcePrefix":"hm://UID","eventTypes":["ref"]}`,
		`{"type":"document-comment","resource":"UID/a","author":"hm://UID"}`:          `{"type":"document-comment","resource":"hm://UID/a","author":"UID"}`,
		`{"type":"run-completed","status":"Failed"}`:                                  `{"type":"run-completed","status":"failed"}`,

		`{"type":"schedule","schedule":{"kind":"weekly","daysOfWeek":["FRIDAY","tue.",0,"3"],"timeOfDay":"9:00","timezone":"utc"}}`: `"daysOfWeek":[0,2,3,5],"timeOfDay":"09:00","timezone":"UTC"`,
		`{"type":"activity","conditions":[{"source":` + mention + `},{"id":"condition-1","source":` + mention + `}]}`:               `[{"id":"condition-2"`,

		`{"type":"email"}`:    "type must be one of schedule, webhook",
		`{"type":"schedule"}`: "schedule is required",
		`{"type":"schedule","schedule":{"kind":"weekly","daysOfWeek":["Someday"]}}`: "schedule.daysOfWeek[0] must be 0 (Sunday) to 6",
		`{"type":"document-comment","resource":"hm://"}`:                            "resource must name an account or a document",
		`{"type":"document-change","resource":"hm://z6MkShort/a"}`:                  "resource must name an account or a document",
		`{"type":"document-change","resource":"ipfs://UID"}`:                        "resource must name an account or a document",
		`{"type":"document-change","resource":"hm://UID/a\"b"}`:                     "resource has a quote",
		`{"type":"site-update"}`:                                                    "resourcePrefix is required",
		`{"type":"site-update","resourcePrefix":"UID","eventTypes":["like"]}`:       "eventTypes[0] must be one of",
		`{"type":"comment-reply","repliedToAccounts":[]}`:                           "repliedToAccounts needs at least one account",
		`{"type":"document-author-comment","documentAuthors":["hm://UID/doc"]}`:     "documentAuthors[0] must be an account's id",
		`{"type":"run-completed","status":"done"}`:                                  "status must be succeeded, failed or canceled",
		`{"type":"activity","conditions":[]}`:                                       "conditions must have 1 to 32 items",
		`{"type":"activity","conditions":[{"source":{"type":"webhook"}}]}`:          "conditions[0].source.type must be one of",

		`{"type":"activity","conditions":[{"id":"a","source":` + mention + `},{"id":"a","source":` + mention + `}]}`: `conditions[1].id repeats "a"`,
	} {
		if got := read(t, given); !strings.Contains(got, want) {
			t.Errorf("%s gives\n%s, want\n%s", given, got, want)
		}
	}
}
