package hypermedia

import (
	"cmp"
	"errors"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/markdown"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// encodedBlob has the fields of every type of blob. Keys are matched by case, so each needs its tag.
type encodedBlob struct {
	Type        string          `json:"type"`
	Signer      []byte          `json:"signer"`
	Sig         []byte          `json:"sig"`
	TS          int64           `json:"ts"`
	ID          string          `json:"id"`
	Body        dagcbor.Raw     `json:"body"`
	Genesis     dagcbor.Link    `json:"genesis"`
	Deps        []dagcbor.Link  `json:"deps"`
	Depth       int64           `json:"depth"`
	Space       []byte          `json:"space"`
	Path        string          `json:"path"`
	GenesisBlob dagcbor.Link    `json:"genesisBlob"`
	Heads       []dagcbor.Link  `json:"heads"`
	Generation  int64           `json:"generation"`
	Capability  dagcbor.Link    `json:"capability"`
	Visibility  string          `json:"visibility"`
	Redirect    *encodedTarget  `json:"redirect"`
	Version     []dagcbor.Link  `json:"version"`
	ReplyParent dagcbor.Link    `json:"replyParent"`
	ThreadRoot  dagcbor.Link    `json:"threadRoot"`
	Delegate    []byte          `json:"delegate"`
	Role        Role            `json:"role"`
	Label       string          `json:"label"`
	Account     []byte          `json:"account"`
	Subject     []byte          `json:"subject"`
	Subscribe   map[string]bool `json:"subscribe"`
	Name        string          `json:"name"`
	Avatar      string          `json:"avatar"`
	Description string          `json:"description"`
	Alias       []byte          `json:"alias"`
}

type encodedTarget struct {
	Space     []byte `json:"space"`
	Path      string `json:"path"`
	Republish bool   `json:"republish"`
}

// payload fills in the spaces that a blob leaves implied.
func (in *encodedBlob) payload(signer principal.Principal) (Payload, error) {
	var err error
	account := func(data []byte) principal.Principal {
		p, invalid := principal.FromBytes(data)
		if len(data) > 0 {
			err = cmp.Or(err, invalid)
		}
		return p
	}
	body := func(into any) {
		if !in.Body.IsZero() {
			err = cmp.Or(err, dagcbor.Unmarshal(in.Body, into))
		}
	}
	var payload Payload
	switch space := cmp.Or(account(in.Space), signer); in.Type {
	case "Change":
		var change struct {
			Ops []encodedOp `json:"ops"`
		}
		body(&change)
		payload = Change{Genesis: in.Genesis.Cid, Deps: cids(in.Deps), Depth: in.Depth, Ops: convert(change.Ops, encodedOp.op)}
	case "Ref":
		ref := Ref{
			Space: space, Path: in.Path, Genesis: in.GenesisBlob.Cid, Heads: cids(in.Heads),
			Generation: in.Generation, Capability: in.Capability.Cid, Private: in.Visibility == private,
		}
		if to := in.Redirect; to != nil {
			ref.Redirect = &Redirect{Space: cmp.Or(account(to.Space), space), Path: to.Path, Republish: to.Republish}
		}
		payload = ref
	case "Comment":
		var blocks []any
		body(&blocks)
		payload = Comment{
			TSID: in.ID, Space: space, Path: in.Path, Version: cids(in.Version), Body: convert(blocks, decodeBlock),
			ReplyParent: cmp.Or(in.ReplyParent.Cid, in.ThreadRoot.Cid), ThreadRoot: in.ThreadRoot.Cid, Private: in.Visibility == private,
		}
	case "Capability":
		payload = Capability{Delegate: account(in.Delegate), Role: in.Role, Path: in.Path, Label: in.Label}
	case "Contact":
		payload = Contact{TSID: in.ID, Account: account(in.Account), Subject: account(in.Subject), Name: in.Name, Subscribe: in.Subscribe}
	case "Profile":
		payload = Profile{Account: account(in.Account), Name: in.Name, Avatar: in.Avatar, Description: in.Description, Alias: account(in.Alias)}
	default:
		return nil, errors.New("the type is not known")
	}
	return payload, err
}

type encodedOp struct {
	Type   OpType      `json:"type"`
	Attrs  []Attribute `json:"attrs"`
	Block  any         `json:"block"`
	Parent string      `json:"parent"`
	Blocks []string    `json:"blocks"`
}

func (in encodedOp) op() Op {
	op := Op{Type: in.Type, Attrs: in.Attrs, Parent: in.Parent, Blocks: in.Blocks}
	if in.Type == ReplaceBlock {
		op.Block = decodeBlock(in.Block)
	}
	return op
}

// decodeBlock reads a field of the wrong type as absent. It takes value apart.
func decodeBlock(value any) *markdown.Block {
	f := as[map[string]any](value)
	b := &markdown.Block{
		ID: as[string](f["id"]), Type: as[string](f["type"]), Text: as[string](f["text"]), Link: as[string](f["link"]),
		Annotations: convert(as[[]any](f["annotations"]), decodeAnnotation),
		Children:    convert(as[[]any](f["children"]), decodeBlock),
		Attributes:  f,
	}
	for _, key := range blockKeys {
		delete(f, key)
	}
	return b
}

func decodeAnnotation(value any) markdown.Annotation {
	f := as[map[string]any](value)
	offset := func(v any) int { return int(as[int64](v)) }
	a := markdown.Annotation{
		Type: as[string](f["type"]), Link: as[string](f["link"]), Attributes: as[map[string]any](f["attributes"]),
		Starts: convert(as[[]any](f["starts"]), offset), Ends: convert(as[[]any](f["ends"]), offset),
	}
	for _, key := range []string{"type", "link", "starts", "ends", "attributes"} {
		delete(f, key)
	}
	if len(f) > 0 && a.Attributes == nil {
		a.Attributes = f // Seed's daemon writes them beside the other fields.
	}
	return a
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

func convert[From, To any](in []From, each func(From) To) (out []To) {
	for _, item := range in {
		out = append(out, each(item))
	}
	return out
}

func cids(links []dagcbor.Link) []cid.Cid {
	return convert(links, func(l dagcbor.Link) cid.Cid { return l.Cid })
}
