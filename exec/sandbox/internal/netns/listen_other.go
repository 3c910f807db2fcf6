//go:build !linux || !cgo

package netns

import (
	"errors"
	"net"
)

// Listen always fails in this build.
func Listen(pid, port, uid, gid int) (*net.TCPListener, error) {
	return nil, errors.New("this needs Linux, and a build with cgo")
}
