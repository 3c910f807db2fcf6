package hub

import (
	"bufio"
	"net"
	"net/http"
)

// These fit a subscription and most frames. Anything larger passes them by.
const (
	readBuffer  = 512
	writeBuffer = 1024
)

// smallBuffers hands over a connection without net/http's 8 KiB of buffers, which
// would be half of an idle socket's heap.
type smallBuffers struct{ http.ResponseWriter }

func (w smallBuffers) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil || buffers.Reader.Buffered() > 0 || buffers.Writer.Buffered() > 0 {
		return conn, buffers, err
	}
	return conn, bufio.NewReadWriter(bufio.NewReaderSize(conn, readBuffer), bufio.NewWriterSize(conn, writeBuffer)), nil
}
