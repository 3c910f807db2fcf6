package fakesite

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/http"

	"github.com/ipfs/go-cid"
	"github.com/mr-tron/base58"
	"github.com/multiformats/go-multihash"
)

// stored is a block that the site has.
type stored struct {
	id         cid.Cid
	data       []byte
	blob       Blob // nil for plain data
	deliveries int
}

type upload struct {
	CID  string `cbor:"cid,omitempty"`
	Data []byte `cbor:"data"`
}

func (s *Site) answerPublishBlobs(body []byte) (any, error) {
	var request struct {
		Blobs []upload `cbor:"blobs"`
	}
	if err := decoding.Unmarshal(body, &request); err != nil {
		return nil, refusal{http.StatusBadRequest, "Expected a list of blobs with binary data: " + err.Error()}
	}
	cids, err := s.publishLocked(request.Blobs)
	return object{"json": object{"cids": cids}}, err
}

// publishLocked stores all the uploads or none.
func (s *Site) publishLocked(uploads []upload) ([]string, error) {
	blocks := make([]*stored, len(uploads))
	for i, item := range uploads {
		prefix := cid.Prefix{Version: 1, Codec: cid.DagCBOR, MhType: multihash.BLAKE2B_MIN + 31, MhLength: -1}
		claimed, err := cid.Decode(item.CID)
		if err == nil {
			prefix = claimed.Prefix()
		}
		id, err := prefix.Sum(item.Data)
		if err != nil || (item.CID != "" && !id.Equals(claimed)) {
			return nil, fmt.Errorf("[invalid_argument] cid at index %d doesn't match its data", i)
		}
		blocks[i] = &stored{id: id, data: item.Data}
		if prefix.Codec == cid.DagCBOR {
			if blocks[i].blob, err = verify(item.Data); err != nil {
				return nil, fmt.Errorf("[internal] failed to store blocks: %w", err)
			}
		}
	}
	cids := make([]string, len(blocks))
	for i, block := range blocks {
		cids[i] = block.id.String()
		if s.blobs[cids[i]] == nil {
			s.blobs[cids[i]] = block
			s.arrivals = append(s.arrivals, block)
			s.index(block)
			s.announce(block)
		}
		s.blobs[cids[i]].deliveries++
	}
	return cids, nil
}

// index files a new blob. Whether it counts is decided when it is read, since
// the capability or the change that it needs may come later.
func (s *Site) index(block *stored) {
	if block.blob == nil {
		return
	}
	header := block.blob.header()
	header.CID = block.id.String()
	switch blob := block.blob.(type) {
	case *Ref:
		s.refs[blob.address()] = append(s.refs[blob.address()], blob)
		if _, placed := s.firstAddress[string(blob.Genesis)]; !placed && len(blob.Heads) > 0 {
			s.firstAddress[string(blob.Genesis)] = blob.address()
		}
	case *Comment:
		blob.Record = string(blob.Signer) + "/" + cmp.Or(blob.ID, tsid(blob.TS, block.data))
		s.comments[blob.Record] = append(s.comments[blob.Record], blob)
	case *Contact:
		blob.Record = string(cmp.Or(blob.Account, blob.Signer)) + "/" + cmp.Or(blob.ID, tsid(blob.TS, block.data))
		s.contacts[blob.Record] = append(s.contacts[blob.Record], blob)
	case *Profile:
		account := string(cmp.Or(blob.Account, blob.Signer))
		s.profiles[account] = append(s.profiles[account], blob)
	case *Capability:
		s.capabilities[string(blob.Signer)] = append(s.capabilities[string(blob.Signer)], blob)
	}
}

func tsid(ts int64, data []byte) string {
	sum := sha256.Sum256(data)
	return "z" + base58.Encode(append(binary.BigEndian.AppendUint64(nil, uint64(ts))[2:], sum[:4]...))
}

// blobAt returns the blob with this CID if it has type T, or else nil.
func blobAt[T Blob](s *Site, id Link) (blob T) {
	if block := s.blobs[string(id)]; block != nil {
		blob, _ = block.blob.(T)
	}
	return blob
}

// Stored lists the site's blobs of one type, such as *Ref, oldest first. Those
// that have no effect are among them.
func Stored[T Blob](s *Site) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []T
	for _, block := range s.arrivals {
		if blob, ok := block.blob.(T); ok {
			found = append(found, blob)
		}
	}
	return found
}

// Blocks counts the different blocks that the site has, signed or not.
func (s *Site) Blocks() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.arrivals)
}

// Deliveries counts the accepted requests that carried the block with this CID.
func (s *Site) Deliveries(id string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if block := s.blobs[id]; block != nil {
		return block.deliveries
	}
	return 0
}

// SignerOf returns the account that signed a blob.
func SignerOf(blob Blob) string { return string(blob.header().Signer) }
