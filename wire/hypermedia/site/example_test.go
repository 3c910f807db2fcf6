package site_test

import (
	"context"
	"fmt"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// Publish a document, read it back, and update it. Here must panics on an error.
func Example() {
	local := fakesite.New() // in place of a real site
	defer local.Close()
	ctx, client, key := context.Background(), &site.Client{URL: local.URL}, principal.GenerateKey()
	id := hypermedia.ID{UID: key.String(), Path: "/log"}

	// A document's first Change is its genesis, and a Ref gives it an address.
	doc := must(markdown.Parse("---\nname: Log\n---\nA **calm** sea. <!-- id:p1 -->"))
	created := time.Now()
	change := must(hypermedia.Sign(key, hypermedia.Change{Ops: hypermedia.Diff(markdown.Document{}, doc)}, created))
	ref := hypermedia.Ref{Path: id.Path, Genesis: change.CID, Heads: []cid.Cid{change.CID}, Generation: created.UnixMilli()}
	if err := client.Publish(ctx, change.Blob, must(hypermedia.Sign(key, ref, created)).Blob); err != nil {
		panic(err)
	}

	// An update builds on the current version. Keeping the generation lets concurrent edits merge.
	current := must(client.Resource(ctx, id)).Document
	ops := hypermedia.Diff(current.Tree(), must(markdown.Parse("A **calm** sea. <!-- id:p1 -->\n\nGulls. <!-- id:p2 -->")))
	updated := created.Add(time.Millisecond)
	change = must(hypermedia.Sign(key, hypermedia.Change{Genesis: ref.Genesis, Deps: must(hypermedia.ParseVersion(current.Version)), Depth: 1, Ops: ops}, updated))
	ref.Heads = []cid.Cid{change.CID}
	if err := client.Publish(ctx, change.Blob, must(hypermedia.Sign(key, ref, updated)).Blob); err != nil {
		panic(err)
	}

	fmt.Println(len(ops), "ops")
	fmt.Print(must(markdown.Render(must(client.Resource(ctx, id)).Document.Tree())))
	// Output:
	// 2 ops
	// ---
	// name: Log
	// ---
	// A **calm** sea. <!-- id:p1 -->
	//
	// Gulls. <!-- id:p2 -->
}

func ExampleParseFilter() {
	filter, warnings := site.ParseFilter("priority>=3 urgent")
	fmt.Println(filter, len(warnings))
	// Output: map[comparison:map[key:priority operator:GREATER_THAN_OR_EQUAL value:map[intValue:3]]] 1
}
