package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// lingering is how long a client may go on sending once the far end has finished.
const lingering = time.Second

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	// Not the request's context, which ends when a client closes its sending half.
	far, err := p.dial(p.ctx, r.URL.Host)
	if err != nil {
		fail(w, r, err)
		return
	}
	defer func() { _ = far.Close() }()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		fail(w, r, err)
		return
	}
	hangUp := func() { _, _ = near.Close(), far.Close() }
	defer hangUp()
	defer context.AfterFunc(p.ctx, hangUp)()
	if _, err := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}

	var sending sync.WaitGroup
	sending.Go(func() {
		_, _ = io.Copy(far, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), near))
		closeWrite(far)
	})
	_, _ = io.Copy(near, far)
	closeWrite(near)
	defer time.AfterFunc(lingering, hangUp).Stop()
	sending.Wait()
}

func closeWrite(connection net.Conn) {
	if half, ok := connection.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}
