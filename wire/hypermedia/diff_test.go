package hypermedia_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/integration/fakedocs"
	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
)

// TestApplyingADiffYieldsTheNewTree takes each edit through markdown and a signed blob. For
// the first seeds, the fake site, which shares no code with Apply, must come to the same tree.
func TestApplyingADiffYieldsTheNewTree(t *testing.T) {
	client := &site.Client{URL: fakesite.Start(t).URL}
	for seed := range uint64(150) {
		g := fakedocs.New(seed)
		var have markdown.Document
		var change hypermedia.Change
		id := hypermedia.ID{UID: ada.String(), Path: fmt.Sprint("/doc", seed)}
		for step, next := 0, g.Document(); step < 4; step, next = step+1, g.Edit(next) {
			text := must(markdown.Render(next))
			parsed, before := must(markdown.Parse(text)), must(markdown.Render(have))
			change.Ops = hypermedia.Diff(have, parsed)
			signed := must(hypermedia.Sign(ada, change, start.Add(time.Duration(step)*time.Second)))
			applied := hypermedia.Apply(have, must(hypermedia.Verify(signed.Data)).Payload.(hypermedia.Change).Ops)
			if got := must(markdown.Render(applied)); got != text {
				t.Fatalf("seed %d, step %d: got\n%s\nwant\n%s\nfrom\n%s", seed, step, got, text, before)
			}
			if must(markdown.Render(have)) != before || must(markdown.Render(parsed)) != text {
				t.Fatalf("seed %d, step %d: an argument was changed", seed, step)
			}
			if step == 0 {
				change.Genesis = signed.CID
			}
			have, change.Deps, change.Depth = applied, []cid.Cid{signed.CID}, change.Depth+1
			if seed < 25 {
				ref := must(hypermedia.Sign(ada, hypermedia.Ref{Path: id.Path, Genesis: change.Genesis, Heads: change.Deps, Generation: 1}, signed.Time))
				if err := client.Publish(t.Context(), signed.Blob, ref.Blob); err != nil {
					t.Fatalf("seed %d, step %d: %v", seed, step, err)
				}
				if have = must(client.Resource(t.Context(), id)).Document.Tree(); must(markdown.Render(have)) != text {
					t.Fatalf("seed %d, step %d: the site has\n%s\nwant\n%s", seed, step, must(markdown.Render(have)), text)
				}
			}
			if again := hypermedia.Diff(have, must(markdown.Parse(text))); len(again) > 0 {
				t.Fatalf("seed %d, step %d: writing the same text again gives %v", seed, step, encodedOps(again))
			}
		}
	}
}

func TestDiffIsMinimal(t *testing.T) {
	parse := func(text string) markdown.Document { return must(markdown.Parse(text)) }
	// An editor says what markdown leaves unsaid, and keeps the ranges of a style together.
	edited := markdown.Document{Blocks: []*markdown.Block{{
		ID: "a", Type: "Paragraph", Text: "one two three", Attributes: map[string]any{"childrenType": "Group", "textAlignment": ""},
		Annotations: []markdown.Annotation{{Type: "Bold", Starts: []int{8, 0, 2, 5}, Ends: []int{13, 2, 3, 5}, Attributes: map[string]any{}}},
	}}}
	const table = "<!-- id:T -->\n| A <!-- col:c1 --> | A <!-- col:c2 --> <!-- id:r0 --> |\n| - | - |\n| 1 | 2 <!-- id:r1 --> |\n"
	withoutIDs := "<!-- id:T -->\n" + regexp.MustCompile(`<!--.*?-->`).ReplaceAllString(table, "")[1:]
	for _, c := range []struct {
		name       string
		old        markdown.Document
		next, want string
	}{
		{"an editor's block", edited, "**one** two **three** <!-- id:a -->", "[]"},
		{"headers that repeat", parse(table), withoutIDs, "[]"},
		{"a header that goes", parse(table), strings.Replace(table, "| - | - |\n", "", 1), "[map[block:map[annotations:[] id:r0 text: type:TableRow] type:ReplaceBlock]]"},
		{"metadata", parse("---\nname: A\ngone: 1\nkept: 1\nship: {crew: 3, sails: 2}\n---"), "---\nname: A\ngone:\nnever:\nship: {crew: 4}\n---",
			"[map[attrs:[map[key:[gone] value:<nil>] map[key:[ship crew] value:4]] type:SetAttributes]]"},
		{"a child above its parent", parse("a <!-- id:a -->\n  b <!-- id:b -->"), "b <!-- id:b -->\n  a <!-- id:a -->",
			"[map[blocks:[b] parent: type:MoveBlocks] map[blocks:[a] parent:b type:MoveBlocks]]"},
	} {
		if got := fmt.Sprint(encodedOps(hypermedia.Diff(c.old, parse(c.next)))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

// BenchmarkUpdate parses, diffs and signs an edit that keeps no id, at two sizes. Quadratic work would cut MB/s sixteenfold.
func BenchmarkUpdate(b *testing.B) {
	for _, shape := range []struct{ name, head, unit string }{
		{"paragraphs", "", "Some **bold** text.\n\n"},
		{"styles", "x <!-- id:a -->\n", "**a** _b_ "},
		{"rows", "<!-- id:T -->\n", "| long cell | long cell |\n"},
		{"columns", "<!-- id:T -->\n", "| long cell "},
	} {
		for _, size := range []int{markdown.MaxSize / 16, markdown.MaxSize} {
			text := shape.head + strings.Repeat(shape.unit, (size-len(shape.head))/len(shape.unit))
			old := must(markdown.Parse(text))
			b.Run(fmt.Sprintf("%s/%dKiB", shape.name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					must(hypermedia.Sign(ada, hypermedia.Change{Ops: hypermedia.Diff(old, must(markdown.Parse(text)))}, start))
				}
			})
		}
	}
}
