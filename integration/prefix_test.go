package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

// cacheMarks move to the end of each request, and are no part of what is cached.
var cacheMarks = regexp.MustCompile(`,"cache_control":\{[^}]*\}`)

// cachedBytes returns a request's tools, system prompt and messages as they were
// sent, in the order in which providers cache them.
func cachedBytes(t testing.TB, r *fakemodel.Request) (all []byte) {
	t.Helper()
	var fields map[string]json.RawMessage
	check(t, json.Unmarshal(r.Raw, &fields))
	for _, name := range []string{"tools", "system", "instructions", "systemInstruction", "messages", "input", "contents"} {
		all = append(all, fields[name]...)
	}
	return cacheMarks.ReplaceAll(all, nil)
}

// keptOf is the part of one request with which the next starts.
func keptOf(t testing.TB, before, after *fakemodel.Request) float64 {
	t.Helper()
	a, b := cachedBytes(t, before), cachedBytes(t, after)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return float64(same) / float64(len(a))
}

func TestRequestsKeepTheirPrefix(t *testing.T) {
	t.Parallel()
	w := startCloud(t, func(r *fakemodel.Request) fakemodel.Response {
		if len(r.ToolResults()) > 0 {
			return fakemodel.Response{Reasoning: "It is saved.", Text: "Noted."}
		}
		return fakemodel.Response{Reasoning: "Save it.", Calls: []fakemodel.Call{writeCall(r.LastUserText()+".md", "A fact to keep.")}}
	})
	for _, offer := range fakemodel.Offers {
		t.Run(offer.Name, func(t *testing.T) {
			c, start := w.chatOn(t, offer), w.model.Count()
			for turn := range 8 {
				c.say(fmt.Sprintf("note%d", turn))
			}
			requests, least := w.model.Requests()[start:], 1.0
			wantSame(t, "requests", len(requests), 16)
			for i := range requests[1:] {
				least = min(least, keptOf(t, requests[i], requests[i+1]))
			}
			first := requests[0]
			t.Logf("first request %d bytes with %d tools; least prefix kept %.2f%%", len(first.Raw), len(first.Tools), 100*least)
			if !first.HasTool("continue_session") || !bytes.Contains(cachedBytes(t, first), []byte("note0")) || len(first.Raw) >= 10_000 || least < 0.95 {
				t.Error("want all tools in under 10,000 bytes, and 95% kept")
			}
		})
	}
}

// counting reports a token for every four bytes of a request.
func counting(answer script) script {
	return func(r *fakemodel.Request) fakemodel.Response {
		response := answer(r)
		response.Usage = fakemodel.Usage{Input: len(r.Raw) / 4, Output: 5}
		return response
	}
}

func TestOldResultsAreElidedRarely(t *testing.T) {
	t.Parallel()
	c := startChat(t, counting(func(r *fakemodel.Request) fakemodel.Response {
		switch address := r.LastUserText(); {
		case address == "fail":
			return fakemodel.Failure(400, "no")
		case len(r.ToolResults()) > 0:
			return fakemodel.Text("Read.")
		default:
			return calling(reading(address, 0), reading(address, 1), reading(address, 2), reading(address, 3))
		}
	}))
	call(c.user, c.fileWrite("a", []byte(strings.Repeat("words ", 1300))))
	for range 16 {
		c.say("~/memory/a")
	}
	requests, steps, largest := c.model.Requests(), 0, 0
	for i := range requests[1:] {
		if largest = max(largest, len(requests[i].Raw)); keptOf(t, requests[i], requests[i+1]) < 0.95 {
			steps++
		}
	}
	t.Logf("%d requests, the largest of %d bytes, changed their prefix %d times", len(requests), largest, steps)
	if steps < 1 || steps > 3 || largest > 300_000 {
		t.Fatal("want one to three steps that keep requests near half of the window")
	}

	refuse(c.user, c.message("fail"), 502, "no")
	c.server.Kill()
	check(t, c.server.Start())
	c.say("~/memory/a")
	requests = c.model.Requests()
	if kept := keptOf(t, requests[len(requests)-4], requests[len(requests)-2]); kept < 0.9999 {
		t.Errorf("a restart kept %.4f of the request", kept)
	}
	c.say(regexp.MustCompile(`Elided to save room. Read it again at (result:[^\]]+)`).FindStringSubmatch(string(requests[len(requests)-1].Raw))[1])
	requests = c.model.Requests()
	wantMention(t, requests[len(requests)-1].ToolResults()[0].Text, strings.Repeat("words ", 1300))
}
