package site_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

const (
	ada     = "z6Mkon3Necd6NkkyfoGoHxid2znGc59LU3K7mubaRcFbLfLX"
	bo      = "z6Mko9hTggMwjSTEaJaPUfE6tqcy2xvU6BnNq3e3o8qVBiyH"
	comment = bo + "/z6BotWtpy9rRSe"
)

var logID = hypermedia.ID{UID: ada, Path: "/log"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load[T any](name string) (vectors T) {
	err := json.Unmarshal(must(os.ReadFile("../testdata/"+name)), &vectors)
	return must(vectors, err)
}

type transport func(*http.Request) (status int, body string)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := f(r)
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

// offline returns a client whose requests never reach a socket.
func offline(address string, answer transport) *site.Client {
	return &site.Client{URL: address, HTTP: &http.Client{Transport: answer}}
}

// ask makes the call that a recorded request stands for.
func ask(ctx context.Context, c *site.Client, request *url.URL, body []byte) (any, error) {
	q := request.Query()
	id := func(name string) (id hypermedia.ID) {
		if json.Unmarshal([]byte(q.Get(name)), &id) != nil {
			id, _ = hypermedia.ParseID(q.Get(name))
		}
		return id
	}
	list := func(name string) (values []string) {
		_ = json.Unmarshal([]byte(q.Get(name)), &values)
		return values
	}
	number := func(name string) (n int) {
		_, _ = fmt.Sscan(q.Get(name), &n)
		return n
	}
	switch key := strings.TrimPrefix(request.Path, "/api/"); key {
	case "Resource":
		return c.Resource(ctx, id("id"))
	case "Account":
		return c.Account(ctx, q.Get("id"))
	case "Comment":
		return c.Comment(ctx, q.Get("__value"))
	case "AccountContacts":
		return c.AccountContacts(ctx, q.Get("__value"))
	case "ListComments":
		return c.ListComments(ctx, id("targetId"))
	case "ListChanges":
		return c.ListChanges(ctx, id("targetId"))
	case "ListCapabilities":
		return c.ListCapabilities(ctx, id("targetId"))
	case "GetDomain", "Nope":
		return c.GetDomain(ctx, q.Get("domain"))
	case "ListEvents":
		return c.ListEvents(ctx, site.EventQuery{
			PageSize: number("pageSize"), PageToken: q.Get("pageToken"), Observed: q.Has("order"), CurrentAccount: q.Get("currentAccount"),
			Authors: list("filterAuthors"), Types: list("filterEventType"), Resource: q.Get("filterResource"),
		})
	case "Search":
		return c.Search(ctx, site.SearchQuery{
			Text: q.Get("query"), Type: site.SearchType(number("searchType")), IncludeBody: q.Has("includeBody"),
			ContextSize: number("contextSize"), Perspective: q.Get("perspectiveAccountUid"), PageSize: number("pageSize"),
		})
	case "Query":
		var includes []struct{ Space, Path, Mode string }
		_ = json.Unmarshal([]byte(q.Get("includes")), &includes)
		return c.Query(ctx, hypermedia.ID{UID: includes[0].Space, Path: includes[0].Path}, includes[0].Mode != "Children")
	case "QueryDocuments":
		filter, _ := site.ParseFilter("priority>=3 path:/log")
		return c.QueryDocuments(ctx, site.DocumentQuery{Filter: filter, Sort: []site.Sort{{Key: "name"}}, PageSize: 10})
	case "ListDocumentAttributeNames":
		return c.ListAttributeNames(ctx, site.NameQuery{Account: ada, PageSize: 50})
	case "ListDocumentAttributeValues":
		return c.ListAttributeValues(ctx, site.ValueQuery{Path: []string{"priority"}, Kind: "int"})
	case "PublishBlobs":
		var blobs []hypermedia.Blob
		for _, b := range blobsIn(body) {
			blobs = append(blobs, must(hypermedia.Verify(b.Data)).Blob)
		}
		return nil, c.Publish(ctx, blobs...)
	default:
		file, err := c.OpenFile(ctx, cid.MustParse(strings.TrimPrefix(key, "/ipfs/")))
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		return io.ReadAll(file)
	}
}

type sentBlob struct {
	CID  string `json:"cid"`
	Data []byte `json:"data"`
}

func blobsIn(body []byte) []sentBlob {
	var request map[string][]sentBlob
	_ = dagcbor.Unmarshal(body, &request)
	return request["blobs"]
}

// asRead returns a query as a site reads it.
func asRead(query url.Values) map[string]any {
	fields := map[string]any{}
	for name := range query {
		var value any
		if json.Unmarshal([]byte(query.Get(name)), &value) != nil {
			value = query.Get(name)
		}
		fields[name] = value
	}
	return fields
}

func TestRequestVectors(t *testing.T) {
	cases := load[struct {
		Cases []struct {
			Request struct {
				Method, URL, BodyHex string
				Headers              map[string]string
			}
		}
	}]("http-requests.json").Cases
	sent := 0
	for _, v := range cases {
		want, body := must(url.Parse(v.Request.URL)), must(hex.DecodeString(v.Request.BodyHex))
		fields := asRead(want.Query())
		delete(fields, "trustedOnly") // false, which is the default
		delete(fields, "limit")       // applied by the caller, since sites differ
		_, _ = ask(t.Context(), offline("https://site.example/", func(r *http.Request) (int, string) {
			sent++
			if r.Method != v.Request.Method || r.URL.Host+r.URL.Path != want.Host+want.Path || !reflect.DeepEqual(asRead(r.URL.Query()), fields) {
				t.Errorf("sent %s %s, want %s", r.Method, r.URL, want)
			}
			for name, value := range v.Request.Headers {
				if r.Header.Get(name) != value {
					t.Errorf("%s: %s is %q", want.Path, name, r.Header.Get(name))
				}
			}
			if blobs := blobsIn(body); blobs != nil {
				blobs[1].CID = must(hypermedia.Verify(blobs[1].Data)).CID.String() // Unlike the SDK, we always send it.
				if got := blobsIn(must(io.ReadAll(r.Body))); !reflect.DeepEqual(got, blobs) {
					t.Errorf("published %v", got)
				}
			}
			return http.StatusOK, "{}"
		}), want, body)
	}
	if sent == 0 || sent != len(cases) {
		t.Errorf("%d requests for %d vectors", sent, len(cases))
	}
}

// facts says what each kind of answer was read as.
func facts(answer any) string {
	text := func(blocks site.Content) string { return must(markdown.Render(markdown.Document{Blocks: blocks})) }
	switch a := answer.(type) {
	case site.Resource:
		if d := a.Document; d != nil {
			return fmt.Sprintln(d.ID(), d.GenerationInfo.Generation, d.UpdateTime.Unix(), must(markdown.Render(d.Tree())))
		}
		return fmt.Sprintln(a.Type, a.RedirectTarget, a.Republish, a.Message)
	case *site.Comment:
		return fmt.Sprintln(a.Target(), a.ThreadRoot, a.UpdateTime.Unix(), text(a.Content))
	case site.Discussion:
		return fmt.Sprintln(len(a.Comments), a.Authors[bo].Metadata, text(a.Comments[0].Content))
	case site.Account:
		return fmt.Sprintln(a.Found, a.ID.UID, a.Metadata.Text("name"))
	case []site.Document:
		return fmt.Sprintln(a[0].ID(), a[0].UpdateTime.Unix(), a[0].ActivitySummary.CommentCount, a[0].Metadata)
	case site.DocumentPage:
		return facts(a.Documents)
	case site.EventPage:
		var out strings.Builder
		for _, e := range a.Events {
			fmt.Fprintf(&out, "%s by %s on %v%v%v%s %v;", e.Type, e.Author.Metadata.Text("name"), e.Target.ID.Base(), e.DocID.Base(), e.Contact.Subject.ID,
				e.Capability.Role, e.Comment != nil || e.Document != nil)
			if e.EventAtMs == 0 || e.Time.IsZero() || !bytes.Contains(e.Raw, []byte(e.FeedEventID)) {
				return "incomplete"
			}
		}
		return out.String() + a.NextPageToken
	case []byte:
		return string(a)
	}
	return fmt.Sprint(answer)
}

func TestResponseVectors(t *testing.T) {
	want := map[string]string{
		"resource-document": logID.String() + " 1750000005000 1750000005 ---\nname: Log\nshowOutline: false\npriority: 3\n---\n" +
			"# Day one <!-- id:h1 -->\n\nA **calm** sea. <!-- id:p1 -->",
		"resource-republish":   "redirect " + logID.String() + " true",
		"resource-bad-uid":     "error  false [invalid_argument]",
		"resource-tombstone":   "tombstone",
		"comment-by-id":        logID.String() + " " + comment + " 1750000016 ---\n---\nNoted. <!-- id:k4 -->",
		"list-comments":        "2 map[name:Bo] ---\n---\nHi <hm://" + ada + ">, two points: <!-- id:k1 -->\n  - **wind**",
		"account-alias":        "true " + ada + " Ada",
		"account-missing":      "false",
		"account-contacts":     bo + " Bo the deck hand",
		"list-changes":         bo + " [bafyreihadvno6r3ex4kkufx46t7g4fb2gnycbjndhgr7wek6utzibbxwpu] 2025-06-15 15:06:50",
		"capabilities-at-path": bo + " " + ada + " /log WRITER Deck hand",
		"query-children":       logID.String() + " 1750000010 2 map[name:Log priority:3 showOutline:false]",
		"query-documents":      logID.String() + " 1750000010 2 map[name:Log priority:3 showOutline:false]",
		"search-body":          "&l#p1  A rough sea. [Ada Log] 6/15/2025",
		"search-body-hybrid":   "comment " + logID.String() + " " + comment + " wind",
		"attribute-names":      "{name [string]} {priority [int]} {showOutline [bool]}",
		"attribute-values":     "{[3] }",
		"ipfs-small":           "hello hypermedia\n",
		"events-page-1":        "contact by Ada on hm://" + bo + " false;comment by Ada on " + logID.String() + " true;MTI",
		"events-observed": "citation by Bo the deck hand on hm://" + ada + " true;doc-update by Bo the deck hand on " + logID.String() +
			" true;capability by Ada on writer false;",
		"events-document-mention": "citation by Ada on hm://" + bo + "/:profile false;NTg",
	}
	for _, v := range load[struct {
		Exchanges []struct {
			Name, Path     string
			Status         int
			CBORBody, Body json.RawMessage
		}
	}]("site-responses.json").Exchanges {
		var recorded struct {
			Error string
			JSON  struct{ CIDs []string }
		}
		body := string(v.Body)
		_, _ = json.Unmarshal(v.Body, &recorded), json.Unmarshal(v.Body, &body)
		blobs := make([]sentBlob, max(1, len(recorded.JSON.CIDs)))
		for i := range blobs {
			blobs[i].Data = profileBlob.Data
		}
		answer, err := ask(t.Context(), offline("https://site.example", func(r *http.Request) (int, string) {
			if v.CBORBody != nil && v.Status == http.StatusOK && !bytes.Equal(must(io.ReadAll(r.Body)), must(dagcbor.FromJSON(v.CBORBody))) {
				t.Errorf("%s: the request differs", v.Name)
			}
			return v.Status, body
		}), must(url.Parse(v.Path)), must(dagcbor.Marshal(map[string]any{"blobs": blobs})))

		if v.Status != http.StatusOK {
			refusal, ok := errors.AsType[*site.Error](err)
			if !ok || refusal.Status != v.Status || refusal.Message != strings.Join(strings.Fields(recorded.Error), " ") ||
				errors.Is(err, site.ErrNotFound) != strings.HasPrefix(recorded.Error, "[not_found]") {
				t.Errorf("%s: got %v", v.Name, err)
			}
		} else if err != nil {
			t.Errorf("%s: %v", v.Name, err)
		} else if got := facts(answer); !strings.Contains(got, want[v.Name]) || got == "incomplete" {
			t.Errorf("%s was read as\n%s\nwant\n%s", v.Name, got, want[v.Name])
		}
		delete(want, v.Name)
	}
	if len(want) > 0 {
		t.Errorf("no vector for %v", want)
	}
}

func TestResolveVectors(t *testing.T) {
	c := offline("https://configured.example", func(*http.Request) (int, string) { return 500, `{"error":"[not_found] no"}` })
	for _, v := range load[struct {
		Cases []struct {
			Input, Packed string
			Resolved      *struct{ ID, Server string }
		}
	}]("ids.json").Cases {
		id, server := v.Packed, c.URL
		if v.Resolved != nil {
			id, server = v.Resolved.ID, v.Resolved.Server
		}
		if got, origin, err := c.Resolve(t.Context(), v.Input, c.HTTP); (err == nil) != (id != "") || err == nil && (got.String() != id || origin.URL != server) {
			t.Errorf("%q resolves to %v on %v (%v), want %s on %s", v.Input, got, origin, err, id, server)
		}
	}
}
