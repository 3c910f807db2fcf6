package proxy

import (
	"net"
	"sync"
)

// limited leaves connections in the kernel's queue while all of its places are taken.
// Unlike netutil.LimitListener's, its connections can close one half, as a tunnel needs.
type limited struct {
	*net.TCPListener
	places chan struct{}
	done   <-chan struct{}
}

func (l limited) Accept() (net.Conn, error) {
	select {
	case l.places <- struct{}{}:
	case <-l.done:
		return nil, net.ErrClosed
	}
	release := sync.OnceFunc(func() { <-l.places })
	connection, err := l.AcceptTCP()
	if err != nil {
		release()
		return nil, err
	}
	return &placed{connection, release}, nil
}

type placed struct {
	*net.TCPConn
	release func()
}

func (c *placed) Close() error {
	defer c.release()
	return c.TCPConn.Close()
}
