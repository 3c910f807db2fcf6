package netns

// #include "listen_linux.h"
// #include <stdlib.h>
import "C"

import (
	"fmt"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// Listen listens on 127.0.0.1:port in the network namespace of the process pid, whose user
// namespace uid made. The server must be that user, or root.
func Listen(pid, port, uid, gid int) (*net.TCPListener, error) {
	path := C.CString(fmt.Sprintf("/proc/%d/ns/net", pid))
	defer C.free(unsafe.Pointer(path))
	fd := C.listen_in_namespace(path, C.int(port), C.uid_t(uid), C.gid_t(gid))
	if fd < 0 {
		return nil, syscall.Errno(-fd)
	}
	socket := os.NewFile(uintptr(fd), "proxy")
	defer func() { _ = socket.Close() }()
	listener, err := net.FileListener(socket)
	if err != nil {
		return nil, err
	}
	return listener.(*net.TCPListener), nil
}
