package hypermedia

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// A Blob is bytes and the CID that names them.
type Blob struct {
	CID  cid.Cid
	Data []byte
}

func newBlob(codec uint64, data []byte) Blob {
	hash, _ := multihash.Sum(data, multihash.SHA2_256, -1) // SHA-256 is always registered.
	return Blob{cid.NewCidV1(codec, hash), data}
}

// A Payload is what a signed blob says: a [Change], [Ref], [Comment],
// [Capability], [Contact] or [Profile].
type Payload interface {
	// fields leaves out what is optional and empty: a site encodes a blob again to verify it.
	fields(signer principal.Principal) (fields, error)
}

// Signed is a blob with its meaning.
type Signed struct {
	Blob
	Signer  principal.Principal
	Time    time.Time
	Payload Payload
}

// Sign encodes and signs a payload, dated to the millisecond. The same arguments
// give the same bytes. It refuses what a site would.
func Sign(key principal.Key, payload Payload, at time.Time) (Signed, error) {
	signer := key.Principal()
	if signer == nobody {
		return Signed{}, errors.New("the signing key is empty")
	}
	f, err := payload.fields(signer)
	if err != nil {
		return Signed{}, err
	}
	f["signer"], f["ts"], f["sig"] = signer[:], at.UnixMilli(), make([]byte, ed25519.SignatureSize)
	unsigned, err := dagcbor.Marshal(f)
	if err != nil {
		return Signed{}, err
	}
	f["sig"] = key.Sign(unsigned)
	data, err := dagcbor.Marshal(f)
	if err != nil {
		return Signed{}, err
	}
	return Signed{newBlob(cid.DagCBOR, data), signer, time.UnixMilli(at.UnixMilli()), payload}, nil
}

// HomeGenesis returns the fixed first Change of key's home document. Any other
// document starts with a Change that has content.
func HomeGenesis(key principal.Key) (Signed, error) { return Sign(key, Change{}, time.UnixMilli(0)) }

// Verify decodes a blob and checks its signature, though not whether its signer
// had permission. The result has a SHA-256 CID; a site may know the blob by another.
func Verify(data []byte) (Signed, error) {
	var entries map[string]dagcbor.Raw
	var in encodedBlob
	if err := errors.Join(dagcbor.Unmarshal(data, &entries), dagcbor.Unmarshal(data, &in)); err != nil {
		return Signed{}, fmt.Errorf("read a blob: %w", err)
	}
	signer, err := principal.FromBytes(in.Signer)
	if err != nil {
		return Signed{}, fmt.Errorf("read a blob's signer: %w", err)
	}
	if entries["sig"], err = dagcbor.Marshal(make([]byte, ed25519.SignatureSize)); err != nil {
		return Signed{}, err
	}
	unsigned, err := dagcbor.Marshal(entries)
	if err != nil {
		return Signed{}, err
	}
	if !signer.Verify(unsigned, in.Sig) {
		return Signed{}, errors.New("the blob's signature is not valid")
	}
	payload, err := in.payload(signer)
	if err != nil {
		return Signed{}, fmt.Errorf("read a %.40s blob: %w", in.Type, err)
	}
	return Signed{newBlob(cid.DagCBOR, data), signer, time.UnixMilli(in.TS), payload}, nil
}

// Record returns the id of the comment or contact that s creates, edits or deletes.
func (s Signed) Record() RecordID {
	record := RecordID{Author: s.Signer}
	switch p := s.Payload.(type) {
	case Comment:
		record.TSID = p.TSID
	case Contact:
		record.TSID = p.TSID
		if p.Account != nobody {
			record.Author = p.Account
		}
	}
	if record.TSID == "" {
		record.TSID = newTSID(s.Time, s.Data)
	}
	return record
}
