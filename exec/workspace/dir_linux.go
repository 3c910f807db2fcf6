package workspace

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// chmod goes through a descriptor, since before Linux 6.6 fchmodat follows a link,
// and running code can put one in the entry's place.
func (d dir) chmod(name string, mode uint32) error {
	fd, err := unix.Openat(int(d), name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer dir(fd).close()
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), mode)
}

func isTmpfs(path string) (bool, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(path, &disk)
	return disk.Type == unix.TMPFS_MAGIC, err
}
