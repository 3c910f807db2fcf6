package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/wire/api"
)

func TestWebURLsResolveToHypermedia(t *testing.T) {
	t.Parallel()
	own, other := fakesite.Start(t), fakesite.Start(t)
	c := startChat(t, echo, own.Flag(), "--allow-private-network")
	ada := other.Author("Ada")
	log := ada.Create("/log", object{"name": "Log"}, fakesite.Paragraph("p", "Calm"), embedNode("e", ada.Create("/tides", nil, fakesite.Paragraph("t", "High water"))))
	plain := webSite(t, map[string]http.HandlerFunc{"GET /": servingAs("text/plain", "An ordinary page"), "GET /api/": http.NotFound})

	wantMention(t, c.siteRead(other.URL+"/hm/"+ada.UID+"/log").want("id", log, "server", other.URL).text("markdown"), "High water")
	c.siteRead(log).want("resource.type", "not-found") // An hm:// URL uses only the configured site.
	c.siteRead(plain+"/log").want("markdown", "An ordinary page")
	c.siteRead(plain+"/hm/"+ada.UID).want("markdown", "An ordinary page") // It has no API.

	other.ServeSpace(ada.UID)
	c.siteRead(other.URL+"/log#p").want("title", "Log", "block", "p")
	other.ServeSpace("")
	own.RegisterDomain("127.0.0.1", ada.UID)
	c.siteRead(other.URL+"/log/:attributes").want("id", log, "view", "attributes")
	c.wantPageError(other.URL+"/robots.txt", "could not read from") // No document is there, so it is the web reader's.

	lift := other.Inject("Resource", fakesite.Nonsense)
	c.wantPageError(other.URL+"/log", "not what a Seed site sends")
	lift()
	// Each answer is within the limit, and the two are not.
	lift = other.Inject("Resource", func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		serve(w, r)
		_, _ = w.Write([]byte(strings.Repeat(" ", 5<<20)))
	})
	wantMention(t, c.siteRead(other.URL+"/log").text("markdown"), "Calm", "not shown", "over 8 MiB for one read")
	lift()
	call(c.user, &api.SetToolPolicy{Policy: api.ToolPolicy{Deny: []string{"read.hm"}}})
	asked := other.Requests("Resource")
	c.wantPageError(other.URL+"/log", "could not read from")
	wantSame(t, "the requests under a policy", other.Requests("Resource"), asked)
}

func TestABadSiteFailsAReadWithTheCause(t *testing.T) {
	t.Parallel()
	own, private := fakesite.Start(t), fakesite.Start(t)
	c := startChat(t, echo, own.Flag(), "--allow-accounts=*", "--quota-storage-mib=1")
	ada := own.Author("Ada")
	file := own.AddFile([]byte("text"))

	c.siteRead(own.URL+"/hm/"+ada.UID).want("title", "Ada")
	c.wantPageError(private.URL+"/hm/"+ada.UID, "--allow-private-network")
	c.wantPageError(private.URL+"/log", "--allow-private-network")
	wantSame(t, "the requests to a private host", private.Requests("Resource")+private.Requests("/log"), 0)
	c.wantPageError("ipfs://"+own.AddFile(fileNoise(2, 2<<20)), "quota")

	for cause, fault := range map[string]fakesite.Fault{
		"could not be reached": fakesite.Down, "not what a Seed site sends": fakesite.Nonsense, "HTTP 503: busy": fakesite.Answer(503, `{"error":"busy"}`),
	} {
		lift := own.Inject("", fault)
		for _, address := range []string{ada.URL, ada.URL + "/:comments", ada.URL + "/:directory", ada.URL + "/:profile", ada.URL + "/:versions", "activity:"} {
			c.wantPageError(address, cause)
		}
		for _, input := range []string{`"search","input":{"query":"a"}`, `"query","input":{"q":"has:a"}`, `"attributes"`} {
			c.wantCallError("call", `{"tool":`+input+`}`, cause)
		}
		lift()
	}
	own.Inject("ipfs", func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		w.Header().Set("Content-Length", "600000")
		_, _ = w.Write([]byte(strings.Repeat("x", 400000)))
	})
	c.wantPageError("ipfs://"+file, "connection broke")
	wantSame(t, "memory", c.memoryPaths(), "")

	own.Inject("AccountContacts", fakesite.Down)
	c.siteRead(ada.URL+"/:profile").want("title", "Ada", "warnings.#", "1")
}
