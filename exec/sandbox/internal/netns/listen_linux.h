#include <sys/types.h>

// Returns a socket that listens on loopback in the network namespace at path, or -errno.
int listen_in_namespace(const char *path, int port, uid_t uid, gid_t gid);
