package fakesite

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ipfs/go-cid"
)

var blobTypes = map[string]func() Blob{
	"Change": func() Blob { return new(Change) }, "Ref": func() Blob { return new(Ref) },
	"Comment": func() Blob { return new(Comment) }, "Capability": func() Blob { return new(Capability) },
	"Contact": func() Blob { return new(Contact) }, "Profile": func() Blob { return new(Profile) },
}

// verify decodes a DAG-CBOR block. One of no known type is plain data, and gives nil.
func verify(data []byte) (Blob, error) {
	var named struct {
		Type string `cbor:"type"`
	}
	if err := decoding.Wellformed(data); err != nil {
		return nil, err
	}
	_ = decoding.Unmarshal(data, &named) // plain data need not be a map
	if blobTypes[named.Type] == nil {
		return nil, nil
	}
	blob := blobTypes[named.Type]()
	if err := strict.Unmarshal(data, blob); err != nil {
		return nil, fmt.Errorf("unmarshal error: %w", err)
	}
	header := blob.header()
	key, err := header.Signer.publicKey()
	if err != nil {
		return nil, err
	}
	signature := header.Sig
	header.Sig = make([]byte, ed25519.SignatureSize)
	// Encoding drops an empty optional field, and so the signature over it fails.
	signed, err := encoding.Marshal(blob)
	if err != nil {
		return nil, err
	}
	if header.Sig = signature; !ed25519.Verify(key, signed, signature) {
		return nil, errors.New("invalid signature")
	}
	return blob, blob.check()
}

// rules returns the first message whose condition is true.
func rules(list ...rule) error {
	for _, r := range list {
		if r.broken {
			return errors.New(r.message)
		}
	}
	return nil
}

type rule struct {
	broken  bool
	message string
}

func pathRule(path string) rule {
	malformed := path != "" && (path[0] != '/' || strings.HasSuffix(path, "/") || strings.ContainsAny(path, "'\"\\\x00\t\r\n"))
	return rule{malformed, fmt.Sprintf("invalid path %q", path)}
}

func visibilityRule(visibility string) rule {
	return rule{visibility != "" && visibility != "Private", "invalid visibility " + visibility}
}

func byBytes(a, b Link) int {
	return bytes.Compare(must(cid.Decode(string(a))).Bytes(), must(cid.Decode(string(b))).Bytes())
}

func (c *Change) check() error {
	first := c.Genesis == ""
	err := rules(
		rule{first != (len(c.Deps) == 0) || first != (c.Depth == 0), "invalid change causality: genesis, deps and depth go together"},
		rule{!slices.IsSortedFunc(c.Deps, byBytes), "deps are not sorted"},
		rule{c.Body != nil && c.Body.OpCount != len(c.Body.Ops), "opCount is not the number of ops"},
	)
	if err != nil {
		return err
	}
	_, err = c.ops()
	return err
}

func (r *Ref) check() error {
	err := rules(
		pathRule(r.Path), visibilityRule(r.Visibility),
		rule{r.Space == r.Signer, "space must be left out when it is the signer"},
		rule{len(r.Heads) == 0 && r.Path == "", "redirects or tombstones on home documents are not allowed"},
		rule{len(r.Heads) > 0 && r.Redirect != nil, "a redirect cannot have heads"},
	)
	if err != nil || r.Redirect == nil {
		return err
	}
	return rules(pathRule(r.Redirect.Path), rule{r.Redirect.Space == r.address().space, "redirect.space must be left out within one space"})
}

func (c *Comment) check() error {
	return rules(
		pathRule(c.Path), visibilityRule(c.Visibility),
		rule{c.ReplyParent != "" && c.ThreadRoot == "", "a reply must have a thread root"},
		rule{len(c.Body) == 0 && c.ID == "", "a new comment must have a body"},
		rule{len(c.Body) == 0 && c.ThreadRoot != "", "a deleted comment has no thread links"},
		rule{!wellFormed(c.Body), "each block of a comment needs an id, a type and a list of children"},
	)
}

func wellFormed(blocks []object) bool {
	return !slices.ContainsFunc(blocks, func(block object) bool {
		_, hasChildren := block["children"].([]any)
		return block["id"] == nil || block["type"] == nil || !hasChildren || !wellFormed(objects(block["children"]))
	})
}

func (c *Capability) check() error {
	return rules(
		pathRule(c.Path),
		rule{c.Role != "WRITER" && c.Role != "AGENT", "invalid role " + c.Role},
		rule{c.Role == "AGENT" && c.Path != "", "agent capabilities cannot be tied to a path"},
		rule{len(c.Label) > 512 || c.Label != strings.TrimSpace(c.Label), "a label is trimmed and at most 512 bytes"},
	)
}

func (c *Contact) check() error {
	return rules(
		rule{len(c.Name) > 256, "contact name is too long"},
		rule{c.Subject == "" && (c.ID == "" || c.Name != ""), "a contact must have a subject"},
	)
}

func (p *Profile) check() error {
	if p.Alias != "" {
		return rules(rule{p.Name != "" || p.Avatar != "" || p.Description != "" || p.Account != "", "a profile with an alias has no other fields"})
	}
	file, isIPFS := strings.CutPrefix(p.Avatar, "ipfs://")
	_, err := cid.Decode(file)
	return rules(
		rule{p.Name == "", "a profile must have a name"},
		rule{p.Avatar != "" && (!isIPFS || err != nil), "an avatar must be ipfs://<cid>"},
		rule{len(p.Description) >= 512, "profile description is too long"},
	)
}

// objects keeps the maps of a decoded list.
func objects(list any) []object {
	items, _ := list.([]any)
	var found []object
	for _, item := range items {
		if fields, ok := item.(object); ok {
			found = append(found, fields)
		}
	}
	return found
}
