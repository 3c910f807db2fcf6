package integration

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// fromRequest applies fault from the nth request on.
func fromRequest(n int64, fault fakesite.Fault) fakesite.Fault {
	var count atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if count.Add(1) < n {
			serve(w, r)
		} else {
			fault(w, r, serve)
		}
	}
}

func TestPublishingToAFailingSite(t *testing.T) {
	t.Parallel()
	scenario, named := writerScenarios(t, false), object{"name": "A"}

	scenario("before anything is sent", func(t *testing.T, w *writer) {
		before := w.signedBlobs()
		for cause, fault := range map[string]fakesite.Fault{
			"could not be reached": fakesite.Down, "not what a Seed site sends": fakesite.Nonsense, "HTTP 500: boom": fakesite.Answer(500, `{"error":"boom"}`),
		} {
			lift := w.site.Inject("", fault)
			wantMention(t, w.attempt("write", writing(w.home+"/a", "x", named)).get("error"), cause, "nothing was published")
			lift()
		}
		wantSame(t, "the blobs", w.signedBlobs(), before)

		// A link that cannot be checked does not stop the write.
		ada := w.site.Author("Ada")
		defer w.site.Inject("Account", fakesite.Down)()
		wantMention(t, w.write(w.home, "<"+ada.URL+">", asComment).get("warning"), "could not be checked")
	})

	scenario("while it is sent", func(t *testing.T, w *writer) {
		during := func(fault fakesite.Fault, path string) written {
			defer w.site.Inject("PublishBlobs", fault)()
			return w.attempt("write", writing(w.home+path, "x", named))
		}
		before := w.signedBlobs()
		version := w.want(during(fakesite.LoseReply, "/lost"), "error", absent, "warning", absent).get("version")
		wantSame(t, "the new blobs", w.signedBlobs()-before, 2)
		wantSame(t, "the deliveries of the same change", w.site.Deliveries(version) > 1, true)

		wantMention(t, during(fakesite.Answer(500, `{"error":"disk full"}`), "/a").get("error"), "nothing was published", "disk full")
		wantMention(t, during(fakesite.Answer(504, ""), "/a").get("error"), "The outcome is unknown", "HTTP 504")
		wantMention(t, during(fakesite.Answer(200, `{"json":{"cids":["a","b"]}}`), "/a").get("error"), "accepted the request, but does not show it", "nothing is published at")

		lift := w.site.Inject("Resource", fromRequest(2, fakesite.Nonsense))
		wantMention(t, w.want(w.attempt("write", writing(w.home+"/b", "x", named)), "confirmed", "false").get("warning"), "to see whether it took effect")
		lift()

		defer w.site.Inject("PublishBlobs", fromRequest(2, fakesite.Answer(500, `{"error":"disk full"}`)))()
		out := w.want(w.write(w.home+"/b", "", object{"action": "move", "toPath": "/c"}), "ref.id", w.home+"/c", "redirect", absent)
		wantMention(t, out.get("warning"), "The redirect failed", "disk full")
	})

	scenario("an edit that crosses the update", func(t *testing.T, w *writer) {
		at, bo := w.home+"/a", w.colleague()
		w.write(at, "One <!-- id:p -->\n\nTwo <!-- id:q -->", named)
		lift := w.site.Inject("PublishBlobs", func(response http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			bo.Edit(at, nil, []fakesite.Node{fakesite.Paragraph("q", "Dos")})
			serve(response, r)
		})
		out := w.write(at, "Uno <!-- id:p -->\n\nTwo <!-- id:q -->", asUpdate)
		lift()
		w.want(out, "merged", "true", "version", w.published(at).Version)
		w.wantText(at, "Uno|Dos")
		wantSame(t, "the heads", strings.Count(out.get("version"), "."), 1)
		// The next update joins both heads, and keeps the edit that it has not read, although it knows that version.
		w.write(at, "Un <!-- id:p -->\n\nTwo <!-- id:q -->", command("update", object{"expectedVersion": out.get("version")}))
		w.wantText(at, "Un|Dos")
	})

	scenario("identities", func(t *testing.T, w *writer) {
		request := &api.CreateSigningIdentity{Label: "Retried", ClientRequestID: "once"}
		lift := w.site.Inject("PublishBlobs", fakesite.LoseReply)
		refuse(w.user, request, http.StatusBadGateway, "Could not publish the new account")
		refuse(w.user, &api.UpdateSigningIdentity{Name: w.identity.Name, Label: "Other"}, http.StatusBadGateway, "Could not publish the profile")
		call(w.user, w.fileWrite("a", []byte("a")))
		refuse(w.user, &api.UploadAgentMemoryFileToIpfs{AgentID: w.agentID, Path: "a"}, http.StatusBadGateway, "Could not publish the file")
		lift()
		held := call(w.user, &api.ListSigningIdentities{}).Identities
		if len(held) != 1 || held[0].Label != "Eve" || len(call(w.user, &api.ListSecrets{}).Secrets) != 1 {
			t.Errorf("after the failures the account holds %+v", held)
		}
		blocks := w.site.Blocks()
		made := call(w.user, request).Identity
		wantSame(t, "the blocks after the retry", w.site.Blocks(), blocks)
		wantSame(t, "the profile", w.site.Profile(made.AccountID).Name, "Retried")
	})
}

// holdPublication lets the site store the next request, and keeps its answer until the sender dies.
func holdPublication(site *fakesite.Site) (arrived <-chan struct{}) {
	stored := make(chan struct{})
	var once sync.Once
	site.Inject("PublishBlobs", func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		first := false
		if once.Do(func() { first = true }); !first {
			serve(w, r)
			return
		}
		serve(httptest.NewRecorder(), r)
		_, _ = io.Copy(io.Discard, r.Body)
		close(stored)
		<-r.Context().Done()
	})
	return stored
}

func TestPublishingSurvivesTheMachine(t *testing.T) {
	t.Parallel()
	site, replica := fakesite.Start(t), folderBackup(t)
	server := replica.machine(t, site.Flag())
	check(t, server.Start())
	w := newWriter(t, server, site)
	picture := fileNoise(5, 5<<20) // two requests
	call(w.user, w.fileWrite("picture.png", picture))
	call(w.user, w.fileWrite("note.md", []byte("![](picture.png)")))

	arrived := holdPublication(site)
	root := w.launch(task(use("write", writing(w.home, "", object{"fromPath": "note.md"}))))
	receive(t, arrived)
	call(w.user, w.fileWrite("picture.png", []byte("replaced between the attempts")))
	call(w.user, &api.DeleteAgentMemoryFile{AgentID: w.agentID, Path: "note.md"})
	server.KillAll()

	arrived = holdPublication(site)
	server = replica.machine(t, site.Flag())
	check(t, server.Start())
	receive(t, arrived)
	server.KillAll()
	check(t, server.Start())
	w.chat = w.movedTo(server)
	wantSame(t, "the run", w.awaitEnd(root).Status, api.RunSucceeded)

	doc := w.published(w.home + "/note")
	wantMention(t, w.payloads()[len(w.payloads())-1].Content, doc.Version)
	if got, err := site.File(strings.TrimPrefix(doc.Content[0].Block.Link, "ipfs://")); err != nil || !bytes.Equal(got, picture) {
		t.Errorf("the site has a picture of %d bytes, want the %d of the first attempt: %v", len(got), len(picture), err)
	}
	pool := database.OpenReadOnly(server.DBPath())
	defer func() { _ = pool.Close() }()
	wantSame(t, "the pins left", securityQuery[int](t, pool, "SELECT count(*) FROM pins"), 0)
	wantSame(t, "the contents kept", securityQuery[int](t, pool, "SELECT count(*) FROM contents WHERE expires_at IS NULL AND size > 1e6"), 0)
}

func TestNothingIsPublishedWithoutTheReplica(t *testing.T) {
	t.Parallel()
	site, replica := fakesite.Start(t), s3Backup(t)
	server := replica.machine(t, site.Flag(), "--replica-wait-secs=1", "--durability=effects")
	check(t, server.Start())
	c := newChat(t, server, startModel(t, echo))
	replica.s3.SetDown(true)
	refuse(c.user, &api.CreateSigningIdentity{}, http.StatusServiceUnavailable, "Nothing was published")
	wantSame(t, "the requests to the site", site.Requests("PublishBlobs"), 0)
}
