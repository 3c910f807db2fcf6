// An ordinary user can enter a network namespace only from the user namespace that owns it,
// and only a process with one thread can enter that. So a short-lived child does it. It shares
// the server's memory, which makes it cheap, and its descriptors, so the socket is the server's.
// Go cannot run such a child, which is why this is C.

#define _GNU_SOURCE
#include "listen_linux.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NS_GET_USERNS _IO(0xb7, 0x1)

struct request {
	const char *path;
	struct sockaddr_in address;
	uid_t uid;
	gid_t gid;
	int net, user, socket, error;
};

// It makes only raw system calls: the C library's wrappers would act on the server's threads.
static int child(void *argument) {
	struct request *r = argument;
	// Root in a container may lack the right to enter, but the namespace's owner never does.
	int failed =
		(syscall(SYS_geteuid) == 0 &&
			(syscall(SYS_setresgid, r->gid, r->gid, r->gid) < 0 || syscall(SYS_setresuid, r->uid, r->uid, r->uid) < 0)) ||
		(r->net = syscall(SYS_openat, AT_FDCWD, r->path, O_RDONLY | O_CLOEXEC)) < 0 ||
		(r->user = syscall(SYS_ioctl, r->net, NS_GET_USERNS)) < 0 ||
		syscall(SYS_setns, r->user, CLONE_NEWUSER) < 0 ||
		syscall(SYS_setns, r->net, CLONE_NEWNET) < 0 ||
		(r->socket = syscall(SYS_socket, AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0 ||
		syscall(SYS_bind, r->socket, &r->address, sizeof r->address) < 0 ||
		syscall(SYS_listen, r->socket, 256) < 0;
	r->error = failed ? errno : 0;
	return 0;
}

int listen_in_namespace(const char *path, int port, uid_t uid, gid_t gid) {
	struct request r = {
		.path = path,
		.address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}},
		.uid = uid, .gid = gid,
		.net = -1, .user = -1, .socket = -1,
		.error = EPERM, // stands if a seccomp filter kills the child
	};
	_Alignas(16) char stack[32 << 10];

	// The child must not run Go's signal handlers.
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = clone(child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_FILES, &r);
	if (pid < 0) r.error = errno;
	else waitpid(pid, NULL, __WALL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	if (r.net >= 0) close(r.net);
	if (r.user >= 0) close(r.user);
	if (r.error == 0) return r.socket;
	if (r.socket >= 0) close(r.socket);
	return -r.error;
}
