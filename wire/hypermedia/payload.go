package hypermedia

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/markdown"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// A Change is one edit of a document. The first is its genesis, and has no Genesis, Deps or Depth.
type Change struct {
	Genesis cid.Cid
	// Deps are the heads that the edit builds on. It must be dated after each.
	Deps []cid.Cid
	// Depth is one more than the greatest among Deps, with the genesis at 0.
	Depth int64
	Ops   []Op
}

func (c Change) fields(principal.Principal) (fields, error) {
	f := fields{"type": "Change"}
	if later := c.Genesis.Defined(); later != (len(c.Deps) > 0) || later != (c.Depth > 0) {
		return nil, errors.New("a Change needs all of genesis, deps and depth, or none")
	} else if later {
		f["genesis"], f["deps"], f["depth"] = link(c.Genesis), links(c.Deps), c.Depth
	}
	if len(c.Ops) > 0 {
		ops := make([]fields, len(c.Ops))
		for i, op := range c.Ops {
			var err error
			if ops[i], err = op.fields(); err != nil {
				return nil, err
			}
		}
		f["body"] = fields{"ops": ops, "opCount": len(ops)}
	}
	return f, nil
}

// A Ref places a version at an address. Without Heads it deletes what is there, or redirects it.
type Ref struct {
	// Space may be zero for the signer's own.
	Space   principal.Principal
	Path    string
	Genesis cid.Cid
	Heads   []cid.Cid
	// Generation decides between Refs: the highest shows, and the heads within one merge.
	Generation int64
	// Capability is informational. A site finds the signer's permission by itself.
	Capability cid.Cid
	Private    bool
	Redirect   *Redirect
}

// A Redirect is where a [Ref] sends readers.
type Redirect struct {
	// Space may be zero for the Ref's own.
	Space principal.Principal
	Path  string
	// Republish shows the target at the Ref's address.
	Republish bool
}

func (r Ref) fields(signer principal.Principal) (fields, error) {
	switch {
	case !r.Genesis.Defined():
		return nil, errors.New("a Ref needs the document's genesis")
	case len(r.Heads) == 0 && r.Path == "":
		return nil, errors.New("a home document cannot be deleted or redirected")
	case len(r.Heads) > 0 && r.Redirect != nil:
		return nil, errors.New("a Ref has heads or a redirect, not both")
	}
	f := fields{"type": "Ref", "genesisBlob": link(r.Genesis), "heads": links(r.Heads)}
	f.account("space", r.Space, signer)
	optional(f, "path", r.Path)
	optional(f, "generation", r.Generation)
	optional(f, "capability", link(r.Capability))
	f.visibility(r.Private)
	if to := r.Redirect; to != nil {
		if err := CheckPath(to.Path); err != nil {
			return nil, err
		}
		redirect := fields{}
		redirect.account("space", to.Space, cmp.Or(r.Space, signer))
		optional(redirect, "path", to.Path)
		optional(redirect, "republish", to.Republish)
		f["redirect"] = redirect
	}
	return f, CheckPath(r.Path)
}

// A Comment is on a version of a document. One with a TSID and no Body deletes that comment.
type Comment struct {
	// TSID is empty in a comment's first blob, and names that comment in later ones.
	TSID string
	// Space may be zero for the signer's own.
	Space   principal.Principal
	Path    string
	Version []cid.Cid
	// Body loses its empty paragraphs without children when it is signed.
	Body []*markdown.Block
	// ReplyParent and ThreadRoot are the CIDs of comments. A reply has both.
	ReplyParent, ThreadRoot cid.Cid
	Private                 bool
}

func (c Comment) fields(signer principal.Principal) (fields, error) {
	body := encodeTree(c.Body)
	switch {
	case len(body) == 0 && (c.TSID == "" || len(c.Body) > 0):
		return nil, errors.New("a comment needs some content")
	case c.ReplyParent.Defined() && !c.ThreadRoot.Defined():
		return nil, errors.New("a reply needs the root of its thread")
	}
	space := cmp.Or(c.Space, signer)
	f := fields{"type": "Comment", "space": space[:], "path": c.Path, "version": links(c.Version), "body": body}
	optional(f, "id", c.TSID)
	optional(f, "replyParent", link(c.ReplyParent))
	optional(f, "threadRoot", link(c.ThreadRoot))
	f.visibility(c.Private)
	return f, CheckPath(c.Path)
}

// A Role is what a [Capability] allows.
type Role string

const (
	// RoleWriter may publish at a path and below it.
	RoleWriter Role = "WRITER"
	// RoleAgent may act as the account.
	RoleAgent Role = "AGENT"
)

// A Capability lets another key publish in the signer's space.
type Capability struct {
	Delegate principal.Principal
	Role     Role
	// Path must be empty with RoleAgent.
	Path string
	// Label is trimmed, and may have 512 bytes.
	Label string
}

func (c Capability) fields(principal.Principal) (fields, error) {
	switch {
	case c.Delegate == nobody:
		return nil, errors.New("a capability needs a delegate")
	case c.Role != RoleWriter && c.Role != RoleAgent:
		return nil, fmt.Errorf("a capability's role is WRITER or AGENT, not %.40q", c.Role)
	case c.Role == RoleAgent && c.Path != "":
		return nil, errors.New("an AGENT capability covers the whole account, and takes no path")
	}
	f := fields{"type": "Capability", "delegate": c.Delegate[:], "role": c.Role}
	optional(f, "path", c.Path)
	return f, cmp.Or(CheckPath(c.Path), f.text("label", strings.TrimSpace(c.Label), 512))
}

// A Contact is an account's own name for another. One with a TSID and no Subject deletes that contact.
type Contact struct {
	// TSID is empty in a contact's first blob, and names that contact in later ones.
	TSID string
	// Account is whose contact it is. It may be zero for the signer.
	Account principal.Principal
	Subject principal.Principal
	// Name may have 256 bytes.
	Name string
	// Subscribe says what of the subject the account follows, under the keys "site" and "profile".
	Subscribe map[string]bool
}

func (c Contact) fields(signer principal.Principal) (fields, error) {
	f := fields{"type": "Contact"}
	optional(f, "id", c.TSID)
	if c.Subject == nobody {
		if c.TSID == "" {
			return nil, errors.New("a contact needs a subject")
		}
		f.account("account", cmp.Or(c.Account, signer), nobody)
		return f, nil
	}
	f["subject"] = c.Subject[:]
	f.account("account", c.Account, nobody)
	subscribe := fields{}
	for key, on := range c.Subscribe {
		optional(subscribe, key, on)
	}
	if len(subscribe) > 0 {
		f["subscribe"] = subscribe
	}
	return f, f.text("name", c.Name, 256)
}

// A Profile names an account. With Alias, and nothing else, it says that the signer is another account.
type Profile struct {
	// Account is whose profile it is. It may be zero for the signer.
	Account principal.Principal
	Name    string
	// Avatar is empty or ipfs://<cid>.
	Avatar string
	// Description may have 511 bytes, since a site refuses one of 512.
	Description string
	Alias       principal.Principal
}

func (p Profile) fields(signer principal.Principal) (fields, error) {
	if p.Alias != nobody {
		if p != (Profile{Alias: p.Alias}) {
			return nil, errors.New("a profile with an alias has nothing else")
		}
		return fields{"type": "Profile", "alias": p.Alias[:]}, nil
	}
	if p.Name == "" {
		return nil, errors.New("a profile needs a name")
	}
	if p.Avatar != "" {
		file, isIPFS := strings.CutPrefix(p.Avatar, "ipfs://")
		if _, err := cid.Decode(file); !isIPFS || err != nil {
			return nil, fmt.Errorf("a profile's avatar must be ipfs://<cid>, not %.200q", p.Avatar)
		}
	}
	f := fields{"type": "Profile", "name": p.Name}
	f.account("account", p.Account, signer)
	optional(f, "avatar", p.Avatar)
	return f, f.text("description", p.Description, 511)
}

func link(c cid.Cid) dagcbor.Link { return dagcbor.Link{Cid: c} }

// links sorts by bytes, which a site requires of a Change's deps.
func links(cids []cid.Cid) []dagcbor.Link {
	out := make([]dagcbor.Link, len(cids))
	for i, c := range cids {
		out[i] = link(c)
	}
	slices.SortFunc(out, func(a, b dagcbor.Link) int { return strings.Compare(a.KeyString(), b.KeyString()) })
	return out
}
