package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// stage is covered to make room for mounts. Every host has it, and no sandbox needs it.
const stage = "/sys"

// bringWithinReach rewrites the binds whose source lies under a folder that is closed to uid,
// as a root server's data folder is. Bubblewrap opens sources by path, as uid. Rather than
// open those folders, the calling thread takes a mount namespace of its own and mounts the
// sources where anyone can reach them; it must not be used again if staged is true.
func bringWithinReach(binds []bind, uid int) (staged bool, err error) {
	for at, b := range binds {
		if os.Geteuid() != 0 || reachable(b.source, uid) {
			continue
		}
		if !staged {
			staged, err = true, openStage()
		}
		place := stage + "/" + strconv.Itoa(at)
		if err == nil {
			err = mountAt(b.source, place)
		}
		if err != nil {
			return staged, fmt.Errorf("%w: %s: %w", errOutOfReach, b.source, err)
		}
		binds[at].source = place
	}
	return staged, nil
}

func reachable(path string, uid int) bool {
	for path != "/" {
		path = filepath.Dir(path)
		var info syscall.Stat_t
		if syscall.Stat(path, &info) != nil || info.Mode&0o001 == 0 && (int(info.Uid) != uid || info.Mode&0o100 == 0) {
			return false
		}
	}
	return true
}

func openStage() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	return unix.Mount("tmpfs", stage, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755,size=4k")
}

func mountAt(source, place string) error {
	info, err := os.Stat(source)
	if err == nil && info.IsDir() {
		err = os.Mkdir(place, 0o700)
	} else if err == nil {
		err = os.WriteFile(place, nil, 0o600)
	}
	if err != nil {
		return err
	}
	return unix.Mount(source, place, "", unix.MS_BIND|unix.MS_REC, "")
}

// onOwnThread runs start on a thread that then lives, and does nothing else, until release
// is called. The thread ends there if start has spoilt it.
func onOwnThread(start func() (spoilt bool, err error)) (release func(), err error) {
	started, released := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// The main thread cannot end. While it is held here, another must be chosen.
			defer runtime.UnlockOSThread()
			var err error
			release, err = onOwnThread(start)
			started <- err
			return
		}
		release = func() { close(released) }
		spoilt, err := start()
		started <- err
		if <-released; !spoilt {
			runtime.UnlockOSThread()
		}
	}()
	err = <-started
	return release, err
}
