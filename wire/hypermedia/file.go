package hypermedia

import (
	"io"

	"github.com/ipfs/go-cid"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	chunkSize    = 256 << 10
	linksPerNode = 174
)

// SplitFile cuts a file into UnixFS blobs, as Seed and IPFS do, and returns the CID
// for an ipfs:// link and the file's size. It hands each blob to emit, which may
// keep it, children before parents. It holds one 256 KiB chunk at a time.
func SplitFile(file io.Reader, emit func(Blob) error) (root cid.Cid, size int64, err error) {
	tree := fileTree{emit: emit}
	for ended := false; !ended; {
		var chunk []byte
		if chunk, ended, err = readChunk(file); err != nil {
			return cid.Undef, 0, err
		}
		if len(chunk) == 0 && size > 0 {
			break
		}
		size += int64(len(chunk))
		if err := tree.add(0, newBlob(cid.Raw, chunk), fileLink{fileBytes: uint64(len(chunk))}); err != nil {
			return cid.Undef, 0, err
		}
	}
	for level := 0; ; level++ {
		if links := tree.levels[level]; level == len(tree.levels)-1 && len(links) == 1 {
			return links[0].cid, size, nil
		}
		if err := tree.close(level); err != nil {
			return cid.Undef, 0, err
		}
	}
}

// readChunk differs from io.ReadFull in that a source's own io.ErrUnexpectedEOF,
// as from a broken download, is not taken for the end of the file.
func readChunk(file io.Reader) (chunk []byte, ended bool, err error) {
	chunk = make([]byte, 0, chunkSize)
	for len(chunk) < chunkSize && err == nil {
		var n int
		n, err = file.Read(chunk[len(chunk):chunkSize])
		chunk = chunk[:len(chunk)+n]
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
		return chunk, true, nil
	}
	return chunk, false, err
}

// fileTree holds, for each level, the links that have no parent yet.
type fileTree struct {
	emit   func(Blob) error
	levels [][]fileLink
}

type fileLink struct {
	cid cid.Cid
	// fileBytes counts the content below the link, and blobBytes its blobs.
	fileBytes, blobBytes uint64
}

func (t *fileTree) add(level int, blob Blob, link fileLink) error {
	if err := t.emit(blob); err != nil {
		return err
	}
	if level == len(t.levels) {
		t.levels = append(t.levels, nil)
	}
	link.cid = blob.CID
	link.blobBytes += uint64(len(blob.Data))
	if t.levels[level] = append(t.levels[level], link); len(t.levels[level]) < linksPerNode {
		return nil
	}
	return t.close(level)
}

// close puts a level's links into a dag-pb node: PBLink{Hash, Name, Tsize} each,
// then UnixFS Data{Type, filesize, blocksizes}.
func (t *fileTree) close(level int) error {
	if len(t.levels[level]) == 0 {
		return nil
	}
	var node, sizes []byte
	var sum fileLink
	for _, l := range t.levels[level] {
		node = pbBytes(node, 2, pbNumber(pbBytes(pbBytes(nil, 1, l.cid.Bytes()), 2, nil), 3, l.blobBytes))
		sizes = pbNumber(sizes, 4, l.fileBytes)
		sum.fileBytes += l.fileBytes
		sum.blobBytes += l.blobBytes
	}
	const typeFile = 2
	node = pbBytes(node, 1, append(pbNumber(pbNumber(nil, 1, typeFile), 3, sum.fileBytes), sizes...))
	t.levels[level] = nil
	return t.add(level+1, newBlob(cid.DagProtobuf, node), sum)
}

func pbBytes(out []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(out, field, protowire.BytesType), value)
}

func pbNumber(out []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, field, protowire.VarintType), value)
}
