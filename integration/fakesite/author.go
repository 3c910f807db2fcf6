package fakesite

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ipfs/go-cid"
	"github.com/mr-tron/base58"
	"github.com/multiformats/go-multihash"
)

// Author is someone who uses the site directly. Its blobs are verified like any
// others, and its methods panic if one is refused. They make no request, so they
// meet no fault.
type Author struct {
	// UID is the account, and URL its home document.
	UID, URL string
	// Seed is the Ed25519 seed of its key.
	Seed []byte

	site *Site
}

// Author makes an account with a profile and a home document.
func (s *Site) Author(name string) *Author {
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // never fails
	a := s.AuthorOf(seed)
	a.Publish(&Profile{Name: name})
	a.Create("", map[string]any{"name": name})
	return a
}

// AuthorOf returns the author with this seed, and publishes nothing.
func (s *Site) AuthorOf(seed []byte) *Author {
	uid := "z" + base58.Encode(append([]byte{0xed, 1}, ed25519.NewKeyFromSeed(seed)[ed25519.SeedSize:]...))
	return &Author{UID: uid, URL: "hm://" + uid, Seed: seed, site: s}
}

var lastStamp atomic.Int64

// stamp is the time, and never the same one twice.
func stamp() int64 {
	for {
		last := lastStamp.Load()
		if next := max(last+1, time.Now().UnixMilli()); lastStamp.CompareAndSwap(last, next) {
			return next
		}
	}
}

// Publish signs and stores any blob, and returns its CID. A TS of 0 means now.
func (a *Author) Publish(blob Blob) string {
	if blob.header().TS == 0 {
		blob.header().TS = stamp()
	}
	return a.publishAsStamped(blob)
}

func (a *Author) publishAsStamped(blob Blob) string {
	header := blob.header()
	header.Type, header.Signer, header.Sig = reflect.TypeOf(blob).Elem().Name(), UID(a.UID), make([]byte, ed25519.SignatureSize)
	header.Sig = ed25519.Sign(ed25519.NewKeyFromSeed(a.Seed), must(encoding.Marshal(blob)))
	data := must(encoding.Marshal(blob))
	id := must(cid.Prefix{Version: 1, Codec: cid.DagCBOR, MhType: multihash.SHA2_256, MhLength: -1}.Sum(data))
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	return must(a.site.publishLocked([]upload{{id.String(), data}}))[0]
}

// HomeGenesis stores the fixed first change of the author's home document, and returns its CID.
func (a *Author) HomeGenesis() string { return a.publishAsStamped(&Change{}) }

// place publishes ref at an address.
func (a *Author) place(at address, ref *Ref) {
	if ref.Path = at.path; string(at.space) != a.UID {
		ref.Space = at.space
	}
	a.Publish(ref)
}

// Create publishes a new document at a path ("" or "/a/b") of the author's space, and returns its URL.
func (a *Author) Create(path string, metadata map[string]any, content ...Node) string {
	at, change := address{UID(a.UID), path}, &Change{Body: body(metadata, content)}
	if path == "" {
		change.Genesis = Link(a.HomeGenesis())
		change.Deps, change.Depth = []Link{change.Genesis}, 1
	}
	head := Link(a.Publish(change))
	a.place(at, &Ref{Genesis: cmp.Or(change.Genesis, head), Heads: []Link{head}, Generation: change.TS})
	return at.String()
}

// Edit changes a document, from the version in its URL or else the latest. It
// sets the metadata, and replaces the blocks that exist. New blocks go first
// among their siblings, and those named in remove go. It returns the new change.
func (a *Author) Edit(hmURL string, metadata map[string]any, content []Node, remove ...string) string {
	doc := must(a.site.Document(hmURL))
	change := &Change{Header: Header{TS: max(stamp(), doc.updated()+1)}, Genesis: doc.genesis, Deps: tips(doc.history), Body: body(metadata, content)}
	for _, earlier := range doc.history {
		change.Depth = max(change.Depth, earlier.Depth+1)
	}
	known := map[string]bool{}
	Walk(doc.Content, func(block Block) { known[block.ID] = true })
	for _, o := range change.Body.Ops {
		if ids, isMove := o["blocks"].([]string); isMove {
			o["blocks"] = slices.DeleteFunc(ids, func(id string) bool { return known[id] })
		}
	}
	if len(remove) > 0 {
		change.Body.Ops = append(change.Body.Ops, object{"type": "DeleteBlocks", "blocks": remove})
		change.Body.OpCount++
	}
	head := a.Publish(change)
	a.place(doc.at, &Ref{Genesis: doc.genesis, Heads: []Link{Link(head)}, Generation: doc.Generation, Visibility: doc.visibility})
	return head
}

func body(metadata object, content []Node) *ChangeBody {
	var attrs []object
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		attrs = append(attrs, object{"key": []string{key}, "value": metadata[key]})
	}
	ops := append([]object{{"type": "SetAttributes", "attrs": attrs}}, blockOps("", content)...)
	return &ChangeBody{Ops: ops, OpCount: len(ops)}
}

func blockOps(parent string, nodes []Node) (ops []object) {
	var ids []string
	for _, node := range nodes {
		ids = append(ids, node.Block.ID)
		ops = append(append(ops, object{"type": "ReplaceBlock", "block": node.Block.wire()}), blockOps(node.Block.ID, node.Children)...)
	}
	if len(ids) > 0 {
		ops = append(ops, object{"type": "MoveBlocks", "parent": parent, "blocks": ids})
	}
	return ops
}

// Delete puts a tombstone in a document's place.
func (a *Author) Delete(hmURL string) { a.Redirect(hmURL, nil) }

// Redirect puts a redirect in a document's place.
func (a *Author) Redirect(hmURL string, to *Redirect) {
	doc := must(a.site.Document(hmURL))
	a.place(doc.at, &Ref{Genesis: doc.genesis, Generation: doc.Generation, Redirect: to})
}

// Grant lets an account write at a path of the author's space and below it.
func (a *Author) Grant(delegate, path string) string {
	return a.Publish(&Capability{Delegate: UID(delegate), Role: "WRITER", Path: path})
}

// Comment starts a thread on a document.
func (a *Author) Comment(hmURL string, content ...Node) *Comment {
	doc := must(a.site.Document(hmURL))
	return a.comment(&Comment{Space: doc.at.space, Path: doc.at.path, Version: headsOf(doc.Version), Visibility: doc.visibility}, content)
}

// Reply answers a comment.
func (a *Author) Reply(parent *Comment, content ...Node) *Comment {
	return a.comment(&Comment{Space: parent.Space, Path: parent.Path, Version: parent.Version, Visibility: parent.Visibility,
		ReplyParent: Link(parent.CID), ThreadRoot: cmp.Or(parent.ThreadRoot, Link(parent.CID))}, content)
}

// EditComment replaces the body of one of the author's comments. With no content it deletes the comment.
func (a *Author) EditComment(old *Comment, content ...Node) *Comment {
	edit := &Comment{ID: recordAddress(old.Record).path[1:], Space: old.Space, Path: old.Path, Version: old.Version, Visibility: old.Visibility}
	if len(content) > 0 {
		edit.ReplyParent, edit.ThreadRoot = old.ReplyParent, old.ThreadRoot
	}
	return a.comment(edit, content)
}

func (a *Author) comment(comment *Comment, content []Node) *Comment {
	comment.Body = commentBody(content)
	id := a.Publish(comment)
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	return blobAt[*Comment](a.site, Link(id))
}

func commentBody(nodes []Node) []object {
	blocks := make([]object, len(nodes))
	for i, node := range nodes {
		blocks[i] = node.Block.wire()
		blocks[i]["children"] = commentBody(node.Children)
	}
	return blocks
}
