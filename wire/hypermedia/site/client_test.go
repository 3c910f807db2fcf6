package site_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/principal"
)

var (
	key         = principal.GenerateKey()
	profileBlob = must(hypermedia.Sign(key, hypermedia.Profile{Name: "Eve"}, time.Now())).Blob
)

func serve(t *testing.T, handler http.HandlerFunc) *site.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &site.Client{URL: server.URL}
}

func TestABadSiteFailsWithTheCause(t *testing.T) {
	say := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for _, c := range []struct {
		want    string
		handler http.HandlerFunc
	}{
		{"did not answer within 50ms", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{"did not answer within 50ms", func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, `{"json":`)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}},
		{"broke in the middle", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "{")
		}},
		{"could not be reached", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"HTTP 502: Bad Gateway", say(502, "<html>nginx</html>")},
		{"not what a Seed site sends (invalid character '<'", say(200, "<html>")},
		{"holds no result", say(200, `{"json":null}`)},
		{"has no type", say(200, `{"json":{}}`)},
		{"the document is missing", say(200, `{"json":{"type":"document"}}`)},
		{"cannot unmarshal number", say(200, `{"json":{"type":"document","document":{"content":[7]}}}`)},
		{"lists too many items", say(200, `{"json":{"type":"document","document":{"path":"\"","content":[`+strings.Repeat("{},", 100_000)+`{}]}}}`)},
		{"has no type", say(200, `{"json":{"message":"[`+strings.Repeat(",", 100_000)+`"}}`)},
		{"larger than 32 MiB", say(200, strings.Repeat(" ", site.MaxAnswerBytes+1))},
	} {
		client := serve(t, c.handler)
		slow := strings.Contains(c.want, "50ms")
		if slow {
			client.Timeout = 50 * time.Millisecond
		}
		_, err := client.Resource(t.Context(), logID)
		if _, typed := errors.AsType[*site.Error](err); !typed || !strings.Contains(err.Error(), c.want) || errors.Is(err, context.DeadlineExceeded) != slow {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if slow || c.want == "broke in the middle" {
			file, err := client.OpenFile(t.Context(), profileBlob.CID)
			if err == nil {
				_, err = io.ReadAll(file)
				_ = file.Close()
			}
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("a file: got %v, want %q", err, c.want)
			}
		}
	}
}

func TestOneOddEventDoesNotBlockTheFeed(t *testing.T) {
	c := offline("https://site.example", func(*http.Request) (int, string) {
		return 200, `{"json":{"events":[7,{"time":"noon","feedEventId":"blob-a","eventAtMs":"12","author":"","document":{"content":3}}],"nextPageToken":null}}`
	})
	page, err := c.ListEvents(t.Context(), site.EventQuery{})
	if err != nil || len(page.Events) != 2 || page.Events[1].FeedEventID != "blob-a" || page.Events[1].EventAtMs != 12 || page.Events[1].Document != nil {
		t.Errorf("got %+v, %v", page, err)
	}
}

func TestTextThatIsJSONReachesTheSiteAsText(t *testing.T) {
	for _, text := range []string{`"a b"`, "42", "true", "null", "[]", `{"a":1}`, "plain & é"} {
		c := offline("https://site.example", func(r *http.Request) (int, string) {
			if got := asRead(r.URL.Query())["query"]; got != text {
				t.Errorf("%s arrived as %#v", text, got)
			}
			return 200, `{"json":{}}`
		})
		must(c.Search(t.Context(), site.SearchQuery{Text: text}))
	}
}

func TestPublishingIsBatchedWithTheRefLast(t *testing.T) {
	var stored []string
	requests := 0
	c := offline("https://site.example", func(r *http.Request) (int, string) {
		body := must(io.ReadAll(r.Body))
		if requests++; len(body) > site.MaxRequestBytes {
			return 500, `{"error":"too large"}`
		}
		var cids []string
		for _, blob := range blobsIn(body) {
			cids = append(cids, blob.CID)
		}
		stored = append(stored, cids...)
		return 200, `{"json":{"cids":` + string(must(json.Marshal(cids))) + `}}`
	})
	file := make([]byte, 9<<20)
	ref := must(hypermedia.Sign(key, hypermedia.Ref{Genesis: profileBlob.CID, Heads: []cid.Cid{profileBlob.CID}}, time.Now()))
	blobs := []hypermedia.Blob{ref.Blob}
	root, _, _ := hypermedia.SplitFile(bytes.NewReader(file), func(b hypermedia.Blob) error { blobs = append(blobs, b); return nil })
	if err := c.Publish(t.Context(), blobs...); err != nil || requests != 3 || len(stored) != len(blobs) || stored[len(stored)-1] != ref.CID.String() {
		t.Fatalf("%d of %d blobs in %d requests: %v", len(stored), len(blobs), requests, err)
	}
	stored = nil
	if got, size, err := c.PublishFile(t.Context(), bytes.NewReader(file)); err != nil || got != root || size != 9<<20 || len(stored) != len(blobs)-1 {
		t.Errorf("published %v of %d bytes in %d blobs: %v", got, size, len(stored), err)
	}
	requests = 0
	if err := c.Publish(t.Context(), append(blobs, hypermedia.Blob{CID: root, Data: file})...); err == nil || requests > 0 {
		t.Errorf("a blob over the limit: %v after %d requests", err, requests)
	}
}

func TestResolveAsksTheSiteAndThenThePage(t *testing.T) {
	page := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodOptions && r.URL.Path == "/seed" {
			w.Header().Set("X-Hypermedia-Id", url.QueryEscape(logID.String()))
			w.Header().Set("X-Hypermedia-Version", "v1")
		}
	})
	registered := false
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodOptions:
			http.Redirect(w, r, page.URL+"/seed", http.StatusTemporaryRedirect)
		case registered:
			_, _ = io.WriteString(w, `{"json":{"registeredAccountUid":"`+bo+`"}}`)
		default:
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	check := func(address, want string) {
		t.Helper()
		id, origin, err := c.Resolve(t.Context(), address, nil)
		if id.String() != want || errors.Is(err, site.ErrNotHypermedia) != (want == "") || err == nil && origin.URL != page.URL {
			t.Errorf("%s resolves to %v on %v (%v), want %q", address, id, origin, err, want)
		}
	}
	check(page.URL+"/seed#p1+", logID.String()+"?v=v1#p1+")
	check(page.URL+"/seed?v=v0", logID.String()+"?v=v0")
	check(page.URL+"/plain", "")
	check(page.URL+"/hm/shirts", "")
	check(c.URL+"/leads-elsewhere", "")
	registered = true
	check(page.URL+"/caf%C3%A9/menu/?v=v2&l#b%5B1:2%5D", "hm://"+bo+"/café/menu?v=v2&l#b[1:2]")
	check(page.URL+"/hm/download", "")
}
