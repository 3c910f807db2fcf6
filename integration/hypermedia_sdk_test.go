package integration

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/integration/fakedocs"
	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// TestSeedSDKAgreesWithOurs has the real SDK verify blobs of every type, and parse,
// write and diff generated documents, which it reads from a fake site.
func TestSeedSDKAgreesWithOurs(t *testing.T) {
	t.Parallel()
	nodeModules(t)
	client, key, other := &site.Client{URL: fakesite.Start(t).URL}, principal.GenerateKey(), principal.GenerateKey().Principal()
	var blobs, documents []object
	sign := func(payload hypermedia.Payload) hypermedia.Signed {
		signed, err := hypermedia.Sign(key, payload, time.Now())
		check(t, err)
		blobs = append(blobs, object{"cid": signed.CID.String(), "data": signed.Data})
		if _, isComment := payload.(hypermedia.Comment); isComment {
			blobs[len(blobs)-1]["record"] = signed.Record().String()
		}
		return signed
	}
	throughMarkdown := func(doc markdown.Document) (string, markdown.Document) {
		text, err := markdown.Render(doc)
		check(t, err)
		doc, err = markdown.Parse(text)
		check(t, err)
		return text, doc
	}
	var head cid.Cid
	for seed := range uint64(100) {
		g := fakedocs.New(seed)
		text, doc := throughMarkdown(g.Document())
		edited, next := throughMarkdown(g.Edit(doc))
		id := hypermedia.ID{UID: key.String(), Path: fmt.Sprint("/doc", seed)}
		create := sign(hypermedia.Change{Ops: hypermedia.Diff(markdown.Document{}, doc)})
		head = create.CID
		check(t, client.Publish(patient(t), create.Blob, sign(hypermedia.Ref{Path: id.Path, Genesis: head, Heads: []cid.Cid{head}, Generation: 1}).Blob))
		update := sign(hypermedia.Change{Genesis: head, Deps: []cid.Cid{head}, Depth: 1, Ops: hypermedia.Diff(doc, next)})
		documents = append(documents, object{"url": id.String(), "markdown": text, "create": create.Data, "edited": edited, "update": update.Data})
	}
	blobs = blobs[:15] // Node takes long over each signature.
	body := fakedocs.New(0).Document().Blocks
	root := sign(hypermedia.Comment{Space: other, Version: []cid.Cid{head}, Body: body})
	sign(hypermedia.Comment{Path: "/é", Version: []cid.Cid{head}, Body: body, ReplyParent: root.CID, ThreadRoot: root.CID, Private: true})
	sign(hypermedia.Ref{Space: other, Path: "/a", Genesis: head, Capability: head, Redirect: &hypermedia.Redirect{Space: key.Principal(), Republish: true}})
	sign(hypermedia.Capability{Delegate: other, Role: hypermedia.RoleWriter, Path: "/a", Label: "Deck hand"})
	sign(hypermedia.Contact{Subject: other, Name: "Bo 🌊", Subscribe: map[string]bool{"site": true}})
	sign(hypermedia.Profile{Name: "Ada", Avatar: "ipfs://" + head.String(), Description: "Keeps the log."})
	sign(hypermedia.Profile{Alias: other})
	file := fileNoise(3, 600_000)
	fileCID, _, err := client.PublishFile(patient(t), bytes.NewReader(file))
	check(t, err)

	command := exec.CommandContext(patient(t), "node", "hypermedia.js")
	command.Dir = "node"
	command.Stdin = strings.NewReader(jsonOf(t, object{"site": client.URL, "blobs": blobs, "documents": documents, "file": object{"cid": fileCID.String(), "data": file}}))
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "checked 22 blobs and 100 documents") {
		t.Fatalf("%v\n%.6000s", err, output)
	}
}
