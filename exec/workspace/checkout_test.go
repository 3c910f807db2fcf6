package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
)

func TestModesLinksTimesAndEmptyDirectoriesOutliveTheFolder(t *testing.T) {
	d := newDesk(t, Config{})
	s, then := d.begin(), time.Unix(1_000_000_000, 123_456_789)
	s.put("bin/run", "#!/bin/sh")
	s.put(`back\slash`, "")
	s.put("large", strings.Repeat("0123456789", 300_000))
	s.put(strings.Repeat("node_modules/package/", 30)+"index.js", "deep")
	d.check(errors.Join(os.Chmod(s.at("bin/run"), 0o555), os.Chtimes(s.at("bin/run"), then, then),
		os.Symlink("/etc/passwd", s.at("out")), os.Symlink("\xff", s.at("odd")), os.Mkdir(s.at("empty"), 0o710)))
	left := s.onDisk()
	report := s.end()
	d.wantEqual("the report", []any{report.ChangedTotal, report.NotKept, report.Unsaved}, []any{6, []Omission{}, nil})

	d.pool.Forget(d.of.AgentID)
	d.awaitFolders(0)
	s = d.begin()
	d.wantEqual("a new folder", s.onDisk(), left)
	info, err := os.Stat(s.at("bin/run"))
	d.check(err)
	d.wantEqual("the time", info.ModTime(), then)
	s.end()

	d.write("bin/run", "edited")
	d.write("out", "no longer a link")
	d.wantEqual("what writes leave", []pictured{d.inMemory()["bin/run"], d.inMemory()["out"]}, []pictured{{0o555, "edited"}, {0o644, "no longer a link"}})
	d.wantNextCallSeesMemory()
}

func TestNoLinkIsFollowed(t *testing.T) {
	d := newDesk(t, Config{})
	outside := t.TempDir()
	d.check(os.WriteFile(filepath.Join(outside, "secret"), []byte("the host's"), 0o600))
	d.write("dir/secret", "the agent's")
	s := d.begin()
	d.check(errors.Join(os.RemoveAll(s.at("dir")), os.Symlink(outside, s.at("dir")), os.Symlink(outside+"/secret", s.at("file"))))
	d.wantEqual("the changes", s.end().Changed, []FileChange{{"dir", "added"}, {"dir/secret", "removed"}, {"file", "added"}})
	if err := d.tryWrite("dir/secret", "through"); err == nil || !strings.Contains(err.Error(), "is a link") {
		t.Fatalf("a write through a link gave %v", err)
	}
	d.write("file", "over")
	d.delete("dir")
	d.write("dir/secret", "again")
	d.wantNextCallSeesMemory()
	d.pool.Forget(d.of.AgentID)
	d.awaitFolders(0)
	content, err := os.ReadFile(filepath.Join(outside, "secret"))
	d.check(err)
	d.wantEqual("the host's file", string(content), "the host's")
}

func TestEveryWriteIsSeenAndATouchIsNone(t *testing.T) {
	d := newDesk(t, Config{})
	d.write("counter", "000")
	d.write("touched", "same")
	for i := 1; i <= 40; i++ { // several fit in one tick of a coarse clock
		s := d.begin()
		before, err := os.Stat(s.at("counter"))
		d.check(err)
		s.put("counter", fmt.Sprintf("%03d", i))
		s.put("touched", "same")
		d.check(os.Chtimes(s.at("counter"), before.ModTime(), before.ModTime()))
		d.wantEqual("the changes", s.end().Changed, []FileChange{{"counter", "modified"}})
	}
}

func TestACheckoutWaitsForTheClockOrGivesUpTheFolder(t *testing.T) {
	d := newDesk(t, Config{})
	s := d.begin()
	s.end()
	ahead := time.Now().Add(100 * time.Millisecond)
	s.folder.newest = ahead.UnixNano()
	again := d.begin()
	again.end()
	d.wantEqual("waited, in the same folder", []bool{time.Now().After(ahead), again.Dir() == s.Dir()}, []bool{true, true})

	s.folder.newest = time.Now().Add(time.Hour).UnixNano()
	again = d.begin()
	again.end()
	d.wantEqual("the same folder after the clock stepped back", again.Dir() == s.Dir(), false)
}

func TestAWarmFolderIsRewrittenOnlyWhereMemoryChanged(t *testing.T) {
	d := newDesk(t, Config{})
	d.write("stays", "1")
	s := d.begin()
	s.put("ours", "2")
	s.end()
	stamps := func() []stamp { return []stamp{s.folder.find("stays").stamp, s.folder.find("ours").stamp} }
	before := stamps()
	d.write("new/file", "3")
	d.wantNextCallSeesMemory()

	// More changes than the database remembers.
	d.check(d.db.Write(t.Context(), func(tx *database.Tx) (err error) {
		_, err = d.of.Delete(tx, "new")
		for i := 0; i < 1001 && err == nil; i++ {
			_, err = d.of.Write(tx, "busy", files.Staged{})
		}
		return err
	}))
	d.wantNextCallSeesMemory()
	d.wantEqual("the untouched files", stamps(), before)
}

func TestWhatMemoryCannotHoldIsReported(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse some of these")
	}
	d := newDesk(t, Config{})
	long := "shut/" + strings.Repeat("n", 300)
	d.write(long, "from an app")
	s := d.begin()
	for _, path := range []string{"bad\xff/inside", "setuid", "shut/unreadable", "one", "sparse", strings.Repeat("d/", 200) + "f"} {
		s.put(path, "x")
	}
	d.check(errors.Join(unix.Mkfifo(s.at("fifo"), 0o600), os.Chmod(s.at("setuid"), fs.ModeSetuid|0o755), os.Link(s.at("one"), s.at("two")),
		os.Chmod(s.at("shut/unreadable"), 0), os.Chmod(s.at("shut"), 0), os.Truncate(s.at("sparse"), memory.MaxFileBytes+1)))
	got := map[string][]string{}
	for _, omission := range s.end().NotKept {
		got[omission.Reason] = omission.Paths
	}
	d.wantEqual("what was not kept", got, map[string][]string{
		notUTF8: {"bad\uFFFD"}, special: {"fifo"}, specialBits: {"setuid"}, hardLink: {"one", "two"}, tooLarge: {"sparse"},
		lockedOut: {"shut", "shut/unreadable"}, tooDeep: {strings.Repeat("d/", maxDepth) + "d"}, nameTooLong: {long},
	})

	s = d.begin()
	d.check(os.RemoveAll(s.at("shut")))
	d.wantEqual("the conflicts", s.end().Conflicts, []memory.Conflict{{Path: "shut", Outcome: memory.NotRemoved}})
	d.wantEqual("the file that code could not see", d.inMemory()[long].content, "from an app")
	d.delete(long)
	d.wantNextCallSeesMemory()
}

func TestConflicts(t *testing.T) {
	d := newDesk(t, Config{})
	for _, path := range []string{"both.md", "agreed", "we-remove", "they-remove/file", "emptied/old"} {
		d.write(path, "base")
	}
	s := d.begin()
	for _, path := range []string{"both.md", "they-remove/file", "clash/inside", "unrelated"} {
		s.put(path, "ours")
	}
	s.put("agreed", "same")
	d.check(errors.Join(os.Remove(s.at("we-remove")), os.RemoveAll(s.at("emptied"))))
	for _, path := range []string{"both.md", "we-remove", "emptied/new", "clash"} {
		d.write(path, "theirs")
	}
	d.write("agreed", "same")
	d.delete("they-remove")
	unnamed := func(v any) string {
		return regexp.MustCompile(`conflict-\w{8}`).ReplaceAllString(fmt.Sprint(v), "conflict")
	}

	d.wantEqual("the conflicts", unnamed(s.end().Conflicts), "[{both.md saved-aside both.conflict.md} {clash saved-aside clash.conflict} "+
		"{emptied not-removed } {they-remove restored } {they-remove/file restored } {we-remove not-removed }]")
	d.wantEqual("memory", unnamed(d.inMemory()), `-rw-r--r-- agreed same
-rw-r--r-- both.conflict.md ours
-rw-r--r-- both.md theirs
-rw-r--r-- clash theirs
drwxr-xr-x clash.conflict
-rw-r--r-- clash.conflict/inside ours
drwxr-xr-x emptied
-rw-r--r-- emptied/new theirs
drwxr-xr-x they-remove
-rw-r--r-- they-remove/file ours
-rw-r--r-- unrelated ours
-rw-r--r-- we-remove theirs`)
	d.wantNextCallSeesMemory()
}

func TestAScopeShowsAndChangesOnlyItsPaths(t *testing.T) {
	d := newDesk(t, Config{})
	for _, path := range []string{"private", "work/private", "work/mine/a"} {
		d.write(path, "base")
	}
	d.wantNextCallSeesMemory() // a warm folder with everything
	s := d.begin("work/mine", "new/place")
	d.wantEqual("the folder", s.onDisk(), "drwxr-xr-x work\ndrwxr-xr-x work/mine\n-rw-r--r-- work/mine/a base")
	d.check(os.RemoveAll(s.at("work")))
	s.put("private", "ours")
	s.put("new/place/b", "ours")
	report := s.end()
	d.wantEqual("the changes", report.Changed, []FileChange{{"new/place/b", "added"}, {"work/mine/a", "removed"}})
	d.wantEqual("what was not kept", report.NotKept, []Omission{{outOfScope, 2, []string{"private", "work"}}})
	d.wantEqual("the other files", d.inMemory()["private"].content+d.inMemory()["work/private"].content, "basebase")

	s = d.begin("work/mine", "new/place")
	d.wantEqual("the folder", s.onDisk(), "drwxr-xr-x new\ndrwxr-xr-x new/place\n-rw-r--r-- new/place/b ours\ndrwxr-xr-x work")
	s.end()
}

func TestQuota(t *testing.T) {
	d := newDesk(t, Config{QuotaMiB: 4})
	wantOverQuota := func(report Report) {
		t.Helper()
		if report.Unsaved == nil || !strings.Contains(report.Unsaved.Error(), "quota of 4 MiB") || report.ChangedTotal != 0 {
			t.Fatalf("the report is %+v", report)
		}
		d.wantNextCallSeesMemory()
		d.wantNoLeftovers()
	}
	s := d.begin()
	s.stop()
	running, stop := s.Watch(t.Context())
	s.put("sparse", "")
	d.check(os.Truncate(s.at("sparse"), 6<<20))
	<-running.Done()
	stop()
	d.wantEqual("why the code was stopped", context.Cause(running), s.Checkout.of.OverQuota())
	wantOverQuota(s.end())

	s = d.begin()
	s.put("just-over", strings.Repeat("x", 4<<20))
	wantOverQuota(s.end())

	s = d.begin()
	s.put("late", strings.Repeat("x", 3<<20))
	s.stage()
	d.write("first", strings.Repeat("y", 3<<20))
	wantOverQuota(s.commit())

	d.write("over", strings.Repeat("z", 3<<20))
	s = d.begin()
	s.put("first", strings.Repeat("x", 2<<20))
	d.wantEqual("an account over its quota can still shrink", s.end().Changed, []FileChange{{"first", "modified"}})
	d.wantNoLeftovers()
}

func TestABatchThatACrashCutsShortIsNeverSeen(t *testing.T) {
	d := newDesk(t, Config{})
	d.write("0", "base")
	s := d.begin()
	for i := range 300 {
		s.put(fmt.Sprint(i), "ours")
	}
	s.stage()
	var more bool
	d.check(d.db.Write(t.Context(), func(tx *database.Tx) (err error) {
		more, err = memory.AbandonInterrupted(tx)
		return err
	}))
	for more {
		d.wantEqual("memory", d.inMemory(), "-rw-r--r-- 0 base")
		d.check(d.db.Write(t.Context(), func(tx *database.Tx) (err error) {
			more, err = memory.Sweep(tx)
			return err
		}))
	}
	d.wantEqual("memory", d.inMemory(), "-rw-r--r-- 0 base")
	d.wantNoLeftovers()
	if s.commit().Unsaved == nil {
		t.Fatal("an abandoned batch was committed")
	}
}
