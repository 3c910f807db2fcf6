package seccomp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// forbidden are the calls that reach past the namespaces, or into the parts of the kernel
// where most escapes have been found.
var forbidden = []uint32{
	unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_CHROOT, unix.SYS_PIVOT_ROOT,
	unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_MOUNT_SETATTR, unix.SYS_MOVE_MOUNT, unix.SYS_OPEN_TREE,
	unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK,
	unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_FANOTIFY_INIT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP,
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	unix.SYS_MOVE_PAGES, unix.SYS_MIGRATE_PAGES, unix.SYS_VMSPLICE,
	unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD,
	unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT,
}

// absent are answered as by an older kernel, so that programs fall back. A filter cannot
// read clone3's flags, or see what goes through io_uring.
var absent = []uint32{unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER}

// forbiddenIoctls type into a terminal, or reserve disk space as fallocate does
// (FS_IOC_RESVSP, FS_IOC_RESVSP64 and FS_IOC_ZERO_RANGE).
var forbiddenIoctls = []uint32{unix.TIOCSTI, unix.TIOCLINUX, 0x40305828, 0x4030582a, 0x40305839}

const (
	// newestCall is mseal, of Linux 6.10. Later calls are absent until someone has judged them.
	newestCall = 462
	// x32Bit marks a call of amd64's other ABI, which shares its architecture number.
	x32Bit        = 0x40000000
	newNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
)

// Offsets in struct seccomp_data. An argument's is that of its low half.
const (
	numberAt       = 0
	architectureAt = 4
	firstAt        = 16
	secondAt       = 24
	thirdAt        = 32
)

type program = []unix.SockFilter

// Filter returns the compiled filter, as bubblewrap's --seccomp reads it.
func Filter() ([]byte, error) {
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("a seccomp filter for %s: %w", runtime.GOARCH, errors.ErrUnsupported)
	}
	allow, kill := answer(unix.SECCOMP_RET_ALLOW), answer(unix.SECCOMP_RET_KILL_PROCESS)
	return binary.Append(nil, binary.NativeEndian, slices.Concat(
		// Another architecture numbers its calls differently, so no rule below would hold.
		load(architectureAt), unless(architecture, kill),
		load(numberAt), when(unix.BPF_JSET, x32Bit, kill), when(unix.BPF_JGT, newestCall, fail(unix.ENOSYS)),
		each(forbidden, fail(unix.EPERM)),
		each(absent, fail(unix.ENOSYS)),
		// It can fill a disk in an instant, and past the limit on a file's size. The C library writes instead.
		on(unix.SYS_FALLOCATE, fail(unix.EOPNOTSUPP)),
		on(unix.SYS_CLONE, load(firstAt), when(unix.BPF_JSET, newNamespaces, fail(unix.EPERM)), allow),
		on(unix.SYS_IOCTL, load(secondAt), each(forbiddenIoctls, fail(unix.EPERM)), allow),
		// A network namespace does not confine every family: AF_VSOCK reaches the hypervisor.
		on(unix.SYS_SOCKET, load(firstAt),
			on(unix.AF_UNIX, allow),
			each([]uint32{unix.AF_INET, unix.AF_INET6}, load(thirdAt),
				each([]uint32{0, unix.IPPROTO_TCP, unix.IPPROTO_UDP}, allow), fail(unix.EPROTONOSUPPORT)),
			on(unix.AF_NETLINK, load(thirdAt), on(unix.NETLINK_ROUTE, allow), fail(unix.EPROTONOSUPPORT)),
			fail(unix.EAFNOSUPPORT)),
		on(unix.SYS_SOCKETPAIR, load(firstAt), on(unix.AF_UNIX, allow), fail(unix.EAFNOSUPPORT)),
		allow,
	))
}

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func answer(action uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func fail(errno unix.Errno) program { return answer(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs then, which must end in an answer, if the loaded word passes the test against value.
func when(test uint16, value uint32, then ...program) program {
	body := slices.Concat(then...)
	return append(program{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}

func on(value uint32, then ...program) program { return when(unix.BPF_JEQ, value, then...) }

func unless(value uint32, then program) program {
	return append(program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(len(then))}}, then...)
}

func each(values []uint32, then ...program) (rules program) {
	for _, value := range values {
		rules = append(rules, on(value, then...)...)
	}
	return rules
}
