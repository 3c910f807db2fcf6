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

// onOwnThread runs work on a thread that does nothing else meanwhile, and ends the
// thread if work has spoilt it. It is never the main thread, which cannot end.
func onOwnThread(work func() (spoilt bool)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			onOwnThread(work)
		} else if work() {
			return
		}
		runtime.UnlockOSThread()
	}()
	<-done
}
