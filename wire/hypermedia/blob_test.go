package hypermedia_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/markdown"
	"github.com/seed-agents/seed-agents/wire/principal"
)

var (
	ada   = must(principal.KeyFromSeed(bytes.Repeat([]byte{1}, 32)))
	start = time.UnixMilli(1750000000000)
)

func TestSignRefusesWhatASiteWould(t *testing.T) {
	genesis, other := must(hypermedia.HomeGenesis(ada)).CID, principal.GenerateKey().Principal()
	for want, payload := range map[string]hypermedia.Payload{
		"all of genesis":  hypermedia.Change{Genesis: genesis},
		"needs a block":   hypermedia.Change{Ops: []hypermedia.Op{{Type: hypermedia.ReplaceBlock}}},
		"not a type of":   hypermedia.Change{Ops: []hypermedia.Op{{Type: "Paint"}}},
		"home document":   hypermedia.Ref{Genesis: genesis},
		"genesis":         hypermedia.Ref{Path: "/a"},
		"not end with":    hypermedia.Ref{Genesis: genesis, Path: "/a/"},
		"a quote":         hypermedia.Ref{Genesis: genesis, Path: "/a", Redirect: &hypermedia.Redirect{Path: `/"`}},
		"not both":        hypermedia.Ref{Genesis: genesis, Heads: []cid.Cid{genesis}, Redirect: &hypermedia.Redirect{}},
		"some content":    hypermedia.Comment{TSID: "z6BotWtpy9rRSe", Body: []*markdown.Block{{ID: "a", Type: "Paragraph"}}},
		"root of its":     hypermedia.Comment{Body: must(markdown.Parse("Hi")).Blocks, ReplyParent: genesis},
		"takes no path":   hypermedia.Capability{Delegate: other, Role: hypermedia.RoleAgent, Path: "/a"},
		"WRITER or":       hypermedia.Capability{Delegate: other, Role: "OWNER"},
		"may have 512":    hypermedia.Capability{Delegate: other, Role: hypermedia.RoleWriter, Label: strings.Repeat("é", 257)},
		"needs a subject": hypermedia.Contact{Name: "Bo"},
		"may have 256":    hypermedia.Contact{Subject: other, Name: strings.Repeat("x", 257)},
		"nothing else":    hypermedia.Profile{Alias: other, Name: "Bo"},
		"ipfs://<cid>":    hypermedia.Profile{Name: "Bo", Avatar: "https://example.org/bo.png"},
		"needs a name":    hypermedia.Profile{},
	} {
		if _, err := hypermedia.Sign(ada, payload, start); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", payload, err, want)
		}
	}
	if _, err := hypermedia.Sign(principal.Key{}, hypermedia.Profile{Name: "Bo"}, start); err == nil {
		t.Error("the zero key signed")
	}
}

func TestASourceThatBreaksIsNotAShortFile(t *testing.T) {
	file := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, _, err := hypermedia.SplitFile(file, func(hypermedia.Blob) error { return nil }); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestAFullNodeIsTheRoot(t *testing.T) {
	count := 0
	root, _, err := hypermedia.SplitFile(io.LimitReader(&pattern{}, 174<<18), func(hypermedia.Blob) error { count++; return nil })
	if err != nil || count != 175 || root.Type() != cid.DagProtobuf {
		t.Errorf("%v in %d blobs: %v", root, count, err)
	}
}

func TestVersionsAreSorted(t *testing.T) {
	const a, b = "bafyreiggtdahmmawxpdyjeqmdbctxqbyuedrho3uwmh6v7lptxlf3257oi", "bafyreihadvno6r3ex4kkufx46t7g4fb2gnycbjndhgr7wek6utzibbxwpu"
	if got := hypermedia.FormatVersion(must(hypermedia.ParseVersion(b + "." + a))...); got != a+"."+b {
		t.Errorf("got %s", got)
	}
	if _, err := hypermedia.ParseVersion(a + "."); err == nil {
		t.Error("an empty head was accepted")
	}
}
