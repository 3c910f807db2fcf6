package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

const (
	installBubblewrap = "install bubblewrap 0.8 or later: `apt-get install bubblewrap` or `dnf install bubblewrap`"
	checkRoot         = "give --exec-root a folder that holds a Linux system with /bin/sh, such as one made by debootstrap"
	fixDocker         = "start the container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
		"--security-opt systempaths=unconfined`"
	fixSystemd = "run `systemctl edit %s`, add these lines, and restart it:\n" +
		"[Service]\nRestrictNamespaces=no\nSystemCallFilter=\nRestrictAddressFamilies=AF_NETLINK AF_UNIX AF_INET AF_INET6\n" +
		"ProtectKernelTunables=no\nProtectKernelLogs=no\nProtectHostname=no\nProcSubset=all"
	fixAppArmor = "let bubblewrap make user namespaces, as root:\n" +
		"echo 'abi <abi/4.0>, profile seed-agents-bwrap %s flags=(unconfined) { userns, }' >/etc/apparmor.d/seed-agents-bwrap\n" +
		"apparmor_parser -r /etc/apparmor.d/seed-agents-bwrap"
	fixSysctl = "allow user namespaces, as root:\necho '%s' >/etc/sysctl.d/60-seed-agents.conf && sysctl --system"
)

// surroundings are the facts that tell one obstacle from another, since bubblewrap
// says much the same for all.
type surroundings struct {
	bwrap     string
	container bool
	// unit is the systemd service that the process is in, if any.
	unit string
	// confined says that a seccomp filter binds the process, or that parts of /proc are covered.
	confined bool
	// appArmor says that Ubuntu's restriction on user namespaces is on.
	appArmor bool
	// sysctl is the setting that would allow user namespaces, if one forbids them.
	sysctl string
}

func readSurroundings(bwrap string) surroundings {
	read := func(path string) string {
		content, _ := os.ReadFile(path)
		return strings.TrimSpace(string(content))
	}
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	s := surroundings{
		bwrap:     bwrap,
		container: exists("/.dockerenv") || exists("/run/.containerenv") || os.Getenv("KUBERNETES_SERVICE_HOST") != "",
		confined:  strings.Contains(read("/proc/self/status"), "Seccomp:\t2") || strings.Contains(read("/proc/self/mounts"), " /proc/sys "),
		appArmor:  read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
	}
	for _, part := range strings.FieldsFunc(read("/proc/self/cgroup"), func(r rune) bool { return r == '/' || r == '\n' }) {
		if strings.HasSuffix(part, ".service") && !strings.HasPrefix(part, "user@") {
			s.unit = part
		}
	}
	if read("/proc/sys/user/max_user_namespaces") == "0" {
		s.sysctl = "user.max_user_namespaces=16384"
	} else if read("/proc/sys/kernel/unprivileged_userns_clone") == "0" {
		s.sysctl = "kernel.unprivileged_userns_clone=1"
	}
	return s
}

// diagnose names the likeliest obstacle, and its fix.
func diagnose(config Config, cause error, s surroundings) Status {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(cause.Error(), word) })
	}
	switch {
	case errors.Is(cause, errors.ErrUnsupported):
		status := unavailable("The code sandbox needs an amd64 or arm64 processor.", cause, "run the server on one")
		status.ReasonCode = CodeUnsupported
		return status
	case says("runsc is not on"):
		return unavailable("The code sandbox needs gVisor, which is not installed.", cause, "install gVisor (`apt-get install runsc`), or remove --exec-backend gvisor")
	case says("Unknown option"):
		return unavailable("The code sandbox needs a newer bubblewrap.", cause, installBubblewrap)
	case says("execvp /bin/sh"):
		return unavailable("The code sandbox's root folder has no shell that works.", cause, checkRoot)
	case errors.Is(cause, errOutOfReach):
		return unavailable("The code sandbox cannot reach its files.", cause,
			"run the server as an ordinary user, or `chmod o+x` each folder above that path")
	case s.sysctl != "":
		return unavailable("The host forbids the user namespaces that the code sandbox needs.", cause, fmt.Sprintf(fixSysctl, s.sysctl))
	case s.container && s.confined:
		return unavailable("The container's security profile blocks the code sandbox.", cause, fixDocker)
	case s.unit != "" && s.confined && (!s.appArmor || !says("RTM_NEWADDR", "uid map")):
		return unavailable("The systemd unit's hardening blocks the code sandbox.", cause, fmt.Sprintf(fixSystemd, s.unit))
	case s.appArmor && s.container:
		return unavailable("AppArmor on the container's host blocks the code sandbox.", cause, "on the host, "+fmt.Sprintf(fixAppArmor, s.bwrap))
	case s.appArmor:
		return unavailable("AppArmor's restriction on user namespaces blocks the code sandbox.", cause, fmt.Sprintf(fixAppArmor, s.bwrap))
	case errors.Is(cause, errNoProxy):
		return unavailable("The code sandbox cannot be given its network.", cause,
			"allow the server the setns system call, or go without a network: --exec-allow-network=false")
	case s.container:
		return unavailable("The code sandbox does not start in this container.", cause, fixDocker)
	case config.Backend == GVisor:
		return unavailable("gVisor does not start on this host.", cause, "install a current gVisor, or remove --exec-backend gvisor")
	}
	return unavailable("The code sandbox does not start on this host.", cause,
		"find what keeps the server's user from running `bwrap --unshare-all --ro-bind / / --proc /proc true`")
}
