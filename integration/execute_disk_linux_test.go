package integration

import (
	"fmt"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCodeLeavesRoomOnTheDisk(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, "size=96m"); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { check(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	server := newServer(t, "--min-free-disk-mib=64")
	server.DataDir = filepath.Join(disk, "data")
	check(t, server.Start())
	requireRuntimes(t, server, "shell")
	c := newChat(t, server, startModel(t, echo))

	for _, filler := range []string{
		"head -c 48M /dev/zero > big; sleep 80",
		"exec 4> unseen; rm unseen; head -c 48M /dev/zero >&4; sleep 80",
		"head -c 20M /dev/zero > twice", // it fits in the folder, but not in the database too
	} {
		wantMention(t, c.execute("shell", filler).NotSaved, "--min-free-disk-mib")
		c.shell("head -c 100K /dev/zero > small; test $(ls) = small")
	}

	// tmpfs gives no new ctime to a write through a mapping that was read first.
	requireRuntimes(t, server, "python")
	e := c.execute("python", "import mmap\nfile = open('small', 'r+b')\nmapped = mmap.mmap(file.fileno(), 0)\nmapped[0] += 1")
	wantSame(t, "the changes", fmt.Sprint(e.Stderr, e.ChangedFiles), "[{small modified}]")
}
