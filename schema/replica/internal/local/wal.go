package local

import (
	"encoding/binary"
	"os"

	"github.com/benbjohnson/litestream"
)

// WAL is the header of a write-ahead log. SQLite changes the salts each time it
// starts the log over, and repeats them in every frame.
type WAL struct {
	Salt1, Salt2 uint32
	FrameSize    int64
}

// ReadWAL returns the log's header and whether there is one. SQLite holds no
// locks on this file, so closing it drops none.
func (d DB) ReadWAL() (WAL, bool) {
	header, ok := d.walBytes(0, litestream.WALHeaderSize)
	if !ok {
		return WAL{}, false
	}
	return WAL{
		Salt1:     binary.BigEndian.Uint32(header[16:]),
		Salt2:     binary.BigEndian.Uint32(header[20:]),
		FrameSize: litestream.WALFrameHeaderSize + int64(binary.BigEndian.Uint32(header[8:])),
	}, true
}

// Reaches reports whether the log has frames up to the offset end. The file's
// size does not say, since a log that starts over keeps its old length.
func (d DB) Reaches(wal WAL, end int64) bool {
	if end <= litestream.WALHeaderSize {
		return true
	}
	frame, ok := d.walBytes(end-wal.FrameSize, wal.FrameSize)
	return ok && binary.BigEndian.Uint32(frame[8:]) == wal.Salt1 && binary.BigEndian.Uint32(frame[12:]) == wal.Salt2
}

func (d DB) walBytes(offset, size int64) ([]byte, bool) {
	const maxFrame = litestream.WALFrameHeaderSize + 64<<10
	if size > maxFrame {
		return nil, false
	}
	file, err := os.Open(string(d) + "-wal")
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, size)
	_, err = file.ReadAt(data, offset)
	return data, err == nil
}
