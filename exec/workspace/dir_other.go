//go:build !linux

package workspace

import "golang.org/x/sys/unix"

func (d dir) chmod(name string, mode uint32) error {
	return unix.Fchmodat(int(d), name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

func isTmpfs(string) (bool, error) { return false, nil }
