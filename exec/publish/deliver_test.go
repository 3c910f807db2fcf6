package publish

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// The black-box tests cover a site's other faults. This one would take them 30 s.
func TestASiteThatNeverAnswers(t *testing.T) {
	var posts atomic.Int64
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.Method == http.MethodPost {
			posts.Add(1)
		}
		<-r.Context().Done()
	}))
	defer silent.Close()
	j := &job{Publisher: &Publisher{Site: &site.Client{URL: silent.URL, Timeout: 100 * time.Millisecond}}, key: principal.GenerateKey()}
	home := hypermedia.ID{UID: j.key.String()}
	wantMention := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%q is missing from %q", part, text)
			}
		}
	}

	named := text{stated: map[string]any{"name": "A"}}
	wantMention(j.create(t.Context(), home, named).Error(), "nothing was published", "did not answer within 100ms")

	if err := j.checkLinks(t.Context(), []*markdown.Block{{Link: home.String() + "/a"}}, home); err != nil {
		t.Errorf("a link that could not be checked stops the write: %v", err)
	}
	wantMention(strings.Join(j.warnings, " "), "could not be checked")

	profile := hypermedia.Profile{Account: j.key.Principal(), Name: "A"}
	if _, err := j.sign(profile, stamp()); err != nil {
		t.Fatal(err)
	}
	j.succeed(expectProfile(profile), "", nil)
	wantMention(j.deliver(t.Context(), &j.intent).Error(), "did not answer within 100ms", "The outcome is unknown")
	if posts.Load() > 1 {
		t.Errorf("it waited for %d sends", posts.Load())
	}
}
