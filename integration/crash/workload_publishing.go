package crash

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	publishingWorkload = "publishing"
	// atPublication is while the site has a publication, and has not said so.
	atPublication = "publication"
	publishMark   = "publish "
)

func init() {
	workloads[publishingWorkload] = workload{actors: 1, begin: beginPublishing, required: []string{"publications audited"}}
	moments[atPublication] = moment{reach: duringPublication, workload: publishingWorkload}
	usualKills, usualWipes = append(usualKills, atPublication), append(usualWipes, atPublication)
}

// publishing has an agent create, edit, comment and move on the site, and makes identities.
type publishing struct {
	*actor
	home       string
	issues     []*issue
	identities map[string]created // by label
	// spare is the label of the identity to delete next.
	spare string
}

type created struct {
	ack
	name, accountID string
	mayBeGone       bool
}

// issue is one message's publications. Each carries its label, so that the audit can count them.
type issue struct {
	label  string
	chat   *conversation
	posted ack
}

func beginPublishing(a *actor) routine {
	p := &publishing{actor: a, identities: map[string]created{}}
	if identity := p.createIdentity(); identity != nil {
		definition := harness.Definition()
		definition.SigningKeys, p.home = []string{identity.Name}, "hm://"+identity.AccountID
		_, _, _ = send(a, &api.UpdateAgent{AgentID: a.agentID, Definition: definition}, true) // it reports a refusal
	}
	return p
}

func (p *publishing) createIdentity() *api.SigningIdentity {
	label := p.nextID()
	response, word, err := send(p.actor, &api.CreateSigningIdentity{Label: label, ClientRequestID: label}, true)
	if err != nil {
		return nil
	}
	p.identities[label] = created{ack: word, name: response.Identity.Name, accountID: response.Identity.AccountID}
	return &response.Identity
}

// replaceIdentity deletes the last spare identity, since an account may hold only so many. Some are kept for the audit.
func (p *publishing) replaceIdentity() {
	if old, held := p.identities[p.spare]; held {
		old.mayBeGone = true
		p.identities[p.spare] = old
		_, _, _ = send(p.actor, &api.DeleteSigningIdentity{Name: old.name}, true, http.StatusNotFound) // it reports another refusal
	}
	if made := p.createIdentity(); made != nil && p.serial%10 != 0 {
		p.spare = made.Label
	}
}

func (p *publishing) step() {
	if p.oneIn(3) {
		p.replaceIdentity()
	}
	i := &issue{chat: p.newConversation(), label: p.nextID()}
	if i.chat == nil {
		return
	}
	p.issues = append(p.issues, i)
	request := harness.Message(i.chat.id, i.label+" "+publishMark+p.home)
	request.ClientMessageID = i.label
	// The audit judges a missing session (404) and a failed run (500).
	_, i.posted, _ = send(p.actor, request, true, http.StatusNotFound, http.StatusInternalServerError)
	i.chat.awaitRest()
	p.think(100 * time.Millisecond)
}

// pictureOf is too large to be stored inline.
func pictureOf(label string) string { return strings.Repeat(label+"\n", 1500) }

// publishingRounds are the calls of each of the model's replies.
func publishingRounds(label, home string) [][]fakemodel.Call {
	write := func(address, content string, options map[string]any) fakemodel.Call {
		return fakemodel.ToolCall("write", map[string]any{"address": address, "content": content, "options": options}).Calls[0]
	}
	doc := home + "/" + label
	return [][]fakemodel.Call{{
		write("~/memory/note.md", "---\nname: "+label+"\n---\nFirst <!-- id:text -->\n\n![](picture.png)", nil),
		write("~/memory/picture.png", pictureOf(label), nil),
	}, {
		write(doc, "", map[string]any{"fromPath": "~/memory/note.md"}),
	}, {
		write(doc, "Second <!-- id:text -->", map[string]any{"action": "update"}),
		write(doc, label, map[string]any{"action": "comment"}),
		write(home, "", map[string]any{"action": "capability.grant", "input": map[string]string{"delegate": home, "role": "writer", "path": label, "label": label}}),
	}, {
		write(doc, "", map[string]any{"action": "move", "toPath": label + "-moved"}),
	}}
}

// publish answers with every result, a line each, once all the calls are made.
func publish(r *fakemodel.Request, home string) fakemodel.Response {
	label, _, _ := strings.Cut(r.LastUserText(), " ")
	var results []string
	for _, result := range r.ToolResults() {
		results = append(results, result.Text)
	}
	made := 0
	for _, round := range publishingRounds(label, home) {
		if made == len(results) {
			return fakemodel.Response{Calls: round}
		}
		made += len(round)
	}
	return fakemodel.Text(strings.Join(results, "\n"))
}

// blobMarks are found in the requests that publish each kind of thing.
var blobMarks = []string{"Comment", "ReplaceBlock", "redirect", "Capability", "-moved", "Profile"}

// duringPublication strikes once the site has stored a request, each time of another kind.
func duringPublication(w *world, strike func() error) error {
	arrived, struck := make(chan struct{}), make(chan struct{})
	announce, mark := sync.OnceFunc(func() { close(arrived) }), blobMarks[w.counted("publications cut short")%len(blobMarks)]
	lift := w.site.Inject("PublishBlobs", func(response http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		body, _ := io.ReadAll(r.Body) // the site refuses half a request
		if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte(mark)) {
			serve(response, r)
			return
		}
		serve(httptest.NewRecorder(), r)
		announce()
		<-struck
		panic(http.ErrAbortHandler)
	})
	defer close(struck)
	defer lift()
	if err := w.await("a publication", arrived); err != nil {
		return err
	}
	w.count("publications cut short", 1)
	return strike()
}
