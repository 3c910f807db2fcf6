package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// gateScript starts the sandbox's first process. It joins the cgroups, reports to the server,
// and waits to be let through. So no code runs before its limits and its proxy are in
// place, or before the kernel knows to kill it with the server.
func gateScript(doors int) string {
	script := "echo 1000 2>/dev/null >/proc/self/oom_score_adj\n"
	for door := range doors {
		script += fmt.Sprintf("echo 0 >&%d && ", cgroupFD+door)
	}
	return script + fmt.Sprintf("echo >&%d && read -r _ <&%[1]d || exit 125\nexec %[1]d>&- %d>&- %d>&- %d>&-\n",
		gateFD, cgroupFD, cgroupFD+1, cgroupFD+2)
}

// gate is the server's end of that exchange.
type gate struct{ *net.UnixConn }

func newGate() (g gate, inside *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return gate{}, nil, err
	}
	outside, inside := os.NewFile(uintptr(pair[0]), "gate"), os.NewFile(uintptr(pair[1]), "gate")
	defer func() { _ = outside.Close() }()
	if err := unix.SetsockoptInt(pair[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err != nil {
		return gate{}, inside, err
	}
	connection, err := net.FileConn(outside)
	if err != nil {
		return gate{}, inside, err
	}
	return gate{connection.(*net.UnixConn)}, inside, nil
}

// await returns the host's id of the first process, as the kernel gives it, once that is waiting.
func (g gate) await() (pid int, err error) {
	control := make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	n, controlBytes, _, _, err := g.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlBytes])
	if n == 0 || len(messages) != 1 {
		return 0, errors.Join(io.EOF, err)
	}
	sender, err := unix.ParseUnixCredentials(&messages[0])
	if err != nil {
		return 0, err
	}
	return int(sender.Pid), nil
}

func (g gate) open() error {
	_, err := g.Write([]byte("\n"))
	return err
}
