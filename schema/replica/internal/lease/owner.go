package lease

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
)

// Owner identifies a holder well enough to prove, on its own machine, that it is gone.
type Owner struct {
	// Holder is the name shown to people.
	Holder string `json:"holder"`
	// Session is random for each run of the server and survives restarts of its replicator.
	Session string `json:"session"`
	// Disk stands for one lock file on one host. It survives a reboot but not a copy.
	Disk string `json:"disk"`
	// Kernel stands for one database path in one boot and process namespace,
	// where PIDs can be checked. It survives the loss of the data directory.
	Kernel string `json:"kernel,omitempty"`
	PIDs   []int  `json:"pids"`
}

// NewOwner describes the calling replicator and its server. The caller must
// hold the lock that lockID identifies.
func NewOwner(session, dbPath, lockID string, serverPID int) Owner {
	hostname, _ := os.Hostname()
	host := digest(hostname, os.Getenv("FLY_MACHINE_ID"), contents("/etc/machine-id"), contents("/sys/class/dmi/id/product_uuid"), dbPath)
	owner := Owner{
		Holder:  fmt.Sprintf("%s (pid %d)", hostname, serverPID),
		Session: session,
		Disk:    digest(host, lockID),
		PIDs:    []int{serverPID, os.Getpid()},
	}
	boot := contents("/proc/sys/kernel/random/boot_id")
	if namespace, err := os.Readlink("/proc/self/ns/pid"); err == nil && boot != "" {
		// Machines cloned from one memory snapshot share a boot id, but not their addresses.
		addresses, _ := net.InterfaceAddrs()
		owner.Kernel = digest(host, boot, namespace, fmt.Sprint(addresses))
	}
	return owner
}

// outlived reports whether other has certainly stopped.
func (o Owner) outlived(other Owner) bool {
	if o.Disk == other.Disk {
		return true // It would still hold the locks that we hold.
	}
	if o.Kernel == "" || o.Kernel != other.Kernel {
		return false
	}
	for _, pid := range other.PIDs {
		if running(pid) {
			return false
		}
	}
	return true
}

func running(pid int) bool {
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return false
	}
	// An orphan stays a zombie in a container whose first process does not reap.
	status := contents(fmt.Sprintf("/proc/%d/status", pid))
	return !strings.Contains(status, "\nState:\tZ")
}

func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(bytes.TrimSpace(data))
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:16])
}
