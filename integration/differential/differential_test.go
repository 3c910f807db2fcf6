package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestComparingServers(t *testing.T) {
	binary, err := harness.Build(t.TempDir())
	check(t, err)
	server, stop, err := reach(t.Context(), "exec '"+binary+"'")
	check(t, err)
	defer stop()

	t.Run("a server does not differ from itself", func(t *testing.T) {
		r := compareServers(t.Context(), [2]string{server, server}, regexp.MustCompile(""))
		for _, d := range r.differences {
			t.Error(d.clipped())
		}
		check(t, r.print(t.Output(), false))
	})

	for want, plant := range map[string]func(body obj){
		"body.session.status: \"idle\" -> absent": func(body obj) { delete(objAt(body, "session"), "status") },
		"body.events.0.seq: 1 -> \"1\"":           func(body obj) { objAt(body, "events.0")["seq"] = "1" },
		"body.sessions: [] -> null": func(body obj) {
			if body["sessions"] != nil && len(items(body, "sessions")) == 0 {
				body["sessions"] = nil
			}
		},
		"body.run.createdAt: \"<time>\" -> 1700000000":   func(body obj) { objAt(body, "run")["createdAt"] = 1_700_000_000 },
		"body.session.agentId: \"<agent>\" -> \"<id>\"":  func(body obj) { objAt(body, "session")["agentId"] = unknownID },
		"body.session.continuedTo: absent -> null":       func(body obj) { objAt(body, "session")["continuedTo"] = nil },
		"ListRuns of an agent: body.runs.length: 2 -> 1": func(body obj) { dropSecondOfTwo(body, "runs") },
	} {
		t.Run("finds "+want, func(t *testing.T) {
			r := compareServers(t.Context(), [2]string{server, tamper(t, server, plant)}, regexp.MustCompile("^paging$"))
			var printed strings.Builder
			if err := r.print(&printed, false); err == nil || !strings.Contains(printed.String(), want) {
				t.Errorf("the run ended with %v, and printed:\n%s", err, &printed)
			}
		})
	}
}

// objAt returns a map to spare where the path has none.
func objAt(value any, path string) obj {
	if fields, ok := at(value, path).(obj); ok {
		return fields
	}
	return obj{}
}

func dropSecondOfTwo(body obj, key string) {
	if found := items(body, key); len(found) == 2 {
		body[key] = found[:1]
	}
}

// tamper returns the URL of a proxy that changes every answer to an action.
func tamper(t *testing.T, server string, change func(body obj)) string {
	target, err := url.Parse(server)
	check(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: func(response *http.Response) error {
			data, err := io.ReadAll(response.Body)
			var body obj
			if err == nil {
				err = dagcbor.Unmarshal(data, &body)
			}
			if err != nil {
				return err
			}
			change(body)
			response.Header.Del("Content-Length")
			response.Body = io.NopCloser(bytes.NewReader(encode(body)))
			return nil
		},
	})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestEveryKnownReasonIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/compatibility.md")
	check(t, err)
	for _, rule := range known {
		if !bytes.Contains(page, []byte("\n| "+rule.reason+" |")) {
			t.Errorf("docs/compatibility.md has no row for %q", rule.reason)
		}
	}
}

func TestTargetsThatCannotBeUsed(t *testing.T) {
	for target, want := range map[string]string{"https://agents.invalid": "not on loopback", "echo broken; exit 1": "broken\n"} {
		if _, _, err := reach(t.Context(), target); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", target, err, want)
		}
	}
}
