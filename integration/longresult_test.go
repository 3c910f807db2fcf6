package integration

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

var cutNote = regexp.MustCompile(`\n\[Cut: you see \d+ of (\d+) bytes\. Read on at (result:\S+) with options\.offset (\d+)\.\]`)

type resultPage struct {
	Content    string `json:"content"`
	NextOffset int    `json:"nextOffset"`
}

func reading(address string, offset int) fakemodel.Call {
	return use("read", object{"address": address, "options": object{"offset": offset}})
}

// pageAt has the model read a page, and fails if that reached it cut.
func (tr *tree) pageAt(address string, offset int) (page resultPage) {
	tr.t.Helper()
	_, answer := tr.perform(reading(address, offset))
	check(tr.t, json.Unmarshal([]byte(answer), &page))
	return page
}

// readOn returns an excerpt with all that its note leads to.
func (tr *tree) readOn(excerpt string) string {
	tr.t.Helper()
	note := cutNote.FindStringSubmatch(excerpt)
	if note == nil {
		tr.t.Fatalf("no address in %q", excerpt[max(0, len(excerpt)-300):])
	}
	whole, _, _ := strings.Cut(excerpt, note[0])
	for offset, _ := strconv.Atoi(note[3]); offset > 0; {
		page := tr.pageAt(note[2], offset)
		whole, offset = whole+page.Content, page.NextOffset
	}
	wantSame(tr.t, "the size in the note", note[1], strconv.Itoa(len(whole)))
	return whole
}

func (c *chat) wholePayload(seq int64) api.Payload {
	c.t.Helper()
	event := call(c.user, &api.GetSessionEvent{SessionID: c.sessionID, Seq: seq}).Event
	wantSame(c.t, "truncated", event.Truncated, false)
	payload, err := event.Payload()
	check(c.t, err)
	return payload
}

func numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "línea \"%d\" 😀\n", i)
	}
	return text.String()
}

func contentIn(t testing.TB, text string) string {
	t.Helper()
	var page resultPage
	check(t, json.Unmarshal([]byte(text), &page))
	return page.Content
}

// fiveMegabytes returns 5,000,000 characters that no two chunks share.
var fiveMegabytes = scripted(`return Array.from({length: 5000}, (_, i) => String(i).padEnd(1000, ".")).join("")`)

func TestLongResults(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	for _, lines := range []int{600, 5000} {
		treeScenario(t, server, fmt.Sprintf("a model reads on through %d lines", lines), func(t *testing.T, tr *tree) {
			call(tr.user, tr.fileWrite("long.txt", []byte(numbered(lines))))
			_, excerpt := tr.perform(reading("~/memory/long.txt", 0))
			wantSame(t, "the file arrives whole", contentIn(t, tr.readOn(excerpt)) == numbered(lines), true)
			wantSame(t, "the event is a preview", tr.session().Events[2].Truncated, lines == 5000)
			wantSame(t, "the event can be had whole", contentIn(t, jsonOf(t, tr.wholePayload(3).Output)) == numbered(lines), true)

			elsewhere := &tree{tr.newSession(), tr.mu, tr.hands}
			_, answer := elsewhere.perform(reading(cutNote.FindStringSubmatch(excerpt)[2], 0))
			wantMention(t, answer, "no result at that address")
		})
	}
	treeScenario(t, server, "a person's own calls", func(t *testing.T, tr *tree) {
		text := numbered(5000)
		invoke := func(verb string, input object) string {
			return jsonOf(t, call(tr.user, &api.InvokeSessionTool{
				SessionID: tr.sessionID, Verb: verb, Input: rawOf(t, jsonOf(t, input)), ContinueAgent: new(false),
			}).Output)
		}
		invoke("write", object{"address": "~/memory/long.txt", "content": text})
		wantSame(t, "the person gets it whole", contentIn(t, invoke("read", object{"address": "~/memory/long.txt"})) == text, true)
		wantSame(t, "the input is a preview", tr.session().Events[0].Truncated, true)
		wantSame(t, "the input can be had whole", contentIn(t, jsonOf(t, tr.wholePayload(1).Input)) == text, true)
		tr.say("hello")
		excerpt := strings.TrimPrefix(tr.model.Requests()[0].Messages[4].Text, "<user_action_result>\n")
		wantSame(t, "the model can read it whole", contentIn(t, tr.readOn(excerpt)) == text, true)
	})
	treeScenario(t, server, "a child that may use no tool but read.memory", func(t *testing.T, tr *tree) {
		call(tr.user, tr.fileWrite("long.txt", []byte(numbered(600))))
		tr.launch(task(use("delegate", object{"brief": "hand", "policy": object{"tools": []string{"read.memory"}}})))
		tr.asked("hand").use(reading("~/memory/long.txt", 0))
		q := tr.asked("hand")
		q.use(reading(cutNote.FindStringSubmatch(q.newest())[2], 8192))
		wantMention(t, tr.asked("hand").newest(), "599")
	})
	treeScenario(t, server, "five megabytes from a script", func(t *testing.T, tr *tree) {
		rootID, excerpt := tr.perform(fiveMegabytes)
		note := cutNote.FindStringSubmatch(excerpt)
		size, _ := strconv.Atoi(note[1])
		wantSame(t, "its end", tr.pageAt(note[2], size-1002).Content, "4999"+strings.Repeat(".", 996)+`"}`)
		var whole struct{ Output string }
		check(t, json.Unmarshal([]byte(jsonOf(t, tr.wholePayload(4).Output)), &whole))
		_, output := tr.outcomeOf(rootID)
		wantSame(t, "the event's whole output", len(whole.Output), 5_000_000)
		wantSame(t, "it is the run's", output == `"`+whole.Output+`"`, true)

		tr.say("hello")
		requests := tr.model.Requests()
		request, log := len(requests[len(requests)-1].Raw), len(jsonOf(t, tr.session()))
		t.Logf("after a result of %d bytes, a request has %d bytes and GetSession %d", size, request, log)
		if request > 40<<10 || log > 48<<10 {
			t.Error("later turns carry the result")
		}
	})
}

func TestLongResultsCountInTheQuota(t *testing.T) {
	t.Parallel()
	tr := newTree(t, startServer(t, "--quota-storage-mib=6"))
	_, first := tr.perform(fiveMegabytes)
	wantMention(t, first, "Read on at result:")
	file := tr.fileWrite("big", fileNoise(1, 2<<20))
	refuse(tr.user, file, 413, "long tool results")
	_, second := tr.perform(fiveMegabytes)
	wantMention(t, second, "did not fit in the account's storage quota")
	call(tr.user, &api.DeleteSession{SessionID: tr.sessionID})
	call(tr.user, tr.fileWrite("big", fileNoise(2, 2<<20)))
}

// BenchmarkTurnAfterResult times a turn in sessions whose one result differs only in its size.
func BenchmarkTurnAfterResult(b *testing.B) {
	server := startServer(b)
	for _, size := range []int{10_000, 5_000_000} {
		b.Run(fmt.Sprintf("%d bytes", size), func(b *testing.B) {
			c := newChat(b, server, startModel(b, new(tree).obey, fakemodel.WithoutRecording()))
			c.say(task(scripted(fmt.Sprintf(`return "x".repeat(%d)`, size))))
			feed := c.follow("sessions/"+c.sessionID, 0)
			feed.until(isAnswer)
			feed.close()
			c.awaitRest()
			for b.Loop() {
				c.say("hello")
			}
		})
	}
}

func isAnswer(frame client.Frame) bool {
	if frame.Event == nil {
		return false
	}
	payload, err := frame.Event.Payload()
	return err == nil && payload.Role == api.RoleAssistant
}
