package fakesite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"
)

// File returns the file or block with this CID, as /ipfs/ does. It fails if a
// part is missing, or a node misstates a size.
func (s *Site) File(id string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var file bytes.Buffer
	err := s.assemble(&file, id)
	return file.Bytes(), err
}

// AddFile stores data as one raw block, and returns its CID.
func (s *Site) AddFile(data []byte) string {
	id := must(cid.Prefix{Version: 1, Codec: cid.Raw, MhType: multihash.SHA2_256, MhLength: -1}.Sum(data)).String()
	s.mu.Lock()
	defer s.mu.Unlock()
	return must(s.publishLocked([]upload{{id, data}}))[0]
}

func (s *Site) serveFile(w http.ResponseWriter, id string) {
	file, err := s.File(id)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(file)))
	_, _ = w.Write(file) // fails when the client has gone
}

// Field numbers of dag-pb and UnixFS.
const (
	nodeData, nodeLinks  = 1, 2
	linkHash             = 1
	fileSize, blockSizes = 3, 4
)

func (s *Site) assemble(file *bytes.Buffer, id string) error {
	block := s.blobs[id]
	if block == nil {
		return fmt.Errorf("block %s not found", id)
	}
	if block.id.Type() != cid.DagProtobuf {
		file.Write(block.data)
		return nil
	}
	node := protobuf(block.data)
	if len(node[nodeData]) != 1 {
		return errors.New("a dag-pb node has no UnixFS data")
	}
	unixfs, start := protobuf(node[nodeData][0].bytes), file.Len()
	if len(unixfs[blockSizes]) != len(node[nodeLinks]) || len(unixfs[fileSize]) != 1 {
		return errors.New("a UnixFS node lacks a size")
	}
	for i, link := range node[nodeLinks] {
		hash, before := protobuf(link.bytes)[linkHash], file.Len()
		if len(hash) != 1 {
			return errors.New("a dag-pb link has no hash")
		}
		child, err := cid.Cast(hash[0].bytes)
		if err != nil {
			return err
		}
		if err := s.assemble(file, child.String()); err != nil {
			return err
		}
		if uint64(file.Len()-before) != unixfs[blockSizes][i].number {
			return errors.New("a UnixFS node misstates the size of a part")
		}
	}
	if uint64(file.Len()-start) != unixfs[fileSize][0].number {
		return errors.New("a UnixFS node misstates its size")
	}
	return nil
}

type field struct {
	number uint64
	bytes  []byte
}

// protobuf reads a message of varints and byte strings. It gives nil for anything else.
func protobuf(data []byte) map[uint64][]field {
	fields := map[uint64][]field{}
	for len(data) > 0 {
		tag, tagSize := binary.Uvarint(data)
		if tagSize <= 0 {
			return nil
		}
		number, size := binary.Uvarint(data[tagSize:])
		if size <= 0 {
			return nil
		}
		value := field{number: number}
		switch data = data[tagSize+size:]; {
		case tag&7 == 2 && number <= uint64(len(data)):
			value.bytes, data = data[:number], data[number:]
		case tag&7 != 0:
			return nil
		}
		fields[tag>>3] = append(fields[tag>>3], value)
	}
	return fields
}
